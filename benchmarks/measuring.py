"""How true the `motion` export is, on drawn experiments filmed askew by a shaking camera.

python -m benchmarks.measuring [--tracker NAME] [--seeds N]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial.transform import Rotation

import parttrack
from parttrack import Box
from parttrack.media.canvas import Canvas
from parttrack.media.frames import given_rate
from parttrack.media.writer import VideoWriter
from parttrack.synthetic import Scene

RATE = 30
SIZE = 640, 400
LANDMARKS = {2: (-1.2, -0.7), 3: (1.2, -0.7), 4: (1.2, 0.7), 5: (-1.2, 0.7)}
"""In metres, with y down."""
WALL, PIXELS_A_METRE, TOKEN = (900, 640), 200, 36
Array = NDArray[Any]


def pendulum(times: Array) -> Array:
    angles = 0.5 * np.cos(np.sqrt(9.81 / 1.0) * times)
    return np.column_stack([np.sin(angles), np.cos(angles) - 0.6])


def lift(times: Array) -> Array:
    return np.column_stack([np.full_like(times, 0.7), 0.4 * np.cos(np.pi * times)])


def throw(times: Array) -> Array:
    return np.column_stack([-0.9 + 2 * times, 0.45 - 4.4 * times + 9.81 / 2 * times**2])


# Each one's path, its length in frames, and the axis along which it is judged.
EXPERIMENTS: dict[str, tuple[Callable[[Array], Array], int, int]] = {
    "pendulum": (pendulum, 62, 0),
    "lift": (lift, 62, 1),
    "throw": (throw, 28, 1),
}


def camera(time: float, phases: Array) -> Array:
    """From the wall's pixels to the picture's: 25° off square, with shake and a slow zoom."""
    shake = np.sin(2 * np.pi * np.array([2.3, 1.7, 1.1, 0.3]) * time + phases)
    turn = Rotation.from_euler("xyz", shake[:3] * (0.5, 0.5, 1) + (0, 25, 0), degrees=True)
    wall = np.array([[1, 0, -WALL[0] / 2], [0, 1, -WALL[1] / 2], [0, 0, 0]]) / PIXELS_A_METRE
    placed = turn.as_matrix() @ wall + np.outer((*0.03 * shake[1::-1], 4), (0, 0, 1))
    focal = 680 * (1 + 0.03 * shake[3])
    return np.array([[focal, 0, SIZE[0] / 2], [0, focal, SIZE[1] / 2], [0, 0, 1]]) @ placed


def film(path: Array, video: Path, seed: int) -> list[Box]:
    """Write `video`, and return the first boxes of the object and the landmarks."""
    places = [path, *(np.tile(place, (len(path), 1)) for place in LANDMARKS.values())]
    centres = np.array(places) * PIXELS_A_METRE + np.divide(WALL, 2)
    paths = [[Box.around(x, y, TOKEN, TOKEN) for x, y in each] for each in centres]
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, 4)
    with VideoWriter(video, given_rate(RATE)) as writer:
        for frame, wall in enumerate(Scene(paths, size=WALL, seed=seed)):
            inverse = np.linalg.inv(camera(frame / RATE, phases))
            view = (inverse / inverse[2, 2]).ravel()[:8].tolist()
            picture = Image.fromarray(wall).transform(
                SIZE, Image.Transform.PERSPECTIVE, view, Image.Resampling.BILINEAR
            )
            writer.write(Canvas.of_rgb(np.asarray(picture)))
    sides = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)]) * TOKEN / 2
    seen = np.insert(centres[:, :1] + sides, 2, 1, axis=2) @ camera(0, phases).T
    seen = seen[..., :2] / seen[..., 2:]
    return [Box(*points.min(axis=0), *np.ptp(points, axis=0)) for points in seen]


def errors(name: str, folder: Path, seed: int = 0, tracker: str = "fusion") -> dict[str, float]:
    motion, frames, axis = EXPERIMENTS[name]
    times, video = np.arange(frames) / RATE, folder / f"{name}.mp4"
    truth = motion(times)
    track = parttrack.track(video, film(truth, video, seed), tracker=tracker)
    parttrack.export(video, track, "motion", folder / "motion.csv", landmarks=LANDMARKS)
    table = np.genfromtxt(folder / "motion.csv", delimiter=",", names=True)
    found = np.column_stack([table["cx"], table["cy"]])
    speeds = np.hypot(*(motion(times + 1e-6) - truth).T) / 1e-6
    result = {
        "amplitude, %": 100 * abs(np.ptp(found[:, axis]) / np.ptp(truth[:, axis]) - 1),
        "position, cm": 100 * np.hypot(*(found - truth).T).max(),
        "speed, % of peak": 100 * np.nanmax(np.abs(table["speed"] - speeds)) / speeds.max(),
    }
    if name == "throw":
        result["g, %"] = 100 * abs(np.nanmedian(table["ay"]) / 9.81 - 1)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracker", default="fusion")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in EXPERIMENTS:
            runs = [
                errors(name, Path(folder), n, arguments.tracker) for n in range(arguments.seeds)
            ]
            worst = (f"{key}: {np.max([run[key] for run in runs]):.1f}" for key in runs[0])
            print(f"{name}, worst errors of {len(runs)} runs", *worst, sep="; ")


if __name__ == "__main__":
    main()
