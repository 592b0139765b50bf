// The text and fields around the picture.

import { byId, keepChildren, setText, setValue } from "./dom.js";
import { drawnFor } from "./gestures.js";
import { pause, seek } from "./player.js";
import {
  changed,
  colourOf,
  labelOf,
  lastFrame,
  select,
  sightingOf,
  source,
  state,
} from "./state.js";
import { edit, place } from "./sync.js";
import * as view from "./view.js";

const numbers = [...byId("numbers").querySelectorAll("input")];
const percent = (share) => `${Math.floor(share * 100)}%`;

export function drawPanels() {
  const { tracking, fileFault } = state.status;
  const file = source.file.split(/[\\/]/).at(-1);
  const saved = state.objects.size ? `Saved to ${file}` : `Edits are saved to ${file}`;
  setText(byId("saved"), fileFault ? `Cannot save to ${file}` : saved);
  setText(byId("hint"), hint());
  setText(byId("activity"), activity(tracking));
  byId("tracked").value = tracking.done / (tracking.total || 1);
  setValue(byId("frame"), state.target);
  setText(byId("clock"), clock());
  setText(byId("zoom"), `${Math.round(view.scale() * 100)}%`);
  drawObjects();
  drawInspector();
}

function hint() {
  if (!state.objects.size) return "Drag a box around the object that you want to follow.";
  if (state.selected === null) return "Drag a box around the new object.";
  if (drawnFor() !== null)
    return `Drag a box to correct object ${state.selected} from this frame on. N starts a new object.`;
  const { busy, done, total } = state.status.tracking;
  return `${busy || done === total ? "Adjust the box" : "Press T to track"}, or drag around another object to add it.`;
}

function activity({ busy, compiling, frame, done, total }) {
  if (!total) return "Nothing to track yet.";
  if (done === total) return "All tracked.";
  if (!busy) return done ? `Stopped at ${percent(done / total)}.` : "Ready to track.";
  if (compiling) return "Compiling the tracker, only this once…";
  return frame === null ? "Starting…" : `Tracking frame ${frame} · ${percent(done / total)}`;
}

function clock() {
  const seconds = state.shown?.picture.time ?? null;
  const pieces = [`of ${lastFrame}`];
  if (seconds !== null)
    pieces.push(
      new Date(Math.round(seconds * 1000)).toISOString().slice(seconds < 3600 ? 14 : 11, 23),
    );
  if (Math.abs(state.speed) > 1) pieces.push(`${Math.abs(state.speed)}×`);
  return pieces.join(" · ");
}

function drawObjects() {
  const list = byId("objects");
  keepChildren(list, [...state.objects.keys()], makeObject);
  for (const item of list.children) {
    const { id } = item.dataset;
    const [, label, verdict] = item.children;
    const sighting = sightingOf(id);
    item.ariaCurrent = id === state.selected;
    if (!label.dataset.saving) setValue(label, labelOf(id));
    verdict.dataset.state = sighting?.state;
    setText(verdict, verdictOn(sighting));
  }
}

function verdictOn(sighting) {
  if (!sighting) return "";
  if (!sighting.box) return sighting.state;
  return sighting.keyframe ? "keyframe" : `${sighting.state} ${percent(sighting.confidence)}`;
}

function makeObject(id) {
  const item = byId("object").content.firstElementChild.cloneNode(true);
  const [swatch, label, , remove] = item.children;
  item.style.setProperty("--colour", colourOf(id));
  item.onpointerdown = swatch.onclick = () => select(id);
  swatch.textContent = id;
  swatch.ariaLabel = `Select object ${id}`;
  label.ariaLabel = `Label of object ${id}`;
  label.maxLength = source.longestLabel;
  label.onchange = async () => {
    label.dataset.saving = true;
    await edit("rename", { id, label: label.value });
    delete label.dataset.saving;
    changed();
  };
  remove.title = remove.ariaLabel = `Delete object ${id}`;
  remove.onclick = () => edit("delete", { id });
  return item;
}

function drawInspector() {
  const box = sightingOf(state.selected)?.box;
  byId("inspector").hidden = state.selected === null;
  setText(byId("inspected"), `Object ${state.selected} on frame ${state.shown?.frame ?? 0}`);
  numbers.forEach((input, index) => {
    input.disabled = !box;
    setValue(input, box ? Number(box[index].toFixed(1)) : "");
  });
}

export function listenToPanels() {
  document.title = `${source.name} · parttrack`;
  byId("name").textContent = source.name;
  byId("saved").title = source.file;
  const frame = byId("frame");
  frame.onfocus = pause;
  frame.onchange = () => frame.value && seek(frame.valueAsNumber);
  numbers.forEach((input, index) => {
    input.onfocus = () => {
      pause();
      // The click that ends the typing may also choose another object or frame.
      const [id, at, box] = [state.selected, state.shown.frame, sightingOf(state.selected)?.box];
      input.onchange = () =>
        box && input.value && place(id, at, box.with(index, input.valueAsNumber));
    };
  });
  addEventListener("focusout", changed);
}
