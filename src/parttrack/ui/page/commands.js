// The one table of commands, from which come the keys, the buttons' states and the help.

import * as actions from "./actions.js";
import { byId, element, isSecondClick, setText } from "./dom.js";
import { edit } from "./edits.js";
import { openExport } from "./exporting.js";
import { order } from "./jobs.js";
import { allIds, isAbsent, isGone, keyframeOf, rowOf } from "./objects.js";
import { pause, seek, shuttle } from "./player.js";
import { sketchWithKeys } from "./sketch.js";
import { isLoading, lastFrame, state, toggleMode, update } from "./state.js";
import * as view from "./view.js";

const LONG_STEP = 10;
const ZOOM_STEP = 1.5;

const step = (frames) => () => seek(state.target + frames);
const hasObjects = () => allIds().length > 0;
const hasSelection = () => state.objects.has(state.selected);
const selection = () => rowOf(state.selected);

const panel = (name, title, key) => ({
  title,
  keys: [key],
  run: () => update({ panel: name }),
  pressed: () => state.panel === name,
});

/**
 * `when` says whether it can run, `pressed` whether it is on, `repeats` that it may be held, `once`
 * that a double click counts as one, and `inFields` that its key works while a text field has the focus.
 */
export const COMMANDS = {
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
    once: true,
    text: () => (state.status.tracking.busy ? "Stop" : "Track"),
  },
  backward: {
    title: "Also track back from each first box",
    keys: ["B"],
    run: actions.toggleBackward,
    when: hasObjects,
    pressed: () => state.status.backward,
  },
  escape: { title: "Cancel; or stop playing and tracking", keys: ["Esc"], run: actions.escape },
  create: {
    title: "Draw a new object",
    keys: ["N"],
    run: () => toggleMode("new"),
    pressed: () => state.mode === "new",
  },
  redraw: {
    title: "Draw the selected object, anywhere",
    keys: ["R"],
    run: () => toggleMode("selected"),
    when: hasSelection,
    pressed: () => state.mode === "selected",
    text: () => (isGone(state.selected) ? "Bring back" : "Redraw"),
  },
  sketch: {
    title: "Make a box with the arrow keys",
    keys: ["C"],
    run: sketchWithKeys,
    when: () => !isLoading(),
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
    when: () => state.selected !== null && !isAbsent(state.selected),
  },
  unplace: {
    title: "Remove this keyframe",
    keys: ["Delete", "Backspace"],
    run: actions.removeKeyframe,
    when: () => keyframeOf(state.selected),
  },
  delete: {
    title: "Delete the object",
    keys: ["Shift+Delete", "Shift+Backspace"],
    run: () => edit("delete", { id: state.selected }),
    when: hasSelection,
  },
  undo: {
    title: "Undo",
    keys: ["Ctrl+Z"],
    run: () => edit("undo"),
    when: () => state.status.canUndo || state.unsaved,
    inFields: true,
  },
  redo: {
    title: "Redo",
    keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
    run: () => edit("redo"),
    when: () => state.status.canRedo || state.unsaved,
    inFields: true,
  },
  objects: panel("objects", "List the objects", "O"),
  doubts: {
    ...panel("doubts", "List the doubtful stretches, worst first", "W"),
    text: () => `Doubtful ${state.review.doubts.length || ""}`.trim(),
  },
  measure: panel("measure", "Measure position and speed", "M"),
  line: {
    title: "Draw a line of known length",
    keys: ["Shift+M"],
    run: () => {
      toggleMode("line");
      update({ panel: "measure", line: null });
    },
    when: () => !Object.keys(state.status.calibration.landmarks).length,
    pressed: () => state.mode === "line",
  },
  parts: {
    title: "Show parts, red where hidden",
    keys: ["P"],
    run: actions.toggleParts,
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
  download: {
    title: "Download the track",
    keys: ["Ctrl+S"],
    run: () => order({ product: "track" }),
    when: hasObjects,
    inFields: true,
    once: true,
  },
  help: { title: "Show the keys", keys: ["?"], run: () => byId("help").showModal() },
};

const GESTURES = [
  { title: "Draw the selected object, anywhere", keys: ["Shift+drag"] },
  { title: "Pan", keys: ["Right drag", "Alt+drag"] },
  { title: "Zoom the picture or the timeline", keys: ["Wheel"] },
];

const buttons = [...document.querySelectorAll("[data-command]")];
const canRun = (command) => Boolean(state.status && (!command.when || command.when()));

export const run = (command) => canRun(command) && command.run();

export function drawCommands() {
  for (const button of buttons) {
    const command = COMMANDS[button.dataset.command];
    button.disabled = !canRun(command);
    if (command.pressed) button.ariaPressed = command.pressed();
    if (command.text) setText(button, command.text());
  }
}

export function listenToCommands() {
  for (const button of buttons) {
    const command = COMMANDS[button.dataset.command];
    button.title = `${command.title} (${command.keys[0]})`;
    if (button.matches(".icon")) button.ariaLabel = command.title;
    button.onclick = (event) => (!command.once || !isSecondClick(event)) && run(command);
  }
  for (const button of document.querySelectorAll("[data-close]")) {
    button.onclick = () => button.closest("dialog").close();
  }
  for (const { title, keys } of [...Object.values(COMMANDS), ...GESTURES]) {
    const shown = keys.map((key) => element("kbd", {}, key));
    byId("keys").append(element("div", {}, element("dt", {}, title), element("dd", {}, ...shown)));
  }
}
