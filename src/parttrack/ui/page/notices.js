// Messages over the picture.

import { byId, element } from "./dom.js";

const REMARK_MILLISECONDS = 3500;
const shown = new Map();

/** Shows `text` in place of the last message on `topic`; with no text, only removes that. */
export function notify(topic, text, { error = true } = {}) {
  if (shown.get(topic)?.text === text) return;
  shown.get(topic)?.node.remove();
  shown.delete(topic);
  if (!text) return;
  const node = element("p", { className: error ? "error" : "" }, text);
  if (error) {
    node.append(element("button", { className: "small", onclick: () => node.remove() }, "Dismiss"));
  } else {
    setTimeout(() => shown.get(topic)?.node === node && notify(topic, null), REMARK_MILLISECONDS);
  }
  shown.set(topic, { text, node });
  byId("notices").append(node);
}

export const remark = (text) => notify("remark", text, { error: false });
