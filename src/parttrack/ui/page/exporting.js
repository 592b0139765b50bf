// The export dialog.

import { byId, element, isSecondClick, setText } from "./dom.js";
import { edit, settled } from "./edits.js";
import { forgetDeleted, makeControl, memory, remember } from "./export-controls.js";
import { order } from "./jobs.js";
import { hasMarks } from "./measure.js";
import { notify, report } from "./notices.js";
import { titleOf } from "./objects.js";
import { networkAdvice } from "./panels.js";
import { pause } from "./player.js";
import { drawPreview } from "./preview.js";
import { get } from "./server.js";
import { changed, state } from "./state.js";

/** These controls are those of the Measure panel, and are saved with the keyframes. */
const CALIBRATION = ["scale", "fps"];
const REPLACED_BY_MARKS = ["scale", "relative_to"];
/** The choice of objects is each product's own. Other settings are shared. */
const OWN = ["ids"];

const dialog = byId("export");
const form = dialog.querySelector("form");
/** The server's `{ products, controls }`. */
let catalogue = null;
let listing = null;
/** By name, the controls of the chosen product, and what they were built for. */
let controls = new Map();
let builtFor = null;

const chosen = () => form.elements.product.value;

export async function openExport() {
  pause();
  notify("job", null);
  try {
    await (listing ??= listProducts());
  } catch (error) {
    listing = null;
    return report(error);
  }
  builtFor = null;
  dialog.append(byId("notices")); // or they would be behind it
  dialog.showModal();
  drawExport();
  form.querySelector("[name=product]:checked").focus();
}

async function listProducts() {
  catalogue = await get("products");
  let latest = null;
  for (const [value, { group, title }] of Object.entries(catalogue.products)) {
    if (group !== latest) byId("products").append(element("h3", {}, (latest = group)));
    const checked = value === (memory.product ?? "track");
    const choice = element("input", { type: "radio", name: "product", value, checked });
    byId("products").append(element("label", {}, choice, title));
  }
}

/** Shows the saved scale and rate, unless they are still what was typed here, such as 4.5/90. */
function takeCalibration() {
  for (const name of CALIBRATION) {
    const value = state.status.calibration[name];
    if (memory[`saved ${name}`] !== value) remember(name, String(value ?? ""));
    remember(`saved ${name}`, value);
  }
}

function buildControls() {
  takeCalibration();
  const asks = catalogue.products[chosen()].asks;
  const applies = (name) => !(hasMarks() && REPLACED_BY_MARKS.includes(name));
  controls = new Map();
  byId("options").replaceChildren();
  for (const name of asks.filter(applies)) {
    const description = { name, ...catalogue.controls[name] };
    const control = makeControl(OWN.includes(name) ? `${chosen()} ${name}` : name, description);
    controls.set(name, control);
    byId("options").append(element("span", {}, description.title), control.node);
  }
}

/** The chosen product and its settings; throws, naming the control, if one is not understood. */
function readRequest() {
  const request = { product: chosen() };
  for (const [name, control] of controls) {
    try {
      const value = control.read();
      if (value !== null || CALIBRATION.includes(name)) request[name] = value;
    } catch (error) {
      throw new Error(`${catalogue.controls[name].title}: ${error.message}`);
    }
  }
  return request;
}

async function submit() {
  let request;
  try {
    request = readRequest();
  } catch (error) {
    return setText(byId("refusal"), error.message);
  }
  controls.forEach((control) => control.keep?.());
  for (const name of CALIBRATION.filter((each) => each in request)) {
    const value = request[name];
    delete request[name];
    await settled();
    if (value === state.status.calibration[name]) continue;
    remember(`saved ${name}`, value);
    if (!(await edit("calibrate", { [name]: value }))) return;
  }
  order(request);
}

export function drawExport() {
  forgetDeleted();
  if (!dialog.open) return;
  const { title, summary, group, asks, needs_masks } = catalogue.products[chosen()];
  const subject = String([chosen(), hasMarks(), ...state.objects.keys()]);
  if (builtFor !== subject) buildControls();
  builtFor = subject;
  setText(byId("product-title"), group === "Video" ? `Video: ${title.toLowerCase()}` : title);
  setText(byId("product-summary"), summary);
  const marks = asks.includes("scale") && hasMarks();
  const masks = needs_masks && !form.elements.boxes_only?.checked;
  const advice = marks ? "Units and axes come from the marks under Measure." : "";
  setText(byId("advice"), masks ? networkAdvice("Outlining") : advice);
  setText(byId("command"), state.status.command);
  byId("terminal").hidden = chosen() !== "track";
  drawUntracked();
  drawPreview(readRequest, masks || asks.includes("margin"));
}

function drawUntracked() {
  const late = [...state.objects.values()].filter(({ keyframes: [key] }) => key.frame && key.box);
  byId("untracked").hidden = state.status.backward || !late.length;
  if (!late.length) return;
  const [{ id, keyframes }, ...others] = late;
  const more = others.length ? `, and ${others.length} more start in mid-clip` : "";
  const text = `The frames before ${keyframes[0].frame} are not tracked for ${titleOf(id)}${more}.`;
  setText(byId("untracked").firstElementChild, text);
}

export function listenToExport() {
  form.oninput = () => {
    remember("product", chosen());
    setText(byId("refusal"), "");
    drawExport();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  form.onclick = changed;
  byId("make").onclick = (event) => {
    if (isSecondClick(event)) event.preventDefault();
  };
  byId("making").onclick = openExport;
  dialog.onclose = () => dialog.open || document.body.append(byId("notices"));
}
