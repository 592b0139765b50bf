"""One frame of `guided`, step by step.

`fusion` carries the box from frame to frame. Now and then the network looks, the referee weighs
the two opinions, and `fusion` learns the result and goes on from there.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.trackers.avoidance import boxes_in, is_anothers
from parttrack.trackers.boxes import SMALLEST_SIDE
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.states import DOUBT_THRESHOLD, FOUND_THRESHOLD, LOST_THRESHOLD
from parttrack.trackers.fusion.stillness import Stillness
from parttrack.trackers.guided import referee
from parttrack.trackers.guided.evidence import History, Opinions, rim_weights
from parttrack.trackers.guided.observer import Look, Observer
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.probation import Models, Probation
from parttrack.trackers.guided.schedule import Schedule, Urgency
from parttrack.trackers.guided.search import Search
from parttrack.trackers.result import Part, Result, State
from parttrack.vision.frame import Frame

_WORTH_REMEMBERING = 0.52  # a confidence: the network would vouch for any view in its memory
_WORTH_CONFIRMING = 0.2  # a confidence
_HIDDEN = 0.5  # the weight of the parts along an edge
_COLOUR_WEIGHT = 0.5  # against the likeness of features
_ALARMING_TREND = 0.7
_TREND_FLOOR = 0.2  # keeps a ratio of two low confidences near 1
_FIRST_CONFIDENCE = 0.85


class GuidedEngine:
    result: Result
    _history: History
    _probation: Probation | None

    def __init__(self, options: GuidedOptions, frame: Frame, box: Box) -> None:
        self._observer = Observer(options, frame, box)
        self._fusion = FusionEngine(FusionOptions(seed=options.seed), frame, box)
        self._start_at(frame, box)

    def correct(self, frame: Frame, box: Box) -> None:
        self._observer.fit(frame, box)
        self._fusion.correct(frame, box)
        self._start_at(frame, box)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        if hint is None and self._stillness.holds(frame):
            return
        before, expected = self._fusion.result, self._fusion.next_box
        self._fusion.update(frame, hint, avoid)
        self._schedule.advance()
        jumped = self._has_jumped(before.box, expected)
        alarmed, sighted = hint is not None or jumped or self._is_alarming(before), False
        if looks := self._schedule.is_due(self._urgency(hint, alarmed=alarmed)):
            if hint is None and self.result.found and jumped:
                self._undo_false_jump(frame, expected, before.box, avoid)
            if place := self._place_to_check(frame, avoid, alarmed=alarmed):
                sighted = self._check(frame, place, avoid)
        if hint is None:
            self._hear_rival(frame, avoid)
        earlier, self.result = self.result, self._report()
        if earlier.found and not self.result.found:
            self._note_loss(earlier)
        if looks:
            self._search.note(sighted=sighted)
        self._history.note(self._fusion.result, self.result, looked=looks)
        if hint:
            self._probation = None  # the caller has said which thing is meant
        else:
            self._note_trouble(earlier, jumped=self._has_jumped(before.box, expected))
        may_rest = self._is_clear and not self._probation
        self._stillness.note(frame, self.result.box if may_rest else None)

    def _start_at(self, frame: Frame, box: Box) -> None:
        self._schedule, self._search = Schedule(), Search(box)
        self._stillness = Stillness(frame, box)
        self._probation = None
        self._history = History(box, self._observer.memory)
        self._confidence = self._fusion_then = _FIRST_CONFIDENCE
        self.result = self._fusion.result

    @property
    def _fusion_trend(self) -> float:
        """`fusion`'s confidence, relative to that at the last look."""
        return (self._fusion.result.confidence + _TREND_FLOOR) / (self._fusion_then + _TREND_FLOOR)

    @property
    def _models(self) -> Models:
        return Models(self._fusion, self._observer, self._history)

    @property
    def _is_clear(self) -> bool:
        return self.result.state is State.TRACKING and self.result.confidence >= DOUBT_THRESHOLD

    @property
    def _needed(self) -> float:
        return LOST_THRESHOLD if self.result.found else FOUND_THRESHOLD

    def _has_jumped(self, *usual: Box) -> bool:
        """Whether `fusion` is on none of these places. Steady motion, however fast, is no jump."""
        now = self._fusion.result
        return now.found and max(map(now.box.iou, usual)) < referee.SAME_OBJECT

    def _undo_false_jump(
        self, frame: Frame, expected: Box, last: Box, avoid: Sequence[Box]
    ) -> None:
        """The network favours what is in the middle of its crop, so it would approve of any
        look-alike that `fusion` jumps to. Ask it first whether the object is on its old path."""
        self._schedule.spend()
        look = self._observer.look(frame, expected)
        if look and look.recalled.is_clear and not is_anothers(look.recalled.box, avoid):
            stayed, landing = look.recalled.box, self._fusion.result.box
            if stayed.iou(landing) < referee.SAME_OBJECT <= max(map(stayed.iou, (expected, last))):
                self._fusion.steer(_trackable(stayed, frame))

    def _is_alarming(self, before: Result) -> bool:
        """Whether `fusion` has just found the object, lost it or begun to doubt."""
        now = self._fusion.result
        if now.found and not before.found:
            return True
        return self.result.found and (not now.found or self._fusion_trend < _ALARMING_TREND)

    def _urgency(self, hint: Box | None, *, alarmed: bool) -> Urgency:
        if hint:
            return Urgency.RESCUE
        if self.result.found:
            return Urgency.ALARM if alarmed else Urgency.ROUTINE
        return Urgency.RESCUE if alarmed else self._search.urgency(self._history.frames_lost)

    def _place_to_check(self, frame: Frame, avoid: Sequence[Box], *, alarmed: bool) -> Box | None:
        own, lead = self._fusion.result, self._fusion.lead
        place = own.box if own.found or self.result.found else self._search.last.centred_on(own.box)
        if self.result.found or alarmed:
            return place
        chosen = self._search.next_place(place, lead, frame.bounds, partial(self._scan, frame))
        return chosen if chosen and not is_anothers(chosen, avoid) else None

    def _scan(self, frame: Frame, region: Box) -> Floats | None:
        """The network's features say little of colour, so `fusion` adds that."""
        self._schedule.spend()
        if (likeness := self._observer.scan(frame, region)) is None:
            return None
        return likeness + _COLOUR_WEIGHT * self._fusion.colour_scores(frame, region, len(likeness))

    def _check(self, frame: Frame, place: Box, avoid: Sequence[Box]) -> bool:
        """Have the network look at `place`, and act on the referee's ruling.

        True if it may have sighted the object somewhere new. That counts as lost, but `fusion` is
        put there, so that the next look has both opinions.
        """
        self._schedule.spend()
        own, look = self._fusion.result, self._observer.look(frame, place)
        correction, sighted = 1.0, False
        if look and self._observer.has_say(look) and (best := self._decide(frame, look, avoid)):
            correction, sighted = self._obey(frame, look, best, avoid)
        elif self.result.found or (place == own.box and not is_anothers(place, avoid)):
            # The look told nothing, so `fusion`'s word stands.
            self._confidence, correction = own.confidence, 0.0 if own.found else 1.0
        self._schedule.adapt(correction, self._confidence)
        self._fusion_then = self._fusion.result.confidence
        return sighted

    def _decide(self, frame: Frame, look: Look, avoid: Sequence[Box]) -> referee.Estimate | None:
        """The best box, or None if the network has taken another tracked object for this one."""
        expected, recalled = self._fusion.result.box, look.recalled.box
        if any(recalled.iou(other) > recalled.iou(expected) for other in boxes_in(recalled, avoid)):
            return None
        boxes = Opinions(expected, recalled, look.prompted.box)
        evidence = self._history.evidence(frame, self._fusion, boxes, look)
        blend, challenger = referee.rule(evidence, boxes)
        blend = blend._replace(box=_with_hidden_edges(blend.box, self._fusion.result))
        jumps = challenger and challenger.confidence > blend.confidence
        best = challenger if challenger and jumps else blend
        is_new_place = jumps or not self.result.found
        return None if is_new_place and is_anothers(best.box, avoid) else best

    def _obey(
        self, frame: Frame, look: Look, best: referee.Estimate, avoid: Sequence[Box]
    ) -> tuple[float, bool]:
        """Act on a ruling. Returns how much it corrected the box, and whether it is a sighting."""
        best = best._replace(box=_trackable(best.box, frame))
        self._confidence, overlap = best.confidence, best.box.iou(self._fusion.result.box)
        if best.confidence >= self._needed:
            self._accept(frame, look, best, avoid)
            return 1 - overlap, False
        sighted = best.confidence >= _WORTH_CONFIRMING and overlap < referee.SAME_OBJECT
        if sighted:
            self._fusion.steer(best.box)
        return 1.0, sighted

    def _accept(
        self, frame: Frame, look: Look, best: referee.Estimate, avoid: Sequence[Box]
    ) -> None:
        box, recalled = best.box, look.recalled
        is_seen = recalled.quality > 0 and recalled.box.iou(box) >= referee.SAME_OBJECT
        # `fusion` must not be taught its own word, or the look of a neighbour.
        if is_seen and not boxes_in(box, avoid):
            self._fusion.adopt(frame, box)
        else:
            self._fusion.steer(box)
        if best.confidence >= _WORTH_REMEMBERING:
            self._learn(frame, look, box)

    def _learn(self, frame: Frame, look: Look, box: Box) -> None:
        in_frame = frame.bounds.intersection(box.scaled(1.1)).area > box.area * 1.2
        in_full_view = in_frame and self._fusion.result.state is State.TRACKING
        self._observer.learn(look, box, in_full_view=in_full_view)
        self._history.learn(look, box)

    def _note_loss(self, last: Result) -> None:
        self._observer.forget_recent()
        self._history.fall_back()
        place = self._history.trusted_box.centred_on(last.box)
        self._search = Search(place, was_hidden=last.state is State.OCCLUDED)

    def _note_trouble(self, earlier: Result, *, jumped: bool) -> None:
        if self._probation and self._probation.is_over:
            self._probation = None
        if not self._probation and (jumped or not self._is_clear):
            self._probation = Probation(self._models, earlier.box)
        if self._probation:
            self._probation.note(self.result, jumped=jumped)

    def _hear_rival(self, frame: Frame, avoid: Sequence[Box]) -> None:
        """If the box is on the wrong thing, all that was learned of that thing is dropped too."""
        probation, held = self._probation, self._fusion.result.box
        if not probation or not (rival := probation.rival(frame, held, avoid)):
            return
        models, confidences = self._models, (self._confidence, self._fusion_then)
        self._fusion, self._observer, self._history = probation.earlier_models()
        self._history.frames_lost = models.history.frames_lost
        self._fusion.steer(rival)
        self._check(frame, rival, avoid)
        if self._confidence < self._needed:  # the referee has the last word
            self._fusion, self._observer, self._history = models
            self._confidence, self._fusion_then = confidences

    def _report(self) -> Result:
        own = self._fusion.result
        confidence = self._confidence * min(self._fusion_trend, 1)
        if confidence >= self._needed:
            return Result(
                own.box, own.state if own.found else State.OCCLUDED, confidence, own.parts
            )
        self._confidence = min(confidence, LOST_THRESHOLD)  # only a look can find it again
        unseen = tuple(Part(part.box, 0.0) for part in own.parts)
        return Result(own.box, State.LOST, self._confidence, unseen)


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
