"""One frame of `guided`, step by step.

`fusion` runs on every frame, and is left to itself for as long as it is roughly right, so that it
stays a second opinion. What the network adds is kept as a correction relative to `fusion`'s box.
"""

from collections.abc import Sequence

import numpy as np

from parttrack.geometry import Box, is_taken
from parttrack.trackers.avoidance import boxes_in
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.states import DOUBT_THRESHOLD, FOUND_THRESHOLD, LOST_THRESHOLD
from parttrack.trackers.fusion.stillness import Stillness
from parttrack.trackers.guided import referee
from parttrack.trackers.guided.evidence import Boxes, History
from parttrack.trackers.guided.offsets import displaced, offset_of
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.schedule import Schedule
from parttrack.trackers.guided.search import Search
from parttrack.trackers.guided.segmenter import Look, Segmenter
from parttrack.trackers.result import Part, Result, State
from parttrack.vision.frame import Frame

# These three are IoUs.
_AGREEMENT = 0.75
_STEER_BELOW = 0.5
_ADOPT_BELOW = 0.5
_ALARMING_TREND = 0.7
_TREND_FLOOR = 0.2  # keeps a ratio of two low confidences near 1
_FIRST_CONFIDENCE = 0.85
_LEAST_SIDE = 2.0  # pixels


class GuidedEngine:
    def __init__(self, options: GuidedOptions, frame: Frame, box: Box) -> None:
        self._segmenter = Segmenter(options, frame, box)
        self._fusion = FusionEngine(FusionOptions(seed=options.seed), frame, box)
        self._start_at(frame, box)

    def correct(self, frame: Frame, box: Box) -> None:
        self._segmenter.fit(frame, box)
        self._fusion.correct(frame, box)
        self._start_at(frame, box)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        if hint is None and self._stillness.holds(frame):
            return
        before = self._fusion.result
        self._fusion.update(frame, hint, avoid)
        self._schedule.advance()
        alarmed = hint is not None or self._is_alarming(before)
        if looks := self._schedule.is_due(alarmed=alarmed):
            if self.result.found or alarmed or self._search.rests():
                self._check(frame, self._expected, avoid)
            elif lead := self._look_afar(frame, avoid):
                self._check(frame, lead, avoid)
        self.result = self._report()
        self._history.note(self._fusion.result, self.result, looked=looks)
        self._stillness.note(
            frame, self.result.box if self.result.state is State.TRACKING else None
        )

    def _start_at(self, frame: Frame, box: Box) -> None:
        self._schedule, self._search, self._stillness = Schedule(), Search(), Stillness(frame, box)
        self._history = History(box, self._segmenter.first_fit, self._segmenter.first_fill)
        self._correction = np.zeros(4)
        self._confidence = self._fusion_then = _FIRST_CONFIDENCE
        self.result = self._fusion.result

    @property
    def _expected(self) -> Box:
        return displaced(self._fusion.result.box, self._correction)

    @property
    def _fusion_trend(self) -> float:
        """`fusion`'s confidence, relative to that at the last look."""
        return (self._fusion.result.confidence + _TREND_FLOOR) / (self._fusion_then + _TREND_FLOOR)

    @property
    def _needed(self) -> float:
        return LOST_THRESHOLD if self.result.found else FOUND_THRESHOLD

    def _is_alarming(self, before: Result) -> bool:
        """Whether `fusion` has just found the object, jumped, lost it or begun to doubt."""
        now = self._fusion.result
        if now.found and (not before.found or now.box.iou(before.box) < referee.SAME_OBJECT):
            return True
        return self.result.found and (not now.found or self._fusion_trend < _ALARMING_TREND)

    def _look_afar(self, frame: Frame, avoid: Sequence[Box]) -> Box | None:
        self._schedule.spend()
        lead = self._search.step(frame, self._segmenter, self._history.trusted_box)
        return lead if lead and not is_taken(lead, boxes_in(lead, avoid)) else None

    def _check(self, frame: Frame, place: Box, avoid: Sequence[Box]) -> None:
        """Have the network look at `place`, and act on the referee's ruling."""
        self._schedule.spend()
        expected, look = self._expected, self._segmenter.look(frame, place)
        verdict = look and self._decide(frame, look, avoid)
        unaided = min(self._fusion.result.confidence, self.result.confidence)
        box, confidence = verdict or (expected, unaided)
        if verdict and confidence >= self._needed:
            self._move_to(frame, box)
            self._search = Search()
        if look and verdict and confidence >= DOUBT_THRESHOLD:
            self._segmenter.learn(look, box)
            self._history.learn(look, box)
            self._schedule.adapt(all_is_well=look.recalled.box.iou(expected) > _AGREEMENT)
        else:
            self._schedule.adapt(all_is_well=False)
        self._confidence, self._fusion_then = confidence, self._fusion.result.confidence

    def _decide(self, frame: Frame, look: Look, avoid: Sequence[Box]) -> tuple[Box, float] | None:
        """The best box and the confidence in it, or None if the network saw another object."""
        own, expected, recalled = self._fusion.result, self._expected, look.recalled.box
        boxes = Boxes(own.box, expected, recalled, look.prompted.box)
        ruling = referee.rule(self._history.evidence(frame, self._fusion, boxes, look), boxes)
        others = boxes_in(recalled, avoid)
        if self.result.found and ruling.blend:
            is_anothers = any(recalled.iou(other) > recalled.iou(expected) for other in others)
        else:
            is_anothers = is_taken(recalled, others)
        if is_anothers:
            return None
        if ruling.blend:
            return _trackable(ruling.blend, frame), max(ruling.expected, ruling.recalled)
        if ruling.recalled > max(ruling.expected, self._needed):
            return _trackable(recalled, frame), ruling.recalled
        return expected, ruling.expected

    def _move_to(self, frame: Frame, box: Box) -> None:
        own = self._fusion.result
        if not own.found or own.box.iou(box) < _ADOPT_BELOW:
            self._fusion.adopt(frame, box)
        elif own.box.iou(box) < _STEER_BELOW:
            self._fusion.steer(box)
        self._correction = offset_of(box, self._fusion.result.box)

    def _report(self) -> Result:
        own, box = self._fusion.result, self._expected
        confidence = self._confidence * min(self._fusion_trend, 1)
        state = State.TRACKING if own.state is State.TRACKING else State.OCCLUDED
        if confidence < self._needed:
            state, confidence = State.LOST, min(confidence, LOST_THRESHOLD)
            self._confidence = confidence  # only a look can find it again
        parts = tuple(
            Part(displaced(box, offset_of(place, own.box)), 0.0 if state is State.LOST else weight)
            for place, weight in own.parts
        )
        return Result(box, state, confidence, parts)


def _trackable(box: Box, frame: Frame) -> Box:
    """`box` with its centre in the frame, and of a size that can be sampled."""
    x, y = np.clip(box.centre, 0, (frame.width, frame.height))
    w, h = np.clip((box.w, box.h), _LEAST_SIDE, 2 * max(frame.width, frame.height, _LEAST_SIDE))
    return Box.around(x, y, w, h)
