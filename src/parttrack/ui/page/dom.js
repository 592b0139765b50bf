// Small tools for the document. Text is only ever set as text, never as markup.

export const byId = (id) => document.getElementById(id);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const percent = (share) => `${Math.floor(share * 100)}%`;

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

export const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const isSecondClick = (event) => event.detail > 1;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

/** Leaves unchanged text alone, which screen readers would otherwise announce again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives `parent` one child for each id, keeping those that it has, and with them the focus. */
export function keepChildren(parent, ids, make) {
  const present = new Map([...parent.children].map((child) => [child.dataset.id, child]));
  const wanted = new Set(ids);
  present.forEach((child, id) => wanted.has(id) || child.remove());
  let next = parent.firstElementChild;
  for (const id of ids) {
    const child = present.get(id) ?? make(id);
    // Moving a child would take the focus from it, and make commands of the keys being typed.
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next).dataset.id = id;
  }
}

/** Marks the child of the selected object, and scrolls to it when the selection changes. */
export function markCurrent(parent, id) {
  for (const child of parent.children) {
    const current = child.dataset.id === id;
    if (current && child.ariaCurrent !== "true") child.scrollIntoView({ block: "nearest" });
    child.ariaCurrent = current;
  }
}

/** Clears a canvas, and gives a context that draws sharply in CSS pixels. */
export function blank(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(size[0] / width, size[1] / height);
  context.font = "600 12px system-ui, sans-serif";
  return { context, width, height };
}

/** Calls `move` as the pointer moves, then `end` with whether it was released, not cancelled. */
export function drag(event, move, end = () => {}) {
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  const finish = (released) => {
    listening.abort();
    end(released);
  };
  const escape = (key) => {
    key.stopPropagation();
    if (key.key === "Escape") finish(false);
  };
  event.target.setPointerCapture(event.pointerId);
  addEventListener("pointermove", move, options);
  addEventListener("pointerup", () => finish(true), options);
  addEventListener("pointercancel", () => finish(false), options);
  addEventListener("keydown", escape, options);
}

/** The factor by which a turn of the wheel, or a pinch, zooms in. */
export function wheelZoom(event) {
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  return Math.exp(-clamp(pixels * (event.ctrlKey ? 5 : 1), -150, 150) / 450);
}
