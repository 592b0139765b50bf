"""Follows the nearest look-alike too, so that it is not taken for the object when they meet.

The idea is that of Mayer et al., "Learning Target Candidate Association to Keep Track of What Not
to Track". The two are kept apart as any two tracked objects are.
"""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from parttrack.geometry import Box, is_taken
from parttrack.trackers.avoidance import including, is_anothers
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.result import Result
from parttrack.vision.frame import Frame

_OPTIONS = FusionOptions(scale=False, search=False)
_LIKE_ENOUGH = 0.3  # a confidence
# Separations. A look-alike that is nearer than `_NEAR` is not exchanged for another.
_APART, _NEAR, _FAR = 0.85, 1.3, 2.5
_LONGEST_LOSS, _LONGEST_MEETING = 10, 30  # frames


class Bystander:
    """One look-alike, from when it is noticed."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.fusion = FusionEngine(_OPTIONS, frame, box)
        self.before_meeting: FusionEngine | None = None
        """A copy from the start of its first meeting, before it could learn the object."""
        self.is_gone = False
        self._frames_lost = self._frames_met = self._frames_alone = 0

    @property
    def box(self) -> Box | None:
        return self.fusion.result.box if self.fusion.result.found else None

    @property
    def is_meeting(self) -> bool:
        """Whether it and the object overlap so far that one hides much of the other."""
        return self._frames_met > 0

    def follow(self, frame: Frame, before: Result, now: Result) -> None:
        """`before` and `now` are the object's results on the previous frame and on this one."""
        self.fusion.update(frame, None, [before.box] if before.found else [])
        own = self.fusion.result
        self._frames_lost = 0 if own.found else self._frames_lost + 1
        self._frames_met = self._frames_met + 1 if own.found and is_taken(own.box, [now.box]) else 0
        if self.is_meeting and not self.before_meeting:
            self.before_meeting = deepcopy(self.fusion)
        # If only one comes out of a meeting, it may be the object, which must be free to claim it.
        is_alone = self.before_meeting and not now.found and not self.is_meeting
        self._frames_alone = self._frames_alone + 1 if is_alone else 0
        self.is_gone = (
            separation(now.box, own.box) > _FAR
            or max(self._frames_lost, self._frames_alone) > _LONGEST_LOSS
            or self._frames_met > _LONGEST_MEETING
        )


def nearer_bystander(
    frame: Frame, followed: FusionEngine, known: Bystander | None, avoid: Sequence[Box]
) -> Bystander | None:
    """A look-alike of the `followed` object that is nearer than the `known` one, if any."""
    own, theirs = followed.result.box, known.fusion.result.box if known else None
    nearest = separation(own, theirs) if theirs else _FAR
    if nearest < _NEAR:
        return None
    box, confidence = followed.look_alike(frame)
    is_nearer = confidence >= _LIKE_ENOUGH and _APART < separation(own, box) < nearest
    return (
        Bystander(frame, box)
        if is_nearer and not is_anothers(box, including(theirs, avoid))
        else None
    )


def separation(first: Box, second: Box) -> float:
    """0 for boxes with one centre, 1 for boxes that just touch, and 2 with room for a third."""
    offsets = np.subtract(first.centre, second.centre)
    return float(np.max(2 * abs(offsets) / np.add(first[2:], second[2:])))
