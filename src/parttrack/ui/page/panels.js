// The text around the picture, and the choice of tracker.

import { byId, element, percent, setText } from "./dom.js";
import { edit } from "./edits.js";
import { field, isTyping, setValue } from "./fields.js";
import { parseNumber } from "./numbers.js";
import { allIds, isGone, keyframeOf, titleOf } from "./objects.js";
import { pause, seek } from "./player.js";
import { isJumping } from "./standins.js";
import { lastFrame, source, state } from "./state.js";
import * as view from "./view.js";

const ACCURATE = "guided";

const megabytes = (bytes) => Math.round(bytes / 1e6);

export function drawPanels() {
  const { tracking } = state.status;
  setText(byId("saved"), saving());
  setText(byId("hint"), hint());
  setText(byId("activity"), activity(tracking));
  byId("tracked").value =
    tracking.downloaded === null || !state.network
      ? tracking.done / (tracking.total || 1)
      : tracking.downloaded / state.network.bytes;
  setValue(byId("frame"), state.target);
  setText(byId("clock"), clock());
  setText(byId("zoom"), `${Math.round(view.scale() * 100)}%`);
  for (const section of document.querySelectorAll("[data-panel]")) {
    section.hidden = section.dataset.panel !== state.panel;
  }
  drawTrackers();
}

function saving() {
  const file = source.file.split(/[\\/]/).at(-1);
  if (state.status.fileFault) return `Cannot save to ${file}`;
  if (state.unsaved) return "Saving…";
  if (isTyping(document.activeElement)) return "Enter confirms, Esc cancels";
  return state.objects.size ? `Saved to ${file}` : `Edits are saved to ${file}`;
}

function hint() {
  const { selected, mode, sketch, line } = state;
  if (sketch?.byKeys) {
    return `${sketch.caption}: arrows move it, Shift resizes, Alt is finer. Enter keeps it, Esc cancels.`;
  }
  if (mode === "line") return "Drag along something whose real length you know. Esc cancels.";
  if (line) return "Type the line's real length, and press Enter.";
  if (!allIds().length) return "Drag a box around the object that you want to follow.";
  if (mode === "new") return "Drag a box around the new object. Esc cancels.";
  if (selected === null) return "Click an object to select it, or drag around a new one.";
  const name = titleOf(selected);
  if (mode === "selected") return `Drag a box around ${name}. Esc cancels.`;
  if (isGone(selected)) return `A drag adds a new object. To bring back ${name}, press R first.`;
  if (!keyframeOf(selected)) return `Drag a box to correct ${name}. N starts a new object.`;
  const { busy, done, total } = state.status.tracking;
  return `${busy || done === total ? "Adjust or redraw the box" : "Press T to track"}, or drag around another object to add it.`;
}

function activity({ busy, compiling, downloaded, frame, done, total }) {
  if (downloaded !== null && state.network) {
    return `Downloading: ${megabytes(downloaded)} of ${megabytes(state.network.bytes)} MB`;
  }
  if (!total) return "Nothing to track yet.";
  if (done === total) return "All tracked.";
  if (!busy) return done ? `Stopped at ${percent(done / total)}.` : "Ready to track.";
  if (compiling) return "Compiling the tracker, only this once…";
  if (frame !== null) return `Tracking frame ${frame} · ${percent(done / total)}`;
  return state.status.tracker === ACCURATE ? "Preparing the network…" : "Starting…";
}

function clock() {
  const { fps } = state.status.calibration;
  const seconds = fps ? state.target / fps : isJumping() ? null : state.shown.picture.time;
  const pieces = [`of ${lastFrame}`];
  if (seconds !== null)
    pieces.push(
      new Date(Math.round(seconds * 1000)).toISOString().slice(seconds < 3600 ? 14 : 11, 23),
    );
  if (Math.abs(state.speed) > 1) pieces.push(`${Math.abs(state.speed)}×`);
  return pieces.join(" · ");
}

/** What stands between the user and the network, for `user`, the thing that needs it. */
export function networkAdvice(user) {
  const { network } = state;
  if (network && !network.installed) return `${user} needs: pip install ".[guided]"`;
  return network && !network.downloaded ? `${user} downloads ${network.notice}, once.` : "";
}

function drawTrackers() {
  for (const button of byId("trackers").querySelectorAll("button")) {
    button.ariaPressed = button.value === state.status.tracker;
    button.disabled = button.value === ACCURATE && !state.network?.installed;
  }
  setText(byId("network"), networkAdvice(`“${source.trackers[ACCURATE]}”`));
}

export function listenToPanels() {
  document.title = `${source.name} · parttrack`;
  byId("name").textContent = source.name;
  byId("saved").title = source.file;
  byId("frame").onfocus = pause;
  field(byId("frame"), () => (text) => seek(parseNumber(text) ?? state.target));
  for (const [tracker, text] of Object.entries(source.trackers)) {
    const onclick = () => edit("choose", { tracker });
    const properties = { className: "wide small", value: tracker, title: `The tracker ${tracker}` };
    byId("trackers").append(element("button", { ...properties, onclick }, text));
  }
}
