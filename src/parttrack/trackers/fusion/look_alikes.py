"""Keeps an object apart from a look-alike that is tracked too. Only motion can tell them apart.

Each takes the best place on its own side of the line halfway between their expected positions.
While they touch, both keep the velocities that they came with, so if they come to coincide, the
line turns round and they pass through each other.
"""

from collections.abc import Sequence

from parttrack.geometry import Box
from parttrack.trackers.avoidance import boxes_in
from parttrack.trackers.fusion.localiser import Localiser, Response
from parttrack.trackers.fusion.motion import distance

_NEAR, _TOUCHING = 4.0, 1.2  # times the box
_SIMILAR_AREA, _SIMILAR_COLOUR = 2.5, 0.75
_VELOCITY_RATE = 0.5
# Two that stay together, overlapping little, are tracked as usual again.
_BRIEF_CONTACT, _SIDE_BY_SIDE = 30, 0.15  # frames; IoU


class LookAlike:
    """The nearest other object of like size and colour. Its boxes come one frame late."""

    def __init__(self) -> None:
        self._box: Box | None = None
        self._velocity, self._contact_frames = 0j, 0
        self.touching: Box | None = None
        """Its box, while the two form one blob that says little about either's edges."""

    def note(self, localiser: Localiser, response: Response, others: Sequence[Box]) -> None:
        own, before = response.window.box, self._box
        alike = [
            box
            for box in boxes_in(own.scaled(_NEAR), others)
            if _is_alike(localiser, response, box)
        ]
        self._box = box = min(alike, key=lambda other: distance(other, own), default=None)
        in_contact = box and own.scaled(_TOUCHING).intersection(box).area
        self._contact_frames = self._contact_frames + 1 if in_contact else 0
        side_by_side = (
            box and self._contact_frames > _BRIEF_CONTACT and own.iou(box) < _SIDE_BY_SIDE
        )
        self.touching = box if in_contact and not side_by_side else None
        if box is None or before is None or distance(box, before) > 1:
            self._velocity = 0j
        elif not self.touching:
            step = complex(*box.centre) - complex(*before.centre)
            self._velocity += _VELOCITY_RATE * (step - self._velocity)

    def excluded_from(self, response: Response) -> Response:
        """`response` without the places on the look-alike's side."""
        if self._box is None:
            return response
        x, y = response.places()
        theirs = self._box.shifted(self._velocity.real, self._velocity.imag)
        to_own, to_theirs = (
            (x - at_x) ** 2 + (y - at_y) ** 2
            for at_x, at_y in (response.window.box.centre, theirs.centre)
        )
        return response._replace(scores=response.scores * (to_own <= to_theirs))


def _is_alike(localiser: Localiser, response: Response, other: Box) -> bool:
    own = response.window.box
    if not 1 / _SIMILAR_AREA < other.area / own.area < _SIMILAR_AREA:
        return False
    theirs, ours = (localiser.colour_similarity(response, box) for box in (other, own))
    return theirs > _SIMILAR_COLOUR * ours
