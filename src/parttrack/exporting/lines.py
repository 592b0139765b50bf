"""The formats that are one plain line a box."""

import json
from collections.abc import Iterator

import numpy as np

from parttrack.exporting.job import ExportJob
from parttrack.io.rows import COLUMNS
from parttrack.io.track_table import boxes_of, describe_frames, latest, tuples


def mot(job: ExportJob) -> Iterator[str]:
    """MOTChallenge, in which frames, ids and pixels all count from 1."""
    rows = job.track.visible()
    shift = int(job.track.ids[0] == 0)
    if shift:
        job.remarks.append("MOT ids count from 1, so each id is one higher than in the track.")
    for frame, id, x, y, w, h, confidence in tuples(rows, "frame id x y w h confidence"):
        box = f"{x + 1:.4f},{y + 1:.4f},{w:.4f},{h:.4f}"
        yield f"{frame + 1},{id + shift},{box},{confidence:.4f},-1,-1,-1\n"


def otb(job: ExportJob) -> Iterator[str]:
    """A box for every frame of the source, since scorers count lines and fail on NaN."""
    rows = job.track.single("The format otb")
    frames = np.arange(job.track.source.count())
    if len(missing := np.setdiff1d(frames, rows["frame"])):
        job.remarks.append(
            f"The track has no box on {describe_frames(missing, 8)}, so one is repeated."
        )
    for x, y, w, h in tuples(boxes_of(rows)[latest(rows["frame"], frames)]):
        yield f"{x + 1:.4f},{y + 1:.4f},{w:.4f},{h:.4f}\n"


def jsonl(job: ExportJob) -> Iterator[str]:
    """Each row as an object with the track's columns."""
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    for row in job.track.rows():
        yield encode(dict(zip(COLUMNS, row.cells(), strict=True))) + "\n"
