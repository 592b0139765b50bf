// What the keys and buttons do that takes more than a line.

import { doubtsIn } from "./marks.js";
import { remark } from "./notices.js";
import { pause, play, seek } from "./player.js";
import { lastFrame, select, state } from "./state.js";
import { edit, place, send } from "./sync.js";

export async function togglePlay() {
  if (state.speed) return pause();
  if (state.target === lastFrame) await seek(0);
  play(1);
}

/** Starts tracking, and plays in `direction` to show it. */
async function track(direction) {
  const from = state.target;
  const started = (await send("start")) !== undefined;
  if (started && state.target === from) play(direction);
}

export function stop() {
  pause();
  send("stop");
}

export const toggleTracking = () => (state.status.tracking.busy ? stop() : track(1));

export async function toggleBackward() {
  const backward = !state.status.backward;
  await edit("direct", { backward });
  if (backward && state.status.backward) track(-1);
}

export function markAbsent() {
  pause();
  place(state.selected, state.shown.frame, null);
}

/** Goes to the nearest of `places`, each `{ id, frame }`, that lies in `direction`. */
function visit(places, direction, otherwise) {
  const distance = ({ frame }) => (frame - state.target) * direction;
  const [nearest] = places
    .filter((each) => distance(each) > 0)
    .sort((a, b) => distance(a) - distance(b));
  if (!nearest) return remark(otherwise);
  select(nearest.id);
  seek(nearest.frame);
}

export function visitDoubt(direction) {
  const places = [...state.lanes].flatMap(([id, lane]) =>
    doubtsIn(lane).map((frame) => ({ id, frame })),
  );
  const { done, total } = state.status.tracking;
  const side = direction > 0 ? "after" : "before";
  visit(
    places,
    direction,
    `No doubtful stretch ${side} this frame${done < total ? " so far" : ""}.`,
  );
}

export function visitKeyframe(direction) {
  const { id, keyframes } = state.objects.get(state.selected);
  const places = keyframes.map(({ frame }) => ({ id, frame }));
  visit(places, direction, `Object ${id} has no ${direction > 0 ? "later" : "earlier"} keyframe.`);
}

export function selectNeighbour(direction) {
  const ids = [...state.objects.keys()];
  select(ids.at((ids.indexOf(state.selected) + direction) % ids.length));
}
