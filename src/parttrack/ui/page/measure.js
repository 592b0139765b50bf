// The panel that turns pixels into real units: a scale, a frame rate, and marks at known places.

import { byId, fromTemplate, keepChildren, markCurrent, setText } from "./dom.js";
import { edit } from "./edits.js";
import { field, setValue } from "./fields.js";
import { formatNumber, parseNumber } from "./numbers.js";
import { labelOf } from "./objects.js";
import { bindToObject } from "./roster.js";
import { source, state, update } from "./state.js";

const [length, scale, fps, marks] = ["length", "scale", "fps", "marks"].map(byId);
/** By id: a mark's x and y while only one of them has been typed. */
const halves = new Map();

const pointOf = (id) => halves.get(id) ?? state.status.calibration.landmarks[id] ?? [null, null];

export const hasMarks = () => Object.keys(state.status.calibration.landmarks).length > 0;

export function drawMeasure() {
  if (state.panel !== "measure") return;
  const { calibration } = state.status;
  const asksLength = Boolean(state.line) && state.mode !== "line";
  if (byId("known").hidden === asksLength) {
    byId("known").hidden = !asksLength;
    if (asksLength) length.focus();
  }
  setValue(length, "");
  scale.disabled = hasMarks();
  scale.placeholder = hasMarks() ? "from the marks" : "as 4.5/90";
  setValue(scale, hasMarks() ? "" : formatNumber(calibration.scale));
  setValue(fps, formatNumber(calibration.fps));
  keepChildren(marks, [...state.objects.keys()], makeMark);
  markCurrent(marks, state.selected);
  for (const item of marks.children) {
    const [, name, ...inputs] = item.children;
    setText(name, labelOf(item.dataset.id));
    inputs.forEach((input, axis) => setValue(input, pointOf(item.dataset.id)[axis]));
  }
}

function makeMark(id) {
  const item = bindToObject(fromTemplate("mark"), id);
  item.querySelectorAll("input").forEach((input, axis) => {
    input.ariaLabel = `Real ${"xy"[axis]} of object ${id}`;
    field(input, () => (text) => locate(id, axis, parseNumber(text)));
  });
  return item;
}

/** An object is a mark once it has both coordinates. */
async function locate(id, axis, value) {
  const point = pointOf(id).with(axis, value);
  const whole = !point.includes(null);
  halves.set(id, point);
  await edit("locate", { id, point: whole ? point : null });
  if (halves.get(id) === point && (whole || point.every((each) => each === null)))
    halves.delete(id);
}

export function listenToMeasure() {
  fps.placeholder = source.rate ? `${formatNumber(source.rate, 5)} in the file` : "needed";
  field(scale, () => (text) => edit("calibrate", { scale: parseNumber(text) }));
  field(fps, () => (text) => edit("calibrate", { fps: parseNumber(text) }));
  field(length, () => {
    const [from, to] = state.line;
    const pixels = Math.hypot((to.x - from.x) * source.pixelAspect, to.y - from.y);
    return async (text) => {
      if (!text.trim()) return;
      const rounded = Number(formatNumber(parseNumber(text) / pixels));
      if (await edit("calibrate", { scale: rounded })) update({ line: null });
    };
  });
}
