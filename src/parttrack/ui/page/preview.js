// The playhead's frame in the export dialog, with the covers and outlines that the file will have.

import { byId, setText } from "./dom.js";
import { getImage } from "./server.js";
import { changed, source, state } from "./state.js";

const figure = byId("preview");
const [canvas, caption] = figure.children;
let drawnFor = null;
let fetching = false;

/** `readRequest` gives the dialog's settings, or throws. */
export async function drawPreview(readRequest, wanted) {
  figure.hidden = !wanted;
  if (!wanted || fetching) return;
  const { revision, tracking } = state.status;
  const frame = state.target;
  try {
    const body = JSON.stringify({ ...readRequest(), frame });
    const subject = String([body, revision, tracking.busy, state.network?.downloaded]);
    if (subject === drawnFor) return;
    [drawnFor, fetching, figure.ariaBusy] = [subject, true, true];
    setText(caption, "Drawing a preview…");
    const { bitmap } = await getImage("preview", { method: "POST", body });
    [canvas.width, canvas.height, canvas.hidden] = [bitmap.width, bitmap.height, false];
    canvas.style.aspectRatio = (bitmap.width * source.pixelAspect) / bitmap.height;
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    const partly = tracking.done < tracking.total ? ", from what is tracked so far" : "";
    setText(caption, `Frame ${frame}${partly}.`);
  } catch (error) {
    if (!fetching) drawnFor = null;
    canvas.hidden = true;
    setText(caption, error.message);
  }
  if (fetching) changed(); // the settings may have changed meanwhile
  [fetching, figure.ariaBusy] = [false, false];
}
