"""`parttrack demo`: watch an object being tracked, with nothing to prepare."""

from pathlib import Path
from typing import Annotated

import typer

from parttrack.cli.common import TrackerOption, compile_notice, say
from parttrack.geometry import Box
from parttrack.trackers.registry import DEFAULT_TRACKER

_SIZE = (640, 360)
_FRAMES, _RATE = 240, 30
_START = Box(150.0, 140.0, 84.0, 72.0)
_PLANK = Box(290.0, -10.0, 30.0, 380.0)
_GOOD_OVERLAP = 0.5
_BLUE_TOKEN = 1  # the red of hidden parts shows well on it


def demo(
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The folder to write into.")
    ] = Path("parttrack-demo"),
    tracker: TrackerOption = DEFAULT_TRACKER,
) -> None:
    """Make a scene in which an object passes behind a plank, track it, and score the track."""
    import math
    from statistics import fmean

    from parttrack.cli.track_output import record
    from parttrack.io.outputs import check_outputs
    from parttrack.io.rows import Keyframe
    from parttrack.io.track_files import read_track
    from parttrack.pipeline.runner import Run
    from parttrack.pipeline.segments import Settings
    from parttrack.synthetic import Scene, wander
    from parttrack.trackers.registry import create

    create(tracker)
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file. Name a folder with --out.")
    out.mkdir(exist_ok=True)
    clip, track, video = out / "scene.mp4", out / "track.csv", out / "tracked.mp4"
    check_outputs([clip, track, video])
    path = wander(_START, _FRAMES, reach=(250, 70), period=2 * _FRAMES, growth=1.15)
    scene = Scene([path], size=_SIZE, seed=_BLUE_TOKEN, bar=_PLANK, pan=(-0.3, 0), noise=2)
    scene.save(clip, _RATE)

    box = ",".join(f"{number:g}" for number in _START)
    choice = "" if tracker == DEFAULT_TRACKER else f" --tracker {tracker}"
    say(f"Running: parttrack track {clip} --box {box}{choice} -o {track} --video {video}")
    with compile_notice():
        record(Run.open(clip, [Keyframe(0, 1, _START)], Settings(tracker=tracker)), track, video)

    rows = zip(read_track(track), path, strict=True)
    located = [(row.box, truth) for row, truth in rows if row.box and truth]
    overlaps = [box.iou(truth) for box, truth in located]
    error = fmean(math.dist(box.centre, truth.centre) for box, truth in located)
    good = sum(overlap >= _GOOD_OVERLAP for overlap in overlaps)
    print(
        f"Against the truth: mean overlap {sum(overlaps) / _FRAMES:.2f}, "
        f"mean centre error {error:.1f} px, on target in {good} of {_FRAMES} frames.\n"
        f"Watch {video}: parts turn red while they are hidden. The boxes are in {track}."
    )
