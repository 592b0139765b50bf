// Sending edits to the server, which saves them, and saying what they changed.

import { notify } from "./notices.js";
import { goTo } from "./player.js";
import { post, Unreachable } from "./server.js";
import { select, state, update } from "./state.js";
import { refresh } from "./sync.js";

let queue = Promise.resolve();

const attention = () => ({ frame: state.target, id: state.selected });
/** Play moves the playhead, and an object's removal the selection, without the user. */
const isStillAt = ({ frame, id }) =>
  (state.speed || frame === state.target) &&
  (id === state.selected || (state.selected === null && !state.objects.has(id)));
/** Where the latest undo or redo went, while later ones wait. */
let lastJump = null;

/** Resolves once the edits so far have been saved or refused. */
export const settled = () => queue;

/**
 * Resolves to the change that was made, if any. Edits go one at a time, each naming the revision
 * that the one before made. `details` may be a function, which is called when its turn comes.
 */
export function edit(action, details = {}) {
  update({ unsaved: state.unsaved + 1 });
  notify("edit", null);
  const asked = attention();
  queue = queue.then(async () => {
    notify("request", null);
    const change = await save(action, details);
    await refresh();
    update({ unsaved: state.unsaved - 1 });
    if (change) announce(action, change, asked);
    if (!state.unsaved) lastJump = null;
    return change;
  });
  return queue;
}

async function save(action, details) {
  try {
    const given = typeof details === "function" ? details() : details;
    return await post("edit", { action, ...given, revision: state.status.revision });
  } catch (error) {
    const cause = error instanceof Unreachable ? "" : error.message;
    notify("request", `Your edit was not saved. ${cause}`);
  }
}

function announce(action, { text, id, frame, discards }, asked) {
  if (action === "undo" || action === "redo") {
    const done = action === "undo" ? "Undone" : "Redone";
    notify("edit", `${done}: ${text[0].toLowerCase()}${text.slice(1)}`, { error: false });
    // If the user has moved on meanwhile, their next edit is meant for where they are.
    if (isStillAt(asked) || (lastJump && isStillAt(lastJump))) {
      goTo(id, frame);
      lastJump = attention();
    }
  } else {
    // While later edits wait, Undo would take back one of those.
    const offer = state.unsaved ? null : { title: "Undo", run: () => edit("undo") };
    notify("edit", discards ? text : null, { error: false, offer });
  }
}

/** Sets a keyframe, which is drawn at once and stays if it is saved. */
export async function place(id, frame, box) {
  const draft = { id, frame, box };
  update({ drafts: [...state.drafts, draft] });
  select(id);
  await edit("place", draft);
  update({ drafts: state.drafts.filter((other) => other !== draft) });
  if (state.selected === id && !state.objects.has(id)) select(null);
}

/** Changes one of a box's four numbers. The others are those saved by then, or else `box`'s. */
export function setBoxNumber(id, frame, box, index, value) {
  return edit("place", () => {
    const saved = state.objects.get(id)?.keyframes.find((key) => key.frame === frame)?.box;
    return { id, frame, box: (saved ?? box).with(index, value) };
  });
}
