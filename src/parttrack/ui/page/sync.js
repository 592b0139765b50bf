// Keeping the page in step with the server, which holds the keyframes and saves them.

import { sleep } from "./dom.js";
import { deliver } from "./jobs.js";
import { notify, report } from "./notices.js";
import { allIds } from "./objects.js";
import { refreshRows } from "./player.js";
import { get, post } from "./server.js";
import { changed, source, state, update } from "./state.js";

const BUSY_POLL_MILLISECONDS = 200;
const IDLE_POLL_MILLISECONDS = 1000;

let polls = Promise.resolve();
let polledAt = 0;

/** Fetches the status. Polls take turns, since each asks only for what is new since the last. */
export function refresh() {
  polls = polls.then(poll).catch(report);
  return polls;
}

/** Posts a command, and resolves to its answer, or to undefined if it was refused. */
export async function send(path, body) {
  notify("request", null);
  const answer = await post(path, body).catch(report);
  await refresh();
  return answer;
}

export const isWorking = (job) => !["ready", "failed", "cancelled"].includes(job.stage);

export async function keepInStep() {
  for (;;) {
    const working = state.status?.tracking.busy || state.status?.jobs.some(isWorking);
    if (working || Date.now() - polledAt >= IDLE_POLL_MILLISECONDS) await refresh();
    await sleep(BUSY_POLL_MILLISECONDS);
  }
}

async function poll() {
  const before = state.status;
  const known = new URLSearchParams({
    revision: before?.revision ?? -1,
    timeline: before?.tracking.timeline.version ?? -1,
    review: state.review.version,
  });
  polledAt = Date.now();
  const status = await get(`status?${known}`);
  const { timeline, error, garbled } = status.tracking;
  state.status = status;
  if (status.keyframes) takeKeyframes(status.keyframes);
  if (!before) state.selected = allIds()[0] ?? null;
  takeLanes(timeline);
  state.review = status.review ?? state.review;
  if (before && status.keyframes && !state.unsaved) {
    notify("edit", "The keyframes were changed in another tab or program.", { error: false });
  }
  notify("server", null);
  notify("file", status.fileFault);
  notify("tracking", error && `Tracking stopped. ${error}`);
  notify(
    "damage",
    garbled === null ? null : `The video is damaged near frame ${garbled}. Check the boxes there.`,
  );
  if (!before || (isDownloading(before) && !isDownloading(status))) askAfterNetwork();
  deliver();
  if (timeline.anew || state.shown?.pending) await refreshRows({ outdated: timeline.anew });
  changed();
}

const isDownloading = ({ tracking, jobs }) =>
  tracking.downloaded !== null || jobs.some(({ stage }) => stage === "downloading");

const askAfterNetwork = () => get("network").then((network) => update({ network }), report);

function takeKeyframes(keyframes) {
  state.objects = new Map();
  for (const [id, frame, box, label] of keyframes) {
    if (!state.objects.has(id)) state.objects.set(id, { id, keyframes: [] });
    state.objects.get(id).keyframes.push({ frame, box, label });
  }
  // No other object takes the place of one that is gone: the next key may be meant for it too.
  if (!allIds().includes(state.selected)) state.selected = null;
}

function takeLanes({ anew, start, lanes }) {
  if (anew) state.lanes = new Map();
  for (const [id, encoded] of Object.entries(lanes)) {
    if (!state.lanes.has(id)) state.lanes.set(id, new Uint8Array(source.frames));
    const lane = state.lanes.get(id);
    const marks = atob(encoded);
    for (let at = 0; at < marks.length; at++) lane[start + at] = marks.charCodeAt(at);
  }
}
