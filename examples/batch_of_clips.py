"""Write a batch file, track its clips on every core, and see that a rerun has nothing to do."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from parttrack.synthetic import Scene, wander

box = (130, 100, 48, 40)
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    sources = ["monday/cage", "tuesday/cage"]
    for seed, source in enumerate(sources):
        (folder / source).mkdir(parents=True)
        for number, frame in enumerate(Scene([wander(box, 20)], seed=seed)):
            Image.fromarray(frame).save(folder / source / f"{number}.jpg")

    with (folder / "jobs.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["source", "frame", "id", "x", "y", "w", "h", "label"])
        table.writerows([source, 0, 1, *box, "mouse"] for source in sources)

    command = [sys.executable, "-m", "parttrack", "batch", "jobs.csv", "--out", "tracks"]
    for _ in range(2):
        subprocess.run(command, cwd=folder, check=True)
    for track in sorted(folder.glob("tracks/*/*.csv")):
        print(track.relative_to(folder), "ends with", track.read_text().splitlines()[-1])
