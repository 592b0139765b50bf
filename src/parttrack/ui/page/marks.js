// Reading an object's lane: a byte a frame, 32 times the state's code plus the confidence in 31sts.

const STATES = [null, "tracking", "occluded", "lost", "absent"];
/** A well-tracked object that has changed its look often has a confidence from here to a half. */
const UNSURE_BELOW = 0.35;
const DOUBTS = new Set(["occluded", "lost", "unsure"]);
/** Doubts with fewer frames than this between them are one stretch. */
const SHORTEST_CALM = 10;

export const confidenceOf = (mark) => (mark & 31) / 31;

/** The state, except "unsure" for tracking with little confidence; null where there is no row. */
export function verdictOf(mark) {
  const verdict = STATES[mark >> 5];
  return verdict === "tracking" && confidenceOf(mark) < UNSURE_BELOW ? "unsure" : verdict;
}

/** The first frame of each doubtful stretch. */
export function doubtsIn(lane) {
  const starts = [];
  let latest = -Infinity;
  lane.forEach((mark, frame) => {
    if (!DOUBTS.has(verdictOf(mark))) return;
    if (frame - latest > SHORTEST_CALM) starts.push(frame);
    latest = frame;
  });
  return starts;
}
