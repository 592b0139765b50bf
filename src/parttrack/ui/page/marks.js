// Reading an object's lane: a byte a frame, 32 times the verdict's code plus the confidence in 31sts.

import { state } from "./state.js";

const VERDICTS = [null, "tracking", "occluded", "lost", "absent", "unsure", "outside"];
const OUTSIDE = VERDICTS.indexOf("outside") << 5;

export const confidenceOf = (mark) => (mark & 31) / 31;

/** The state, except "unsure" for a box with little confidence; null where there is no row. */
export const verdictOf = (mark) => VERDICTS[mark >> 5] ?? null;

const outsideOf = (id) => state.review.outside.filter((stretch) => stretch.id === id);

export const isOutside = (id, frame) =>
  outsideOf(id).some(({ first, last }) => first <= frame && frame <= last);

/** The lane, with the frames on which the object is taken to be outside the picture. */
export function marksOf(id) {
  const marks = state.lanes.get(id)?.slice() ?? new Uint8Array();
  for (const { first, last } of outsideOf(id)) marks.fill(OUTSIDE, first, last + 1);
  return marks;
}
