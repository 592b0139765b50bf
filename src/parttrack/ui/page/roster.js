// The list of objects, and the numbers of the selected one's box.

import {
  byId,
  fromTemplate,
  isSecondClick,
  keepChildren,
  markCurrent,
  percent,
  setText,
} from "./dom.js";
import { edit, setBoxNumber } from "./edits.js";
import { field, isTyping, setValue } from "./fields.js";
import { parseNumber } from "./numbers.js";
import { colourOf, labelOf, rowOf } from "./objects.js";
import { pause } from "./player.js";
import { isJumping } from "./standins.js";
import { isLoading, select, source, state } from "./state.js";

const numbers = [...byId("numbers").querySelectorAll("input")];

/** During a step the last frame's numbers stay, so that they do not flicker. */
const describedFrame = () => (isJumping() ? state.target : state.shown.frame);

export function drawRoster() {
  const list = byId("objects");
  keepChildren(list, [...state.objects.keys()], makeObject);
  drawInspector();
  markCurrent(list, state.selected);
  for (const item of list.children) {
    const [, label, verdict] = item.children;
    const row = rowOf(item.dataset.id, describedFrame());
    setValue(label, labelOf(item.dataset.id));
    verdict.dataset.state = row?.state;
    setText(verdict, verdictOn(row));
  }
}

function verdictOn(row) {
  if (!row) return "";
  if (!row.box) return row.state;
  return row.keyframe ? "keyframe" : `${row.state} ${percent(row.confidence)}`;
}

/** Makes a list item stand for an object. Its first child is the swatch. */
export function bindToObject(item, id) {
  const swatch = item.firstElementChild;
  item.style.setProperty("--colour", colourOf(id));
  swatch.onclick = () => select(id);
  swatch.textContent = id;
  swatch.ariaLabel = `Select object ${id}`;
  return item;
}

function makeObject(id) {
  const item = bindToObject(fromTemplate("object"), id);
  const [, label, verdict, remove] = item.children;
  label.onpointerdown = verdict.onpointerdown = () => select(id);
  label.ariaLabel = `Label of object ${id}`;
  label.maxLength = source.longestLabel;
  field(label, () => (text) => edit("rename", { id, label: text }));
  remove.title = remove.ariaLabel = `Delete object ${id}`;
  // By the second click, the next object's button may have moved under the pointer.
  remove.onclick = (event) => isSecondClick(event) || edit("delete", { id });
  return item;
}

function drawInspector() {
  const box = rowOf(state.selected, describedFrame())?.box;
  byId("inspector").hidden = state.selected === null || state.panel === "measure";
  setText(byId("inspected"), `Object ${state.selected} on frame ${state.target}`);
  numbers.forEach((input, index) => {
    input.disabled = !box && document.activeElement !== input;
    input.readOnly = !isTyping(input) && (!box || isLoading());
    setValue(input, box && Number(box[index].toFixed(1)));
  });
}

export function listenToRoster() {
  numbers.forEach((input, index) => {
    input.onfocus = pause;
    field(input, () => {
      const [id, frame, box] = [state.selected, state.target, rowOf(state.selected)?.box];
      return (text) => box && text.trim() && setBoxNumber(id, frame, box, index, parseNumber(text));
    });
  });
}
