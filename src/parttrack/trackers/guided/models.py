"""`fusion` and the network on one object, and what comes of a look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.trackers.avoidance import boxes_in, is_anothers
from parttrack.trackers.boxes import SMALLEST_SIDE
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.states import FOUND_THRESHOLD, LOST_THRESHOLD
from parttrack.trackers.guided import referee
from parttrack.trackers.guided.evidence import History, Opinions, rim_weights
from parttrack.trackers.guided.observer import Look, Observer
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.result import Part, Result, State
from parttrack.vision.frame import Frame

_WORTH_REMEMBERING = 0.52  # a confidence: the network would vouch for any view in its memory
_WORTH_CONFIRMING = 0.2  # a confidence
_HIDDEN = 0.5  # the weight of the parts along an edge
_COLOUR_WEIGHT = 0.5  # against the likeness of features
_TREND_FLOOR = 0.2  # keeps a ratio of two low confidences near 1
_FIRST_CONFIDENCE = 0.85


class Outcome(NamedTuple):
    correction: float
    """How far a look moved the box: one minus an IoU."""
    sighted: bool = False
    """Whether it may have seen the object somewhere new. That counts as lost, but `fusion` is put
    there, so that the next look has both opinions."""


class Models:
    """All that has been learned of one object."""

    history: History
    confidence: float
    """The referee's, at the last look."""

    def __init__(self, options: GuidedOptions, frame: Frame, box: Box) -> None:
        self.observer = Observer(options, frame, box)
        self.fusion = FusionEngine(FusionOptions(seed=options.seed), frame, box)
        self._start_at(box)

    def correct(self, frame: Frame, box: Box) -> None:
        self.observer.fit(frame, box)
        self.fusion.correct(frame, box)
        self._start_at(box)

    @property
    def fusion_trend(self) -> float:
        """`fusion`'s confidence, relative to that at the last look."""
        return (self.fusion.result.confidence + _TREND_FLOOR) / (self._fusion_then + _TREND_FLOOR)

    @property
    def needed(self) -> float:
        """The confidence from which the object counts as found."""
        return LOST_THRESHOLD if self._was_found else FOUND_THRESHOLD

    def scan(self, frame: Frame, region: Box) -> Floats | None:
        """The network's features say little of colour, so `fusion` adds that."""
        if (likeness := self.observer.scan(frame, region)) is None:
            return None
        return likeness + _COLOUR_WEIGHT * self.fusion.colour_scores(frame, region, len(likeness))

    def undo_false_jump(self, frame: Frame, expected: Box, last: Box, avoid: Sequence[Box]) -> None:
        """The network favours what is in the middle of its crop, so it would approve of any
        look-alike that `fusion` jumps to. Ask it first whether the object is on its old path."""
        look = self.observer.look(frame, expected)
        if look and look.recalled.is_clear and not is_anothers(look.recalled.box, avoid):
            stayed, landing = look.recalled.box, self.fusion.result.box
            if stayed.iou(landing) < referee.SAME_OBJECT <= max(map(stayed.iou, (expected, last))):
                self.fusion.steer(_trackable(stayed, frame))

    def check(self, frame: Frame, place: Box, avoid: Sequence[Box]) -> Outcome:
        """Have the network look at `place`, and act on the referee's ruling."""
        own, look = self.fusion.result, self.observer.look(frame, place)
        outcome = Outcome(1.0)
        if look and self.observer.has_say(look) and (best := self._decide(frame, look, avoid)):
            outcome = self._obey(frame, look, best, avoid)
        elif self._was_found or (place == own.box and not is_anothers(place, avoid)):
            # The look told nothing, so `fusion`'s word stands.
            self.confidence, outcome = own.confidence, Outcome(0.0 if own.found else 1.0)
        self._fusion_then = self.fusion.result.confidence
        return outcome

    def report(self, *, looked: bool) -> Result:
        """End a frame, and give its result."""
        own, confidence = self.fusion.result, self.confidence * min(self.fusion_trend, 1)
        if confidence >= self.needed:
            state = own.state if own.found else State.OCCLUDED
            result = Result(own.box, state, confidence, own.parts)
        else:
            self.confidence = min(confidence, LOST_THRESHOLD)  # only a look can find it again
            unseen = tuple(Part(part.box, 0.0) for part in own.parts)
            result = Result(own.box, State.LOST, self.confidence, unseen)
        self.history.note(own, result, looked=looked)
        return result

    def _start_at(self, box: Box) -> None:
        self.history = History(box, self.observer.memory)
        self.confidence = self._fusion_then = _FIRST_CONFIDENCE

    @property
    def _was_found(self) -> bool:
        return not self.history.frames_lost

    def _decide(self, frame: Frame, look: Look, avoid: Sequence[Box]) -> referee.Estimate | None:
        """The best box, or None if the network has taken another tracked object for this one."""
        expected, recalled = self.fusion.result.box, look.recalled.box
        if any(recalled.iou(other) > recalled.iou(expected) for other in boxes_in(recalled, avoid)):
            return None
        boxes = Opinions(expected, recalled, look.prompted.box)
        evidence = self.history.evidence(frame, self.fusion, boxes, look)
        blend, challenger = referee.rule(evidence, boxes)
        blend = blend._replace(box=_with_hidden_edges(blend.box, self.fusion.result))
        jumps = challenger and challenger.confidence > blend.confidence
        best = challenger if challenger and jumps else blend
        is_new_place = jumps or not self._was_found
        return None if is_new_place and is_anothers(best.box, avoid) else best

    def _obey(
        self, frame: Frame, look: Look, best: referee.Estimate, avoid: Sequence[Box]
    ) -> Outcome:
        best = best._replace(box=_trackable(best.box, frame))
        self.confidence, overlap = best.confidence, best.box.iou(self.fusion.result.box)
        if best.confidence >= self.needed:
            self._accept(frame, look, best, avoid)
            return Outcome(1 - overlap)
        sighted = best.confidence >= _WORTH_CONFIRMING and overlap < referee.SAME_OBJECT
        if sighted:
            self.fusion.steer(best.box)
        return Outcome(1.0, sighted)

    def _accept(
        self, frame: Frame, look: Look, best: referee.Estimate, avoid: Sequence[Box]
    ) -> None:
        box, recalled = best.box, look.recalled
        is_seen = recalled.quality > 0 and recalled.box.iou(box) >= referee.SAME_OBJECT
        # `fusion` must not be taught its own word, or the look of a neighbour.
        if is_seen and not boxes_in(box, avoid):
            self.fusion.adopt(frame, box)
        else:
            self.fusion.steer(box)
        if best.confidence >= _WORTH_REMEMBERING:
            self._learn(frame, look, box)

    def _learn(self, frame: Frame, look: Look, box: Box) -> None:
        in_frame = frame.bounds.intersection(box.scaled(1.1)).area > box.area * 1.2
        in_full_view = in_frame and self.fusion.result.state is State.TRACKING
        self.observer.learn(look, box, in_full_view=in_full_view)
        self.history.learn(look, box)


def _with_hidden_edges(box: Box, own: Result) -> Box:
    """A mask ends where something hides the object, so such an edge stays where `fusion` has it."""
    if own.state is not State.OCCLUDED:
        return box
    edges = zip(box.corners, own.box.corners, rim_weights(own), strict=True)
    left, top, right, bottom = (new if weight > _HIDDEN else old for new, old, weight in edges)
    return Box(left, top, right - left, bottom - top)


def _trackable(box: Box, frame: Frame) -> Box:
    """`box` with its centre in the frame, and of a size that can be sampled."""
    x, y = np.clip(box.centre, 0, (frame.width, frame.height))
    w, h = np.clip((box.w, box.h), SMALLEST_SIDE, 2 * max(frame.width, frame.height, SMALLEST_SIDE))
    return Box.around(x, y, w, h)
