"""The rectangle that an object is taken to be within on each frame, whatever its tracker missed.

A tracker is often wrong before it doubts, and stays wrong after. So one warning sign puts under
suspicion all the frames round it, as far as the nearest that the track can vouch for.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parttrack.analysis.stretches import DOUBTFUL_BELOW, Stretch, StretchKind
from parttrack.arrays import Doubles, Integers, Mask
from parttrack.io.track_table import OCCLUDED, RowArray, boxes_of, centres_of, is_located

# Lengths are in box sizes: the square root of a box's area.
_SURE = 0.65
"""A suspicion ends where the confidence stays at least this high for `_SETTLING` seconds."""
_SETTLING = 0.2
_JUMP = 1.0
"""A box has jumped if its step differs by this much from the one before."""
_SHRUNK = 0.7
"""A box has shrunk if it is less than this share of its full size."""
_SIZE_MEMORY = 1.0  # seconds
_WHILE_OCCLUDED = 0.25
_WHILE_UNSURE = 1.0  # more margin for each unit of confidence below `_SURE`
_WHILE_SUSPECT = 0.25
_LEAST_SPEED = 4.0
"""How far an unseen object may go in a second, on top of the speed at which it was last seen."""
_LEAST_PIXELS = 4
_FRAMES_A_SECOND = 5, 1000  # time lapses and slow motion count as these rates


class Whereabouts(NamedTuple):
    frames: Integers
    """Those on which the object may be in the picture."""
    corners: Doubles
    """For each, the left, top, right and bottom. They may be outside the picture, or infinite."""
    suspect: Mask
    """For each, whether that is a guess."""


def whereabouts(
    rows: RowArray, stretches: Iterable[Stretch], count: int, rate: float, margin: float
) -> Whereabouts:
    """For one object, from its rows and stretches in a source of `count` frames."""
    present, doubtful = np.ones(count, bool), np.zeros(count, bool)
    for stretch in stretches:
        if stretch.kind in (StretchKind.ABSENT, StretchKind.OUTSIDE):
            present[stretch.first : stretch.last + 1] = False
        else:
            doubtful[stretch.first : stretch.last + 1] = True
    located, rate = rows[is_located(rows)], float(np.clip(rate, *_FRAMES_A_SECOND))
    corners, suspect = np.empty((present.sum(), 4)), np.empty(present.sum(), bool)
    done = 0
    for first, end in runs_of(present):
        inside = located[slice(*located["frame"].searchsorted([first, end]))]
        place = slice(done, done := done + end - first)
        if len(inside):
            visit = _Visit(inside, inside["frame"] - first, end - first, rate)
            suspect[place] = visit.suspect(doubtful[first:end])
            corners[place] = visit.corners(suspect[place], margin)
        else:
            corners[place], suspect[place] = (-np.inf, -np.inf, np.inf, np.inf), True
    return Whereabouts(np.flatnonzero(present), corners, suspect)


def runs_of(mask: Mask) -> list[list[int]]:
    """The start and the end, exclusive, of each run of true values."""
    return list(np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist())


class _Visit:
    """Consecutive frames on which the object may be in the picture. Each array has all of them."""

    def __init__(self, rows: RowArray, at: Integers, count: int, rate: float) -> None:
        def filled(values: Doubles, known: Integers = at) -> Doubles:
            return np.column_stack([np.interp(np.arange(count), known, each) for each in values.T])

        self._rate = rate
        self._boxed, self._keyframe, self._occluded = np.zeros((3, count), bool)
        self._boxed[at], self._keyframe[at] = True, rows["keyframe"]
        self._occluded[at] = rows["state"] == OCCLUDED
        self._confidence = np.zeros(count)
        self._confidence[at] = np.where(rows["keyframe"], 1, rows["confidence"])
        self._centres, sides = filled(centres_of(rows)), filled(boxes_of(rows)[:, 2:])
        # A box that shrinks may have kept only a part of the object.
        self._sides = _running_max(sides, round(_SIZE_MEMORY * rate))
        if rows["keyframe"].any():
            drawn = filled(sides[self._keyframe], np.flatnonzero(self._keyframe))
            self._sides = np.maximum(self._sides, np.sqrt(sides * drawn))
        self._sizes = np.maximum(np.sqrt(self._sides.prod(1)), 1)
        self._shrunk = np.sqrt(sides.prod(1)) < _SHRUNK * self._sizes
        self._steps = np.diff(self._centres, axis=0, prepend=self._centres[:1])

    def suspect(self, doubtful: Mask) -> Mask:
        """The frames that the track cannot vouch for."""
        lurches = np.hypot(*np.diff(self._steps, axis=0, prepend=0).T)
        unsure = self._confidence < _SURE
        signs = doubtful | (lurches > _JUMP * self._sizes) | (self._shrunk & unsure)
        near = _running_max(signs | unsure, round(_SETTLING * self._rate / 2)) & ~self._keyframe
        suspect = np.zeros_like(near)
        for first, end in runs_of(near):
            suspect[first:end] = signs[first:end].any()
        return suspect

    def corners(self, suspect: Mask, margin: float) -> Doubles:
        margins = margin + _WHILE_UNSURE * np.clip(_SURE - self._confidence, 0, _SURE - 0.3)
        margins += np.maximum(_WHILE_OCCLUDED * self._occluded, _WHILE_SUSPECT * suspect)
        reach = self._sides / 2 + np.maximum(margins * self._sizes, _LEAST_PIXELS)[:, None]
        boxes = np.hstack([self._centres - reach, self._centres + reach])
        corners = boxes.copy()
        speeds = _running_max(np.hypot(*self._steps.T), round(_SETTLING * self._rate))
        unseen = np.clip(1 - self._confidence / DOUBTFUL_BELOW, 0, 1)
        for first, end in runs_of(suspect):
            # The object may have stayed where the track last vouched for it, on either side,
            # and may have gone further from there on each frame on which it was not seen.
            gone = np.full(end - first, np.inf)
            within = corners[first:end]
            for vouched, order in ((first - 1, 1), (end, -1)):
                if 0 <= vouched < len(boxes):
                    speed = speeds[vouched] + _LEAST_SPEED * self._sizes[vouched] / self._rate
                    frames = unseen[first:end][::order].cumsum()[::order]
                    gone = np.minimum(gone, speed * frames)
                    within[:, :2] = np.minimum(within[:, :2], boxes[vouched, :2])
                    within[:, 2:] = np.maximum(within[:, 2:], boxes[vouched, 2:])
            within += gone[:, None] * (-1, -1, 1, 1)
        return corners


def _running_max(values: NDArray[Any], radius: int) -> NDArray[Any]:
    padded = np.pad(values, [(radius, radius)] + [(0, 0)] * (values.ndim - 1), "edge")
    return np.asarray(sliding_window_view(padded, 2 * radius + 1, axis=0).max(-1))
