// Drawing the frame and the objects on it.

import { aimAt } from "./aim.js";
import { blank, byId, clamp, setText, themeColour } from "./dom.js";
import { allIds, colourOf, shortName, rowOf } from "./objects.js";
import { isJumping, standIn } from "./standins.js";
import { isLoading, source, state } from "./state.js";
import * as view from "./view.js";

const HANDLE = 7;
const TAG_HEIGHT = 18;
const HIDDEN_OPACITY = 0.65;
const BLOCKY_FROM_SCALE = 4;
const MOST_LISTED_LOST = 8;
const CAPTION_OFFSET = 16;

const canvas = byId("stage");

export function drawStage() {
  const { context, width } = blank(canvas);
  const project = view.projection();
  const whole = project([0, 0, source.width, source.height]);
  const nearby = standIn();
  drawLoading(nearby);
  drawCaption();
  if (nearby) return context.drawImage(nearby.bitmap, ...whole);
  if (!state.shown) return;
  const { bitmap, shrink } = state.shown.picture;
  context.imageSmoothingEnabled = view.scale() < BLOCKY_FROM_SCALE;
  context.drawImage(bitmap, 0, 0, source.width / shrink, source.height / shrink, ...whole);
  canvas.dataset.frame = state.shown.frame;
  drawObjects(context, project, width, whole);
  if (state.line)
    drawLine(
      context,
      state.line.map(({ x, y }) => project([x, y, 0, 0])),
    );
}

/** A jump is marked at once, and a step only if it is slow. */
function drawLoading(nearby) {
  const loading = isLoading() && !state.speed;
  canvas.parentElement.dataset.loading = loading ? (isJumping() ? "jump" : "step") : "";
  canvas.dataset.standIn = nearby?.frame ?? "";
  const showing = nearby ?? state.shown;
  const text = `Loading frame ${state.target}…${showing ? ` This is frame ${showing.frame}.` : ""}`;
  setText(byId("loading"), loading ? text : "");
}

/** Says beside the pointer what a drag will do, or is doing. */
function drawCaption() {
  const [caption, { pointer, sketch }] = [byId("caption"), state];
  caption.hidden = !pointer || Boolean(sketch?.byKeys);
  if (!pointer) return;
  const aim = sketch ?? aimAt(pointer);
  if (aim.cursor) canvas.style.cursor = aim.cursor;
  setText(caption, aim.caption);
  caption.style.setProperty("--colour", aim.id ? colourOf(aim.id) : "");
  const stage = canvas.getBoundingClientRect();
  const place = (at, room) => `${clamp(at + CAPTION_OFFSET, 0, room)}px`;
  caption.style.left = place(pointer.clientX - stage.left, stage.width - caption.offsetWidth);
  caption.style.top = place(pointer.clientY - stage.top, stage.height);
}

function drawLine(context, [[x, y], [u, v]]) {
  const line = new Path2D(`M${x} ${y}L${u} ${v}`);
  for (const end of [
    [x, y],
    [u, v],
  ]) {
    line.moveTo(end[0] + 4, end[1]);
    line.arc(...end, 4, 0, 2 * Math.PI);
  }
  for (const [lineWidth, strokeStyle] of [
    [4, "#000a"],
    [2, "#fff"],
  ]) {
    Object.assign(context, { lineWidth, strokeStyle }).stroke(line);
  }
}

function drawObjects(context, project, width, whole) {
  const { sketch, selected, shown } = state;
  const others = allIds().filter((id) => id !== sketch?.id);
  const lost = [];
  for (const id of others.sort((a, b) => (a === selected) - (b === selected))) {
    const row = rowOf(id, shown.frame);
    if (row?.box) drawObject(context, project, width, id, row);
    if (row?.state === "lost") lost.push(id);
  }
  if (sketch) drawObject(context, project, width, sketch.id, { box: sketch.box, keyframe: true });
  // A box for a lost object would be a guess, so it is only named.
  lost.slice(-MOST_LISTED_LOST).forEach((id, place) => {
    const top = Math.max(whole[1], 0) + 8 + place * (TAG_HEIGHT + 4);
    drawTag(
      context,
      `${shortName(id)} · lost`,
      Math.max(whole[0], 0) + 8,
      top,
      themeColour("lost"),
    );
  });
}

function drawObject(context, project, stageWidth, id, row) {
  const [x, y, w, h] = project(row.box);
  const colour = colourOf(id);
  if (state.showParts) drawParts(context, project, row.parts ?? []);

  // The line lies just outside the box, and so hides none of the object.
  const outline = [x - 1, y - 1, w + 2, h + 2];
  context.lineWidth = 2;
  context.strokeStyle = "#0007";
  context.strokeRect(x - 2, y - 2, w + 4, h + 4);
  context.strokeStyle = colour;
  context.setLineDash(row.state === "occluded" ? [7, 5] : []);
  context.strokeRect(...outline);
  context.setLineDash([]);

  const note = row.state === "occluded" ? " · occluded" : "";
  const text = `${row.keyframe ? "◆ " : ""}${shortName(id)}${note}`;
  const top = y > TAG_HEIGHT + 6 ? y - TAG_HEIGHT - 6 : y + h + 6;
  const left = clamp(x - 2, 0, stageWidth - context.measureText(text).width - 10);
  if (x + w > 0 && x < stageWidth) drawTag(context, text, left, top, colour);
  if (id === state.selected && !state.speed) drawHandles(context, outline);
}

function drawParts(context, project, parts) {
  context.lineWidth = 1;
  context.strokeStyle = "#fff6";
  for (const [box, weight] of parts) {
    context.fillStyle = `rgb(235 45 45 / ${HIDDEN_OPACITY * (1 - clamp(weight, 0, 1))})`;
    context.fillRect(...project(box));
    context.strokeRect(...project(box));
  }
}

function drawHandles(context, [x, y, w, h]) {
  const shares = (side) => (side > 5 * HANDLE ? [0, 0.5, 1] : [0, 1]);
  const size = Math.min(w, h) > 3 * HANDLE ? HANDLE : HANDLE / 2;
  context.lineWidth = 1;
  context.fillStyle = "#fff";
  context.strokeStyle = "#000a";
  for (const across of shares(w)) {
    for (const down of shares(h).filter((share) => share !== 0.5 || across !== 0.5)) {
      const square = [x + across * w - size / 2, y + down * h - size / 2, size, size];
      context.fillRect(...square);
      context.strokeRect(...square);
    }
  }
}

function drawTag(context, text, x, y, colour) {
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(x, y, context.measureText(text).width + 10, TAG_HEIGHT, 3);
  context.fill();
  context.fillStyle = "#000";
  context.fillText(text, x + 5, y + TAG_HEIGHT - 5);
}
