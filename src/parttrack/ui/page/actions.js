// What the keys and buttons do that takes more than a line.

import { edit, place } from "./edits.js";
import { remark } from "./notices.js";
import { allIds } from "./objects.js";
import { goTo, pause, play, refreshRows, seek } from "./player.js";
import { lastFrame, select, state, update } from "./state.js";
import { isWorking, send } from "./sync.js";

/** The start of the doubtful stretch that was last gone to. */
let visited = null;

export async function togglePlay() {
  if (state.speed) return pause();
  if (state.target === lastFrame) await seek(0);
  play(1);
}

/** Starts tracking, and plays in `direction` to show it. */
async function track(direction) {
  const from = state.target;
  const started = (await send("start")) !== undefined;
  const watching =
    state.target === from && !state.sketch && !document.querySelector("dialog[open]");
  if (started && watching) play(direction);
}

function stop() {
  pause();
  if (state.status.tracking.busy) send("stop");
}

/** Leaves a mode if there is one, and only otherwise stops. An export keeps the tracking going. */
export function escape() {
  if (state.mode || state.line) update({ mode: null, line: null });
  else if (state.status.jobs.some(isWorking)) pause();
  else stop();
}

export const toggleTracking = () => (state.status.tracking.busy ? stop() : track(1));

export async function toggleBackward() {
  const backward = !state.status.backward;
  await edit("direct", { backward });
  if (backward && state.status.backward) track(-1);
}

export function markAbsent() {
  pause();
  place(state.selected, state.target, null);
}

export function removeKeyframe() {
  pause();
  edit("unplace", { id: state.selected, frame: state.target });
}

export function toggleParts() {
  state.showParts = !state.showParts;
  refreshRows({ outdated: true });
}

/** Goes through the doubtful stretches in order of time, and round again from the other end. */
export function visitDoubt(direction) {
  const starts = state.review.doubts.map(({ id, first }) => ({ id, frame: first }));
  if (!starts.length) {
    const { done, total } = state.status.tracking;
    return remark(`There is no doubtful stretch${done < total ? " so far" : ""}.`);
  }
  const order = (a, b) => direction * (a.frame - b.frame || Number(BigInt(a.id) - BigInt(b.id)));
  const isAhead = (start) =>
    visited?.frame === state.target
      ? order(start, visited) > 0
      : direction * (start.frame - state.target) >= 0;
  const next = starts.sort(order).find(isAhead);
  if (!next) remark(`Back to the ${direction > 0 ? "first" : "last"} doubtful stretch.`);
  visited = next ?? starts[0];
  goTo(visited.id, visited.frame);
}

export function visitKeyframe(direction) {
  const { id, keyframes } = state.objects.get(state.selected);
  const ahead = keyframes.filter(({ frame }) => (frame - state.target) * direction > 0);
  if (ahead.length) goTo(id, ahead.at(direction > 0 ? 0 : -1).frame);
  else remark(`Object ${id} has no ${direction > 0 ? "later" : "earlier"} keyframe.`);
}

export function selectNeighbour(direction) {
  const ids = allIds();
  const place =
    state.selected === null ? Math.min(direction, 0) : ids.indexOf(state.selected) + direction;
  select(ids.at(place % ids.length));
}
