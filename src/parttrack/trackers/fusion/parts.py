"""The weighted part model: the box that the parts vote for, and which of them are hidden."""

from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles
from parttrack.geometry import Box
from parttrack.trackers.fusion.crop import CROP_SIDE, Crop, colour_model, crop_region
from parttrack.trackers.fusion.network import FIRST, RECENT, Encoding, Votes, part_network, pooled
from parttrack.trackers.fusion.occlusion import CELLS_ACROSS, PartTemplates
from parttrack.vision.frame import Frame


class View(NamedTuple):
    crop: Crop
    encoding: Encoding

    @classmethod
    def around(cls, frame: Frame, box: Box) -> View:
        region = crop_region(box)
        pixels = frame.colour(region, (CROP_SIDE, CROP_SIDE), taps=4)
        return cls(Crop(pixels, region, frame.bounds), part_network().encode(pixels))

    def features(self, box: Box) -> Doubles:
        return pooled(self.encoding.embedding, self.crop.corners(box), CELLS_ACROSS)


class VotedBox(NamedTuple):
    view: View
    votes: Votes
    box: Box
    """Around what lies in the frame of the object, hidden parts included."""
    errors: tuple[float, ...]
    """The error to expect in each edge, in pixels."""
    features: Doubles
    weights: list[float]
    """Of the parts of the box that was expected, row by row."""


class VotingParts:
    """Remembers two views of the object: the one that the user gave, and a recent one."""

    def __init__(self, frame: Frame, box: Box, *, given: bool) -> None:
        """A box that the user has `given` keeps its margin from what the parts would vote for."""
        view = View.around(frame, box)
        self._templates = PartTemplates(view.features(box))
        self._first = view.crop, box
        corners = view.crop.corners
        memory = part_network().remember(FIRST, view.encoding, corners(box), corners(frame.bounds))
        self._memories = memory, memory
        self.remember(view, box)
        self._margins = np.zeros(4)
        if given:
            seen = corners(box.intersection(frame.bounds))
            self._margins = np.subtract(seen, self.measure(frame, box).votes.corners)

    def learn_parts(self, measured: VotedBox) -> None:
        self._templates.learn(measured.features, measured.weights)

    def remember(self, view: View, box: Box) -> None:
        """Take `view`, with the object at `box`, as the recent one."""
        crop = view.crop
        seen = box.intersection(crop.bounds)
        edges = crop.corners(seen), crop.corners(crop.bounds)
        self._memories = (
            self._memories[FIRST],
            part_network().remember(RECENT, view.encoding, *edges),
        )
        self._colours = colour_model(*self._first, crop, seen)

    def measure(self, frame: Frame, prior: Box) -> VotedBox:
        """Let the parts of whatever lies at `prior` vote."""
        view = View.around(frame, prior)
        crop, (x, y, w, h) = view.crop, view.crop.region
        likelihood = self._colours.likelihood(crop.bins)
        edges = crop.corners(prior), crop.corners(frame.bounds)
        votes = part_network().vote(view.encoding, likelihood, *edges, self._memories)
        left, top, right, bottom = (self._margins + votes.corners).tolist()
        width, height = w * max(right - left, 0.05), h * max(bottom - top, 0.05)
        box = Box.around(x + w * (left + right) / 2, y + h * (top + bottom) / 2, width, height)
        errors = tuple(error * side for error, side in zip(votes.errors, (w, h, w, h), strict=True))
        features = view.features(prior)
        return VotedBox(view, votes, box, errors, features, self._templates.weights(features))
