// The box that is being made, by the pointer or by the keys, until it becomes a keyframe.

import { ownerOf } from "./aim.js";
import { place } from "./edits.js";
import { remark } from "./notices.js";
import { rowOf } from "./objects.js";
import { pause } from "./player.js";
import { source, state, update } from "./state.js";
import * as view from "./view.js";

/** In CSS pixels: a new box's side, and how far an arrow key moves it. */
const FIRST_SIDE = 80;
const STRIDE = 8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function setSketch({ id, caption, byKeys = false }, box) {
  const rounded = box.map((number) => Math.round(number * 100) / 100);
  const frame = state.sketch?.frame ?? state.target;
  update({ sketch: { id, caption, byKeys, frame, box: rounded } });
}

export function finishSketch(keep) {
  const { sketch } = state;
  update({ sketch: null });
  if (!sketch || !keep) return;
  if (Math.min(...sketch.box.slice(2)) < source.smallestSide) {
    return remark(`A box must be at least ${source.smallestSide} pixels wide and high.`);
  }
  place(sketch.id, sketch.frame, sketch.box);
}

/** Starts from the selected object's box, or else in the middle of the view. */
export function sketchWithKeys() {
  pause();
  const present = state.mode !== "new" && rowOf(state.selected)?.box;
  const owner = ownerOf(null, { shiftKey: Boolean(present) });
  const { x, y } = view.centre();
  const side = Math.max(Math.round(FIRST_SIDE / view.scale()), source.smallestSide);
  const middle = [Math.round(x - side / 2), Math.round(y - side / 2), side, side];
  setSketch({ ...owner, byKeys: true }, present || middle);
}

/** Takes a key for a box that is being made with the keys. Returns whether it was one of its own. */
export function steerSketch({ key, shiftKey, altKey }) {
  if (key === "Enter" || key === "Escape") {
    finishSketch(key === "Enter");
    update({ mode: null });
    return true;
  }
  if (!(key in ARROWS)) return false;
  const stride = altKey ? 1 : Math.max(Math.round(STRIDE / view.scale()), 1);
  const [dx, dy] = ARROWS[key].map((sign) => sign * stride);
  const [x, y, w, h] = state.sketch.box;
  const sides = [w + dx, h + dy].map((side) => Math.max(side, source.smallestSide));
  setSketch(state.sketch, shiftKey ? [x, y, ...sides] : [x + dx, y + dy, w, h]);
  view.bringIntoSight(state.sketch.box);
  return true;
}

/** A box belongs to its frame, so one that the playhead has left is given up. */
export function dropLeftSketch() {
  if (state.sketch?.byKeys && state.sketch.frame !== state.target) finishSketch(false);
}
