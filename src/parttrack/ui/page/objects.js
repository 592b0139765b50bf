// What is known of each object at the playhead, with the keyframes that are being saved.

import { isOutside } from "./marks.js";
import { source, state } from "./state.js";

const LONGEST_NAME = 40;

export const allIds = () => [
  ...new Set([...state.objects.keys(), ...state.drafts.map(({ id }) => id)]),
];

export function unusedId() {
  const ids = allIds().map(BigInt);
  return String(ids.reduce((most, id) => (id > most ? id : most), 0n) + 1n);
}

export function colourOf(id) {
  const count = BigInt(source.palette.length);
  return `rgb(${source.palette[(BigInt(id) + count - 1n) % count]})`;
}

export function labelOf(id) {
  const labelled = state.objects.get(id)?.keyframes.filter((key) => key.label) ?? [];
  return (labelled.findLast((key) => key.frame <= state.target) ?? labelled[0])?.label ?? "";
}

export const nameOf = (id) => `${id} ${labelOf(id)}`.trim();

function shortened(text) {
  const letters = [...text];
  return letters.slice(0, LONGEST_NAME).join("") + (letters.length > LONGEST_NAME ? "…" : "");
}

export const shortName = (id) => shortened(nameOf(id));

/** The name for the middle of a sentence. */
export const titleOf = (id) => `object ${id}${labelOf(id) && ` (${shortened(labelOf(id))})`}`;

/** In order of frame; of two on one frame, the later is the newer. */
function keyframesOf(id) {
  const drafts = state.drafts.filter((draft) => draft.id === id);
  const saved = state.objects.get(id)?.keyframes ?? [];
  return drafts.length ? [...saved, ...drafts].sort((a, b) => a.frame - b.frame) : saved;
}

export const keyframeOf = (id, frame = state.target) =>
  keyframesOf(id).findLast((key) => key.frame === frame);

/** The object on a frame, as `{ box, state, keyframe, ... }`; nothing if not yet tracked or loaded. */
export function rowOf(id, frame = state.target) {
  const row = state.shown?.frame === frame ? state.shown.rows.find((each) => each.id === id) : null;
  const given = keyframeOf(id, frame);
  if (!given) return row && !row.box && isOutside(id, frame) ? { ...row, state: "outside" } : row;
  const parts = String(row?.box) === String(given.box) ? row?.parts : null;
  return { box: given.box, state: given.box ? "tracking" : "absent", keyframe: true, parts };
}

/** Whether the object is marked absent at the playhead, and has not been tracked there. */
export function isAbsent(id) {
  const inForce = keyframesOf(id).findLast((key) => key.frame <= state.target);
  const saving = state.drafts.includes(inForce);
  return inForce?.box === null && (saving || !rowOf(id)?.box);
}

/** Whether the object is known not to be in the picture. */
export const isGone = (id) => isAbsent(id) || rowOf(id)?.state === "outside";

/** Whether the tracker has yet to give a loaded frame one of its boxes. */
export function awaitsTracker({ frame, rows, pending }) {
  const isDue = ({ keyframes }) => state.status.backward || keyframes[0].frame <= frame;
  const due =
    pending && state.status.tracking.busy ? [...state.objects.values()].filter(isDue) : [];
  return rows.length < due.length;
}
