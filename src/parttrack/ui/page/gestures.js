// The pointer on the stage: drawing, moving and resizing boxes; zooming and panning.

import { byId, clamp, drag, wheelZoom } from "./dom.js";
import { remark } from "./notices.js";
import { pause } from "./player.js";
import { changed, select, sightingOf, source, state, unusedId } from "./state.js";
import { place } from "./sync.js";
import * as view from "./view.js";

/** In CSS pixels: how near an edge can be gripped, and how far a click may slip. */
const REACH = 7;
const SLIP = 3;

const canvas = byId("stage");

/** The object that a box drawn now would belong to; null for a new one. */
export function drawnFor() {
  const sighting = sightingOf(state.selected);
  return sighting?.keyframe && sighting.box ? null : state.selected;
}

/** What lies under the pointer: an id, and which of its box's edges (-1, 1 or 0) each way. */
function gripAt(event) {
  if (event.shiftKey) return null;
  const project = view.projection();
  const { x, y } = view.pointAt(event);
  const [pointerX, pointerY] = project([x, y, 0, 0]);
  const grips = [...state.objects.keys()].flatMap((id) => {
    const box = sightingOf(id)?.box;
    if (!box) return [];
    const [left, top, w, h] = project(box);
    const [across, down] = [edgeAt(pointerX - left, w), edgeAt(pointerY - top, h)];
    return across === null || down === null ? [] : [{ id, box, across, down }];
  });
  const edge = grips.find(({ id, across, down }) => id === state.selected && (across || down));
  const area = ({ box }) => box[2] * box[3];
  return edge ?? grips.sort((a, b) => area(a) - area(b))[0] ?? null;
}

function edgeAt(offset, side) {
  const inner = Math.min(REACH, side / 4);
  if (offset < -REACH || offset > side + REACH) return null;
  return offset < inner ? -1 : offset > side - inner ? 1 : 0;
}

function cursorFor(grip) {
  if (!grip) return "crosshair";
  const compass = ["n", "", "s"][grip.down + 1] + ["w", "", "e"][grip.across + 1];
  return compass ? `${compass}-resize` : "move";
}

const between = (one, other) => [Math.min(one, other), Math.abs(one - other)];

function drawn(from, to) {
  const [x, w] = between(clamp(from.x, 0, source.width), clamp(to.x, 0, source.width));
  const [y, h] = between(clamp(from.y, 0, source.height), clamp(to.y, 0, source.height));
  return [x, y, w, h];
}

function reshaped({ box: [x, y, w, h], across, down }, dx, dy) {
  if (!across && !down) return [x + dx, y + dy, w, h];
  [x, w] = between(x + dx * (across < 0), x + w + dx * (across > 0));
  [y, h] = between(y + dy * (down < 0), y + h + dy * (down > 0));
  return [x, y, w, h];
}

const rounded = (box) => box.map((number) => Math.round(number * 100) / 100);

function dragBox(event) {
  pause();
  const gripped = gripAt(event);
  // While a new object is awaited, a drag draws it even over another's box.
  const grip = state.selected === null ? null : gripped;
  const from = view.pointAt(event);
  const draft = { id: grip?.id ?? drawnFor() ?? unusedId(), frame: state.shown.frame, box: null };
  if (grip) select(grip.id);

  const move = (moved) => {
    const slip = Math.hypot(moved.clientX - event.clientX, moved.clientY - event.clientY);
    if (!draft.box && slip < SLIP) return;
    if (!draft.box) state.drafts.push(draft);
    const to = view.pointAt(moved);
    draft.box = rounded(grip ? reshaped(grip, to.x - from.x, to.y - from.y) : drawn(from, to));
    changed();
  };
  drag(event, move, (released) => {
    if (!draft.box) return released && gripped && select(gripped.id);
    state.drafts.splice(state.drafts.indexOf(draft), 1);
    changed();
    if (!released) return;
    if (Math.min(...draft.box.slice(2)) < source.smallestSide) {
      return remark(`A box must be at least ${source.smallestSide} pixels wide and high.`);
    }
    place(draft.id, draft.frame, draft.box);
  });
}

function dragView(event) {
  const held = view.pointAt(event);
  drag(event, (moved) => {
    const now = view.pointAt(moved);
    view.panBy(now.x - held.x, now.y - held.y);
  });
}

export function listenToStage() {
  canvas.onpointerdown = (event) => {
    if (!state.shown || !state.status || !event.isPrimary) return;
    document.activeElement.blur();
    event.preventDefault();
    if (event.button === 0 && !event.altKey) dragBox(event);
    else dragView(event);
  };
  canvas.onpointermove = (event) => {
    if (event.buttons) return;
    canvas.style.cursor = event.altKey ? "grab" : cursorFor(state.selected && gripAt(event));
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onwheel = (event) => {
    event.preventDefault();
    view.zoomBy(wheelZoom(event), view.pointAt(event));
  };
}
