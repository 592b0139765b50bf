// Zoom and pan: between the frame's pixels and CSS pixels on the stage.

import { byId, clamp } from "./dom.js";
import { changed, source } from "./state.js";

const MARGIN = 12;
const LARGEST_SCALE = 48;
const MOST_SHRINK = 16;
const BOX_SHARE = 1 / 3;

const stage = byId("stage");
const middle = { x: source.width / 2, y: source.height / 2 };
/** The zoom as a multiple of the fit, and the point of the frame at the stage's focus. */
let zoom = 1;
let focus = middle;
/** Whether the user has panned or zoomed, and the followed box has not been in sight since. */
let lookedAway = false;

function geometry() {
  const { width, height } = stage.getBoundingClientRect();
  const across = (width - 2 * MARGIN) / (source.width * source.pixelAspect);
  const fit = Math.max(Math.min(across, (height - 2 * MARGIN) / source.height), 1e-3);
  const scaleY = fit * zoom;
  const scaleX = scaleY * source.pixelAspect;
  const left = width / 2 - focus.x * scaleX;
  const top = height / 2 - focus.y * scaleY;
  return { width, height, fit, scaleX, scaleY, left, top };
}

export const centre = () => focus;

export const scale = () => geometry().scaleY;

/** How many of the frame's pixels, each way, fall on one of the screen's. */
export function shrink() {
  const { scaleX, scaleY } = geometry();
  return clamp(Math.floor(1 / (Math.max(scaleX, scaleY) * devicePixelRatio)), 1, MOST_SHRINK);
}

/** A function from boxes in the frame to boxes on the stage. */
export function projection() {
  const { scaleX, scaleY, left, top } = geometry();
  return ([x, y, w, h]) => [left + x * scaleX, top + y * scaleY, w * scaleX, h * scaleY];
}

/** The point of the frame under a pointer. */
export function pointAt({ clientX, clientY }) {
  const { scaleX, scaleY, left, top } = geometry();
  const corner = stage.getBoundingClientRect();
  return { x: (clientX - corner.left - left) / scaleX, y: (clientY - corner.top - top) / scaleY };
}

function lookAt(x, y) {
  focus = { x: clamp(x, 0, source.width), y: clamp(y, 0, source.height) };
  changed();
}

export function panBy(dx, dy) {
  lookedAway = true;
  lookAt(focus.x - dx, focus.y - dy);
}

/** Zooms, keeping the frame's point `about` where it is. */
export function zoomBy(factor, about = focus) {
  const before = zoom;
  lookedAway = true;
  zoom = clamp(zoom * factor, 1, Math.max(LARGEST_SCALE / geometry().fit, 1));
  if (zoom === 1) return zoomToFit();
  const kept = before / zoom;
  lookAt(about.x + (focus.x - about.x) * kept, about.y + (focus.y - about.y) * kept);
}

export function zoomToFit() {
  zoom = 1;
  lookAt(middle.x, middle.y);
}

export function zoomToBox([x, y, w, h]) {
  const { width, height, scaleX, scaleY } = geometry();
  lookAt(x + w / 2, y + h / 2);
  zoomBy(BOX_SHARE * Math.min(width / (w * scaleX), height / (h * scaleY)));
  resumeFollowing();
}

/** Whether a box's centre is on the stage. */
function isInSight(box) {
  const { width, height } = geometry();
  const [x, y, w, h] = projection()(box);
  return Math.abs(2 * x + w - width) <= width && Math.abs(2 * y + h - height) <= height;
}

export function bringIntoSight(box) {
  if (zoom > 1 && !isInSight(box)) lookAt(box[0] + box[2] / 2, box[1] + box[3] / 2);
}

/** Pans after a box that leaves the stage, but not back to one that the user has panned away from. */
export function follow(box) {
  if (isInSight(box)) lookedAway = false;
  else if (!lookedAway) bringIntoSight(box);
}

export function resumeFollowing() {
  lookedAway = false;
}
