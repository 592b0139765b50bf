"""Which frames a set of images takes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from parttrack.analysis.stretches import StretchKind
from parttrack.arrays import Integers
from parttrack.exporting.job import ExportJob
from parttrack.io.track_table import LOST, RowArray, TrackTable, describe_frames, is_located, latest

_STEPS_FOR_A_SPEED = 3
_MAX_SLIVER_FRAMES = 4


def thinned_frames(job: ExportJob) -> Integers:
    """One in `every` of the track's frames."""
    frames = np.unique(job.track.table["frame"])
    return np.asarray(frames[(frames - frames[0]) % job.options.every == 0])


def training_frames(job: ExportJob) -> Integers:
    """The `thinned_frames`, less those that may show an object without a box."""
    frames = thinned_frames(job)
    unsure, outside = np.zeros(len(frames), bool), defaultdict(list)
    for stretch in job.stretches:
        if stretch.kind is StretchKind.OUTSIDE:
            outside[stretch.id].append(stretch)
    for indices in job.track.indices_by_object():
        rows = job.track.table[indices]
        # An object that was given up has no more rows, but is still lost.
        lost = rows["state"][latest(rows["frame"], frames)] == LOST
        unlabelled = frames < rows["frame"][0]
        for stretch in outside[rows["id"][0]]:
            away = slice(*np.searchsorted(frames, [stretch.first, stretch.last + 1]))
            lost[away] = unlabelled[away] = False
        unsure |= lost
        if unlabelled.any() and not np.isnan(rows["x"][0]):
            job.remarks.append(
                f"{job.track.title(rows)} has no label before frame {rows['frame'][0]}. "
                "If it is in view there, track with --backward."
            )
    note_left_out(job, frames[unsure], "an object is lost")
    slivers = np.isin(frames, list(_slivers(job.track))) & ~unsure
    note_left_out(job, frames[slivers], "an object without a box may still show at the edge")
    return np.asarray(frames[~unsure & ~slivers])


def note_left_out(job: ExportJob, frames: Integers, reason: str) -> None:
    if len(frames):
        listed = describe_frames(frames, 8, every=job.options.every)
        job.remarks.append(f"Left out, since {reason}: {listed}.")


def _slivers(track: TrackTable) -> Iterator[int]:
    """Frames just before an object's first box or after its last, on which an end of it shows.

    Trackers let an object go shortly before it is wholly outside the picture.
    """
    for indices in track.indices_by_object():
        own = replace(track, table=track.table[indices])
        seen = own.visible()
        settled = set(own.table["frame"][own.table["keyframe"] | is_located(own.table)].tolist())
        for run in np.split(seen, np.flatnonzero(np.diff(seen["frame"]) > 1) + 1):
            for onward in 1, -1:
                trail = run[::onward][-_STEPS_FOR_A_SPEED - 1 :]
                for step in range(1, _frames_to_vanish(trail, track) + 1):
                    frame = int(trail["frame"][-1]) + onward * step
                    if frame in settled:
                        break
                    yield frame


def _frames_to_vanish(trail: RowArray, track: TrackTable) -> int:
    """For how many more frames the box that ends `trail` would show, if an edge is cutting it."""
    if len(trail) < 2 or not track.at_edge(trail[-1:])[0]:
        return 0
    areas = trail["w"] * trail["h"]
    loss = -np.diff(areas).min()  # the largest, since the box may have been whole at first
    return min(math.ceil(areas[-1] / loss) - 1, _MAX_SLIVER_FRAMES) if loss > 0 else 0
