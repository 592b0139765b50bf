// From key presses to commands, on any keyboard layout.

import { COMMANDS, run } from "./commands.js";
import { commit, isTyping, revert } from "./fields.js";
import { steerSketch } from "./sketch.js";
import { state } from "./state.js";

const KEY_NAMES = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};
const SIGNS_BY_CODE = { BracketLeft: "[", BracketRight: "]", Comma: ",", Period: "." };

/** A key with a letter that no command has, such as Я, counts as that key of a US keyboard. */
function nameOf({ key, code }) {
  if (key.length > 1 || key === " ") return KEY_NAMES[key] ?? key;
  if (/[!-~]/.test(key)) return key.toUpperCase();
  return SIGNS_BY_CODE[code] ?? code.replace(/^(Key|Digit)/, "");
}

function chordOf(event) {
  const name = nameOf(event);
  // Which signs need Shift or AltGr depends on the keyboard, and Windows calls AltGr Ctrl+Alt.
  const shifted = event.shiftKey && (event.key.length > 1 || /^[A-Z]$/.test(name));
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  return `${control ? "Ctrl+" : ""}${shifted ? "Shift+" : ""}${name}`;
}

/** Does what a key means in a text field, and returns whether it goes on to its command. */
function passesField(event, command) {
  const { target, key } = event;
  const undoesTyping = command === COMMANDS.undo && isTyping(target);
  if (key === "Escape" || undoesTyping) revert(target);
  if (undoesTyping) event.preventDefault();
  if (undoesTyping || !(key === "Enter" || key === "Escape" || command?.inFields)) return false;
  commit(target);
  if (!command?.inFields) target.blur();
  return command?.inFields;
}

function onKey(event) {
  const { target, key } = event;
  if (!key || event.isComposing) return;
  const command = Object.values(COMMANDS).find(({ keys }) => keys.includes(chordOf(event)));
  if (document.querySelector("dialog[open]")) {
    if (command !== COMMANDS.download) return;
  } else if (target.matches("input[type=text]:not(dialog *)")) {
    if (!passesField(event, command)) return;
  } else if (state.sketch?.byKeys && steerSketch(event)) {
    return event.preventDefault();
  } else if (target.matches("button:not(dialog *)") && key === " ") {
    return;
  }
  if (!command || (event.altKey && key.length > 1)) return; // the browser's own back and forward
  event.preventDefault();
  if (command.repeats || !event.repeat) run(command);
}

export function listenToKeys() {
  addEventListener("keydown", onKey);
  // A button that was clicked gives up the focus, so that Space goes on meaning play.
  addEventListener(
    "click",
    ({ target, detail }) => detail && target.closest("button")?.blur(),
    true,
  );
  addEventListener("beforeunload", (event) => {
    commit(document.activeElement);
    if (state.unsaved) event.preventDefault();
  });
}
