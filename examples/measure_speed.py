"""Measure a speed in metres a second with a shaking camera, against a fixed landmark."""

import csv
import math
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

import parttrack
from parttrack.synthetic import Scene

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    # In place of your own footage: a car 4.5 m and 60 pixels long moves 4 pixels a frame at 50
    # frames a second, which is 15 m/s. The camera's shake moves it and the sign alike.
    shake = [3 * math.sin(frame / 2) for frame in range(50)]
    car = [(20 + 4 * frame + jolt, 150, 60, 36) for frame, jolt in enumerate(shake)]
    sign = [(150 + jolt, 40, 40, 40) for jolt in shake]
    Scene([car, sign]).save("road.mp4", fps=50)

    track = parttrack.track("road.mp4", [car[0], sign[0]])
    parttrack.export("road.mp4", track, "motion", "speed.csv", scale=4.5 / 60, relative_to=2)

    rows = csv.DictReader(Path("speed.csv").read_text().splitlines())
    speeds = [float(row["speed"]) for row in rows if row["speed"] and row["at_edge"] == "0"]
    print(f"Measured {statistics.median(speeds):.2f} m/s; the truth is 15.")
