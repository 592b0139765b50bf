"""Follows the nearest look-alike too, so that a probation can tell if the two have changed places.

The idea is that of Mayer et al., "Learning Target Candidate Association to Keep Track of What Not
to Track". The object's tracker does not avoid the bystander, which may be on the object itself.
"""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from parttrack.geometry import Box, is_taken
from parttrack.trackers.avoidance import is_anothers
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.guided.referee import has_jumped
from parttrack.trackers.result import Result
from parttrack.vision.frame import Frame

_OPTIONS = FusionOptions(scale=False, search=False)
_LIKE_ENOUGH = 0.3  # a confidence
# Separations. A look-alike that is nearer than `_NEAR` is not exchanged for another.
_APART, _NEAR, _FAR = 0.85, 1.3, 2.5
_LONGEST_LOSS, _LONGEST_DISPUTE = 10, 30  # frames


class Bystander:
    """One look-alike. Only its unbroken track shows that it is not the object."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.fusion = FusionEngine(_OPTIONS, frame, box)
        self.before_meeting: FusionEngine | None = None
        """A copy from the start of its first meeting, before it could learn the object."""
        self.is_meeting = False
        """Whether it and the object overlap so far that one may hide the other."""
        self.is_gone = False
        self._frames_lost = self._frames_disputed = 0

    @property
    def box(self) -> Box | None:
        return self.fusion.result.box if self.fusion.result.found else None

    def beside(self, box: Box) -> Box | None:
        """Its box, if that is apart from the one given."""
        return self.box if self.box and separation(box, self.box) > _APART else None

    def is_near(self, box: Box) -> bool:
        return separation(box, self.fusion.result.box) < _NEAR

    def follow(self, frame: Frame, before: Result, now: Result) -> None:
        """`before` and `now` are the object's results on the previous frame and on this one."""
        last, expected = self.fusion.result, self.fusion.next_box
        self.fusion.update(frame, None, [before.box] if before.found else [])
        own = self.fusion.result
        is_broken = has_jumped(own, last.box, expected) or not (
            own.found or self.is_meeting or self._frames_lost  # it may go behind the object
        )
        is_on_object = own.found and is_taken(own.box, [now.box])
        self.is_meeting = is_on_object and (now.found or self.is_meeting)
        if self.is_meeting and not self.before_meeting:
            self.before_meeting = deepcopy(self.fusion)
        self._frames_lost = 0 if own.found else self._frames_lost + 1
        # After long on the object, or without it, it may well be following the object itself.
        self._frames_disputed = self._frames_disputed + 1 if is_on_object or not now.found else 0
        self.is_gone = (
            is_broken
            or separation(now.box, own.box) > _FAR
            or self._frames_lost > _LONGEST_LOSS
            or self._frames_disputed > _LONGEST_DISPUTE
        )


def nearer_bystander(
    frame: Frame, followed: FusionEngine, known: Bystander | None, avoid: Sequence[Box]
) -> Bystander | None:
    """A look-alike of the `followed` object that is nearer than the `known` one, if any."""
    own, theirs = followed.result.box, known.fusion.result.box if known else None
    if known and known.is_near(own):
        return None
    box, confidence = followed.look_alike(frame)
    nearest = separation(own, theirs) if theirs else _FAR
    if confidence < _LIKE_ENOUGH or not _APART < separation(own, box) < nearest:
        return None
    is_followed = is_anothers(box, avoid) or (theirs and is_taken(box, [theirs]))
    return None if is_followed else Bystander(frame, box)


def separation(first: Box, second: Box) -> float:
    """0 for boxes with one centre, 1 for boxes that just touch, and 2 with room for a third."""
    offsets = np.subtract(first.centre, second.centre)
    return float(np.max(2 * abs(offsets) / np.add(first[2:], second[2:])))
