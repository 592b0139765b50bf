"""The rectangle that an object is taken to be within on each frame, whatever its tracker missed.

A tracker is often wrong before it doubts, and stays wrong after. So one warning sign puts under
suspicion all the frames round it, as far as the nearest that the track can vouch for.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from parttrack.analysis.edges import TRAIL_LENGTH
from parttrack.analysis.stretches import DOUBTFUL_BELOW, Stretch, StretchKind
from parttrack.arrays import Doubles, Integers, Mask
from parttrack.io.track_table import OCCLUDED, RowArray, boxes_of, centres_of, is_located
from parttrack.rendering.series import running_max, runs_of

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
_OUTWARD = np.array([-1, -1, 1, 1])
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
    absent, outside, doubtful = np.zeros((3, count + 1), bool)  # with one for beyond either end
    for stretch in stretches:
        marks = {StretchKind.ABSENT: absent, StretchKind.OUTSIDE: outside}
        marks.get(stretch.kind, doubtful)[stretch.first : stretch.last + 1] = True
    present = ~(absent | outside)[:count]
    located, rate = rows[is_located(rows)], float(np.clip(rate, *_FRAMES_A_SECOND))
    corners, suspect = np.empty((present.sum(), 4)), np.empty(present.sum(), bool)
    done = 0
    for first, end in runs_of(present):
        inside = located[slice(*located["frame"].searchsorted([first, end]))]
        place = slice(done, done := done + end - first)
        if len(inside):
            visit = _Visit(inside, inside["frame"] - first, end - first, rate)
            suspect[place] = visit.suspect(doubtful[first:end])
            corners[place] = visit.corners(suspect[place], margin, outside[[first - 1, end]])
        else:
            corners[place], suspect[place] = (-np.inf, -np.inf, np.inf, np.inf), True
    return Whereabouts(np.flatnonzero(present), corners, suspect)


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
        self._sides = running_max(sides, round(_SIZE_MEMORY * rate))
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
        near = running_max(signs | unsure, round(_SETTLING * self._rate / 2)) & ~self._keyframe
        suspect = np.zeros_like(near)
        for first, end in runs_of(near):
            suspect[first:end] = signs[first:end].any()
        return suspect

    def corners(self, suspect: Mask, margin: float, by_an_edge: Mask) -> Doubles:
        """`by_an_edge` says whether the visit begins, and whether it ends, outside the picture."""
        margins = margin + _WHILE_UNSURE * np.clip(_SURE - self._confidence, 0, _SURE - 0.3)
        margins += np.maximum(_WHILE_OCCLUDED * self._occluded, _WHILE_SUSPECT * suspect)
        reach = self._sides / 2 + np.maximum(margins * self._sizes, _LEAST_PIXELS)[:, None]
        boxes = np.hstack([self._centres - reach, self._centres + reach])
        corners, gone = boxes.copy(), np.where(suspect, np.inf, 0)
        unseen = np.clip(1 - self._confidence / DOUBTFUL_BELOW, 0, 1)
        speeds = running_max(np.hypot(*self._steps.T), round(_SETTLING * self._rate))
        speeds += _LEAST_SPEED * self._sizes / self._rate
        # The same reasoning holds with time reversed.
        for order, entered in zip((1, -1), by_an_edge, strict=True):
            frames = np.arange(len(boxes))[::order]
            first_box = int(self._boxed[frames].argmax())
            if entered:
                crossing = frames[:first_box]
                corners[crossing] += self._way_in(frames[first_box:][:TRAIL_LENGTH])
                gone[crossing] = 0
            for first, end in runs_of(suspect[frames]):
                if first or entered:
                    # The object may have stayed where the track last vouched for it, and may
                    # have gone further from there on each frame on which it was not seen.
                    origin = frames[first - 1 if first else first_box]
                    run = frames[first or first_box : end]
                    gone[run] = np.minimum(gone[run], speeds[origin] * unseen[run].cumsum())
                    outer = np.maximum(corners[run] * _OUTWARD, boxes[origin] * _OUTWARD)
                    corners[run] = outer * _OUTWARD
        return np.asarray(corners + gone[:, None] * _OUTWARD)

    def _way_in(self, trail: Integers) -> Doubles:
        """What stretches the first box of `trail` to the edges that it may have come from."""
        travel = self._centres[trail[0]] - self._centres[trail]
        # Its first half a box of travel gives the heading, which it may change later.
        heading = travel[np.minimum(np.hypot(*travel.T), self._sizes[trail[0]] / 2).argmax()]
        toward = np.tile(heading, 2) * _OUTWARD > np.hypot(*heading) / 4
        return np.where(toward, np.inf, 0) * _OUTWARD
