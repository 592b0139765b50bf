// Small pictures of key frames, which show at once while the exact frame of a jump is decoded.

import { sleep } from "./dom.js";
import { getImage } from "./server.js";
import { changed, isLoading, source, state } from "./state.js";

/** A move of up to so many frames keeps the last picture on show. */
const LONGEST_STEP = 24;
/** How many are fetched ahead of need, at most and at the closest, and how many are kept. */
const MOST_FORESEEN = 80;
const CLOSEST_FORESEEN = 200;
const MOST_KEPT = 160;
const REST_MILLISECONDS = 30;

/** Bitmaps by frame, the oldest first. */
const kept = new Map();
let fetching = false;

const distance = (frame) => Math.abs(frame - state.target);

export const isJumping = () => !state.shown || distance(state.shown.frame) > LONGEST_STEP;

/** The picture to show in place of the playhead's frame, if one is nearer than the last shown. */
export function standIn() {
  if (!isJumping()) return null;
  const [nearest] = [...kept.keys()].sort((a, b) => distance(a) - distance(b));
  const better = distance(nearest) < (state.shown ? distance(state.shown.frame) : Infinity);
  return better ? { frame: nearest, bitmap: kept.get(nearest) } : null;
}

/** A failure is left for the exact frame to report. */
async function keep(wanted) {
  const { frame, bitmap } = await getImage(`frames/${wanted}/stand-in`).catch(() => ({}));
  if (!bitmap) return;
  kept.set(frame, bitmap);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  changed();
}

export async function fetchStandIn() {
  if (fetching || !source.slowToSeek || !state.shown) return;
  fetching = true;
  for (let asked = null; isJumping() && asked !== state.target;) {
    asked = state.target;
    await keep(asked);
  }
  fetching = false;
}

/** Fetches some from all over the video, ever closer together, while the user waits for nothing. */
export async function foreseeStandIns() {
  if (!source.slowToSeek) return;
  const count = Math.min(Math.floor(source.frames / CLOSEST_FORESEEN), MOST_FORESEEN);
  const golden = (Math.sqrt(5) - 1) / 2; // its multiples fill an interval evenly at any count
  for (let n = 1; n <= count; n++) {
    do await sleep(REST_MILLISECONDS);
    while (isLoading() || state.speed);
    await keep(Math.floor(((n * golden) % 1) * source.frames));
  }
}
