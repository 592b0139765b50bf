"""What each adapter costs beside the library's `update` on the same frames.

    python benchmarks/adapters.py [--tracker fusion]

Each is given frames as its tool gives them. VOT gives file names, so there the library's time
includes reading the file too.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import supervision
from PIL import Image

import parttrack
from parttrack.adapters import GOT10kTracker, OpenCVTracker, SupervisionTracker, VOTTracker
from parttrack.synthetic import Scene, wander

BOX = parttrack.Box(280, 150, 64, 56)
FRAMES, ROUNDS = 200, 5


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def unchanged(frame):
    return frame


def started(adapter, name, first):
    tracker = adapter(name)
    if adapter is SupervisionTracker:
        tracker.update(first, supervision.Detections(np.array([BOX.corners], float)))
    else:
        tracker.init(first, (BOX, {}) if adapter is VOTTracker else BOX)
    return tracker


def compare(adapter, name, frames, load):
    """Seconds an update for the library and the adapter, which take turns to go first."""
    seconds = np.zeros((ROUNDS, 2))
    for totals in seconds:
        library, adapted = (
            started(parttrack.create, name, load(frames[0])),
            started(adapter, name, frames[0]),
        )
        turns = [(0, library, load), (1, adapted, unchanged)]
        for frame in frames[1:]:
            for column, tracker, prepare in turns:
                began = time.perf_counter()
                tracker.update(prepare(frame))
                totals[column] += time.perf_counter() - began
            turns.reverse()
    return np.median(seconds, axis=0) / (len(frames) - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tracker", default="fusion")
    name = parser.parse_args().tracker
    rgb = list(Scene([wander(BOX, FRAMES)], size=(640, 360), noise=2))
    bgr = [np.ascontiguousarray(frame[..., ::-1]) for frame in rgb]
    images = [Image.fromarray(frame) for frame in rgb]
    print("| Adapter | Library, ms | Adapter, ms | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"{number}.jpg")) for number in range(FRAMES)]
        for image, path in zip(images, paths, strict=True):
            image.save(path, quality=90)
        for adapter, frames, load in (
            (OpenCVTracker, bgr, unchanged),
            (GOT10kTracker, images, unchanged),
            (VOTTracker, paths, read),
            (SupervisionTracker, bgr, unchanged),
        ):
            plain, adapted = 1000 * compare(adapter, name, frames, load)
            print(f"| {adapter.__name__} | {plain:.3f} | {adapted:.3f} | {adapted / plain:.2f} |")


if __name__ == "__main__":
    main()
