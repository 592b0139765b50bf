// Seeking and playing. A picture and its boxes always reach the screen together.

import { clamp, sleep } from "./dom.js";
import { notify, report } from "./notices.js";
import { awaitsTracker, rowOf } from "./objects.js";
import { getPicture, getRows } from "./server.js";
import { fetchStandIn } from "./standins.js";
import { changed, isLoading, lastFrame, select, source, state } from "./state.js";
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
/** The frame that one more step would reach, asked for early: `{ frame, loading }`. */
let foreseen = null;

const complain = (error) => report(error, "frame");

async function load(frame, { urgent = false } = {}) {
  const asked = edition;
  const [picture, rows] = await Promise.all([
    getPicture(frame, { shrink: view.shrink(), urgent }),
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
    refreshRows().catch(complain);
  }
  followSelected();
  changed();
}

function followSelected() {
  const box = rowOf(state.selected, state.shown?.frame)?.box;
  if (box) view.follow(box);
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
  fetchStandIn();
  if (seeking) return;
  seeking = true;
  try {
    while (!state.speed && isLoading()) {
      const [frame, stride] = [state.target, state.target - state.shown?.frame];
      const early = foreseen?.frame === frame ? foreseen.loading : null;
      foreseen = null;
      const loaded = (await early) ?? (await load(frame, { urgent: true }));
      if (early && loaded.edition !== edition) {
        Object.assign(loaded, { edition }, await getRows(frame, state.showParts));
      }
      if (state.speed) break;
      show(loaded);
      if (early && loaded.pending) refreshRows().catch(complain);
      if (!isLoading()) foresee(frame + (stride === -1 ? -1 : 1), Math.abs(stride) === 1);
    }
  } catch (error) {
    complain(error);
    state.target = state.shown?.frame ?? 0;
  }
  seeking = false;
  changed();
}

function foresee(frame, urgent) {
  if (frame < 0 || frame > lastFrame) return;
  foreseen = { frame, loading: load(frame, { urgent }).catch(() => null) }; // reported if it is stepped to
}

/** Selects an object, goes to a frame and pans to the box there. Either may be null. */
export function goTo(id, frame) {
  if (state.objects.has(id)) select(id);
  view.resumeFollowing();
  seek(frame ?? state.target);
  if (!isLoading()) followSelected();
}

export const pause = () => seek(state.target);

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
      while (turn === plays && awaitsTracker(next)) {
        Object.assign(next, { edition }, await getRows(next.frame, state.showParts));
        if (awaitsTracker(next)) await sleep(TRACKER_WAIT_MILLISECONDS);
      }
      due += (1000 * secondsBetween(state.shown, next)) / Math.abs(speed);
      due = Math.max(due, performance.now() - CATCH_UP_MILLISECONDS);
      await sleep(due - performance.now());
      if (turn !== plays) return;
      state.target = next.frame;
      show(next);
    }
  } catch (error) {
    complain(error);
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
    .then(changed, complain)
    .finally(() => (sharpening = null));
}
