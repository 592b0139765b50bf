"""How often `render --blur` shows what it should hide, and how many frames it lists for review.

    python -m benchmarks.blur DATA [--on faces ...] [--tracker fusion] [--tracks FOLDER] [--each]

DATA holds the folders papers, otb, wild, longterm, check and davis. Each run tracks both ways from
one true box. Nothing is encoded: the covers' rectangles are compared with the true boxes.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import parttrack
from parttrack.evaluation.datasets import find_sequences
from parttrack.media.canvas import Canvas
from parttrack.media.source import open_source
from parttrack.media.writer import VideoWriter

FACES = (
    *("Boy", "David", "FaceOcc1", "FaceOcc2", "Girl", "Jumping"),
    *("DragonBaby", "Football1", "Freeman1", "Man", "Surfer"),
)
SHOWN = 0.3  # of the true box


class Trial(NamedTuple):
    folders: tuple[str, ...]
    faces: bool
    starts: tuple[float, ...]
    """As shares of the sequence."""
    step: int = 1


TRIALS = {
    "faces": Trial(("papers", "otb"), True, (0, 0.25, 0.5, 0.75, 1)),
    "objects": Trial(("papers", "otb", "wild", "longterm"), False, (0.3,)),
    "other-starts": Trial(("papers", "otb"), True, (0.12, 0.38, 0.62, 0.88)),
    "third-rate": Trial(("papers", "otb"), True, (0.1, 0.3, 0.5, 0.7, 0.9), step=3),
    # No rule of the cover was chosen on those below.
    "half-rate": Trial(("papers", "otb"), True, (0.05, 0.2, 0.45, 0.65, 0.8), step=2),
    "other-objects": Trial(("check", "davis"), False, (0.1, 0.6)),
}


class Run(NamedTuple):
    name: str
    video: Path
    track: Path
    truth: np.ndarray


def runs(data, trial, tracker, folder):
    """The trial's tracks, which are made only if `folder` lacks them."""
    for sequence in find_sequences(Path(data) / name for name in trial.folders):
        if (sequence.name in FACES) != trial.faces:
            continue
        video, truth = thinned(sequence, trial.step, folder), sequence.truth[:: trial.step]
        present = np.flatnonzero(~np.isnan(truth[:, 0]))
        for share in trial.starts:
            start = int(present[round(share * (len(present) - 1))])
            name = f"{sequence.name}-{trial.step}-{start}"
            track = folder / f"{tracker}-{name}.csv"
            if not track.exists():
                options = {"start": start, "backward": True, "tracker": tracker}
                parttrack.write_track(track, parttrack.track(video, truth[start], **options))
            yield Run(name, video, track, truth)


def thinned(sequence, step, folder):
    """The sequence's video with one frame in `step`, at the same speed."""
    if step == 1:
        return sequence.footage
    path = folder / f"{sequence.name}-{step}.mp4"
    if not path.exists():
        with open_source(sequence.footage) as source, VideoWriter(path, source.rate / step) as out:
            for frame in source:
                if frame.index % step == 0:
                    out.write(Canvas.of(frame))
    return path


def measure(run):
    """For each frame: whether it shows the object, whether it is listed, and the share covered."""
    with open_source(run.video) as source:
        covers = parttrack.covers(source, run.track)
    shown, listed, covered = np.zeros((3, len(run.truth)))
    for review in covers.review:
        listed[review.first : review.last + 1] = True
    for frame, box in enumerate(run.truth):
        hidden = np.zeros((source.height, source.width), bool)
        for cover in covers.at(frame):
            hidden[pixels(cover)] = True
        covered[frame] = np.count_nonzero(hidden) / hidden.size
        if not np.isnan(box[0]):
            true = parttrack.Box(*box)
            shown[frame] = np.count_nonzero(~hidden[pixels(true)]) >= SHOWN * true.area
    return np.array([shown, shown * (1 - listed), listed, covered, covered == 1])


def pixels(box):
    left, top, right, bottom = (max(round(edge), 0) for edge in box.corners)
    return np.s_[top:bottom, left:right]


def line(title, measures):
    shown, unlisted, listed, covered, whole = measures
    return (
        f"| {title} | {len(shown):,} | {shown.mean():.2%} | {unlisted.sum():.0f} "
        f"| {listed.mean():.1%} | {covered.mean():.1%} | {whole.mean():.1%} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--on", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--tracker", default="fusion")
    parser.add_argument("--tracks", type=Path, help="a folder that keeps the tracks between runs")
    parser.add_argument("--each", action="store_true", help="also print a line for each run")
    given = parser.parse_args()
    print("| Runs | Frames | Shown | Shown and not listed | Listed | Area hidden | All hidden |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.tracks or Path(scratch)
        folder.mkdir(exist_ok=True)
        for title in given.on:
            measures = []
            for run in runs(given.data, TRIALS[title], given.tracker, folder):
                measures.append(measure(run))
                if given.each:
                    print(line(run.name, measures[-1]))
            print(line(title, np.hstack(measures)), flush=True)


if __name__ == "__main__":
    main()
