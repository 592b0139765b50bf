// The export dialog, and downloading what the server has made.

import { byId, element, setText } from "./dom.js";
import { notify } from "./notices.js";
import { pause } from "./player.js";
import { address, get } from "./server.js";
import { changed, nameOf, source, state } from "./state.js";
import { isWorking, send } from "./sync.js";

const dialog = byId("export");
const form = dialog.querySelector("form");
const options = [...byId("options").querySelectorAll("[name]")];
let products = null;
/** The number of the job that this tab began, until its file has been downloaded. */
let awaited = null;

export async function openExport() {
  pause();
  try {
    products ??= await listProducts();
  } catch (error) {
    return notify("request", error.message);
  }
  const objects = () => [...state.objects.keys()].map((id) => new Option(nameOf(id), id));
  form.elements.id.replaceChildren(...objects());
  if (state.selected !== null) form.elements.id.value = state.selected;
  form.elements.relative_to.replaceChildren(new Option("the picture", ""), ...objects());
  showOptions();
  dialog.showModal();
  changed();
}

async function listProducts() {
  const listed = await get("products");
  for (const [value, { title, summary }] of Object.entries(listed)) {
    const choice = element("input", {
      type: "radio",
      name: "product",
      value,
      checked: value === "track",
    });
    byId("products").append(
      element("label", {}, choice, element("b", {}, title), element("small", {}, summary)),
    );
  }
  form.elements.width.value = 2 * Math.ceil(source.width / 4);
  form.elements.height.value = 2 * Math.ceil(source.height / 4);
  return listed;
}

function showOptions() {
  const { asks } = products[form.elements.product.value];
  for (const option of options) {
    option.disabled = option.parentElement.hidden = !asks.includes(option.name);
  }
}

async function order(details) {
  awaited = (await send("export", () => details)) ?? null;
  if (awaited === null) dialog.close(); // the reason is behind it
  changed();
}

export async function downloadTrack() {
  const { done, total } = state.status.tracking;
  if (done < total) await openExport(); // to show the wait
  await order({ product: "track" });
}

export function drawExport() {
  const { job, command } = state.status;
  setText(byId("command"), command);
  const [box, link] = [byId("job"), byId("again")];
  const [line, bar, notes] = box.children;
  box.hidden = !job || job.stage === "cancelled";
  link.hidden = job?.stage !== "ready";
  bar.hidden = byId("cancel").hidden = !isWorking(job);
  byId("make").disabled = isWorking(job);
  if (!job) return;
  const lines = {
    tracking: `Tracking the rest first, for ${job.name}…`,
    writing: `Writing ${job.name}…`,
    ready: `${job.name} is ready.`,
    failed: `${job.name} could not be made.`,
  };
  box.dataset.stage = job.stage;
  bar.value = job.share;
  link.href = address(`downloads/${job.number}`);
  setText(line, lines[job.stage] ?? "");
  setText(notes, job.notes.join("\n"));
  if (job.number !== awaited || isWorking(job)) return;
  awaited = null;
  if (job.stage === "ready") link.click();
  if (job.notes.length && !dialog.open) openExport();
}

export function listenToExport() {
  form.onchange = showOptions;
  form.onsubmit = (event) => {
    event.preventDefault();
    const given = options.filter((option) => !option.disabled && option.value);
    const values = given.map(({ name, type, value }) => [
      name,
      type === "number" ? Number(value) : value,
    ]);
    order({ product: form.elements.product.value, ...Object.fromEntries(values) });
  };
  byId("cancel").onclick = () => send("cancel");
}
