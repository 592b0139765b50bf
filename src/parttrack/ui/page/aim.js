// What a drag on the picture would do. The gesture and the words at the pointer both come from here.

import { allIds, isGone, keyframeOf, rowOf, titleOf, unusedId } from "./objects.js";
import { isLoading, state } from "./state.js";
import * as view from "./view.js";

/** How near an edge can be gripped, in CSS pixels. */
const REACH = 7;
/** The share of the smaller box that a new one must cover to replace the selected keyframe. */
const REDRAWN_FROM_SHARE = 0.3;
/** The IoU from which it replaces another object's keyframe, of which it would be a duplicate. */
const DUPLICATE_FROM_IOU = 0.5;

const area = ([, , w, h]) => w * h;

function sharedArea([x, y, w, h], [u, v, p, q]) {
  const shared = (a, along, b, other) =>
    Math.max(Math.min(a + along, b + other) - Math.max(a, b), 0);
  return shared(x, w, u, p) * shared(y, h, v, q);
}

/** The id of the object whose keyframe at the playhead `box` is another try at, if any. */
function redrawnBy(box) {
  const matches = (id) => {
    const old = keyframeOf(id)?.box;
    if (!old) return false;
    const shared = sharedArea(old, box);
    return id === state.selected
      ? shared > REDRAWN_FROM_SHARE * Math.min(area(old), area(box))
      : shared > DUPLICATE_FROM_IOU * (area(old) + area(box) - shared);
  };
  return [state.selected, ...allIds()].find(matches);
}

/** The id that a box drawn at the playhead would get, and that in words. It may be yet to come. */
export function ownerOf(box, { shiftKey = false } = {}) {
  const { selected, mode } = state;
  const fresh = { id: unusedId(), caption: `New object ${unusedId()}` };
  if (mode === "new") return fresh;
  const insists = shiftKey || mode === "selected";
  const settled = selected === null || (!insists && (isGone(selected) || keyframeOf(selected)));
  const id = settled ? box && redrawnBy(box) : selected;
  if (!box && !id && keyframeOf(selected)?.box) {
    return {
      ...fresh,
      caption: `${fresh.caption}, or draw over ${titleOf(selected)} to redraw it`,
    };
  }
  if (!id) return fresh;
  const verb = keyframeOf(id)?.box ? "Redraw" : isGone(id) ? "Bring back" : "Correct";
  return { id, caption: `${verb} ${titleOf(id)}` };
}

function edgeAt(offset, side) {
  const inner = Math.min(REACH, side / 4);
  if (offset < -REACH || offset > side + REACH) return null;
  return offset < inner ? -1 : offset > side - inner ? 1 : 0;
}

/** Which edges of an object's box (-1, 1 or 0 each way) are under the pointer; null if off it. */
function gripOn(id, pointer) {
  const box = rowOf(id)?.box;
  if (!box) return null;
  const project = view.projection();
  const { x, y } = view.pointAt(pointer);
  const [[pointerX, pointerY], [left, top, w, h]] = [project([x, y, 0, 0]), project(box)];
  const [across, down] = [edgeAt(pointerX - left, w), edgeAt(pointerY - top, h)];
  return across === null || down === null ? null : { id, box, across, down };
}

/** The id of the smallest box under the pointer, which a click selects. */
export function objectAt(pointer) {
  const grips = allIds().flatMap((id) => gripOn(id, pointer) ?? []);
  return grips.sort((a, b) => area(a.box) - area(b.box))[0]?.id;
}

/** `{ kind, cursor, caption, id, grip }` for a drag that began at `pointer`. */
export function aimAt(pointer) {
  if (pointer.altKey) return { kind: "pan", cursor: "grab", caption: "Pan" };
  if (isLoading()) return { kind: "wait", cursor: "progress", caption: "Loading…" };
  if (state.mode === "line") {
    return { kind: "line", cursor: "crosshair", caption: "Line of known length" };
  }
  // Only the selected box can be gripped, so that a neighbour's is never changed by accident.
  const grip = !pointer.shiftKey && !state.mode && gripOn(state.selected, pointer);
  if (!grip) return { kind: "draw", cursor: "crosshair", ...ownerOf(null, pointer) };
  const compass = ["n", "", "s"][grip.down + 1] + ["w", "", "e"][grip.across + 1];
  const [cursor, verb] = compass ? [`${compass}-resize`, "Resize"] : ["move", "Move"];
  return { kind: "reshape", cursor, caption: `${verb} ${titleOf(grip.id)}`, id: grip.id, grip };
}
