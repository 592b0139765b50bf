"""The network's knowledge of one object, and its opinion of a place."""

from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.sam2 import Features, Masks, Network, Recollection, load_network
from parttrack.trackers.guided import crop
from parttrack.trackers.guided.offsets import displaced, offset_of
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.vision.frame import Frame

_RECENT_PICTURES, _RECENT_POINTERS = 2, 7
_QUALITY_WEIGHT = 0.3  # against the fit to the user's box, in choosing the first mask
_OVERLAP_WEIGHT = 0.5  # against quality, in choosing later ones
_LEAST_FIT, _WORTH_LEARNING = 0.3, 0.5
_OVERHANG = 1.1  # how far the first mask may reach beyond the user's box
_DRAWING_ERROR = 0.1  # of a side
_EDGE_SHARPNESS = 4.0  # logits a cell


class Sighting(NamedTuple):
    """One mask, as a box that is drawn as the user drew the first."""

    box: Box
    quality: float
    """The network's own estimate of the mask's overlap with the truth; 0 for an empty mask."""
    fill: float
    logits: Floats
    pointer: Floats


class Look(NamedTuple):
    """All that the network says of one crop."""

    recalled: Sighting
    """The object as found from memory alone, anywhere in the crop."""
    prompted: Sighting
    """The object as found when the network is also told where it is expected."""
    presence: float
    ambiguity: float
    """How far the other masks from memory differ from `recalled`: from 0 to 1."""
    first_likeness: float
    """The cosine of the recalled object's pointer with that of the user's view."""
    latest_likeness: float
    """The same with the latest trusted view."""
    features: Features


class Segmenter:
    """Remembers the first view, the latest correction and the latest trusted views."""

    def __init__(self, options: GuidedOptions, frame: Frame, box: Box) -> None:
        self._options = options
        self._given: list[Recollection] = []
        self.fit(frame, box)

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave."""
        network, region = self._network, crop.region_around(box)
        features = network.encode(crop.picture(frame, region, network.size))
        masks = network.segment(features, box=crop.to_grid(box, region, network.size))
        fits = np.array([_fit(logits, region, box) for logits in masks.logits])
        best = int(np.argmax(fits + _QUALITY_WEIGHT * masks.ious))
        side = len(masks.logits[best])
        # A mask that spreads from a face to the body is cut back to what was asked for.
        limit = _EDGE_SHARPNESS * crop.box_logits(box.scaled(_OVERHANG), region, side)
        logits = np.minimum(masks.logits[best], limit)
        if _fit(logits, region, box) < _LEAST_FIT:
            logits = crop.box_logits(box, region, side)
        found = crop.outline(logits, region) or crop.Outline(box, 1.0)
        margins = offset_of(box, found.box)
        # Small differences are the hand's error; large ones are meant, so a loose box stays loose.
        self._margins = margins * margins**2 / (margins**2 + _DRAWING_ERROR**2)
        self.first_fit, self.first_fill = float(fits[best]), found.fill
        kept = network.memorise(features, logits, masks.pointers[best], certain=True)
        self._given, self._recent = [*self._given[:1], kept], list[Recollection]()
        self._memory = network.recall(self._given)

    def look(self, frame: Frame, expected: Box, region: Box | None = None) -> Look | None:
        """Outline the object in `region`, which by default is a crop around `expected`.

        A blank crop gives None, since the network would make something up.
        """
        network, region = self._network, region or crop.region_around(expected)
        planes = crop.picture(frame, region, network.size)
        if np.ptp(planes, axis=(1, 2)).max() < 1:
            return None
        features = network.encode(planes)
        conditioned = network.condition(features, self._memory)
        free = network.segment(conditioned)
        guesses = [self._sighting(free, index, region, expected) for index in (1, 2, 3)]
        best = max(guesses, key=lambda one: one.quality + _OVERLAP_WEIGHT * one.box.iou(expected))
        ambiguity = max(one.quality * (1 - one.box.iou(best.box)) for one in guesses)
        bare = crop.to_grid(displaced(expected, -self._margins), region, network.size)
        prompted = self._sighting(network.segment(conditioned, box=bare), 0, region, expected)
        first, latest = (
            _cosine(best.pointer, kept.pointer)
            for kept in (self._given[-1], (self._recent or self._given[-1:])[0])
        )
        return Look(best, prompted, free.presence, ambiguity, first, latest, features)

    def learn(self, look: Look, box: Box) -> None:
        """Remember the mask that best fits `box`, which is trusted, if either fits it well."""
        sighting = max(look.recalled, look.prompted, key=lambda one: one.box.iou(box))
        if min(sighting.quality, sighting.box.iou(box)) < _WORTH_LEARNING:
            return
        network = self._network
        kept = network.memorise(look.features, sighting.logits, sighting.pointer, certain=True)
        self._recent = [kept, *self._recent][:_RECENT_POINTERS]
        self._memory = network.recall(self._given, self._recent, pictures=_RECENT_PICTURES)

    @property
    def _network(self) -> Network:
        """Asked for at each use, so that a pickled or copied tracker carries no weights."""
        return load_network(self._options.size, self._options.model)

    def _sighting(self, masks: Masks, index: int, region: Box, expected: Box) -> Sighting:
        logits, pointer = masks.logits[index], masks.pointers[index]
        found = crop.outline(logits, region)
        if found is None:
            return Sighting(expected, 0.0, 0.0, logits, pointer)
        box = displaced(found.box, self._margins)
        return Sighting(box, float(masks.ious[index]), found.fill, logits, pointer)


def _fit(logits: Floats, region: Box, box: Box) -> float:
    found = crop.outline(logits, region)
    return found.box.iou(box) if found else 0.0


def _cosine(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))
