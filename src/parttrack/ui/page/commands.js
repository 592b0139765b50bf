// The one table of commands, from which come the keys, the buttons' states and the help.

import * as actions from "./actions.js";
import { byId, element, setText } from "./dom.js";
import { downloadTrack, openExport } from "./exporting.js";
import { pause, refreshRows, seek, shuttle } from "./player.js";
import { lastFrame, select, sightingOf, state } from "./state.js";
import { edit } from "./sync.js";
import * as view from "./view.js";

const LONG_STEP = 10;
const ZOOM_STEP = 1.5;
const KEY_NAMES = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};

const step = (frames) => () => seek(state.target + frames);
const hasObjects = () => state.objects.size > 0;
const hasSelection = () => state.objects.has(state.selected);
const selection = () => sightingOf(state.selected);

/** `when` says whether it can run, `pressed` whether it is on, `repeats` that it may be held. */
const COMMANDS = {
  play: {
    title: "Play or pause",
    keys: ["Space"],
    run: actions.togglePlay,
    pressed: () => state.speed !== 0,
  },
  playBack: { title: "Play backward; again for faster", keys: ["J"], run: () => shuttle(-1) },
  pause: { title: "Pause", keys: ["K"], run: pause },
  playOn: { title: "Play forward; again for faster", keys: ["L"], run: () => shuttle(1) },
  stepBack: { title: "One frame back", keys: ["←", ","], run: step(-1), repeats: true },
  stepOn: { title: "One frame on", keys: ["→", "."], run: step(1), repeats: true },
  leapBack: { title: "Ten frames back", keys: ["Shift+←"], run: step(-LONG_STEP), repeats: true },
  leapOn: { title: "Ten frames on", keys: ["Shift+→"], run: step(LONG_STEP), repeats: true },
  first: { title: "First frame", keys: ["Home"], run: () => seek(0) },
  last: { title: "Last frame", keys: ["End"], run: () => seek(lastFrame) },
  lastKeyframe: {
    title: "Previous keyframe",
    keys: ["↑"],
    run: () => actions.visitKeyframe(-1),
    when: hasSelection,
  },
  nextKeyframe: {
    title: "Next keyframe",
    keys: ["↓"],
    run: () => actions.visitKeyframe(1),
    when: hasSelection,
  },
  nextDoubt: {
    title: "Next doubtful stretch",
    keys: ["D"],
    run: () => actions.visitDoubt(1),
    when: hasObjects,
  },
  lastDoubt: {
    title: "Previous doubtful stretch",
    keys: ["Shift+D"],
    run: () => actions.visitDoubt(-1),
    when: hasObjects,
  },
  track: {
    title: "Track, or stop tracking",
    keys: ["T"],
    run: actions.toggleTracking,
    when: () => state.status.tracking.done < state.status.tracking.total,
    text: () => (state.status.tracking.busy ? "Stop" : "Track"),
  },
  backward: {
    title: "Also track back from each first box",
    keys: ["B"],
    run: actions.toggleBackward,
    when: hasObjects,
    pressed: () => state.status.backward,
  },
  stop: { title: "Stop playing and tracking", keys: ["Esc"], run: actions.stop },
  create: {
    title: "New object",
    keys: ["N"],
    run: () => select(state.selected === null ? ([...state.objects.keys()].at(-1) ?? null) : null),
    pressed: () => state.selected === null,
  },
  lastObject: {
    title: "Previous object",
    keys: ["["],
    run: () => actions.selectNeighbour(-1),
    when: hasObjects,
  },
  nextObject: {
    title: "Next object",
    keys: ["]"],
    run: () => actions.selectNeighbour(1),
    when: hasObjects,
  },
  absent: {
    title: "Mark absent from this frame on",
    keys: ["A"],
    run: actions.markAbsent,
    when: () => hasSelection() && state.shown && selection()?.state !== "absent",
  },
  unplace: {
    title: "Remove this keyframe",
    keys: ["Delete", "Backspace"],
    run: () => edit("unplace", { id: state.selected, frame: state.shown.frame }),
    when: () => selection()?.keyframe,
  },
  undo: {
    title: "Undo",
    keys: ["Ctrl+Z"],
    run: () => edit("undo"),
    when: () => state.status.canUndo || state.drafts.length,
  },
  redo: {
    title: "Redo",
    keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
    run: () => edit("redo"),
    when: () => state.status.canRedo,
  },
  parts: {
    title: "Show parts, red where hidden",
    keys: ["P"],
    run: toggleParts,
    pressed: () => state.showParts,
  },
  zoomIn: { title: "Zoom in", keys: ["+", "="], run: () => view.zoomBy(ZOOM_STEP), repeats: true },
  zoomOut: { title: "Zoom out", keys: ["-"], run: () => view.zoomBy(1 / ZOOM_STEP), repeats: true },
  fit: { title: "Fit the picture", keys: ["0"], run: view.zoomToFit },
  zoomToBox: {
    title: "Zoom to the object",
    keys: ["Z"],
    run: () => view.zoomToBox(selection().box),
    when: () => selection()?.box,
  },
  export: {
    title: "Export labels, motion or video",
    keys: ["E"],
    run: openExport,
    when: hasObjects,
  },
  download: { title: "Download the track", keys: ["Ctrl+S"], run: downloadTrack, when: hasObjects },
  help: { title: "Show the keys", keys: ["?"], run: () => byId("help").showModal() },
};

const GESTURES = [
  { title: "Draw over another box", keys: ["Shift+drag"] },
  { title: "Pan", keys: ["Right drag", "Alt+drag"] },
  { title: "Zoom the picture or the timeline", keys: ["Wheel"] },
];

const buttons = [...document.querySelectorAll("[data-command]")];
const canRun = (command) => Boolean(state.status && (!command.when || command.when()));

function toggleParts() {
  state.showParts = !state.showParts;
  refreshRows({ outdated: true });
}

function chordOf({ key, ctrlKey, metaKey, shiftKey }) {
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  // Which signs need Shift depends on the keyboard.
  const shifted = shiftKey && (key.length > 1 || /\p{L}/u.test(key));
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${name}`;
}

function onKey(event) {
  const { target, key } = event;
  if (document.querySelector("dialog[open]")) return;
  if (target.matches("input:not(dialog *)"))
    return ["Enter", "Escape"].includes(key) && target.blur();
  if (target.matches("button:not(dialog *)") && key === " ") return;
  if (event.altKey && key.length > 1) return; // the browser's own back and forward
  const command = Object.values(COMMANDS).find(({ keys }) => keys.includes(chordOf(event)));
  if (!command) return;
  event.preventDefault();
  if (canRun(command) && (command.repeats || !event.repeat)) command.run();
}

export function drawCommands() {
  for (const button of buttons) {
    const command = COMMANDS[button.dataset.command];
    button.disabled = !canRun(command);
    if (command.pressed) button.ariaPressed = command.pressed();
    if (command.text) setText(button, command.text());
  }
}

export function listenToCommands() {
  addEventListener("keydown", onKey);
  // A button that was clicked gives up the focus, so that Space goes on meaning play.
  addEventListener(
    "click",
    ({ target, detail }) => detail && target.closest("button")?.blur(),
    true,
  );
  for (const button of buttons) {
    const command = COMMANDS[button.dataset.command];
    button.title = `${command.title} (${command.keys[0]})`;
    if (button.matches(".icon")) button.ariaLabel = command.title;
    button.onclick = () => canRun(command) && command.run();
  }
  for (const button of document.querySelectorAll("[data-close]")) {
    button.onclick = () => button.closest("dialog").close();
  }
  for (const { title, keys } of [...Object.values(COMMANDS), ...GESTURES]) {
    const shown = keys.map((key) => element("kbd", {}, key));
    byId("keys").append(element("div", {}, element("dt", {}, title), element("dd", {}, ...shown)));
  }
}
