// Seeking and playing. A picture and its boxes always reach the screen together.

import { clamp, sleep } from "./dom.js";
import { notify } from "./notices.js";
import { getPicture, getRows, Unreachable } from "./server.js";
import { changed, lastFrame, sightingOf, source, state } from "./state.js";
import * as view from "./view.js";

const USUAL_RATE = 25;
const FASTEST = 8;
/** Frames asked for ahead of play, which hides the delay of a tunnel. */
const AHEAD = 3;
const LONGEST_FRAME_SECONDS = 1;
const CATCH_UP_MILLISECONDS = 100;
const TRACKER_WAIT_MILLISECONDS = 60;
const SETTLE_MILLISECONDS = 300;
const LOSSLESS_FROM_SCALE = 2;

let seeking = false;
/** Counts the times that play was started or paused, and that rows became outdated. */
let plays = 0;
let edition = 0;
let sharpening = null;

async function load(frame) {
  const asked = edition;
  const [picture, rows] = await Promise.all([
    getPicture(frame, { shrink: view.shrink(), urgent: !state.speed }),
    getRows(frame, state.showParts),
  ]);
  return { frame, picture, ...rows, edition: asked };
}

function show(loaded) {
  state.shown?.picture.bitmap.close();
  state.shown = loaded;
  notify("frame", null);
  if (loaded.edition !== edition) {
    loaded.rows = [];
    refreshRows().catch(report);
  }
  const box = sightingOf(state.selected)?.box;
  if (box) view.keepInSight(box);
  changed();
}

function report(error) {
  notify(error instanceof Unreachable ? "server" : "frame", error.message);
}

/** Fetches the shown frame's rows again. With `outdated`, those on their way are stale too. */
export async function refreshRows({ outdated = false } = {}) {
  if (outdated) edition++;
  const [shown, asked] = [state.shown, edition];
  if (!shown) return;
  const rows = await getRows(shown.frame, state.showParts);
  if (asked === edition) Object.assign(shown, rows, { edition });
  changed();
}

/** Goes to a frame. While one is on its way, only the latest wish is kept. */
export async function seek(frame) {
  setSpeed(0);
  state.target = clamp(Math.round(frame), 0, lastFrame);
  if (seeking) return;
  seeking = true;
  try {
    while (!state.speed && state.shown?.frame !== state.target) {
      const loaded = await load(state.target);
      if (!state.speed) show(loaded);
    }
  } catch (error) {
    report(error);
    state.target = state.shown?.frame ?? 0;
  }
  seeking = false;
  changed();
}

/** Stays on the frame that is on screen. */
export const pause = () => seek(state.shown?.frame ?? state.target);

function setSpeed(speed) {
  state.speed = speed;
  changed();
  return ++plays;
}

/** Plays in `direction`, 1 or -1; twice as fast if it already does. */
export function shuttle(direction) {
  const again = Math.sign(state.speed) === direction;
  play(again ? clamp(2 * state.speed, -FASTEST, FASTEST) : direction);
}

export async function play(speed) {
  const turn = setSpeed(speed);
  const end = speed > 0 ? lastFrame : 0;
  const coming = [];
  let asked = state.target;
  let due = performance.now();
  try {
    while (asked !== end || coming.length) {
      while (asked !== end && coming.length < AHEAD) {
        asked = clamp(asked + speed, 0, lastFrame);
        coming.push(load(asked));
        coming.at(-1).catch(() => {}); // reported when its turn comes
      }
      const next = await coming.shift();
      while (turn === plays && next.pending && state.status.tracking.busy) {
        Object.assign(next, { edition }, await getRows(next.frame, state.showParts));
        if (next.pending) await sleep(TRACKER_WAIT_MILLISECONDS);
      }
      due += (1000 * secondsBetween(state.shown, next)) / Math.abs(speed);
      due = Math.max(due, performance.now() - CATCH_UP_MILLISECONDS);
      await sleep(due - performance.now());
      if (turn !== plays) return;
      state.target = next.frame;
      show(next);
    }
  } catch (error) {
    report(error);
  }
  if (turn === plays) seek(state.target);
}

function secondsBetween(shown, next) {
  if (!shown) return 0;
  const seconds =
    next.picture.time === null
      ? (next.frame - shown.frame) / (source.rate ?? USUAL_RATE)
      : next.picture.time - shown.picture.time;
  return Math.min(Math.abs(seconds), LONGEST_FRAME_SECONDS);
}

/** Once the view rests, fetches the picture in as much detail as the zoom can show. */
export function sharpen() {
  const shown = state.shown;
  const wanted = { shrink: view.shrink(), lossless: view.scale() >= LOSSLESS_FROM_SCALE };
  const lacking =
    shown && (wanted.shrink < shown.picture.shrink || wanted.lossless > shown.picture.lossless);
  if (!lacking || state.speed || sharpening) return;
  sharpening = sleep(SETTLE_MILLISECONDS)
    .then(async () => {
      if (state.shown !== shown || state.target !== shown.frame) return;
      const picture = await getPicture(shown.frame, wanted);
      if (state.shown === shown) shown.picture = picture;
    })
    .then(changed, report)
    .finally(() => (sharpening = null));
}
