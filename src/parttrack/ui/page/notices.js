// Messages over the picture.

import { byId, element } from "./dom.js";
import { Unreachable } from "./server.js";

const REMARK_MILLISECONDS = 4000;
const OFFER_MILLISECONDS = 10_000;
const shown = new Map();

/**
 * Shows `text` in place of the last message on `topic`; with no text, only removes that. An error
 * stays until it is dismissed. An `offer` is a button, as `{ title, run }`.
 */
export function notify(topic, text, { error = true, offer = null } = {}) {
  if (error && shown.get(topic)?.text === text) return;
  shown.get(topic)?.node.remove();
  shown.delete(topic);
  if (!text) return;
  const node = element("p", { className: error ? "error" : "" }, text);
  const button = ({ title, run }) => {
    const onclick = () => {
      node.remove();
      run?.();
    };
    return element("button", { className: "small", onclick }, title);
  };
  if (offer) node.append(button(offer));
  if (error) node.append(button({ title: "Dismiss" }));
  else setTimeout(() => node.remove(), offer ? OFFER_MILLISECONDS : REMARK_MILLISECONDS);
  shown.set(topic, { text, node });
  byId("notices").append(node);
}

export const remark = (text) => notify("remark", text, { error: false });

export function report(error, topic = "request") {
  notify(error instanceof Unreachable ? "server" : topic, error.message);
}
