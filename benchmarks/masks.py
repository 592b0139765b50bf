"""The overlap of exported masks with the true ones, and the CPU time for each.

python -m benchmarks.masks DATA/davis [--every 10] [--jitter 0.06 | --tracker fusion]

Each sequence is a folder with video.mp4, groundtruth_rect.txt and masks.npz. The boxes are the
true ones, those with each side moved by --jitter of the box's size, or a tracker's.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import parttrack
from parttrack import Box, Row, State
from parttrack.masks import Segmenter


def rows_of(folder: Path, jitter: float, tracker: str | None) -> list[Row]:
    boxes = np.genfromtxt(folder / "groundtruth_rect.txt", delimiter=",") - (1, 1, 0, 0)
    if tracker:
        return list(parttrack.track(folder / "video.mp4", Box(*boxes[0]), tracker=tracker))
    rng = np.random.default_rng(list(folder.name.encode()))
    near, far = rng.normal(0, jitter, (2, len(boxes), 2)) * boxes[:, 2:]
    return [
        Row(frame, None, 1, "", Box(*box), 1.0, State.TRACKING, False)
        for frame, box in enumerate((boxes + np.hstack([near, far - near])).tolist())
        if not np.isnan(box[0])
    ]


def score(folder: Path, rows: list[Row], every: int) -> tuple[list[float], float]:
    """Each exported frame's overlap, and the CPU time of the whole export."""
    truth, overlaps = np.load(folder / "masks.npz")["masks"] > 0, []
    with tempfile.TemporaryDirectory() as output:
        began = time.process_time()
        parttrack.export(folder / "video.mp4", rows, "masks", output, every=every)
        seconds = time.process_time() - began
        for file in Path(output).iterdir():
            found, true = np.asarray(Image.open(file)) > 0, truth[int(file.stem[-6:])]
            union = (found | true).sum()
            overlaps.append((found & true).sum() / union if union else 1.0)
    return overlaps, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=10)
    parser.add_argument("--jitter", type=float, default=0.0)
    parser.add_argument("--tracker")
    given = parser.parse_args()
    Segmenter().segment(np.zeros((64, 64, 3), np.uint8), [Box(8, 8, 32, 32)])  # loads the network
    means, masks, seconds = [], 0, 0.0
    for folder in sorted(file.parent for file in given.data.glob("*/masks.npz")):
        overlaps, spent = score(folder, rows_of(folder, given.jitter, given.tracker), given.every)
        means.append(np.mean(overlaps))
        masks, seconds = masks + len(overlaps), seconds + spent
        print(f"{folder.name}: {means[-1]:.3f}", flush=True)
    print(f"Mean of {len(means)} sequences: {np.mean(means):.3f}")
    print(f"CPU time for each of {masks} masks, with decoding and writing: {seconds / masks:.3f} s")


if __name__ == "__main__":
    main()
