"""Moving each picture so that chosen objects stand still.

Points are complex numbers, x + iy, in square pixels. The still scene has the coordinates of the
first frame that has a box.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.analysis.stretches import DOUBTFUL_BELOW
from parttrack.geometry import Box
from parttrack.io.track_table import (
    OCCLUDED,
    RowArray,
    TrackTable,
    boxes_of,
    centres_of,
    describe_frames,
    is_located,
    tuples,
)
from parttrack.media.canvas import Canvas
from parttrack.media.warping import warped
from parttrack.rendering.marks import Mark
from parttrack.vision.frame import Frame

_SMALLEST_CROP = 0.7
"""Of the picture's side. A crop that would have to be smaller gives way to black borders."""


class Pose(NamedTuple):
    """A point of the still scene is at `factor` · point + `shift` in a frame."""

    factor: complex = 1 + 0j
    shift: complex = 0j

    def in_scene(self, point: complex) -> complex:
        return (point - self.shift) / self.factor


class Anchors:
    """The objects' places in the still scene, to which each frame's pose is fitted."""

    def __init__(self, least_spread: float) -> None:
        self.worst_miss = 0.0
        """The furthest, in pixels, that an object has been from its place."""
        self._least_spread = least_spread
        self._places: dict[int, complex] = {}
        self._latest: dict[int, complex] = {}
        self._pose = Pose()

    def fit(self, points: dict[int, complex]) -> Pose:
        """The pose of the next frame that has boxes, from its objects' positions."""
        held = points.keys() & self._latest.keys()
        if held and points.keys() != self._latest.keys():
            # Objects never agree exactly, so the picture would jump as one of them comes or goes.
            self._places |= {id: self._pose.in_scene(self._latest[id]) for id in held}
        held = held or points.keys() & self._places.keys()
        if held:
            scene, seen = np.array([(self._places[id], points[id]) for id in sorted(held)]).T
            arms, factor = scene - scene.mean(), self._pose.factor
            fitted = np.vdot(arms, seen) / max(np.vdot(arms, arms).real, 1e-9)
            # Objects that are close together say nothing of roll and zoom.
            if np.abs(arms).max() * min(abs(fitted), 1) > self._least_spread:
                factor = complex(fitted)
            self._pose = Pose(factor, complex(seen.mean() - factor * scene.mean()))
            misses = np.abs(seen - seen.mean() - factor * arms)
            self.worst_miss = max(self.worst_miss, misses.max())
        self._places |= {id: self._pose.in_scene(points[id]) for id in points.keys() - held}
        self._latest = points
        return self._pose


class Stabiliser:
    def __init__(self, track: TrackTable, size: tuple[int, int] | None = None) -> None:
        """With a `size`, the video is a crop of that size round the objects."""
        source = track.source
        located = track.table[is_located(track.table)]
        if missing := set(track.ids) - set(located["id"].tolist()):
            raise ValueError(f"{track.name} has no box for object {min(missing)}.")
        self._rows = _dependable(located)
        self._frames = self._rows["frame"].copy()
        self._aspect = float(source.pixel_aspect)
        self._picture = complex(source.width * self._aspect, source.height)
        self._size = size or (source.width, source.height)
        self._box_size = float(np.median(np.sqrt(self._rows["w"] * self._rows["h"])))
        self.remarks: list[str] = []
        self._choose_view(*self._plan(source.count()), round_objects=size is not None)
        if len(loose := np.setdiff1d(np.arange(source.count()), self._frames)):
            self.remarks.append(
                f"There is no box to hold on {describe_frames(loose, 8)}, so the shake remains."
            )
        self._anchors, self._pose = Anchors(self._box_size / 2), Pose()
        self._marks: dict[int, Mark] = {}

    def measure(self, frame: int, canvas: Canvas) -> None:
        """Find the frame's pose, before anything is painted on it. Frames come in order."""
        first, end = self._frames.searchsorted([frame, frame + 1])
        picture, earlier, self._marks = Frame(canvas.planes[0]), self._marks, {}
        for id, *box in tuples(self._rows[first:end], "id x y w h"):
            if id in earlier:
                earlier[id].update(picture, Box(*box))
            self._marks[id] = earlier.get(id) or Mark(picture, Box(*box))
        points = {id: self._square(mark.point) for id, mark in self._marks.items()}
        planned = Pose(self._factors[frame], self._shifts[frame])
        self._pose = self._anchors.fit(points) if points else planned

    def apply(self, frame: int, canvas: Canvas) -> Canvas:
        factor = self._pose.factor * self._scale
        shift = self._pose.factor * self._corner + self._pose.shift
        rows = [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
        matrix = np.array(rows) * (self._aspect, 1, 1) / [[self._aspect], [1]]
        return warped(canvas, matrix, *self._size, black=self._black)

    def _square(self, point: complex) -> complex:
        return complex(point.real * self._aspect, point.imag)

    def _plan(self, count: int) -> tuple[Box, Box]:
        """Set every frame's rough pose from the boxes.

        Returns the bounds, in the scene, of the boxes and of their centres.
        """
        anchors, frames, poses = Anchors(self._box_size / 2), [], []
        for frame, rows in groupby(tuples(self._rows, "frame id x y w h"), lambda row: row[0]):
            points = {id: self._square(complex(*Box(*box).centre)) for _, id, *box in rows}
            frames.append(frame)
            poses.append(anchors.fit(points))
        self._factors, self._shifts = (
            np.interp(np.arange(count), frames, values) for values in np.array(poses).T
        )
        if anchors.worst_miss > self._box_size:
            self.remarks.append(
                "The objects move against each other, so none is quite still. Choose fixed ones "
                "with --id."
            )
        square, at = (self._aspect, 1j), self._frames
        centres, halves = centres_of(self._rows) @ square, boxes_of(self._rows)[:, 2:] @ square / 2
        points = (centres + [[0], [-1], [1]] * halves - self._shifts[at]) / self._factors[at]
        return _bounds(points), _bounds(points[0])

    def _choose_view(self, held: Box, centres: Box, *, round_objects: bool) -> None:
        """Set the part of the scene to show: if it can be, one that every frame fills."""
        width, height = self._size[0] * self._aspect, self._size[1]
        corners = np.array([[0], [self._picture.real], [self._picture.imag * 1j], [self._picture]])
        corners = (corners - self._shifts) / self._factors
        left, right = corners[[0, 2]].real.max(), corners[[1, 3]].real.min()
        top, bottom = corners[:2].imag.max(), corners[2:].imag.min()
        filled = Box(left, top, right - left, bottom - top)
        fitting = min(filled.w / width, filled.h / height)
        needed = max(held.w / width, held.h / height)
        wanted = max(needed, 1) if round_objects else 1
        self._scale = min(wanted, fitting)
        view = Box.around(*filled.centre, width * self._scale, height * self._scale)
        view = _moved_into(_moved_into(view, held, centred=round_objects), filled)
        if self._scale >= _SMALLEST_CROP * wanted and _contains(view, centres):
            self._black = False  # the view is planned from the boxes, and may overshoot a little
            if self._scale < 0.995 * wanted:
                self.remarks.append(
                    f"The picture is enlarged by {wanted / self._scale - 1:.0%} to hide its "
                    "moving borders."
                )
        else:
            self._scale, self._black = wanted, True
            middle = corners.mean(0)
            x, y = held.centre if round_objects else np.median([middle.real, middle.imag], 1)
            view = _moved_into(Box.around(x, y, width * wanted, height * wanted), held)
            self.remarks.append(
                "The picture moves too far to crop its borders away, so they show in black. "
                "A smaller view, with --follow WxH, may avoid them."
            )
        self._corner = complex(view.x, view.y)


def _dependable(rows: RowArray) -> RowArray:
    """Without occluded or doubtful boxes on the frames where two others can hold the picture."""
    clear = (rows["state"] != OCCLUDED) & (rows["confidence"] >= DOUBTFUL_BELOW)
    return np.asarray(rows[clear | (np.bincount(rows["frame"], clear)[rows["frame"]] < 2)])


def _bounds(points: NDArray[np.complex128]) -> Box:
    return Box(points.real.min(), points.imag.min(), np.ptp(points.real), np.ptp(points.imag))


def _moved_into(box: Box, other: Box, *, centred: bool = False) -> Box:
    """`box`, moved as little as will put it within `other` or, if it is larger, round it."""
    slack = np.abs([other.w - box.w, other.h - box.h]) / 2 * (not centred)
    x, y = np.clip(box.centre, other.centre - slack, other.centre + slack)
    return Box.around(x, y, box.w, box.h)


def _contains(outer: Box, inner: Box) -> bool:
    beyond = np.subtract(inner.corners, outer.corners) * (-1, -1, 1, 1)
    return bool((beyond <= 0).all())
