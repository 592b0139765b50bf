// The controls of the export dialog, each built from the server's description of it.
//
// A control is `{ node, read, refresh, keep }`. What the user sets is kept in `memory` under the
// control's key, so that it outlives the dialog and a reload, and `refresh` shows that. `read` gives
// the value, or null if there is none, and throws if it cannot be understood. `keep` makes a default
// that depends on the selection the user's own choice.

import { element } from "./dom.js";
import { parseNumber } from "./numbers.js";
import { nameOf } from "./objects.js";
import { source, state } from "./state.js";

const STORE = `export ${source.file}`;
const SHAPES = { Upright: 9 / 16, Square: 1, Wide: 16 / 9 };

export const memory = JSON.parse(sessionStorage.getItem(STORE) ?? "{}");

export function remember(key, value) {
  memory[key] = value;
  sessionStorage.setItem(STORE, JSON.stringify(memory));
}

/** A deleted object's id may be given to another, which must not inherit being left out. */
export function forgetDeleted() {
  for (const [key, ticks] of Object.entries(memory)) {
    if (!ticks || typeof ticks !== "object") continue;
    const kept = Object.entries(ticks).filter(([id]) => state.objects.has(id));
    if (kept.length < Object.keys(ticks).length) remember(key, Object.fromEntries(kept));
  }
}

const ids = () => [...state.objects.keys()];
const chosenOrFirst = () => (state.objects.has(state.selected) ? state.selected : ids()[0]);

function typed(key, { name, title, kind, default: hint }, initial = "") {
  const node = element("input", { type: "text", name, placeholder: hint });
  node.ariaLabel = title;
  node.oninput = () => remember(key, node.value);
  const read = () => {
    if (kind === "text") return node.value.trim() || null;
    const value = parseNumber(node.value);
    if (kind === "number" || value === null || Number.isInteger(value)) return value;
    throw new Error(`“${node.value}” is not a whole number.`);
  };
  return { node, read, refresh: () => (node.value = memory[key] ?? initial) };
}

function tick(key, { name, title }) {
  const node = element("input", { type: "checkbox", name, ariaLabel: title });
  node.oninput = () => remember(key, node.checked);
  return { node, read: () => node.checked || null, refresh: () => (node.checked = memory[key]) };
}

function oneObject(key, { name, title, default: start }) {
  const node = element("select", { name, ariaLabel: title });
  node.oninput = () => remember(key, node.value);
  const refresh = () => {
    const none = start ? [] : [new Option(name === "relative_to" ? "the picture" : "none", "")];
    node.replaceChildren(...none, ...ids().map((id) => new Option(nameOf(id), id)));
    node.value = state.objects.has(memory[key]) ? memory[key] : start ? chosenOrFirst() : "";
  };
  return { node, read: () => node.value || null, refresh, keep: node.oninput };
}

function someObjects(key, { name, default: start }) {
  const node = element("div", { className: "objects" });
  const boxes = () => [...node.querySelectorAll("input")];
  node.oninput = () =>
    remember(key, Object.fromEntries(boxes().map((box) => [box.value, box.checked])));
  const isTicked = (id) => {
    const known = memory[key];
    if (known && id in known) return known[id];
    if (start === "selected") return !known && id === chosenOrFirst();
    // Once anything is hidden, an object that is added later was most likely missed.
    return start === "all" || Object.values(known ?? {}).includes(true);
  };
  const choice = (value) => {
    const box = element("input", { type: "checkbox", name, value, checked: isTicked(value) });
    return element("label", {}, box, element("span", {}, nameOf(value)));
  };
  return {
    node,
    read: () => boxes().flatMap((box) => (box.checked ? box.value : [])),
    refresh: () => node.replaceChildren(...ids().map(choice)),
    keep: node.oninput,
  };
}

/** Several controls as one, whose value is the list of theirs. */
function together(parts, ...more) {
  const read = () => {
    const values = parts.map((part) => part.read());
    if (values.every((value) => value === null)) return null;
    if (values.includes(null)) throw new Error(`Give all ${parts.length}.`);
    return values;
  };
  const node = element("div", { className: "row" }, ...parts.map((part) => part.node), ...more);
  return { node, read, refresh: () => parts.forEach((part) => part.refresh()) };
}

const angle = (key, { name }) =>
  together([..."ABC"].map((point) => oneObject(key + point, { name, title: `Point ${point}` })));

function size(key) {
  const even = (side) => Math.max(2 * Math.floor(side / 2), 2);
  const sides = ["width", "height"];
  const parts = sides.map((name) =>
    typed(key + name, { name, title: name, default: name }, even(source[name] / 2)),
  );
  const presets = Object.entries(SHAPES).map(([title, shape]) => {
    const ratio = shape / source.pixelAspect;
    const height = Math.min(source.height, source.width / ratio) / (shape > 1 ? 2 : 1);
    const onclick = () => {
      [height * ratio, height].forEach((side, n) => remember(key + sides[n], even(side)));
      parts.forEach((part) => part.refresh());
    };
    return element("button", { type: "button", className: "small", onclick }, title);
  });
  return together(parts, element("div", { className: "row" }, ...presets));
}

const MAKERS = {
  number: typed,
  count: typed,
  text: typed,
  switch: tick,
  object: oneObject,
  objects: someObjects,
  angle,
  size,
};

export function makeControl(key, description) {
  const control = MAKERS[description.kind](key, description);
  control.refresh();
  return control;
}
