"""The network's knowledge of one object, and its opinion of a place."""

from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.sam2 import Features, Masks, Network, load_network
from parttrack.trackers.guided import crop
from parttrack.trackers.guided.memory import ObjectMemory
from parttrack.trackers.guided.offsets import displaced, offset_of
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.signature import Signature
from parttrack.vision.frame import Frame

_QUALITY_WEIGHT = 0.3  # against the fit to the user's box, in choosing the first mask
_OVERLAP_WEIGHT = 0.5  # against quality, in choosing later ones
_LEAST_FIT, _WORTH_LEARNING = 0.3, 0.5
_LASTING = 0.75  # the quality, and the agreement, of a view that may be kept for long
_OVERHANG = 1.1  # how far the first mask may reach beyond the user's box
_DRAWING_ERROR = 0.1  # of a side
_EDGE_SHARPNESS = 4.0  # logits a cell


class Guess(NamedTuple):
    """One mask, as a box that is drawn as the user drew the first."""

    box: Box
    quality: float
    """The network's own estimate of the mask's overlap with the truth; 0 for an empty mask."""
    presence: float
    """The network's log odds that the object is in the crop."""
    logits: Floats
    pointer: Floats

    @property
    def is_clear(self) -> bool:
        return self.presence > 0 and self.quality > _WORTH_LEARNING


class Look(NamedTuple):
    """All that the network says of one crop."""

    recalled: Guess
    """The object as found from memory alone, anywhere in the crop."""
    prompted: Guess
    """The object as found when the network is also told where it is expected."""
    ambiguity: float
    """How far the network's other guesses differ from `recalled`: from 0 to 1."""
    features: Features


class Observer:
    """Outlines one object, and learns the outlines that turn out to be right."""

    def __init__(self, options: GuidedOptions, frame: Frame, box: Box) -> None:
        self._options = options
        self.memory = ObjectMemory()
        self._has_recalled = False
        """Whether the network has outlined the object from memory, where it was trusted."""
        self.fit(frame, box)

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave."""
        network, region = self._network, crop.region_around(box)
        features = network.encode(crop.picture(frame, region, network.size))
        masks = network.segment(features, box=crop.to_grid(box, region, network.size))
        seen = box.intersection(frame.bounds)  # what lies beyond the frame is no margin
        fits = np.array([_fit(logits, region, seen) for logits in masks.logits])
        best = int(np.argmax(fits + _QUALITY_WEIGHT * masks.ious))
        side = len(masks.logits[best])
        # A mask that spreads from a face to the body is cut back to what was asked for.
        limit = _EDGE_SHARPNESS * crop.box_logits(box.scaled(_OVERHANG), region, side)
        logits = np.minimum(masks.logits[best], limit)
        if _fit(logits, region, seen) < _LEAST_FIT:
            logits = crop.box_logits(seen, region, side)
        found = crop.outline(logits, region, seen) or crop.Outline(seen, logits)
        margins = offset_of(seen, found.box)
        # Small differences are the hand's error; large ones are meant, so a loose box stays loose.
        self._margins = margins * margins**2 / (margins**2 + _DRAWING_ERROR**2)
        kept = network.memorise(features, found.logits, masks.pointers[best], certain=True)
        self.memory.give(network, kept, box)
        self._signature = Signature(features, found.logits)

    def scan(self, frame: Frame, region: Box) -> Floats | None:
        """How like the object each cell of a grid over `region` is, or None if it is blank."""
        features = self._encode(frame, region)
        return self._signature.likeness(features) if features else None

    def look(self, frame: Frame, expected: Box) -> Look | None:
        """Outline the object in a crop around `expected`, unless that is blank."""
        network, region = self._network, crop.region_around(expected)
        if not (features := self._encode(frame, region)):
            return None
        conditioned = network.condition(features, self.memory.current)
        recalled, ambiguity = self._best_guess(network.segment(conditioned), region, expected)
        bare = crop.to_grid(displaced(expected, -self._margins), region, network.size)
        prompted = self._guess(network.segment(conditioned, box=bare), 0, region, expected)
        return Look(recalled, prompted, ambiguity, features)

    def has_say(self, look: Look) -> bool:
        """False while the network may be blind to this kind of thing, such as a patch of wall."""
        return self._has_recalled or look.recalled.is_clear

    def learn(self, look: Look, box: Box, *, in_full_view: bool) -> None:
        """Remember the mask that better fits `box`, which is trusted.

        The recalled mask must bear the box out, or the network would learn `fusion`'s mistakes.
        """
        best = max(look.recalled, look.prompted, key=lambda one: one.box.iou(box))
        agreement = look.recalled.box.iou(box)
        if not (look.recalled.is_clear and best.is_clear) or agreement < _WORTH_LEARNING:
            return
        kept = self._network.memorise(look.features, best.logits, best.pointer, certain=True)
        self._signature.learn(look.features, best.logits)
        self._has_recalled = True
        may_last = in_full_view and min(look.recalled.quality, agreement) >= _LASTING
        self.memory.add(self._network, kept, box, may_last=may_last)

    def forget_recent(self) -> None:
        self.memory.forget_recent(self._network)

    def _encode(self, frame: Frame, region: Box) -> Features | None:
        """A blank crop gives None, since the network would make something up."""
        planes = crop.picture(frame, region, self._network.size)
        return self._network.encode(planes) if np.ptp(planes, axis=(1, 2)).max() >= 1 else None

    def _best_guess(self, masks: Masks, region: Box, expected: Box) -> tuple[Guess, float]:
        guesses = [self._guess(masks, index, region, expected) for index in (1, 2, 3)]
        best = max(guesses, key=lambda one: one.quality + _OVERLAP_WEIGHT * one.box.iou(expected))
        return best, max(one.quality * (1 - one.box.iou(best.box)) for one in guesses)

    @property
    def _network(self) -> Network:
        """Asked for at each use, so that a pickled or copied tracker carries no weights."""
        return load_network(self._options.size, self._options.model)

    def _guess(self, masks: Masks, index: int, region: Box, expected: Box) -> Guess:
        logits, pointer = masks.logits[index], masks.pointers[index]
        found = crop.outline(logits, region, displaced(expected, -self._margins))
        if found is None:
            return Guess(expected, 0.0, masks.presence, logits, pointer)
        box, quality = displaced(found.box, self._margins), float(masks.ious[index])
        return Guess(box, quality, masks.presence, found.logits, pointer)


def _fit(logits: Floats, region: Box, box: Box) -> float:
    found = crop.outline(logits, region, box)
    return found.box.iou(box) if found else 0.0
