// All that the page knows. Whoever changes it calls `changed`, and the views draw it again.

import { get } from "./server.js";

export const source = await get("source");
export const lastFrame = source.frames - 1;

export const state = {
  /** The server's latest status. */
  status: null,
  /** The server's word on the accurate tracker's network: its size, and whether it is here. */
  network: null,
  /** By id: `{ id, keyframes }`, with the keyframes in order of frame. */
  objects: new Map(),
  /** By id: a byte for each frame, as marks.js reads them. */
  lanes: new Map(),
  /** Stretches, each `{ id, first, last, middle }`. The doubtful ones come worst first. */
  review: { version: -1, doubts: [], outside: [] },
  /** The playhead. Edits apply to this frame. */
  target: 0,
  /** The latest frame to have arrived: `{ frame, picture, rows, pending }`. */
  shown: null,
  /** The speed of play: 0 when paused, negative when backward. */
  speed: 0,
  /** The id of the object being edited, if any. */
  selected: null,
  /** What the user has said that the next drag is for: "new", "selected", "line" or null. */
  mode: null,
  /** The pointer while it is over the stage: `{ clientX, clientY, shiftKey, altKey }`. */
  pointer: null,
  /** The box being made: `{ id, frame, box, caption }`. */
  sketch: null,
  /** A line of known length, as its two ends, from being drawn until its length is given. */
  line: null,
  /** Keyframes that are being saved: `{ id, frame, box }`. */
  drafts: [],
  /** How many edits the server has yet to confirm. */
  unsaved: 0,
  /** The side panel that is open: "objects", "doubts" or "measure". */
  panel: "objects",
  showParts: false,
};

const views = [];
let drawing = null;

export const onChange = (view) => views.push(view);

export function changed() {
  drawing ??= requestAnimationFrame(() => {
    drawing = null;
    if (state.status) views.forEach((view) => view());
  });
}

export function update(changes) {
  Object.assign(state, changes);
  changed();
}

export const select = (id) => update({ selected: id, mode: null });

export const toggleMode = (mode) => update({ mode: state.mode === mode ? null : mode });

/** Whether the picture on screen is not yet the playhead's. */
export const isLoading = () => state.shown?.frame !== state.target;
