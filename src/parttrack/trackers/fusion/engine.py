"""One frame of `fusion`, step by step."""

from collections.abc import Sequence

from parttrack.arrays import Floats
from parttrack.geometry import Box, is_taken
from parttrack.trackers.fusion import states
from parttrack.trackers.fusion.appearance import AppearanceModel
from parttrack.trackers.fusion.box_estimation import without_lag
from parttrack.trackers.fusion.entering import Entrance
from parttrack.trackers.fusion.lighting import Lighting
from parttrack.trackers.fusion.motion import MotionModel, distance
from parttrack.trackers.fusion.occlusion import PART_COUNT, placed
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.search import Candidate, CandidateSearch
from parttrack.trackers.fusion.states import Phase, Status
from parttrack.trackers.fusion.stillness import Stillness
from parttrack.trackers.result import Result, State
from parttrack.vision.colour import colour_bins
from parttrack.vision.frame import Frame

_AT_THE_EDGE = 0.75  # share of the box in the frame
_TOUCHING_TRUST = 0.02  # of a step, for the velocity
_NUDGED = 0.3  # IoU: a box that is steered further does not keep its velocity
_USUAL_COLOUR = 0.8  # a share of the usual similarity, below which the light may have changed
_BRIEF_LOSS = 2  # frames, over which the velocity still holds


class FusionEngine:
    result: Result
    _status: Status

    def __init__(self, options: FusionOptions, frame: Frame, box: Box) -> None:
        self._options = options
        self._learn_afresh(frame, box, given=True)
        self._start_at(frame, box)

    def correct(self, frame: Frame, box: Box) -> None:
        self._appearance.fit(frame, box)
        self._search.fit(frame, box)
        self._start_at(frame, box)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        frame = self._lighting.undone(frame)
        if hint is None and self._stillness.holds(frame):
            return
        expected = self._motion.box.centred_on(hint) if hint else self.next_box
        best = near = self._search.near(frame, expected, self._status, avoid)
        if near.seen.evidence.colour > _USUAL_COLOUR * self._appearance.scorer.usual.colour:
            self._lighting.note(frame)
        elif self._lighting.has_changed(frame):
            frame = self._lighting.undone(frame)
            self._appearance.unsettle()
            best = near = self._search.near(frame, expected, self._status, avoid)
        if self._needs_second_look(near):
            other = self._search.elsewhere(frame, near, self._status, avoid)
            best = other if other and self._is_better(other, near) else near
        at_edge = expected.intersection(frame.bounds).area < _AT_THE_EDGE * expected.area
        status = self._status.after(best.confidence, at_edge=at_edge)
        if status.phase.found:
            self._move(best, hinted=hint is not None)
            self._accept(frame, best, status.phase)
        else:
            self._coast(frame, expected, near)
        if hint or not status.phase.found or not self._options.scale:
            self._entrance.close()
        self._status = status
        self._lighting.note_loss(status.frames_lost)
        clear = status.phase is Phase.TRACKING and self.result.state is State.TRACKING
        self._stillness.note(frame, self.result.box if clear else None)

    @property
    def next_box(self) -> Box:
        """Where the object is expected on the next frame."""
        return self._motion.expected()

    @property
    def lead(self) -> Box | None:
        """The best place on the latest frame other than the expected one, if any is possible."""
        return self._search.lead

    def steer(self, box: Box) -> None:
        """Go on from `box`, which another model has measured on the latest frame."""
        if self._status.phase.found and box.iou(self._motion.box) > _NUDGED:
            self._motion.box = box
        else:
            self._motion.jump(box)
            self._entrance.close()
        if not self._status.phase.found:
            self._status = Status(Phase.DOUBTFUL, states.DOUBT_THRESHOLD)
        self._stillness.release()
        self._appearance.unsettle()
        state = self.result.state if self.result.found else State.TRACKING
        weights = [part.weight if self.result.found else 1.0 for part in self.result.parts]
        self.result = Result(box, state, self._status.confidence, placed(box, weights))

    def adopt(self, frame: Frame, box: Box) -> None:
        """Steer to `box`, and learn it as a recent view. The user's view is kept."""
        self.steer(box)
        self._appearance.adopt(self._lighting.undone(frame), box)

    def search_beside(self, frame: Frame, taken: Box) -> tuple[Box, float]:
        """Search as if lost, and learn nothing: the best place but `taken`, and its confidence."""
        frame = self._lighting.undone(frame)
        status = self._status = self._status.after(0.0, at_edge=False)
        near = self._search.near(frame, self._motion.box.centred_on(taken), status, [taken])
        other = self._search.elsewhere(frame, near, status, [taken])
        best = max(near, other or near, key=lambda one: one.confidence)
        return best.box, best.confidence

    def appearance_score(self, frame: Frame, box: Box) -> float:
        """The confidence that `box` would get if the object were expected there."""
        return self._search.at(self._lighting.undone(frame), box, refine=False).confidence

    def look_alike(self, frame: Frame) -> tuple[Box, float]:
        """The place near the object that is most like it, and its confidence, which may be 0."""
        frame, box = self._lighting.undone(frame), self.result.box
        if not (place := self._appearance.recogniser.look_alike(frame, box)):
            return box, 0.0
        candidate = self._search.at(frame, place, refine=True)
        return box.centred_on(candidate.box), candidate.confidence

    def colour_scores(self, frame: Frame, region: Box, side: int) -> Floats:
        """For each cell of a grid over `region`, how much its colours single out the object."""
        pixels = self._lighting.undone(frame).colour(region, (4 * side, 4 * side), taps=2)
        scores = self._appearance.localiser.histograms.rarity(colour_bins(pixels))
        return scores.reshape(side, 4, side, 4).mean(axis=(1, 3))

    def _learn_afresh(self, frame: Frame, box: Box, *, given: bool) -> None:
        self._appearance = AppearanceModel(self._options, frame, box, given=given)
        self._search = CandidateSearch(self._options, self._appearance, frame, box)

    def _start_at(self, frame: Frame, box: Box) -> None:
        self._entrance, self._lighting = Entrance(frame, box), Lighting(frame)
        self._motion = MotionModel(box)
        self._stillness, self._status = Stillness(frame, box), Status()
        confidence = self._appearance.scorer.ceiling
        self.result = Result(box, State.TRACKING, confidence, placed(box, [1.0] * PART_COUNT))

    def _needs_second_look(self, near: Candidate) -> bool:
        weak = (
            near.seen.evidence.correlation
            < states.WEAK_PEAK * self._appearance.scorer.usual.correlation
        )
        doubtful = near.confidence < states.DOUBT_THRESHOLD or not self._status.phase.found
        return weak or doubtful or near.look_alike is not None

    def _is_better(self, other: Candidate, near: Candidate) -> bool:
        if (twin := near.look_alike) and is_taken(near.box, [twin]):
            # Two boxes share one object and another is free: the nearer box takes it.
            nearer = distance(self._motion.box, other.box) < distance(twin, other.box)
            return nearer and other.confidence > states.DOUBT_THRESHOLD
        return other.confidence > max(near.confidence + states.JUMP_MARGIN, states.FOUND_THRESHOLD)

    def _move(self, best: Candidate, *, hinted: bool) -> None:
        if hinted or self._status.frames_lost > _BRIEF_LOSS:
            self._motion.jump(best.box)
        else:
            self._motion.follow(best.box, _TOUCHING_TRUST if best.look_alike else 1.0)

    def _accept(self, frame: Frame, best: Candidate, phase: Phase) -> None:
        """Report the candidate, and learn as much as it deserves."""
        box, confidence = best.box, best.confidence
        weights = best.seen.measurement.weights if self._options.parts else [1.0] * PART_COUNT
        occluded = 1 - sum(weights) / PART_COUNT > states.OCCLUDED_THRESHOLD
        if best.look_alike:
            occluded = occluded or is_taken(box, [best.look_alike])
            confidence *= 1 - box.iou(best.look_alike) / 2  # it may be the other
        elif phase is Phase.TRACKING and (grown := self._entrance.grown(frame, box)) != box:
            box = self._motion.box = grown
            self._learn_afresh(frame, box, given=False)
        else:
            self._appearance.learn(frame, best.seen, confidence, occluded=occluded)
            if phase is Phase.TRACKING:
                self._search.learn(frame, box)
            looked_for = best.seen.response.window.box
            box = (
                without_lag(box, looked_for) if best.seen.voted else self.result.box.centred_on(box)
            )
        state = State.OCCLUDED if occluded else State.TRACKING
        self.result = Result(box, state, confidence, placed(box, weights))

    def _coast(self, frame: Frame, expected: Box, near: Candidate) -> None:
        """Lost: drift with the last velocity, and learn nothing."""
        if near.confidence > states.LEAD_THRESHOLD:
            expected = expected.centred_on(near.box)
        self._motion.coast(expected, frame.bounds)
        box, confidence = self._motion.box, min(near.confidence, states.LOST_THRESHOLD)
        self.result = Result(box, State.LOST, confidence, placed(box, [0.0] * PART_COUNT))
