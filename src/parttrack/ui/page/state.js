// All that the page knows. Whoever changes it calls `changed`, and the views draw it again.

import { get } from "./server.js";

export const source = await get("source");
export const lastFrame = source.frames - 1;

export const state = {
  /** The server's latest status. */
  status: null,
  /** By id: `{ id, keyframes }`, with the keyframes in order of frame. */
  objects: new Map(),
  /** By id: a byte for each frame, as marks.js reads them. */
  lanes: new Map(),
  /** What is on screen: `{ frame, picture, rows, pending }`. Edits apply to this frame. */
  shown: null,
  /** The frame that was last asked for. */
  target: 0,
  /** The speed of play: 0 when paused, negative when backward. */
  speed: 0,
  /** The id of the object being edited, or null while a new one is awaited. */
  selected: null,
  /** Boxes being dragged or saved: `{ id, frame, box }`. */
  drafts: [],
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

export function select(id) {
  state.selected = id;
  changed();
}

export function colourOf(id) {
  const count = BigInt(source.palette.length);
  return `rgb(${source.palette[(BigInt(id) + count - 1n) % count]})`;
}

export function unusedId() {
  const ids = [...state.objects.keys(), ...state.drafts.map(({ id }) => id)].map(BigInt);
  return String(ids.reduce((most, id) => (id > most ? id : most), 0n) + 1n);
}

export function labelOf(id) {
  const labelled = state.objects.get(id)?.keyframes.filter((key) => key.label) ?? [];
  const frame = state.shown?.frame ?? 0;
  return (labelled.findLast((key) => key.frame <= frame) ?? labelled[0])?.label ?? "";
}

export const nameOf = (id) => `${id} ${labelOf(id)}`.trim();

/** The object on the frame shown, as `{ box, state, keyframe, ... }`; null if not yet tracked. */
export function sightingOf(id) {
  if (!state.shown) return null;
  const { frame, rows } = state.shown;
  const row = rows.find((each) => each.id === id);
  const draft = state.drafts.findLast((each) => each.id === id && each.frame === frame);
  const given = draft ?? state.objects.get(id)?.keyframes.find((key) => key.frame === frame);
  if (!given) return row ?? null;
  const parts = String(row?.box) === String(given.box) ? row?.parts : null;
  return { box: given.box, state: given.box ? "tracking" : "absent", keyframe: true, parts };
}
