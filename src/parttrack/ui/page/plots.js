// The selected object's position and speed, plotted under the lanes against the playhead.

import { blank, byId, setText, sleep, themeColour } from "./dom.js";
import { hasMarks } from "./measure.js";
import { report } from "./notices.js";
import { formatNumber } from "./numbers.js";
import { get } from "./server.js";
import { changed, state } from "./state.js";
import { frameAxis } from "./timeline.js";

const NAMES = { cx: "x", cy: "y", speed: "speed" };
const MARGIN = 6;
const BUSY_REST_MILLISECONDS = 1500;

const plots = byId("plots");
/** The server's `{ columns, remarks }`, with the `subject` and `version` that they are of. */
let motion = null;
let fetching = false;
let drawnFor = [];

async function fetchMotion(subject, version) {
  fetching = true;
  const answer = await get(`motion/${state.selected}`).catch(report);
  motion = { columns: null, remarks: [], ...answer, subject, version };
  changed();
  if (state.status.tracking.busy) await sleep(BUSY_REST_MILLISECONDS);
  fetching = false;
  changed();
}

export function drawPlots() {
  plots.hidden = state.panel !== "measure";
  if (plots.hidden) return;
  const { revision, tracking, calibration } = state.status;
  const [subject, { version }] = [`${state.selected}:${revision}`, tracking.timeline];
  const ready = state.objects.has(state.selected) && tracking.done > 0;
  const present = ready && motion?.subject === subject ? motion : null;
  if (ready && !fetching && present?.version !== version) fetchMotion(subject, version);
  const waiting = ready ? "Measuring…" : "Select a tracked object to see its motion.";
  setText(byId("measured"), present ? present.remarks.join("\n") : waiting);

  const unit = calibration.scale || hasMarks() ? "" : " px";
  for (const output of plots.querySelectorAll("output")) {
    const value = formatNumber(present?.columns?.[output.name][state.target], 4);
    const per = output.name === "speed" ? `${unit || " "}/s` : unit;
    setText(output, `${NAMES[output.name]} ${value ? value + per : "–"}`);
  }
  const axis = frameAxis();
  const looks = [present, axis.first, axis.span, plots.clientWidth, devicePixelRatio];
  if (looks.every((each, index) => each === drawnFor[index])) return;
  drawnFor = looks;
  for (const { children } of plots.children) {
    const [{ name }, canvas] = children;
    drawPlot(canvas, axis, name, present?.columns?.[name] ?? []);
  }
}

function drawPlot(canvas, { first, span, xOf }, name, column) {
  const { context, height } = blank(canvas);
  const [start, stop] = [Math.floor(first), Math.ceil(first + span)];
  const left = xOf(first - 0.5);
  context.fillStyle = themeColour("ground");
  context.fillRect(left, 2, xOf(first + span - 0.5) - left, height - 4);
  const values = column.slice(start, stop).filter((value) => value !== null);
  if (!values.length) return;
  const low = values.reduce((a, b) => Math.min(a, b), name === "speed" ? 0 : Infinity);
  const high = values.reduce((a, b) => Math.max(a, b));
  const yOf = (value) =>
    height - MARGIN - ((value - low) / (high - low || 1)) * (height - 2 * MARGIN);
  context.lineWidth = 1.5;
  context.strokeStyle = themeColour(name);
  context.beginPath();
  for (let frame = start, joined = false; frame < stop; frame++) {
    const value = column[frame] ?? null;
    if (value !== null) context[joined ? "lineTo" : "moveTo"](xOf(frame), yOf(value));
    joined = value !== null;
  }
  context.stroke();
  context.font = "10px system-ui, sans-serif";
  context.lineWidth = 3;
  context.strokeStyle = themeColour("ground");
  context.fillStyle = themeColour("quiet");
  for (const [value, y] of [
    [high, 13],
    [low, height - 6],
  ]) {
    context.strokeText(formatNumber(value, 3), left + 6, y);
    context.fillText(formatNumber(value, 3), left + 6, y);
  }
}
