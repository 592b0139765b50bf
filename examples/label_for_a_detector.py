"""Turn two boxes into a YOLO training set, and into labels for CVAT."""

import tempfile
from contextlib import chdir
from pathlib import Path

import parttrack
from parttrack.synthetic import Scene, wander

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    # In place of your own footage: a folder of drawn frames.
    boxes = [(50, 50, 48, 40), (200, 140, 40, 40)]
    Scene([wander(box, 40, reach=(30, 20)) for box in boxes]).save("frames")

    parttrack.write_track("track.csv", parttrack.track("frames", boxes, label=["red", "blue"]))
    parttrack.export("frames", "track.csv", "yolo", "set", every=5)
    parttrack.export("frames", "track.csv", "cvat", "labels.xml")

    for name in ("set/data.yaml", "set/labels/frames_000035.txt"):
        print(f"{name}:\n{Path(name).read_text()}")
