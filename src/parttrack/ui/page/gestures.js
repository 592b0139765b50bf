// The pointer on the stage: drawing, moving and resizing boxes; zooming and panning.

import { aimAt, objectAt, ownerOf } from "./aim.js";
import { byId, clamp, drag, wheelZoom } from "./dom.js";
import { remark } from "./notices.js";
import { pause } from "./player.js";
import { finishSketch, setSketch } from "./sketch.js";
import { select, source, state, update } from "./state.js";
import * as view from "./view.js";

/** How far a click may slip, in CSS pixels. */
const SLIP = 3;

const canvas = byId("stage");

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

const slipped = (event, moved) =>
  Math.hypot(moved.clientX - event.clientX, moved.clientY - event.clientY) >= SLIP;

function dragBox(event, aim) {
  const from = view.pointAt(event);
  const move = (moved) => {
    if (!state.sketch && !slipped(event, moved)) return;
    const to = view.pointAt(moved);
    if (aim.grip) return setSketch(aim, reshaped(aim.grip, to.x - from.x, to.y - from.y));
    const box = drawn(from, to);
    setSketch(ownerOf(box, { shiftKey: event.shiftKey || moved.shiftKey }), box);
  };
  drag(event, move, (released) => {
    if (state.sketch) return finishSketch(released);
    const clicked = released && objectAt(event);
    if (clicked) select(clicked);
  });
}

function dragLine(event) {
  const from = view.pointAt(event);
  update({ line: null });
  drag(
    event,
    (moved) => slipped(event, moved) && update({ line: [from, view.pointAt(moved)] }),
    (released) =>
      update(released && state.line ? { mode: null, panel: "measure" } : { line: null }),
  );
}

function dragView(event) {
  const held = view.pointAt(event);
  drag(event, (moved) => {
    const now = view.pointAt(moved);
    view.panBy(now.x - held.x, now.y - held.y);
  });
}

function onPointerDown(event) {
  if (!state.status || !event.isPrimary) return;
  document.activeElement.blur();
  event.preventDefault();
  const aim = aimAt(event);
  if (event.button !== 0 || aim.kind === "pan") return dragView(event);
  finishSketch(false);
  pause();
  if (aim.kind === "wait") remark(`Frame ${state.target} is still loading. Draw once it shows.`);
  else if (aim.kind === "line") dragLine(event);
  else dragBox(event, aim);
}

export function listenToStage() {
  canvas.onpointerdown = onPointerDown;
  canvas.onpointermove = ({ clientX, clientY, shiftKey, altKey }) =>
    update({ pointer: { clientX, clientY, shiftKey, altKey } });
  canvas.onpointerleave = () => update({ pointer: null });
  for (const kind of ["keydown", "keyup"]) {
    addEventListener(kind, ({ shiftKey, altKey }) => {
      if (state.pointer) update({ pointer: { ...state.pointer, shiftKey, altKey } });
    });
  }
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onwheel = (event) => {
    event.preventDefault();
    view.zoomBy(wheelZoom(event), view.pointAt(event));
  };
}
