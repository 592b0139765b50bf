import { drawCommands, listenToCommands } from "./commands.js";
import { byId } from "./dom.js";
import { drawExport, listenToExport } from "./exporting.js";
import { listenToStage } from "./gestures.js";
import { drawPanels, listenToPanels } from "./panels.js";
import { seek, sharpen } from "./player.js";
import { drawStage } from "./stage.js";
import { changed, onChange, source, state } from "./state.js";
import { keepInStep } from "./sync.js";
import { drawTimeline, listenToTimeline } from "./timeline.js";

listenToCommands();
listenToExport();
listenToPanels();
listenToStage();
listenToTimeline();
[drawPanels, drawCommands, drawStage, drawTimeline, drawExport, sharpen].forEach(onChange);
new ResizeObserver(changed).observe(byId("stage"));

// A reload comes back to the same frame.
addEventListener("pagehide", () => sessionStorage.setItem(source.file, state.target));
seek(Number(sessionStorage.getItem(source.file)));
keepInStep();
