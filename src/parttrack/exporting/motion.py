"""Positions, velocities and speeds."""

import math
from collections.abc import Iterator

import numpy as np

from parttrack.arrays import Doubles, Integers, Mask
from parttrack.exporting.job import ExportJob
from parttrack.io.tables import spreadsheet_text
from parttrack.io.track_files import as_csv
from parttrack.io.track_table import (
    STATES,
    RowArray,
    TrackTable,
    centres_of,
    is_located,
    latest,
    tuples,
)

HEADER = "frame,time,id,label,cx,cy,vx,vy,speed,at_edge,state\n"
_VALUES_AT_ONCE = 2**17
_TIME_ROUNDING = 0.001
_EDGE = 0.5  # a box this near the border covers part of its outermost pixel


def lines(job: ExportJob) -> Iterator[str]:
    track = job.track
    if job.landmark:
        if track.ids == job.landmark.ids:
            raise ValueError(f"Object {track.ids[0]} cannot be measured relative to itself.")
        track = track.only(set(track.ids) - set(job.landmark.ids))
    rows, times = track.table, _times(track)
    centres, at_edge, corrected = centres_of(rows), _at_edge(track), _corrections(track)
    if job.landmark:
        marks = job.landmark.table
        beside = latest(marks["frame"], rows["frame"])
        centres -= centres_of(marks)[beside]
        centres[marks["frame"][beside] != rows["frame"]] = np.nan
        at_edge |= _at_edge(job.landmark)[beside]
        corrected |= _corrections(job.landmark)[beside]
    if scale := job.options.scale:
        centres *= scale * float(track.source.pixel_aspect), scale
    velocities = np.full_like(centres, np.nan)
    for indices in track.indices_by_object():
        job.progress(0, 1)
        indices = indices[~np.isnan(centres[indices, 0])]
        _check_rising(track, rows[indices], times[indices])
        begins = (np.diff(rows["frame"][indices], prepend=-2) > 1) | corrected[indices]
        velocities[indices] = slopes(times[indices], centres[indices], begins, job.options.smooth)
    unit = "the unit of --scale" if scale else "pixels"
    job.remarks.append(f"Positions are in {unit}, and speeds in {unit} a second; y points down.")

    values = np.column_stack([times, centres, velocities, np.hypot(*velocities.T), at_edge])
    labels = [as_csv([(spreadsheet_text(label), "")])[:-2] for label in track.labels]
    digits = 4 + max(0, -math.floor(math.log10(scale or 1)))  # as fine as the track's pixels
    numbers = ",".join([f"%.{digits}f"] * 5)
    yield HEADER
    for (frame, id, label, state), (time, *motion, edge) in zip(
        tuples(rows, "frame id label state"), tuples(values), strict=True
    ):
        cells = (numbers % tuple(motion)).replace("nan", "")
        flag = "" if math.isnan(motion[0]) else int(edge)
        yield f"{frame},{time:.6f},{id},{labels[label]},{cells},{flag},{STATES[state]}\n"


def slopes(times: Doubles, points: Doubles, begins: Mask, window: int) -> Doubles:
    """The rate of change at each point, from a parabola fitted to the `window` points round it.

    This is the filter of Savitzky and Golay, for uneven times. A stretch starts at each of
    `begins`, and no fit reaches out of its stretch. A lone point has no slope.
    """
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=len(times))
    start, length = np.repeat(starts, lengths), np.repeat(lengths, lengths)
    used = np.minimum(length, window)
    first = np.clip(np.arange(len(times)) - window // 2, start, start + length - used)
    result = np.full_like(points, np.nan)
    for size in np.unique(used[used > 1]).tolist():
        alike = np.flatnonzero(used == size)
        for indices in np.array_split(alike, 1 + len(alike) * size // _VALUES_AT_ONCE):
            result[indices] = _fit(times, points, indices, first[indices, None] + np.arange(size))
    return result


def _fit(times: Doubles, points: Doubles, indices: Integers, neighbours: Integers) -> Doubles:
    offsets = times[neighbours] - times[indices, None]
    span = offsets[:, -1:] - offsets[:, :1]
    powers = (offsets / span)[:, None] ** np.arange(min(3, neighbours.shape[1]))[:, None]
    moves = points[neighbours] - points[indices, None]
    return np.asarray(np.linalg.solve(powers @ powers.mT, powers @ moves)[:, 1] / span)


def _times(track: TrackTable) -> Doubles:
    """The track's own times, or the source's if rows have been added without any."""
    times: Doubles = track.table["time"]
    if not np.isnan(times).any():
        return times
    shown = track.source.times()
    if shown is not None:
        true: Doubles = shown[track.table["frame"]]
        if not (np.abs(true - times) > _TIME_ROUNDING).any():
            return true
    frame = track.table["frame"][np.isnan(times)][0]
    raise ValueError(f"Speeds need times, and {track.name} has none on frame {frame}. Give --fps.")


def _check_rising(track: TrackTable, rows: RowArray, times: Doubles) -> None:
    for row in rows[1:][np.diff(times) <= 0]:
        raise ValueError(
            f"In {track.name}, the time of object {row['id']} does not rise at frame "
            f"{row['frame']}. Save times with all their decimals, empty that column, or give --fps."
        )


def _at_edge(track: TrackTable) -> Mask:
    x, y, w, h = (track.table[name] for name in "xywh")
    return np.asarray(
        np.min([x, y, track.source.width - x - w, track.source.height - y - h], 0) < _EDGE
    )


def _corrections(track: TrackTable) -> Mask:
    """Keyframes amid tracked rows. The box jumps there, but the object does not."""
    table = track.table
    tracked, found = is_located(table) & ~table["keyframe"], np.zeros(len(table), bool)
    for indices in track.indices_by_object():
        found[indices[1:-1]] = tracked[indices[:-2]] & tracked[indices[2:]]
    return np.asarray(found & table["keyframe"])
