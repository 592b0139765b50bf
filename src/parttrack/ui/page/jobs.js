// Files that the server is making or has made: their progress, their results, and their download.

import { byId, element, fromTemplate, keepChildren, percent, setText } from "./dom.js";
import { settled } from "./edits.js";
import { notify } from "./notices.js";
import { address } from "./server.js";
import { state } from "./state.js";
import { isWorking, send } from "./sync.js";

const LINES = {
  tracking: (name) => `Tracking the rest first, for ${name}…`,
  downloading: (name) => `Downloading the network, for ${name}…`,
  writing: (name) => `Writing ${name}…`,
  ready: (name) => `${name} is ready.`,
  outdated: (name) => `${name} is out of date: it lacks your later edits.`,
  failed: (name) => `${name} could not be made.`,
};

/** This tab's name at the server, which outlives a reload. */
const owner = (sessionStorage.owner ??= crypto.randomUUID());
/** The numbers of the jobs that this page has seen at work, and of those that it has dealt with. */
const [watched, finished] = [new Set(), new Set()];

/** Has a file made from all the edits so far. It is downloaded when it is ready. */
export async function order(details) {
  await settled();
  const number = await send("export", { ...details, owner });
  watched.add(number);
  deliver();
}

const stageOf = (job) => (job.stage === "ready" && job.outdated ? "outdated" : job.stage);

/** Downloads this tab's finished files. It is no part of drawing, which stops in a hidden tab. */
export function deliver() {
  for (const job of state.status.jobs.filter((each) => each.owner === owner)) {
    if (isWorking(job)) watched.add(job.number);
    const due = job.stage === "ready" ? !job.collected : watched.has(job.number);
    if (isWorking(job) || !due || finished.has(job.number)) continue;
    finished.add(job.number);
    if (job.stage === "ready") {
      element("a", { href: address(`downloads/${job.number}`), download: "" }).click();
    }
    const stage = stageOf(job);
    if (stage === "cancelled" || byId("export").open) continue;
    if (stage !== "ready" || job.notes.length) {
      const offer = { title: "Details", run: () => byId("making").click() };
      notify("job", [LINES[stage](job.name), job.notes[0]].join(" "), { offer });
    }
  }
}

export function drawJobs() {
  const jobs = state.status.jobs.filter(({ stage }) => stage !== "cancelled").reverse();
  const [working] = jobs.filter(isWorking);
  const [label, bar] = byId("making").children;
  byId("making").hidden = !working;
  setText(label, working ? `Making ${working.name} · ${percent(working.share)}` : "");
  bar.value = working?.share ?? 0;

  const list = byId("jobs");
  keepChildren(
    list,
    jobs.map(({ number }) => String(number)),
    () => fromTemplate("job"),
  );
  jobs.forEach((job, place) => drawJob(list.children[place], job));
}

function drawJob(item, job) {
  const [head, bar, settings, notes] = item.children;
  const [line, link, cancel] = head.children;
  const stage = (item.dataset.stage = stageOf(job));
  setText(line, LINES[stage](job.name));
  setText(link, stage === "outdated" ? "Download it anyway" : "Download it again");
  setText(settings, job.settings.join(" · "));
  setText(notes, job.notes.join("\n"));
  link.hidden = job.stage !== "ready";
  link.href = address(`downloads/${job.number}`);
  bar.hidden = cancel.hidden = !isWorking(job);
  bar.value = job.share;
  cancel.onclick = () => send("cancel", { number: job.number });
}
