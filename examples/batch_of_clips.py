"""Write a batch file, track its clips on every core, and see that a rerun has nothing to do."""

import csv
import tempfile
from pathlib import Path

import parttrack
from parttrack.synthetic import Scene, wander

box = (130, 100, 48, 40)
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    sources = ["monday/cage.mp4", "tuesday/cage.mp4"]
    for seed, source in enumerate(sources):
        (folder / source).parent.mkdir()
        Scene([wander(box, 20)], seed=seed).save(folder / source)

    with (folder / "jobs.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["source", "frame", "id", "x", "y", "w", "h", "label"])
        table.writerows([source, 0, 1, *box, "mouse"] for source in sources)

    for _ in range(2):
        for clip in parttrack.batch(folder / "jobs.csv", folder / "tracks"):
            *_, last = parttrack.read_track(clip.track)
            print(f"{clip.track.relative_to(folder)}: {clip.status}, ends at x = {last.box.x:.0f}")
