"""Call the GOT-10k and VOT adapters as their toolkits do, on image files."""

import tempfile
from pathlib import Path

from PIL import Image

from parttrack.adapters import GOT10kTracker, VOTTracker
from parttrack.synthetic import Scene, wander

box = (130, 100, 48, 40)
with tempfile.TemporaryDirectory() as folder:
    files = []
    for number, frame in enumerate(Scene([wander(box, 20)]), 1):
        files.append(str(Path(folder, f"{number:08d}.jpg")))
        Image.fromarray(frame).save(files[-1])

    # ExperimentGOT10k(root, "val").run(GOT10kTracker()) does this for each sequence.
    boxes, seconds = GOT10kTracker().track(files, box)
    print("GOT-10k, last box:", boxes[-1].round(1))

    # So does the VOT toolkit, given "command = parttrack.adapters:VOTTracker" in trackers.ini.
    tracker = VOTTracker()
    tracker.init(files[0], (box, {}))
    for file in files[1:]:
        region, properties = tracker.update(file)
    print("VOT, last answer:", [round(number, 1) for number in region], properties)
