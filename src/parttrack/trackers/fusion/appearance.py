"""All that is known of how the object looks, and how well a place agrees with it."""

from typing import NamedTuple

from parttrack.geometry import Box
from parttrack.trackers.fusion.box_estimation import estimated_box
from parttrack.trackers.fusion.localiser import Localiser, Response
from parttrack.trackers.fusion.network import pooled
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.parts import View, VotedBox, VotingParts
from parttrack.trackers.fusion.recogniser import Glance, Recogniser
from parttrack.trackers.fusion.scoring import Evidence, Scorer
from parttrack.trackers.fusion.states import DOUBT_THRESHOLD, STEADY_THRESHOLD
from parttrack.vision.frame import Frame

_CORRECTION_SHARE, _ADOPTED_SHARE = 0.5, 0.25
_DOUBTFUL_WEIGHT = 0.5
_REMEMBER_EVERY = 2
_STEADY_PEAK = 0.85  # of the previous frame's
_STEADY_AGREEMENT = 0.85
_GLANCE_LASTS = 6  # further votes
_STALE_WINDOW = 0.75  # IoU of the window's box and the object's, centred on each other


class Observation(NamedTuple):
    """One place, looked at by the localiser and by the parts."""

    box: Box
    response: Response
    measurement: VotedBox
    glance: Glance
    evidence: Evidence
    voted: bool = True
    """False if the measurement and the evidence are carried over from the previous frame."""


class AppearanceModel:
    scorer: Scorer
    _steady: Observation | None
    """The previous frame's, if it may stand for this one too."""
    _last: Observation | None
    """The latest that the parts voted on, if it was neither doubtful nor occluded."""
    _parts: VotingParts
    _age: int
    """Of the recent view, in frames."""

    def __init__(self, options: FusionOptions, frame: Frame, box: Box, *, given: bool) -> None:
        self._options = options
        self.localiser = Localiser(frame, box, colour=options.colour)
        self.recogniser = Recogniser(frame, box)
        self._anchor(frame, box, given=given)

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave. The parts and the scorer start afresh."""
        self.localiser.fit(frame, box, _CORRECTION_SHARE)
        self.recogniser.fit(frame, box)
        self._anchor(frame, box, given=True)

    def adopt(self, frame: Frame, box: Box) -> None:
        """Learn a box that another model has measured."""
        self.localiser.fit(frame, box, _ADOPTED_SHARE, anchor=False)
        self._parts.remember(View.around(frame, box), box)

    def unsettle(self) -> None:
        """Let nothing that was seen so far stand for the next frame."""
        self._steady = self._last = None

    def observe(
        self,
        frame: Frame,
        response: Response,
        place: Box,
        *,
        refine: bool = True,
        glance: Glance | None = None,
    ) -> Observation:
        """With `refine`, the parts move the box from `place`. A `glance` spares a new one."""
        measured = self._parts.measure(frame, place)
        box = place
        if refine and self._options.parts:
            box = estimated_box(place, measured, frame.bounds, self._options)
        votes, seen = measured.votes, place.intersection(frame.bounds)
        outline, hidden, first_match, first_mismatch, recent_match = pooled(
            votes.cells, votes.corners, 1
        )[0].tolist()
        glance = glance or self.recogniser.glance(measured.view.crop.pixels)
        evidence = Evidence(
            response.correlation_at(box),
            response.second_peak(box),
            self.localiser.colour_similarity(response, box),
            votes.presence,
            votes.quality,
            outline,
            hidden,
            first_match,
            first_mismatch,
            recent_match,
            seen.iou(measured.box),
            seen.area / place.area,
            *glance.recognition,
        )
        return Observation(box, response, measured, glance, evidence)

    def carried_over(self, response: Response, place: Box) -> Observation | None:
        """The previous frame's observation at `place`, if it was steady and little has changed."""
        steady, self._steady = self._steady, None
        if steady and _is_steady(steady, response, place):
            return steady._replace(box=place, response=response, voted=False)
        return None

    def standing_glance(self, response: Response, place: Box) -> Glance | None:
        """The last glance at the followed object, if it is recent and little has changed."""
        last, self._last = self._last, None
        if last and last.glance.age < _GLANCE_LASTS and _is_steady(last, response, place):
            return last.glance._replace(age=last.glance.age + 1)
        return None

    def learn(self, frame: Frame, seen: Observation, confidence: float, *, occluded: bool) -> None:
        box, response, doubtful = seen.box, seen.response, confidence < DOUBT_THRESHOLD
        unchanged = response.window.box.centred_on(box).iou(box)
        if unchanged < _STALE_WINDOW:
            response = self.localiser.respond(frame, box)
        self.localiser.learn(response, box, _DOUBTFUL_WEIGHT if doubtful else 1.0)
        self._age += 1
        if not seen.voted:
            return
        self._parts.learn_parts(seen.measurement)
        if not doubtful:
            self.scorer.learn(seen.evidence)
            self._last = None if occluded else seen
        if not doubtful and not occluded and self._age >= _REMEMBER_EVERY:
            self._parts.remember(seen.measurement.view, box)
            self.recogniser.learn(frame, box, seen.glance, self._age)
            self._age = 0
        if (
            confidence > STEADY_THRESHOLD
            and not occluded
            and seen.evidence.agreement > _STEADY_AGREEMENT
        ):
            self._steady = seen

    def _anchor(self, frame: Frame, box: Box, *, given: bool) -> None:
        self.unsettle()
        self._parts, self._age = VotingParts(frame, box, given=given), 0
        self.scorer = Scorer(self.observe(frame, self.localiser.respond(frame, box), box).evidence)


def _is_steady(earlier: Observation, response: Response, place: Box) -> bool:
    return response.correlation_at(place) > _STEADY_PEAK * earlier.evidence.correlation
