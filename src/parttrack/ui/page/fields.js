// Fields that save what is typed on Enter or on leaving, and forget it on Esc.

import { notify } from "./notices.js";
import { changed } from "./state.js";

/** By input: the function that saves its typing, while there is some, and the saves under way. */
const fields = new WeakMap();

/**
 * `begin` is called at the first keystroke, and gives the function that saves the text. So the text
 * goes to what was on show then, even if the click that ends the typing chooses something else.
 */
export function field(input, begin) {
  const own = { save: null, saving: 0 };
  fields.set(input, own);
  input.autocomplete = "off";
  input.addEventListener("input", () => {
    own.save ??= begin();
    changed();
  });
  input.addEventListener("blur", () => commit(input));
}

export const isTyping = (input) => Boolean(fields.get(input)?.save);

export async function commit(input) {
  if (!isTyping(input)) return;
  const own = fields.get(input);
  const { save } = own;
  own.save = null;
  own.saving++;
  try {
    await save(input.value);
  } catch (error) {
    notify("request", error.message);
  }
  own.saving--;
  changed();
}

export function revert(input) {
  if (fields.has(input)) fields.get(input).save = null;
  changed();
}

/** Shows `value`, unless the field holds typing that is yet to be saved. */
export function setValue(input, value) {
  const text = String(value ?? "");
  if (isTyping(input) || fields.get(input).saving || input.value === text) return;
  input.value = text;
  if (document.activeElement === input) input.select();
}
