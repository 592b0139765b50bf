"""The shake that is left after `render --stabilise`, and its cost beside a plain render.

    python -m benchmarks.steadiness [VIDEO TRACK --id N ...] [--size 720p] [--frames 300]

The objects must be fixed marks. Without a video, a drawn wall is filmed by a camera that shifts,
rolls and zooms, and three marks on it are tracked. OpenCV's optical flow measures the shake.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np

import parttrack
from benchmarks.footage import RATE, SIZES
from benchmarks.launching import best
from parttrack.media.canvas import Canvas
from parttrack.media.source import open_source
from parttrack.media.writer import VideoWriter
from parttrack.synthetic import Scene, wander

MARKS = (0.2, 0.25), (0.8, 0.3), (0.5, 0.75)


def film(folder, size, frames):
    """A shaking video and the track of its marks."""
    width, height = SIZES[size]
    boxes = [(x * width - 24, y * height - 24, 48, 48) for x, y in MARKS]
    wall = Scene([wander(box, 1, reach=(0, 0)) for box in boxes], size=(width, height))[0]
    rng, pose = np.random.default_rng(0), np.zeros(4)
    with VideoWriter(folder / "shaking.mp4", RATE) as writer:
        for _ in range(frames):
            x, y, degrees, zoom = pose
            matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1 + zoom)
            matrix[:, 2] += x, y
            picture = cv2.warpAffine(wall, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
            writer.write(Canvas.of_rgb(cv2.add(picture, rng.integers(0, 6, wall.shape, np.uint8))))
            pose = 0.9 * pose + rng.normal(0, (1.5, 1.5, 0.1, 0.001))
    parttrack.write_track(folder / "marks.csv", parttrack.track(folder / "shaking.mp4", boxes))
    return folder / "shaking.mp4", folder / "marks.csv"


def shake(video):
    """The median corner's motion from one frame to the next, averaged over the frames."""
    steps, before = [], None
    for frame in open_source(video):
        grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
        if before is None:
            corners = cv2.goodFeaturesToTrack(grey, 60, 0.02, len(grey) / 12)
        else:
            moved, found, _ = cv2.calcOpticalFlowPyrLK(before, grey, corners, None)
            steps.append(np.median(np.linalg.norm(moved - corners, axis=2)[found == 1]))
        before = grey
    return np.mean(steps)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="VIDEO TRACK")
    parser.add_argument("--id", type=int, action="append", default=[])
    parser.add_argument("--size", choices=SIZES, default="720p")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        video, track = given.files or film(Path(folder), given.size, given.frames)
        ids, output = given.id or [1, 2, 3], Path(folder) / "out.mp4"
        plain = best(given.rounds, "render", video, track, "-o", output)
        print("| | Shake, pixels a frame | Times a plain render | In CPU time |\n|---|--:|--:|--:|")
        print(f"| The source | {shake(video):.2f} | | |")
        for held in (ids[:1], ids[:2], ids):
            flags = [word for id in held for word in ("--id", str(id))]
            cost = best(given.rounds, "render", video, track, "--stabilise", *flags, "-o", output)
            print(
                f"| {len(held)} held | {shake(output):.2f} | {cost.seconds / plain.seconds:.2f} "
                f"| {cost.cpu_seconds / plain.cpu_seconds:.2f} |"
            )


if __name__ == "__main__":
    main()
