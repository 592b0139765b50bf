"""The weighted part model: the box that the parts vote for, and which of them are hidden."""

from typing import NamedTuple

from parttrack.geometry import Box
from parttrack.trackers.fusion.crop import CROP_SIDE, Crop, colour_model, crop_region
from parttrack.trackers.fusion.network import FIRST, RECENT, Encoding, Votes, part_network, pooled
from parttrack.trackers.result import Part
from parttrack.vision.frame import Frame

_UNBIAS = 1.0
_ACROSS = 3
PART_COUNT = _ACROSS**2
"""The parts that are reported form a square grid."""


class View(NamedTuple):
    crop: Crop
    encoding: Encoding

    @classmethod
    def around(cls, frame: Frame, box: Box) -> "View":
        region = crop_region(box)
        pixels = frame.colour(region, (CROP_SIDE, CROP_SIDE), taps=4)
        return cls(Crop(pixels, region, frame.bounds), part_network().encode(pixels))


class Measurement(NamedTuple):
    view: View
    votes: Votes
    box: Box
    """Around what lies in the frame of the object, hidden parts included."""
    errors: tuple[float, ...]
    """The error to expect in each edge, in pixels."""

    def weights(self, box: Box) -> list[float]:
        """How visible each part of `box` is, from 0 to 1, row by row."""
        hidden = pooled(self.votes.cells, self.view.crop.corners(box), _ACROSS)[:, 1]
        return [1 - share for share in hidden.tolist()]


class PartModel:
    """Remembers two views of the object: the one that the user gave, and a recent one."""

    def __init__(self, frame: Frame, box: Box) -> None:
        view = View.around(frame, box)
        self._first = view.crop, box
        corners = view.crop.corners
        memory = part_network().remember(FIRST, view.encoding, corners(box), corners(frame.bounds))
        self._memories = memory, memory
        self.learn(view, box)
        self._bias = (0.0, 0.0, 0.0, 0.0)
        voted = self.measure(frame, box).votes.corners
        given = corners(box.intersection(frame.bounds))
        self._bias = tuple(_UNBIAS * (a - b) for a, b in zip(voted, given, strict=True))

    def learn(self, view: View, box: Box) -> None:
        """Take `view`, with the object at `box`, as the recent one."""
        crop = view.crop
        seen = box.intersection(crop.bounds)
        edges = crop.corners(seen), crop.corners(crop.bounds)
        self._memories = (
            self._memories[FIRST],
            part_network().remember(RECENT, view.encoding, *edges),
        )
        self._colours = colour_model(*self._first, crop, seen)

    def measure(self, frame: Frame, prior: Box) -> Measurement:
        """Let the parts of whatever lies at `prior` vote."""
        view = View.around(frame, prior)
        crop, (x, y, w, h) = view.crop, view.crop.region
        likelihood = self._colours.likelihood(crop.bins)
        edges = crop.corners(prior), crop.corners(frame.bounds)
        votes = part_network().vote(view.encoding, likelihood, *edges, self._memories)
        left, top, right, bottom = (a - b for a, b in zip(votes.corners, self._bias, strict=True))
        width, height = w * max(right - left, 0.05), h * max(bottom - top, 0.05)
        box = Box.around(x + w * (left + right) / 2, y + h * (top + bottom) / 2, width, height)
        errors = tuple(error * side for error, side in zip(votes.errors, (w, h, w, h), strict=True))
        return Measurement(view, votes, box, errors)


def placed(box: Box, weights: list[float]) -> tuple[Part, ...]:
    x, y, w, h = box.x, box.y, box.w / _ACROSS, box.h / _ACROSS
    return tuple(
        [
            Part(Box(x + number % _ACROSS * w, y + number // _ACROSS * h, w, h), weight)
            for number, weight in enumerate(weights)
        ]
    )
