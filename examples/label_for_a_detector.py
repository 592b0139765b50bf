"""Turn two boxes into a YOLO training set, and into labels for CVAT."""

import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image

from parttrack.cli import main
from parttrack.synthetic import Scene, wander

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    # In place of your own footage: a folder of drawn frames.
    Path("frames").mkdir()
    paths = [wander(box, 40, reach=(30, 20)) for box in [(50, 50, 48, 40), (200, 140, 40, 40)]]
    for number, picture in enumerate(Scene(paths)):
        Image.fromarray(picture).save(f"frames/{number}.jpg", quality=95)

    for command in (
        "track frames --box 50,50,48,40 --label red --box 200,140,40,40 --label blue -o track.csv",
        "export frames track.csv --format yolo --every 5 -o set",
        "export frames track.csv --format cvat -o labels.xml",
    ):
        if status := main(command.split()):
            raise SystemExit(status)

    for name in ("set/data.yaml", "set/labels/frames_000035.txt"):
        print(f"{name}:\n{Path(name).read_text()}")
