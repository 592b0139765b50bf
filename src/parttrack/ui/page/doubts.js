// The list of doubtful stretches, worst first, each with a small picture.

import { byId, fromTemplate, keepChildren, setText } from "./dom.js";
import { verdictOf } from "./marks.js";
import { colourOf, nameOf } from "./objects.js";
import { goTo } from "./player.js";
import { getImage } from "./server.js";
import { changed, isLoading, state } from "./state.js";

const MOST_LISTED = 100;

const list = byId("doubts");
let fetching = false;

const keyOf = ({ id, first }) => `${id}@${first}`;

export function drawDoubts() {
  if (state.panel !== "doubts") return;
  const doubts = state.review.doubts.slice(0, MOST_LISTED);
  const { done, total } = state.status.tracking;
  list.dataset.empty = total && done === total ? "No stretch is doubtful." : "None so far.";
  keepChildren(list, doubts.map(keyOf), () => fromTemplate("doubt"));
  doubts.forEach((doubt, place) => {
    const { id, first, last, middle } = doubt;
    const item = list.children[place];
    const [, name, frames] = item.firstElementChild.children;
    const verdict = verdictOf(state.lanes.get(id)?.[middle]) === "lost" ? "lost" : "unsure";
    item.ariaCurrent = id === state.selected && first <= state.target && state.target <= last;
    item.style.setProperty("--colour", colourOf(id));
    item.onclick = () => goTo(id, middle);
    setText(name, nameOf(id));
    setText(frames, `${verdict} on ${first === last ? `frame ${first}` : `${first}–${last}`}`);
  });
  fetchPicture(doubts);
}

/** One at a time and only for those in view, since each costs as much as a jump. */
async function fetchPicture(doubts) {
  if (fetching || isLoading()) return;
  const { top, bottom } = list.getBoundingClientRect();
  const { busy } = state.status.tracking;
  const wanted = (doubt) => `${state.status.revision}:${doubt.middle}`;
  const place = doubts.findIndex((doubt, index) => {
    const item = list.children[index];
    const at = item.getBoundingClientRect();
    const lacks = busy ? !item.dataset.picture : item.dataset.picture !== wanted(doubt);
    return lacks && at.bottom > top && at.top < bottom;
  });
  if (place < 0) return;
  const [item, doubt] = [list.children[place], doubts[place]];
  const picture = wanted(doubt);
  fetching = true;
  // A frame that cannot be read is reported when it is gone to.
  const image = await getImage(`frames/${doubt.middle}/thumbnail/${doubt.id}`).catch(() => null);
  if (image) item.querySelector("canvas").getContext("2d").drawImage(image.bitmap, 0, 0);
  item.dataset.picture = picture;
  fetching = false;
  changed();
}

list.onscroll = changed;
