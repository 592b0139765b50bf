// Keeping the page in step with the server, which holds the keyframes and saves them.

import { sleep } from "./dom.js";
import { notify, remark } from "./notices.js";
import { refreshRows } from "./player.js";
import { get, post, Unreachable } from "./server.js";
import { changed, source, state } from "./state.js";

const BUSY_POLL_MILLISECONDS = 200;
const IDLE_POLL_MILLISECONDS = 1000;

let queue = Promise.resolve();
let polledAt = 0;

/** Runs requests one at a time, so that each edit names the revision that the one before made. */
function inTurn(task) {
  queue = queue.then(task).catch((error) => {
    notify(error instanceof Unreachable ? "server" : "request", error.message);
  });
  return queue;
}

/** Posts a command, and resolves to its answer, or to undefined if it was refused. */
export function send(path, body = () => ({}), ifRefused = "") {
  return inTurn(async () => {
    notify("request", null);
    try {
      return await post(path, body());
    } catch (error) {
      notify("request", ifRefused + (error instanceof Unreachable ? "" : error.message));
    } finally {
      await poll({ ours: true });
    }
  });
}

export function edit(action, details) {
  const body = () => ({ action, ...details, revision: state.status.revision });
  return send("edit", body, "Your edit was not saved. ");
}

/** Sets a keyframe, which is drawn at once and stays if it is saved. */
export async function place(id, frame, box) {
  const draft = { id, frame, box };
  state.drafts.push(draft);
  changed();
  await edit("place", draft);
  state.drafts.splice(state.drafts.indexOf(draft), 1);
  if (state.objects.has(id)) state.selected = id;
  changed();
}

export async function keepInStep() {
  for (;;) {
    const working = state.status?.tracking.busy || isWorking(state.status?.job);
    if (working || Date.now() - polledAt >= IDLE_POLL_MILLISECONDS)
      await inTurn(() => poll({ ours: false }));
    await sleep(BUSY_POLL_MILLISECONDS);
  }
}

export const isWorking = (job) => ["tracking", "writing"].includes(job?.stage);

async function poll({ ours }) {
  const before = state.status;
  const known = `revision=${before?.revision ?? -1}&timeline=${before?.tracking.timeline.version ?? -1}`;
  polledAt = Date.now();
  const status = await get(`status?${known}`);
  const { timeline, error, garbled } = status.tracking;
  state.status = status;
  if (status.keyframes) takeKeyframes(status.keyframes);
  takeLanes(timeline);
  if (before && status.keyframes && !ours) {
    remark("The keyframes were changed in another tab or program.");
  }
  notify("server", null);
  notify("file", status.fileFault);
  notify("tracking", error && `Tracking stopped. ${error}`);
  notify(
    "damage",
    garbled === null ? null : `The video is damaged near frame ${garbled}. Check the boxes there.`,
  );
  if (timeline.anew || state.shown?.pending) await refreshRows({ outdated: timeline.anew });
  changed();
}

function takeKeyframes(keyframes) {
  const first = state.objects.size === 0;
  state.objects = new Map();
  for (const [id, frame, box, label] of keyframes) {
    if (!state.objects.has(id)) state.objects.set(id, { id, keyframes: [] });
    state.objects.get(id).keyframes.push({ frame, box, label });
  }
  if ((first || state.selected !== null) && !state.objects.has(state.selected)) {
    state.selected = state.objects.keys().next().value ?? null;
  }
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
