"""Measure g from a throw, with four marks on the wall that cancel the camera's shake and zoom."""

import csv
import math
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

import parttrack
from parttrack.synthetic import Scene

MARKS = {2: (0, 0), 3: (2, 0), 4: (2, 1.5), 5: (0, 1.5)}  # by id, in metres, with y up


def filmed(x: float, y: float, time: float) -> tuple[float, ...]:
    """In place of your own footage: where an unsteady camera shows a point of the wall."""
    zoom, shake = 200 + 10 * time, 4 * math.sin(15 * time)
    return 62 + zoom * x + shake, 362 - zoom * y + shake, 36, 36


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    times = [frame / 30 for frame in range(28)]
    ball = [filmed(0.3 + 1.5 * t, 0.2 + 4.4 * t - 9.81 / 2 * t**2, t) for t in times]
    marks = [[filmed(*place, t) for t in times] for place in MARKS.values()]
    Scene([ball, *marks], size=(560, 440)).save("throw.mp4", fps=30)

    track = parttrack.track("throw.mp4", [path[0] for path in (ball, *marks)])
    parttrack.export(
        "throw.mp4", track, "motion", "throw.csv", landmarks=MARKS, unit="m", plot="throw.png"
    )

    rows = csv.DictReader(Path("throw.csv").read_text().splitlines())
    g = -statistics.median(float(row["ay"]) for row in rows if row["ay"])
    print(f"Measured g = {g:.2f} m/s^2; the truth is 9.81.")
