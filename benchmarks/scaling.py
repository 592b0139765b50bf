"""How the time of `update` depends on the frame, the object and the kind of picture.

    python benchmarks/scaling.py

The scenes are synthetic, and no default was tuned on them.
"""

import time

import numpy as np
from PIL import Image

import parttrack
from parttrack import Box
from parttrack.synthetic import Scene, wander
from parttrack.trackers.registry import TRACKER_NAMES

FRAMES = 48
SMALL, LARGE = (854, 480), (3840, 2160)
CASES = {
    "480p, 60 px": (SMALL, 60, np.asarray),
    "1080p, 60 px": ((1920, 1080), 60, np.asarray),
    "4K, 60 px": (LARGE, 60, np.asarray),
    "4K, 10 px": (LARGE, 10, np.asarray),
    "4K, 300 px": (LARGE, 300, np.asarray),
    "4K, 1,500 px": (LARGE, 1500, np.asarray),
    "4K, grey": (LARGE, 60, lambda frame: frame[..., 1].copy()),
    "4K, 16-bit grey": (LARGE, 60, lambda frame: frame[..., 1].astype(np.uint16) * 257),
    "4K, signed 16-bit grey": (LARGE, 60, lambda frame: frame[..., 1].astype(np.int16) * 100),
    "4K, BGR view": (LARGE, 60, lambda frame: frame[..., ::-1]),
    "480p, float": (SMALL, 60, lambda frame: frame / np.float32(255)),
    "480p, Pillow": (SMALL, 60, Image.fromarray),
    "4K, Pillow": (LARGE, 60, Image.fromarray),
}


def milliseconds(name, frames, box):
    """The mean `update`, in the best of three runs; the first loads the kernels."""
    means = []
    for _ in range(3):
        tracker = parttrack.create(name)
        tracker.init(frames[0], box)
        began = time.perf_counter()
        for frame in frames[1:]:
            tracker.update(frame)
        means.append((time.perf_counter() - began) / (len(frames) - 1))
    return 1000 * min(means)


def main():
    print("| Frame and object |", " | ".join(f"{name}, ms" for name in TRACKER_NAMES), "|")
    print("|---|" + "--:|" * len(TRACKER_NAMES))
    for title, (size, side, convert) in CASES.items():
        box = Box.around(size[0] / 2, size[1] / 2, side, side)
        scene = Scene([wander(box, FRAMES, reach=(side / 2, side / 6))], size=size)
        frames = [convert(frame) for frame in scene]
        times = [milliseconds(name, frames, box) for name in TRACKER_NAMES]
        print(f"| {title} |", " | ".join(f"{value:.2f}" for value in times), "|", flush=True)


if __name__ == "__main__":
    main()
