"""One frame of `guided`, step by step.

`fusion` carries the box from frame to frame. Now and then the network looks, the referee weighs
the two opinions, and `fusion` learns the result and goes on from there.
"""

from collections.abc import Sequence
from functools import partial

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.trackers.avoidance import is_anothers
from parttrack.trackers.fusion.states import DOUBT_THRESHOLD
from parttrack.trackers.fusion.stillness import Stillness
from parttrack.trackers.guided.bystander import Bystander, nearer_bystander
from parttrack.trackers.guided.models import Models
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.probation import Probation
from parttrack.trackers.guided.referee import has_jumped
from parttrack.trackers.guided.schedule import Schedule, Urgency
from parttrack.trackers.guided.search import Search
from parttrack.trackers.result import Result, State
from parttrack.vision.frame import Frame

_ALARMING_TREND = 0.7
_WATCH_EVERY = 3  # frames


class GuidedEngine:
    result: Result
    _probation: Probation | None
    _bystander: Bystander | None

    def __init__(self, options: GuidedOptions, frame: Frame, box: Box) -> None:
        self._models = Models(options, frame, box)
        self._start_at(frame, box)

    def correct(self, frame: Frame, box: Box) -> None:
        self._models.correct(frame, box)
        self._start_at(frame, box)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        earlier = self.result
        if hint:  # the caller has said which thing is meant
            self._bystander = self._probation = None
        if hint or not self._stillness.holds(frame):
            self._follow(frame, hint, avoid)
        self._follow_bystander(frame, earlier, avoid)
        self._until_watch -= 1
        if self._is_clear and self._until_watch <= 0:
            self._watch_for_bystanders(frame, avoid)

    def _follow(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        fusion = self._models.fusion
        before, expected = fusion.result, fusion.next_box
        fusion.update(frame, hint, avoid)
        self._schedule.advance()
        jumped = has_jumped(fusion.result, before.box, expected)
        alarmed, sighted = hint is not None or jumped or self._is_alarming(before), False
        if looks := self._schedule.is_due(self._urgency(hint, alarmed=alarmed)):
            if hint is None and self.result.found and jumped:
                self._schedule.spend()
                self._models.undo_false_jump(frame, expected, before.box, avoid)
            if place := self._place_to_check(frame, avoid, alarmed=alarmed):
                sighted = self._check(frame, place, avoid)
        self._hear_rival(frame, avoid)
        earlier, self.result = self.result, self._models.report(looked=looks)
        if earlier.found and not self.result.found:
            self._note_loss(earlier)
        if looks:
            self._search.note(sighted=sighted)
        if hint is None:
            jumped = has_jumped(self._models.fusion.result, before.box, expected)
            self._note_trouble(earlier, jumped=jumped)
        may_rest = self._is_clear and not self._probation
        self._stillness.note(frame, self.result.box if may_rest else None)

    def _start_at(self, frame: Frame, box: Box) -> None:
        self._schedule, self._search = Schedule(), Search(box)
        self._stillness = Stillness(frame, box)
        self._bystander = self._probation = None
        self._until_watch = 0
        self.result = self._models.fusion.result

    @property
    def _is_clear(self) -> bool:
        return self.result.state is State.TRACKING and self.result.confidence >= DOUBT_THRESHOLD

    def _is_alarming(self, before: Result) -> bool:
        """Whether `fusion` has just found the object, lost it or begun to doubt."""
        now = self._models.fusion.result
        if now.found and not before.found:
            return True
        return self.result.found and (not now.found or self._models.fusion_trend < _ALARMING_TREND)

    def _urgency(self, hint: Box | None, *, alarmed: bool) -> Urgency:
        if hint:
            return Urgency.RESCUE
        if self.result.found:
            return Urgency.ALARM if alarmed else Urgency.ROUTINE
        return Urgency.RESCUE if alarmed else self._search.urgency(self._models.history.frames_lost)

    def _place_to_check(self, frame: Frame, avoid: Sequence[Box], *, alarmed: bool) -> Box | None:
        own, lead = self._models.fusion.result, self._models.fusion.lead
        place = own.box if own.found or self.result.found else self._search.last.centred_on(own.box)
        if self.result.found or alarmed:
            return place
        chosen = self._search.next_place(place, lead, frame.bounds, partial(self._scan, frame))
        return chosen if chosen and not is_anothers(chosen, avoid) else None

    def _scan(self, frame: Frame, region: Box) -> Floats | None:
        self._schedule.spend()
        return self._models.scan(frame, region)

    def _check(self, frame: Frame, place: Box, avoid: Sequence[Box]) -> bool:
        """True if the look may have sighted the object somewhere new."""
        outcome = self._models.check(frame, place, avoid)
        self._schedule.spend()
        self._schedule.adapt(outcome.correction, self._models.confidence)
        return outcome.sighted

    def _follow_bystander(self, frame: Frame, earlier: Result, avoid: Sequence[Box]) -> None:
        if bystander := self._bystander:
            bystander.follow(frame, earlier, self.result)
            if bystander.is_gone or is_anothers(bystander.fusion.result.box, avoid):
                self._bystander = None

    def _watch_for_bystanders(self, frame: Frame, avoid: Sequence[Box]) -> None:
        self._until_watch = _WATCH_EVERY
        if nearer := nearer_bystander(frame, self._models.fusion, self._bystander, avoid):
            self._bystander = nearer
            if self._probation and nearer.is_near(self.result.box):
                self._probation.note_contact()

    def _note_loss(self, last: Result) -> None:
        history = self._models.history
        self._models.observer.forget_recent()
        history.fall_back()
        place = history.trusted_box.centred_on(last.box)
        self._search = Search(place, was_hidden=last.state is State.OCCLUDED)

    def _note_trouble(self, earlier: Result, *, jumped: bool) -> None:
        if self._probation and self._probation.is_over:
            self._probation = None
        if jumped:  # the picture may have moved, and put the object where the bystander was
            self._bystander = None
        met = self._bystander if self._bystander and self._bystander.is_meeting else None
        if not self._probation and (jumped or met or not self._is_clear):
            self._probation = Probation(self._models, earlier.box)
        if self._probation:
            self._probation.note(self.result, jumped=jumped)
            if met:
                self._probation.note_meeting(met)

    def _hear_rival(self, frame: Frame, avoid: Sequence[Box]) -> None:
        """If the box is on the wrong thing, all that was learned of that thing is dropped too."""
        if not self._probation:
            return
        if models := self._probation.takeover(frame, self._models, self._bystander, avoid):
            self._models, self._bystander = models, None
            self._schedule.spend()
            self._schedule.hurry()
