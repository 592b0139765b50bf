"""The formats that are one plain line a box."""

import json
from collections.abc import Iterator

import numpy as np

from parttrack.exporting.job import ExportJob
from parttrack.io.rows import COLUMNS
from parttrack.io.track_table import boxes_of, describe_frames, latest, tuples


def mot(job: ExportJob) -> Iterator[str]:
    """MOTChallenge's results."""
    for start, confidence, _ in _mot_rows(job):
        yield f"{start},{confidence:.4f},-1,-1,-1\n"


def mot_ground_truth(job: ExportJob) -> Iterator[str]:
    """MOTChallenge's gt.txt. Scorers count only rows that are flagged 1 and of class 1."""
    for start, _, visibility in _mot_rows(job):
        yield f"{start},1,1,{visibility:.4f}\n"


def _mot_rows(job: ExportJob) -> Iterator[tuple[str, float, float]]:
    """The first six cells, which all count from 1; the confidence; the share inside the picture."""
    whole, seen = job.track.table, job.track.visible()
    shift = job.id_shift("MOT ids count from 1")
    areas = (whole["w"] * whole["h"])[job.track.in_view()]
    for (frame, id, x, y, w, h, confidence), area in zip(
        tuples(seen, "frame id x y w h confidence"), tuples(areas), strict=True
    ):
        box = f"{x + 1:.4f},{y + 1:.4f},{w:.4f},{h:.4f}"
        yield f"{frame + 1},{id + shift},{box}", confidence, w * h / area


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
