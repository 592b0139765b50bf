"""Which places are examined on a frame, and what confidence each gets."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from parttrack.geometry import Box
from parttrack.trackers.avoidance import is_anothers
from parttrack.trackers.fusion.appearance import AppearanceModel, Observation
from parttrack.trackers.fusion.localiser import Response
from parttrack.trackers.fusion.look_alikes import LookAlike
from parttrack.trackers.fusion.motion import distance
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.proposals import SAME_PLACE, Proposer
from parttrack.trackers.fusion.scene import SceneMemory
from parttrack.trackers.fusion.scoring import Context
from parttrack.trackers.fusion.states import LEAD_THRESHOLD, Status
from parttrack.vision.frame import Frame

# The budget of one frame, zooms apart: further windows for the localiser, new places for the parts.
_WINDOWS, _EXAMINED_IN_DOUBT, _EXAMINED_WHEN_LOST = 3, 1, 2
_PROPOSAL_REACH = 0.6  # of the object's size
_BACKGROUND = 0.8  # a place this unchanged since the object was elsewhere is not the object
# When the filter's peak falls to this share in one frame, the picture may have been zoomed.
_SUDDEN, _ZOOMS = 0.5, (0.5, 0.65, 1.5, 2.0)
_LONG_LOST = 30  # frames


class Candidate(NamedTuple):
    seen: Observation
    context: Context
    confidence: float
    look_alike: Box | None = None
    """Another tracked object's box, if it is a look-alike and the two touch."""

    @property
    def box(self) -> Box:
        return self.seen.box


class CandidateSearch:
    def __init__(
        self, options: FusionOptions, appearance: AppearanceModel, frame: Frame, box: Box
    ) -> None:
        self._appearance, self._proposer = appearance, Proposer(options)
        self._zooms = _ZOOMS if options.scale and options.parts else ()
        self.fit(frame, box)

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave."""
        self._proposer.fit(frame, box)
        self._scene = SceneMemory(frame, box)
        self._look_alike = LookAlike()
        self._peak = self._previous_peak = 1.0
        """The filter's response near the expected place, on this frame and the one before."""
        self._lead: Candidate | None = None
        """The best other place of the previous frame, which is fitted better on this one."""
        self._next_lead: Candidate | None = None

    @property
    def lead(self) -> Box | None:
        """The best other place on the latest frame, if any deserves a second look."""
        return self._next_lead.box if self._next_lead else None

    def learn(self, frame: Frame, box: Box) -> None:
        self._scene.learn(frame, box)
        self._proposer.learn(frame, box)

    def near(self, frame: Frame, expected: Box, status: Status, others: Sequence[Box]) -> Candidate:
        """The best place in the search window around `expected`. Call it first on each frame."""
        self._lead, self._next_lead = self._next_lead, None
        localiser = self._appearance.localiser
        response = localiser.respond(frame, expected)
        self._look_alike.note(localiser, response, others if status.phase.found else ())
        place, _ = self._look_alike.excluded_from(response).peak()
        self._previous_peak, self._peak = self._peak, response.correlation_at(place)
        twin = self._look_alike.touching
        seen = self._appearance.carried_over(response, place)
        if seen is None or twin:
            glance = self._appearance.standing_glance(response, place)
            seen = self._appearance.observe(frame, response, place, refine=not twin, glance=glance)
            if glance is None:  # a cut would have ended the last one
                self._scene.compare(frame)
        candidate = self._scored(frame, seen, expected, status, status.confidence)
        if not status.phase.found and is_anothers(seen.box, others):
            return candidate._replace(confidence=0.0)
        return candidate._replace(look_alike=twin)

    def elsewhere(
        self,
        frame: Frame,
        near: Candidate,
        status: Status,
        others: Sequence[Box],
    ) -> Candidate | None:
        """The best of the lead, the second peak, the proposals and zooms, but not `others`."""
        localiser, expected = self._appearance.localiser, near.seen.response.window.box
        examined = [near]

        def is_free(place: Box) -> bool:
            repeated = any(place.iou(one.box) > SAME_PLACE for one in examined)
            return not repeated and not is_anothers(place, others)

        def examine(response: Response, place: Box, previous: float) -> None:
            seen = self._appearance.observe(frame, response, place)
            examined.append(self._scored(frame, seen, expected, status, previous))

        if self._lead and is_free(self._lead.box):
            response = localiser.respond(frame, self._lead.box)
            if is_free(place := response.peak()[0]):
                examine(response, place, self._lead.confidence)
        proposals = self._proposer.places(frame, expected, status, self._appearance)
        peaks = [(near.seen.response, *near.seen.response.peak(away_from=near.box))]
        places = list(islice(filter(is_free, proposals), _WINDOWS + 1 - len(examined)))
        if status.phase.found and self._peak < _SUDDEN * self._previous_peak:
            places += map(expected.centred_on(near.box).scaled, self._zooms)
        for place in places:
            response = localiser.respond(frame, place)
            peaks.append((response, *response.peak(reach=_PROPOSAL_REACH)))
        ranked = (peak for peak in sorted(peaks, key=lambda peak: -peak[2]) if is_free(peak[1]))
        for response, place, _ in islice(
            ranked, _EXAMINED_IN_DOUBT if status.phase.found else _EXAMINED_WHEN_LOST
        ):
            examine(response, place, 0.0)
        free = (one for one in examined[1:] if not is_anothers(one.box, others))
        best = max(free, key=lambda one: one.confidence, default=None)
        self._next_lead = best if best and best.confidence > LEAD_THRESHOLD else None
        return best

    def at(self, frame: Frame, box: Box, *, refine: bool) -> Candidate:
        """`box`, scored as if the object were expected there and were as likely there as not."""
        response = self._appearance.localiser.respond(frame, box)
        seen = self._appearance.observe(frame, response, box, refine=refine)
        return self._scored(frame, seen, box, Status(), previous=0.5)

    def _scored(
        self, frame: Frame, seen: Observation, expected: Box, status: Status, previous: float
    ) -> Candidate:
        away = min(distance(seen.box, expected), distance(seen.box, self._proposer.last_seen))
        followed = status.phase.found and away < 0.5
        context = Context(
            distance=math.log1p(away),
            size_change=abs(math.log(seen.box.area / expected.area)) / 2,
            time_lost=math.log1p(min(status.frames_lost, _LONG_LOST)),
            previous=previous,
            same_scene=self._scene.similarity,
            other_shot=float(self._scene.other_shot),
            background=0.0 if followed else self._scene.background(frame, seen.box),
            left_frame=float(status.left_frame),
        )
        confidence = self._appearance.scorer.confidence(seen.evidence, context)
        return Candidate(seen, context, confidence if context.background < _BACKGROUND else 0.0)
