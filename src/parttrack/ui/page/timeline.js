// The ruler, and a lane for each object with its confidence, states and keyframes.

import {
  blank,
  byId,
  clamp,
  drag,
  element,
  keepChildren,
  markCurrent,
  setText,
  themeColour,
  wheelZoom,
} from "./dom.js";
import { confidenceOf, marksOf, verdictOf } from "./marks.js";
import { colourOf, nameOf } from "./objects.js";
import { seek } from "./player.js";
import { changed, select, source, state } from "./state.js";

/** In CSS pixels: room at both ends for a keyframe's diamond, and that diamond's radius. */
const INSET = 8;
const DIAMOND = 5;
const TICK_SPACING = 70;
const FEWEST_FRAMES = 20;
/** Where frames share a column, the gravest shows, so that one lost frame is never hidden. */
const GRAVITY = [null, "tracking", "absent", "outside", "unsure", "occluded", "lost"];
const GRAVITY_OF_MARK = Uint8Array.from({ length: 256 }, (_, mark) =>
  GRAVITY.indexOf(verdictOf(mark)),
);

const [ruler, lanes, playhead] = ["ruler", "lanes", "playhead"].map(byId);
/** The frames in view. */
let first = 0;
let span = source.frames;
let drawnFor = "";
let followed = 0;

const length = () => ruler.getBoundingClientRect().width - 2 * INSET;
const xOf = (frame, along) => INSET + ((frame + 0.5 - first) / span) * along;
const positionAt = ({ clientX }) =>
  first + ((clientX - ruler.getBoundingClientRect().left - INSET) / length()) * span;

/** The frames in view, and where each lies along a lane's canvas. */
export function frameAxis() {
  const along = length();
  return { first, span, xOf: (frame) => xOf(frame, along) };
}

function showFrom(frame) {
  first = clamp(frame, 0, source.frames - span);
  changed();
}

export function drawTimeline() {
  const outside = state.target + 1 <= first || state.target >= first + span;
  if (outside && followed !== state.target) showFrom(state.target - span / 2);
  followed = state.target;
  playhead.hidden = outside;
  playhead.style.left = `${ruler.offsetLeft + xOf(state.target, length())}px`;

  keepChildren(lanes, [...state.objects.keys()], makeLane);
  lanes.style.setProperty("--count", lanes.children.length);
  markCurrent(lanes, state.selected);
  for (const lane of lanes.children) setText(lane.firstChild, nameOf(lane.dataset.id));
  const { version } = state.status.tracking.timeline;
  const looks = String([
    version,
    state.review.version,
    first,
    span,
    length(),
    lanes.scrollTop,
    lanes.clientHeight,
    devicePixelRatio,
  ]);
  if (looks === drawnFor) return;
  drawnFor = looks;
  drawRuler();
  const { top, bottom } = lanes.getBoundingClientRect();
  for (const lane of lanes.children) {
    const place = lane.getBoundingClientRect();
    if (place.bottom > top && place.top < bottom) drawLane(lane.lastChild, lane.dataset.id);
  }
}

function makeLane(id) {
  const lane = element("div", { className: "lane" }, element("span"), element("canvas"));
  lane.style.setProperty("--colour", colourOf(id));
  return lane;
}

function drawRuler() {
  const { context, width, height } = blank(ruler);
  const along = length();
  const least = Math.max((span * TICK_SPACING) / along, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= least);
  context.font = "11px system-ui, sans-serif";
  context.fillStyle = themeColour("quiet");
  for (let frame = Math.ceil(first / step) * step; frame < first + span; frame += step) {
    const x = Math.round(xOf(frame, along));
    context.fillRect(x, height - 9, 1, 8);
    if (x + 5 + context.measureText(frame).width < width)
      context.fillText(frame, x + 5, height - 4);
  }
}

function drawLane(canvas, id) {
  const { context, height } = blank(canvas);
  const along = length();
  const top = Math.floor(height / 10);
  const tall = height - 2 * top;
  const { keyframes } = state.objects.get(id);
  const marks = marksOf(id);
  const colours = GRAVITY.map((verdict) => themeColour(verdict));
  context.fillStyle = themeColour("ground");
  context.fillRect(INSET, top, along, tall);

  // Whole pixels of the screen, or seams would show between the columns.
  context.save();
  context.resetTransform();
  const [left, columns, up, high] = [INSET, along, top, tall].map((n) =>
    Math.round(n * devicePixelRatio),
  );
  for (let column = 0; column < columns; column++) {
    const start = Math.floor(first + (column * span) / columns);
    const stop = Math.max(Math.floor(first + ((column + 1) * span) / columns), start + 1);
    let [gravest, confidence] = [0, 1];
    for (let frame = start; frame < stop; frame++) {
      if (!marks[frame]) continue;
      gravest = Math.max(gravest, GRAVITY_OF_MARK[marks[frame]]);
      confidence = Math.min(confidence, confidenceOf(marks[frame]));
    }
    if (!gravest) continue;
    context.fillStyle = colours[gravest];
    if (GRAVITY[gravest] === "outside") {
      context.fillRect(left + column, up + Math.round(high * 0.4), 1, Math.ceil(high * 0.2));
      continue;
    }
    context.globalAlpha = GRAVITY[gravest] === "tracking" ? 0.2 : 0.6;
    context.fillRect(left + column, up, 1, high);
    context.globalAlpha = 1;
    context.fillRect(left + column, up + high * (1 - confidence), 1, high * confidence);
  }
  context.restore();

  context.fillStyle = themeColour("text");
  for (const { frame } of keyframes.filter(
    (key) => key.frame + 1 > first && key.frame < first + span,
  )) {
    const [x, y] = [xOf(frame, along), height / 2];
    const diamond = new Path2D(
      `M${x - DIAMOND} ${y}L${x} ${y - DIAMOND}L${x + DIAMOND} ${y}L${x} ${y + DIAMOND}z`,
    );
    context.lineWidth = 2;
    context.stroke(diamond);
    context.fill(diamond);
  }
}

function scrub(event) {
  const id = event.target.closest("[data-id]")?.dataset.id;
  if (id && id !== state.selected) select(id);
  if (event.target.tagName !== "CANVAS" || event.button !== 0) return;
  const position = positionAt(event);
  const distance = ({ frame }) => (Math.abs(frame + 0.5 - position) * length()) / span;
  const hit = state.objects.get(id)?.keyframes.filter((key) => distance(key) <= DIAMOND);
  seek(hit?.sort((a, b) => distance(a) - distance(b))[0]?.frame ?? Math.floor(position));
  drag(event, (moved) => seek(Math.floor(clamp(positionAt(moved), first, first + span - 1e-6))));
}

function zoomOrSlide(event) {
  const scrolls = lanes.contains(event.target) && lanes.scrollHeight > lanes.clientHeight;
  const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (scrolls && !sideways && !event.ctrlKey) return;
  event.preventDefault();
  if (sideways) return showFrom(first + (event.deltaX / length()) * span);
  const [about, before] = [positionAt(event), span];
  span = clamp(span / wheelZoom(event), Math.min(FEWEST_FRAMES, source.frames), source.frames);
  showFrom(about - ((about - first) * span) / before);
}

export function listenToTimeline() {
  byId("timeline").onpointerdown = scrub;
  byId("timeline").onwheel = zoomOrSlide;
  lanes.onscroll = changed;
}
