"""What the referee is told at a look."""

import math
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles
from parttrack.geometry import Box
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.guided.memory import ObjectMemory
from parttrack.trackers.guided.observer import Look
from parttrack.trackers.result import Result
from parttrack.vision.frame import Frame

_USUAL_RATE = 0.2
_OUTWARD = np.array([-1, -1, 1, 1])
_SMALL_GAP = 0.2  # of a side
_SIZES = 12, 250  # pixels: the referee has been fitted on few objects beyond these


class Opinions(NamedTuple):
    expected: Box
    """`fusion`'s."""
    recalled: Box
    prompted: Box


class Overall(NamedTuple):
    """What is known of the object as a whole: first the good signs, and from `hidden` the bad."""

    fusion_confidence: float
    fusion_lowest: float
    """Its lowest confidence since the last look."""
    expected_appearance: float
    """This and the next are `fusion`'s scores of the two boxes."""
    recalled_appearance: float
    presence: float
    """The network's, from -1 to 1."""
    recalled_quality: float
    prompted_quality: float
    recalled_overlap: float
    """This and the next are IoUs with the expected box."""
    prompted_overlap: float
    masks_overlap: float
    """The IoU of the recalled and the prompted box."""
    detail: float
    """The logarithm of the object's size in pixels. A large object has a clearer outline."""
    hidden: float
    """The share of `fusion`'s parts that is hidden."""
    ambiguity: float
    distance: float
    """From the expected box to the recalled one: the logarithm of one plus so many sizes."""
    growth: float
    """This and the next compare the recalled box's size with that at the last trusted look."""
    shrinkage: float
    time_lost: float
    """The logarithm of one plus the frames since the object was last found."""
    resizing: float
    """How far the recalled box's size is from that in the lasting view."""


class History:
    """What has been usual for this object, against which a look is measured."""

    def __init__(self, box: Box, memory: ObjectMemory) -> None:
        self.trusted_box = box
        """The box at the last look that was trusted."""
        self._memory = memory
        self._usual_sides, self._usual_gaps = np.log(box[2:]), np.zeros(4)
        self._fusion_lowest, self.frames_lost = 1.0, 0

    def note(self, own: Result, result: Result, *, looked: bool) -> None:
        """Take each frame's results: `fusion`'s, and the final one."""
        self._fusion_lowest = min(1.0 if looked else self._fusion_lowest, own.confidence)
        self.frames_lost = 0 if result.found else self.frames_lost + 1

    def fall_back(self) -> None:
        """The object is lost: expect it at its lasting size, since a box shrinks as it goes."""
        self.trusted_box = self._memory.lasting_box.centred_on(self.trusted_box)

    def learn(self, look: Look, box: Box) -> None:
        """Take a look that ended in a trusted `box`."""
        self.trusted_box = box
        self._usual_sides += _USUAL_RATE * (np.log(box[2:]) - self._usual_sides)
        self._usual_gaps += _USUAL_RATE * (_gaps(look.recalled.box, box) - self._usual_gaps)

    def evidence(self, frame: Frame, fusion: FusionEngine, boxes: Opinions, look: Look) -> Doubles:
        """A row for each edge, in the order of `Box.corners`: `Overall`, and then its own facts."""
        overall = self._overall(frame, fusion, boxes.expected, look)
        return np.hstack([np.tile(overall, (4, 1)), self._edges(fusion.result, boxes)])

    def _edges(self, own: Result, boxes: Opinions) -> Doubles:
        """Something in front of the object moves one edge of its mask in, and not the other."""
        facts = np.array(
            [
                _gaps(boxes.recalled, boxes.expected),
                _gaps(boxes.prompted, boxes.expected),
                self._usual_gaps,
                rim_weights(own),
            ]
        )
        opposite = np.roll(facts, 2, axis=1)
        stretch = np.log([boxes.expected[2:], boxes.recalled[2:]]) - self._usual_sides
        stretch = np.tanh(np.tile(stretch, 2) / (2 * _SMALL_GAP))
        crosswise = np.roll(stretch, 1, axis=1)
        return np.vstack([facts, opposite, np.abs(facts[:2]), stretch, crosswise]).T

    def _overall(self, frame: Frame, fusion: FusionEngine, expected: Box, look: Look) -> Overall:
        own, recalled, prompted = fusion.result, look.recalled, look.prompted
        has_mask = recalled.quality > 0
        growth = math.log(recalled.box.area / self.trusted_box.area) / 2
        distance = math.dist(recalled.box.centre, expected.centre) / math.sqrt(expected.area)
        return Overall(
            fusion_confidence=own.confidence,
            fusion_lowest=self._fusion_lowest,
            expected_appearance=fusion.appearance_score(frame, expected),
            recalled_appearance=fusion.appearance_score(frame, recalled.box),
            presence=math.tanh(recalled.presence / 6),
            recalled_quality=recalled.quality,
            prompted_quality=prompted.quality,
            recalled_overlap=has_mask * recalled.box.iou(expected),
            prompted_overlap=has_mask * prompted.box.iou(expected),
            masks_overlap=has_mask * recalled.box.iou(prompted.box),
            detail=math.log(np.clip(math.sqrt(expected.area), *_SIZES)),
            hidden=1 - sum(part.weight for part in own.parts) / len(own.parts),
            ambiguity=look.ambiguity,
            distance=math.log1p(min(distance, 5)),
            growth=min(max(growth, 0), 1),
            shrinkage=min(max(-growth, 0), 1),
            time_lost=math.log1p(min(self.frames_lost, 30)),
            resizing=_resizing(recalled.box, self._memory.lasting_box),
        )


def rim_weights(own: Result) -> list[float]:
    """The mean weight of `fusion`'s parts along each edge, in the order of `Box.corners`."""
    weights = np.reshape([part.weight for part in own.parts], (math.isqrt(len(own.parts)), -1))
    return [float(rim.mean()) for rim in (weights[:, 0], weights[0], weights[:, -1], weights[-1])]


def _resizing(box: Box, base: Box) -> float:
    return math.tanh(math.hypot(math.log(box.w / base.w), math.log(box.h / base.h)))


def _gaps(box: Box, base: Box) -> Doubles:
    """How far each edge of `box` lies outside that of `base`, squeezed into -1 to 1."""
    outside = _OUTWARD * np.subtract(box.corners, base.corners) / np.tile(base[2:], 2)
    gaps: Doubles = np.tanh(outside / _SMALL_GAP)
    return gaps
