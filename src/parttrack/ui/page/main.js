import { drawCommands, listenToCommands } from "./commands.js";
import { byId } from "./dom.js";
import { drawDoubts } from "./doubts.js";
import { drawExport, listenToExport } from "./exporting.js";
import { listenToStage } from "./gestures.js";
import { drawJobs } from "./jobs.js";
import { listenToKeys } from "./keys.js";
import { drawMeasure, listenToMeasure } from "./measure.js";
import { drawPanels, listenToPanels } from "./panels.js";
import { seek, sharpen } from "./player.js";
import { drawPlots } from "./plots.js";
import { drawRoster, listenToRoster } from "./roster.js";
import { dropLeftSketch } from "./sketch.js";
import { drawStage } from "./stage.js";
import { foreseeStandIns } from "./standins.js";
import { changed, onChange, source, state } from "./state.js";
import { keepInStep } from "./sync.js";
import { drawTimeline, listenToTimeline } from "./timeline.js";

listenToCommands();
listenToExport();
listenToKeys();
listenToMeasure();
listenToPanels();
listenToRoster();
listenToStage();
listenToTimeline();
[
  dropLeftSketch,
  drawPanels,
  drawRoster,
  drawDoubts,
  drawMeasure,
  drawCommands,
  drawTimeline,
  drawPlots,
  drawStage,
  drawExport,
  drawJobs,
  sharpen,
].forEach(onChange);
new ResizeObserver(changed).observe(byId("stage"));

// A reload comes back to the same frame.
addEventListener("pagehide", () => sessionStorage.setItem(source.file, state.target));
seek(Number(sessionStorage.getItem(source.file)));
keepInStep();
foreseeStandIns();
