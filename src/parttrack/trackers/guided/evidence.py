"""What the referee is told at a look."""

import math
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles
from parttrack.geometry import Box
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.guided.segmenter import Look
from parttrack.trackers.result import Result
from parttrack.vision.frame import Frame

_FIRST_USUAL, _USUAL_RATE = 0.8, 0.2
_OUTWARD = np.array([-1, -1, 1, 1])
_SMALL_GAP = 0.2  # of a side


class Boxes(NamedTuple):
    own: Box
    """`fusion`'s."""
    expected: Box
    """`fusion`'s, with the last correction."""
    recalled: Box
    prompted: Box


class Overall(NamedTuple):
    """What is known of the object as a whole."""

    fusion_confidence: float
    fusion_lowest: float
    """Its lowest confidence since the last look."""
    fusion_found: float
    hidden: float
    """The share of `fusion`'s parts that is hidden."""
    expected_appearance: float
    """This and the next are `fusion`'s scores of the two boxes."""
    recalled_appearance: float
    presence: float
    """The network's, from -1 to 1."""
    recalled_quality: float
    prompted_quality: float
    usual_quality: float
    ambiguity: float
    first_likeness: float
    latest_likeness: float
    recalled_overlap: float
    """This and the next are IoUs with the expected box."""
    prompted_overlap: float
    masks_overlap: float
    """The IoU of the recalled and the prompted box."""
    usual_overlap: float
    distance: float
    """From the expected box to the recalled one: the logarithm of one plus so many sizes."""
    growth: float
    """This and the next compare the recalled box's size with that at the last trusted look."""
    shrinkage: float
    fill_change: float
    first_fit: float
    """The IoU of the user's box with the bounds of its mask."""
    correction: float
    """One minus the IoU of the expected box and `fusion`'s own."""
    previous: float
    """The confidence on the previous frame."""
    time_lost: float
    """The logarithm of one plus the frames since the object was last found."""
    in_frame: float
    """The share of the expected box that is in the picture."""


class History:
    """Keeps what is usual for this object: a ball gives a better mask than a bicycle."""

    def __init__(self, box: Box, first_fit: float, first_fill: float) -> None:
        self.trusted_box = box
        """The box at the last look that was trusted."""
        self._first_fit, self._trusted_fill = first_fit, first_fill
        self._usual_quality = self._usual_overlap = _FIRST_USUAL
        self._usual_sides, self._usual_gaps = np.log(box[2:]), np.zeros(4)
        self._previous = self._fusion_lowest = 1.0
        self._frames_lost = 0

    def note(self, own: Result, result: Result, *, looked: bool) -> None:
        """Take each frame's results: `fusion`'s, and the final one."""
        self._fusion_lowest = min(1.0 if looked else self._fusion_lowest, own.confidence)
        self._previous = result.confidence
        self._frames_lost = 0 if result.found else self._frames_lost + 1

    def learn(self, look: Look, box: Box) -> None:
        """Take a look that ended in a trusted `box`."""
        self.trusted_box, self._trusted_fill = box, look.recalled.fill
        self._usual_quality += _USUAL_RATE * (look.recalled.quality - self._usual_quality)
        self._usual_overlap += _USUAL_RATE * (look.recalled.box.iou(box) - self._usual_overlap)
        self._usual_sides += _USUAL_RATE * (np.log(box[2:]) - self._usual_sides)
        self._usual_gaps += _USUAL_RATE * (_gaps(look.recalled.box, box) - self._usual_gaps)

    def evidence(self, frame: Frame, fusion: FusionEngine, boxes: Boxes, look: Look) -> Doubles:
        """A row for each edge, in the order of `Box.corners`: `Overall`, and then its own facts."""
        overall = self._overall(frame, fusion, boxes.expected, look)
        return np.hstack([np.tile(overall, (4, 1)), self._edges(frame, fusion.result, boxes)])

    def _edges(self, frame: Frame, own: Result, boxes: Boxes) -> Doubles:
        """Something in front of the object moves one edge of its mask in, and not the other."""
        weights = np.reshape([part.weight for part in own.parts], (math.isqrt(len(own.parts)), -1))
        rims = weights[:, 0], weights[0], weights[:, -1], weights[-1]
        facts = np.array(
            [
                _gaps(boxes.own, boxes.expected),
                _gaps(boxes.recalled, boxes.expected),
                _gaps(boxes.prompted, boxes.expected),
                self._usual_gaps,
                [rim.mean() for rim in rims],
                _gaps(frame.bounds, boxes.recalled),
            ]
        )
        opposite = np.roll(facts, 2, axis=1)
        stretch = np.log([boxes.own[2:], boxes.recalled[2:]]) - self._usual_sides
        stretch = np.tanh(np.tile(stretch, 2) / (2 * _SMALL_GAP))
        crosswise = np.roll(stretch, 1, axis=1)
        return np.vstack([facts, opposite, np.abs(facts[:3]), stretch, crosswise]).T

    def _overall(self, frame: Frame, fusion: FusionEngine, expected: Box, look: Look) -> Overall:
        own, recalled, prompted = fusion.result, look.recalled, look.prompted
        growth = math.log(recalled.box.area / self.trusted_box.area) / 2
        distance = math.dist(recalled.box.centre, expected.centre) / math.sqrt(expected.area)
        return Overall(
            fusion_confidence=own.confidence,
            fusion_lowest=self._fusion_lowest,
            fusion_found=own.found,
            hidden=1 - sum(part.weight for part in own.parts) / len(own.parts),
            expected_appearance=fusion.appearance_score(frame, expected),
            recalled_appearance=fusion.appearance_score(frame, recalled.box),
            presence=math.tanh(look.presence / 6),
            recalled_quality=recalled.quality,
            prompted_quality=prompted.quality,
            usual_quality=self._usual_quality,
            ambiguity=look.ambiguity,
            first_likeness=look.first_likeness,
            latest_likeness=look.latest_likeness,
            recalled_overlap=recalled.box.iou(expected),
            prompted_overlap=prompted.box.iou(expected),
            masks_overlap=recalled.box.iou(prompted.box),
            usual_overlap=self._usual_overlap,
            distance=math.log1p(min(distance, 5)),
            growth=min(max(growth, 0), 1),
            shrinkage=min(max(-growth, 0), 1),
            fill_change=abs(recalled.fill - self._trusted_fill),
            first_fit=self._first_fit,
            correction=1 - expected.iou(own.box),
            previous=self._previous,
            time_lost=math.log1p(min(self._frames_lost, 30)),
            in_frame=expected.intersection(frame.bounds).area / expected.area,
        )


def _gaps(box: Box, base: Box) -> Doubles:
    """How far each edge of `box` lies outside that of `base`, squeezed into -1 to 1."""
    outside = _OUTWARD * np.subtract(box.corners, base.corners) / np.tile(base[2:], 2)
    gaps: Doubles = np.tanh(outside / _SMALL_GAP)
    return gaps
