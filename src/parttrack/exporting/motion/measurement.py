"""A track's boxes as points in the user's coordinates, and what follows from those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles, Integers, Mask
from parttrack.exporting.job import ExportJob
from parttrack.exporting.motion.kinematics import Kinematics, kinematics
from parttrack.exporting.motion.landmarks import POINTS_OF_A_HOMOGRAPHY, calibrate, transformed
from parttrack.io.track_table import RowArray, TrackTable, centres_of, describe_frames, latest

_COLUMNS = ("cx", "cy", "vx", "vy", "speed", "ax", "ay", "distance")
_ANGLE_COLUMNS = ("angle", "angular_velocity", "signed_angle")
_TIME_ROUNDING = 0.001
_KEYFRAMES_OF_A_SERIES = 5  # so many in a row are measurements, and not corrections


@dataclass(frozen=True)
class Measurement:
    track: TrackTable
    """The rows that were measured, each with its time."""
    columns: dict[str, Doubles]
    """A value for each row, or NaN, by the column's name."""
    at_edge: Mask
    unit: str
    pixel: float
    """About how long one pixel is in that unit."""
    y_is_up: bool


class _Points(NamedTuple):
    """One point on each of some frames, and the flags of the boxes that it was worked out from."""

    values: Doubles
    at_edge: Mask
    may_jump: Mask
    """Where the step from the frame before may be a correction, and not motion."""

    def take(self, indices: Integers) -> _Points:
        return _Points(self.values[indices], self.at_edge[indices], self.may_jump[indices])

    def combined(self, values: Doubles, others: Sequence[_Points]) -> _Points:
        flags = np.any([points[1:] for points in (self, *others)], axis=0)
        return _Points(values, *flags)


def measure(job: ExportJob) -> Measurement:
    options = job.options
    track = _measured_objects(job)
    track = replace(track, table=track.table.copy())
    track.table["time"] = _times(track)
    plane = _Plane(job, np.unique(track.table["frame"]))
    names = [*_COLUMNS, *(_ANGLE_COLUMNS if options.angles else ())]
    values = np.full((len(track.table), len(names)), np.nan)
    at_edge = np.zeros(len(values), bool)
    arms = {vertex: (first, last) for first, vertex, last in options.angles}
    for indices in track.indices_by_object():
        job.progress(0, 1)
        rows = track.table[indices]
        points = plane.points(rows["id"][0], rows["frame"])
        velocity, acceleration, distance = _kinematics(track, rows, points, options.smooth)
        found = [points.values, velocity, np.hypot(*velocity.T), acceleration, distance]
        if ends := arms.get(rows["id"][0]):
            points = _angles(points, [plane.points(id, rows["frame"]) for id in ends], plane.aspect)
            rate = _kinematics(track, rows, points, options.smooth).velocity
            within_a_turn = (points.values + 180) % 360 - 180
            found += [np.abs(within_a_turn), rate * np.copysign(1, within_a_turn), points.values]
        stacked = np.column_stack(found)
        values[indices, : stacked.shape[1]], at_edge[indices] = stacked, points.at_edge
    columns = dict(zip(names, values.T, strict=True))
    if plane.residuals is not None:
        columns["residual"] = plane.residuals[np.searchsorted(plane.frames, track.table["frame"])]
    return Measurement(track, columns, at_edge, plane.unit, plane.pixel, plane.y_is_up)


def _measured_objects(job: ExportJob) -> TrackTable:
    """The chosen objects but the fixed ones, and the vertex of each angle."""
    options = job.options
    ids = set(job.track.ids) - set(options.fixed_ids) | {vertex for _, vertex, _ in options.angles}
    if not ids and options.landmarks:
        raise ValueError("Every chosen object is a landmark, so none is left to measure.")
    if not ids:
        raise ValueError(f"Object {options.relative_to} cannot be measured relative to itself.")
    return job.whole.only(ids)


class _Plane:
    """The user's coordinates on each of `frames`. Making one adds its remarks to the job."""

    def __init__(self, job: ExportJob, frames: Integers) -> None:
        options, whole = job.options, job.whole
        self._whole, self.frames = whole, frames
        self._indices = dict(zip(whole.ids, whole.indices_by_object(), strict=True))
        self._fixed = [self._centres(id, frames) for id in options.fixed_ids]
        self.pixel, self.y_is_up = options.scale or 1.0, False
        self.residuals: Doubles | None = None
        real = bool(options.scale or options.landmarks)
        self.unit = options.unit or ("units" if real else "pixels")
        aspect = float(whole.source.pixel_aspect)
        self.aspect = 1.0 if real else aspect
        """How much longer a unit is across than down."""
        squaring = np.diag([aspect / self.aspect, 1, 1])
        if options.landmarks:
            self._matrices = self._calibrated(job, aspect) @ squaring
        else:
            shifts = np.tile(np.eye(3), (len(frames), 1, 1))
            shifts[:, :2, 2] = -self._fixed[0].values if self._fixed else 0
            self._matrices = np.diag([self.pixel, self.pixel, 1]) @ squaring @ shifts
            unit = options.unit or ("the unit of --scale" if real else "pixels")
            job.remarks.append(
                f"Positions are in {unit}, and speeds in {unit} a second; y points down."
            )

    def points(self, id: int, frames: Integers) -> _Points:
        own, at = self._centres(id, frames), np.searchsorted(self.frames, frames)
        fixed = [each.take(at) for each in self._fixed]
        return own.combined(transformed(self._matrices[at], own.values), fixed)

    def _centres(self, id: int, frames: Integers) -> _Points:
        rows = self._whole.table[self._indices[id]]
        at = latest(rows["frame"], frames)
        there = rows["frame"][at] == frames
        centres = np.where(there[:, None], centres_of(rows)[at], np.nan)
        # A landmark that comes or goes shifts the fit to the others.
        may_jump = _beside_corrections(rows["keyframe"])[at] | np.diff(
            np.isnan(centres[:, 0]), prepend=False
        )
        return _Points(centres, self._whole.at_edge(rows)[at] & there, may_jump)

    def _calibrated(self, job: ExportJob, aspect: float) -> Doubles:
        places = np.array(list(job.options.landmarks.values()), float)
        centres = np.stack([each.values for each in self._fixed], axis=1) * (aspect, 1)
        fit = calibrate(centres, places)
        self.pixel, self.y_is_up, self.residuals = fit.pixel, fit.mirrored, fit.residuals
        unit = job.options.unit or "the landmarks' unit"
        job.remarks.append(
            f"Positions are in {unit}, and speeds in {unit} a second. "
            f"Seen with x to the right, y points {'up' if fit.mirrored else 'down'}."
        )
        if len(places) < POINTS_OF_A_HOMOGRAPHY:
            job.remarks.append("With fewer than four landmarks, the camera must be square on.")
        if len(unfixed := self.frames[np.isnan(fit.matrices[:, 0, 0])]):
            job.remarks.append(
                f"There are no values on {describe_frames(unfixed, 8)}, "
                "where too few landmarks have a usable box."
            )
        if fit.residuals is not None:
            worst = np.nanargmax(fit.residuals)
            job.remarks.append(
                f"The landmarks' residual, in {unit}, is {np.nanmedian(fit.residuals):.2g} at the "
                f"median and {fit.residuals[worst]:.2g} at worst, on frame {self.frames[worst]}."
            )
        return fit.matrices


def _beside_corrections(keyframes: Mask) -> Mask:
    """The rows that are a keyframe or follow one, but not within a long series of keyframes."""
    starts = np.flatnonzero(np.diff(keyframes, prepend=~keyframes[:1]))
    lengths = np.diff(starts, append=len(keyframes))
    in_series = np.repeat(lengths, lengths) >= _KEYFRAMES_OF_A_SERIES
    follows = np.append(False, keyframes[:-1])
    return np.asarray((keyframes | follows) & ~(keyframes & follows & in_series))


def _angles(vertex: _Points, ends: Sequence[_Points], aspect: float) -> _Points:
    """Degrees from the first arm to the second, which run on past a half turn without a jump."""
    first, second = ((end.values - vertex.values) @ np.array([aspect, 1j]) for end in ends)
    turn = second * first.conj()
    known = np.abs(turn) > 0
    degrees = np.full((len(turn), 1), np.nan)
    degrees[known, 0] = np.degrees(np.unwrap(np.angle(turn[known])))
    return vertex.combined(degrees, ends)


def _kinematics(track: TrackTable, rows: RowArray, points: _Points, window: int) -> Kinematics:
    """For every one of `rows`, those without a point too."""
    known = ~np.isnan(points.values[:, 0])
    rows = rows[known]
    for row in rows[1:][np.diff(rows["time"]) <= 0]:
        raise ValueError(
            f"In {track.name}, the time of object {row['id']} does not rise at frame "
            f"{row['frame']}. Save times with all their decimals, empty that column, or give --fps."
        )
    after_gap = np.diff(rows["frame"], prepend=-2) > 1
    found = kinematics(
        rows["time"], points.values[known], after_gap, points.may_jump[known], window
    )
    padded = [np.full((len(known), *column.shape[1:]), np.nan) for column in found]
    for whole, column in zip(padded, found, strict=True):
        whole[known] = column
    return Kinematics(*padded)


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
