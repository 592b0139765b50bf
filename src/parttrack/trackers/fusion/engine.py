"""One frame of `fusion`, step by step."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from parttrack.geometry import Box, is_taken
from parttrack.trackers.fusion.appearance import Appearance, Candidate
from parttrack.trackers.fusion.finder import Finder
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.pose import Pose
from parttrack.trackers.fusion.reserve import Reserve
from parttrack.trackers.fusion.root import Sighting
from parttrack.trackers.fusion.search import Search
from parttrack.trackers.fusion.stillness import Stillness
from parttrack.trackers.fusion.surroundings import Surroundings
from parttrack.trackers.fusion.verdict import (
    FOLLOW,
    GRACE,
    REGAIN_NEAR,
    TRUST,
    Situation,
    confidence,
)
from parttrack.trackers.result import Part, Result, State
from parttrack.vision.camera import Camera
from parttrack.vision.frame import Frame

_MOMENTUM, _VELOCITY_RATE, _COASTING = 0.6, 0.5, 0.9
_WEAK_PEAK = 0.7  # of the usual one
_ELSEWHERE, _LEAST_PAN = 0.3, 0.01  # of the object's size
# Shares of what was in the frame when the user gave the box.
_LEAST_IN_FRAME, _AT_THE_EDGE = 0.45, 0.75
_BRIEF_LOSS, _LONG_LOSS = 5, 30  # frames
_TRIED_PLACES = 20


class FusionEngine:
    def __init__(self, options: FusionOptions, frame: Frame, box: Box) -> None:
        rng = np.random.default_rng(options.seed)
        self._options = options
        self._appearance = Appearance(options, frame, Pose.of(box), rng)
        self._finder = Finder(rng)
        self._search = Search(self._finder, places_to_remember=_TRIED_PLACES)
        self._start_at(frame, box)

    def correct(self, frame: Frame, box: Box) -> None:
        self._appearance.teach(frame, Pose.of(box))
        self._start_at(frame, box)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        if hint is None and self._stillness.holds(frame):
            return
        expected, sighting = self._look_nearby(frame, hint)
        if hint is None and (place := self._look_for_cut(frame, sighting)) is not None:
            expected = self._pose = expected.at(place).centred_in(frame.bounds)
            sighting, self._velocity = self._appearance.look(frame, expected), 0j
            self._finder.restart()
            self._search.reset()
        situation = Situation.ORDINARY if hint else self._situation
        near = self._appearance.glance(sighting) or self._appearance.examine(
            sighting, situation, by_parts=not self._lost_for
        )
        could_be_it = partial(self._could_be_it, frame, avoid, hinted=hint is not None)
        believed = self._is_believed(frame, near, could_be_it)
        here = near.pose if believed else expected
        if hint is None and (rescued := self._ask_reserve(frame, here, situation)):
            self._appearance, _ = self._reserve.restore()
            if is_taken(rescued.pose.box, avoid):
                self._coast(frame, expected, near)
            else:
                self._follow(frame, rescued, smoothly=False)
        elif believed:
            self._follow(frame, near, smoothly=not self._lost_for and hint is None)
        elif far := self._look_afar(frame, could_be_it, situation):
            self._follow(frame, far, smoothly=False)
        else:
            self._coast(frame, expected, near)
        self._prepare_for_next(frame)

    @property
    def _clear(self) -> bool:
        return self.result.state is State.TRACKING

    def _start_at(self, frame: Frame, box: Box) -> None:
        self._camera, self._surroundings = Camera(frame), Surroundings(frame, box)
        self._stillness = Stillness(frame, box)
        self._finder.teach(frame, box)
        self._search.reset()
        self._pose, self._velocity = Pose.of(box), 0j
        self._doubts = self._lost_for = 0
        self._reserve = Reserve(self._appearance, self._pose, self._finder)
        self._exit: Situation | None = None
        self._given_in_frame = box.intersection(frame.bounds).area / box.area
        sureness = float(self._appearance.is_textured)
        self.result = Result(
            box, State.TRACKING, sureness, self._appearance.parts.placed(self._pose)
        )

    def _look_nearby(self, frame: Frame, hint: Box | None) -> tuple[Pose, Sighting]:
        """Where the object is expected, and the best sighting near there.

        Flow is worked out only when the object is lost or the first look is weak.
        """
        last, look = self._pose, self._appearance.look
        self._camera.advance(frame)
        start = self._carried(last.centre) if self._lost_for else last.centre
        expected = last.at(complex(*hint.centre) if hint else start + _MOMENTUM * self._velocity)
        sighting = look(frame, expected)
        if self._is_weak(sighting) and not self._lost_for and hint is None:
            carried = self._carried(last.centre)
            if abs(carried - expected.centre) > _ELSEWHERE * last.size:
                sighting = max(sighting, look(frame, last.at(carried)), key=lambda seen: seen.score)
        return expected, sighting

    def _ask_reserve(self, frame: Frame, here: Pose, situation: Situation) -> Candidate | None:
        """Other objects' boxes play no part, so that they can change a track only by a loss."""
        if not self._reserve.is_due:
            return None
        could_be_it = partial(self._could_be_it, frame, (), hinted=False)
        return self._reserve.check(frame, here, could_be_it, situation, clear=self._clear)

    def _look_afar(
        self, frame: Frame, could_be_it: Callable[[Pose], bool], situation: Situation
    ) -> Candidate | None:
        if not self._options.search or self._reserve.is_due:  # one search a frame is the budget
            return None
        return self._search.step(frame, self._appearance, self._pose, could_be_it, situation)

    def _is_believed(
        self, frame: Frame, near: Candidate, could_be_it: Callable[[Pose], bool]
    ) -> bool:
        if self._lost_for:
            return near.presence > REGAIN_NEAR and could_be_it(near.pose)
        needed = FOLLOW if self._doubts < GRACE else TRUST
        return near.presence > needed and self._in_frame(near.pose, frame) > _LEAST_IN_FRAME

    def _carried(self, point: complex) -> complex:
        return self._camera.motion().moved(point) if self._options.camera else point

    def _is_weak(self, sighting: Sighting) -> bool:
        return sighting.peak < _WEAK_PEAK * self._appearance.expectation.peak

    def _look_for_cut(self, frame: Frame, sighting: Sighting) -> complex | None:
        """Where to look instead, if the video has just cut back to the object's shot."""
        if self._options.camera and (self._lost_for or self._is_weak(sighting)):
            return self._surroundings.look_for_cut(frame, self._camera)
        return None

    @property
    def _situation(self) -> Situation:
        if self._exit and self._lost_for > _BRIEF_LOSS:
            return self._exit
        if self._surroundings.is_other_shot:
            return Situation.OTHER_SHOT
        return Situation.SHOT_RESUMED if self._surroundings.was_cut else Situation.ORDINARY

    def _could_be_it(self, frame: Frame, avoid: Sequence[Box], pose: Pose, *, hinted: bool) -> bool:
        """Whether the lost object may be found again at `pose`."""
        if self._in_frame(pose, frame) <= _LEAST_IN_FRAME or is_taken(pose.box, avoid):
            return False
        return hinted or not self._surroundings.is_bystander(frame, pose.box)

    def _in_frame(self, pose: Pose, frame: Frame) -> float:
        box = pose.box
        return box.intersection(frame.bounds).area / box.area / self._given_in_frame

    def _follow(self, frame: Frame, found: Candidate, *, smoothly: bool) -> None:
        step = found.pose.centre - self._pose.centre
        self._velocity = (
            self._velocity + _VELOCITY_RATE * (step - self._velocity) if smoothly else 0j
        )
        doubtful = found.presence < TRUST
        self._doubts, self._lost_for = self._doubts + 1 if doubtful else 0, 0
        self._pose = self._appearance.learn(found, doubtful=doubtful).trackable_in(frame.bounds)
        self._search.reset()
        if not doubtful:
            self._surroundings.learn(frame, self._pose.box)
            if self._options.search and not self._reserve.is_watching:
                self._finder.learn(frame, self._pose.box)
        hidden = doubtful or self._appearance.parts.occluded
        shown = self._appearance.outline.fitted(self._pose)
        self.result = Result(
            shown.box,
            State.OCCLUDED if hidden else State.TRACKING,
            confidence(found.evidence, found.presence),
            self._appearance.parts.placed(shown),
        )

    def _coast(self, frame: Frame, expected: Pose, near: Candidate) -> None:
        """Lost: drift with the camera and the last velocity, and learn nothing."""
        if not self._lost_for:
            self._exit = self._way_out(frame, expected)
        self._lost_for += 1
        if self._exit and self._lost_for == _BRIEF_LOSS and self._options.reserve:
            self._appearance, whole = self._reserve.restore()  # the last views were cut off
            expected = whole.at(expected.centre)
        if self._lost_for == _LONG_LOSS and not self._exit and self._surroundings.is_still(frame):
            self._exit = Situation.WALKED_OUT  # unseen, or it would have been found by now
        self._pose = expected.centred_in(frame.bounds)
        self._velocity *= _COASTING
        shown = self._appearance.outline.fitted(self._pose)
        parts = tuple(Part(box, 0.0) for box, _ in self._appearance.parts.placed(shown))
        sureness = confidence(near.evidence, min(near.presence, FOLLOW))
        self.result = Result(shown.box, State.LOST, sureness, parts)

    def _way_out(self, frame: Frame, expected: Pose) -> Situation | None:
        """How the object, just lost, left the picture, if it did."""
        if self._in_frame(expected, frame) >= _AT_THE_EDGE or self._surroundings.was_cut:
            return None
        pan = self._carried(self._pose.centre) - self._pose.centre
        explains_motion = abs(self._velocity - pan) < abs(pan)
        panned = explains_motion and abs(pan) > _LEAST_PAN * self._pose.size
        return Situation.LEFT_BEHIND if panned else Situation.WALKED_OUT

    def _prepare_for_next(self, frame: Frame) -> None:
        self._stillness.note(frame, self.result.box if self._clear else None)
        if self._options.reserve and self._options.search:
            occluded = self._appearance.parts.occluded and self._lost_for < _LONG_LOSS
            hidden = occluded or self._lost_for == 1
            self._reserve.note(self._appearance, self._pose, clear=self._clear, hidden=hidden)
