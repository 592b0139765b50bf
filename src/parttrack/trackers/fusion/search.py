"""Which places are looked at on a frame, and which of them is the best candidate."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from parttrack.geometry import Box, is_taken
from parttrack.trackers.avoidance import boxes_in
from parttrack.trackers.fusion.appearance import AppearanceModel, Observation
from parttrack.trackers.fusion.localiser import Response
from parttrack.trackers.fusion.look_alikes import LookAlike
from parttrack.trackers.fusion.motion import MotionModel, distance
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.redetection import Redetector
from parttrack.trackers.fusion.scene import SceneMemory
from parttrack.trackers.fusion.scoring import Context
from parttrack.trackers.fusion.states import Phase, Status
from parttrack.vision.frame import Frame

_WINDOWS = 3  # besides the first, on a frame in doubt
_EXAMINED = 1
_EXAMINED_LOST = 2
_PROPOSAL_REACH = 0.6  # of the object's size
_SAME_PLACE = 0.5  # IoU
_WORTH_ANOTHER_LOOK = 0.08  # confidence
_TRIED_PLACES = 12
_NEAR_EVERY = 2
_UNCHANGED = 0.8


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
    """The best place that was not taken is kept as a lead, and fitted better on the next frame."""

    def __init__(
        self, options: FusionOptions, appearance: AppearanceModel, frame: Frame, box: Box
    ) -> None:
        self._options, self._appearance = options, appearance
        self._redetector = Redetector(np.random.default_rng(options.seed))
        self._tried: deque[Box] = deque(maxlen=_TRIED_PLACES)
        """Places lately looked at, which are passed over so that the next best get a turn."""
        self.fit(frame, box)

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave."""
        self._redetector.fit(frame, box)
        self._look_alike = LookAlike()
        self._scene, self._last_seen, self._same_scene = SceneMemory(frame, box), box, 1.0
        self.reset()

    def learn(self, frame: Frame, box: Box) -> None:
        self._last_seen = box
        self._scene.learn(frame, box)
        if self._options.search:
            self._redetector.learn(frame, box)

    def reset(self) -> None:
        self._lead: Candidate | None = None
        self._tried.clear()

    def near(self, frame: Frame, expected: Box, status: Status, others: Sequence[Box]) -> Candidate:
        """The best place in the search window around `expected`."""
        self._same_scene = self._scene.similarity(frame)
        localiser = self._appearance.localiser
        response = localiser.respond(frame, expected)
        self._look_alike.note(localiser, response, others if status.phase.found else ())
        place, _ = self._look_alike.excluded_from(response).peak()
        twin = self._look_alike.touching
        seen = self._appearance.observe(frame, response, place, refine=twin is None)
        return self._scored(frame, seen, expected, status, status.confidence)._replace(
            look_alike=twin
        )

    def confidence_at(self, frame: Frame, box: Box) -> float:
        """Of `box` as it is, if the object were expected there."""
        response = self._appearance.localiser.respond(frame, box)
        seen = self._appearance.observe(frame, response, box, refine=False)
        return self._scored(frame, seen, box, Status(), previous=0.5).confidence

    def elsewhere(
        self,
        frame: Frame,
        near: Candidate,
        motion: MotionModel,
        status: Status,
        others: Sequence[Box],
    ) -> Candidate | None:
        """The best of the lead, the second peak, the camera's guess and the re-detector's places."""
        localiser, expected = self._appearance.localiser, near.seen.response.window.box
        examined = [near]

        def is_free(place: Box) -> bool:
            repeated = any(place.iou(one.box) > _SAME_PLACE for one in examined)
            return not repeated and not is_taken(place, boxes_in(place, others))

        def examine(response: Response, place: Box, previous: float) -> None:
            seen = self._appearance.observe(frame, response, place)
            examined.append(self._scored(frame, seen, expected, status, previous))

        if self._lead:
            response = localiser.respond(frame, self._lead.box)
            if is_free(place := response.peak()[0]):
                examine(response, place, self._lead.confidence)
        proposals = filter(is_free, self._proposals(frame, expected, motion, status))
        places = list(islice(proposals, _WINDOWS + 1 - len(examined)))
        if status.phase is Phase.REDETECTING:
            self._tried.extend(places) if places else self._tried.clear()
        peaks = [(near.seen.response, *near.seen.response.peak(away_from=near.box))]
        peaks += [(one, *one.peak(reach=_PROPOSAL_REACH)) for one in (localiser.respond(frame, box) for box in places)]
        ranked = sorted(peaks, key=lambda peak: -peak[2])
        for response, place, _ in islice((one for one in ranked if is_free(one[1])), _EXAMINED if status.phase.found else _EXAMINED_LOST):
            examine(response, place, 0.0)
        free = (one for one in examined[1:] if not is_taken(one.box, boxes_in(one.box, others)))
        best = max(free, key=lambda one: one.confidence, default=None)
        self._lead = best if best and best.confidence > _WORTH_ANOTHER_LOOK else None
        return best

    def _proposals(
        self, frame: Frame, expected: Box, motion: MotionModel, status: Status
    ) -> Iterator[Box]:
        if (
            status.phase.found
            and (carried := motion.carried(motion.box)).iou(expected) < _SAME_PLACE
        ):
            yield carried
        if self._options.search:
            redetector = self._redetector
            wide = status.phase is Phase.REDETECTING and status.frames_lost % _NEAR_EVERY
            scan = redetector.anywhere if wide else redetector.around
            # A camera that follows the object keeps it in place, whatever the ground does.
            centre = Box.around(*self._last_seen.centre, expected.w, expected.h) if status.frames_lost // _NEAR_EVERY % 2 or status.frames_lost == 1 else expected
            for place in scan(frame, centre, self._appearance.localiser.histograms):
                if not any(place.iou(tried) > _SAME_PLACE for tried in self._tried):
                    yield place

    def _scored(
        self, frame: Frame, seen: Observation, expected: Box, status: Status, previous: float
    ) -> Candidate:
        away = min(distance(seen.box, expected), distance(seen.box, self._last_seen))
        followed = status.phase.found and away < _SAME_PLACE
        context = Context(
            distance=math.log1p(away),
            size_change=abs(math.log(seen.box.area / expected.area)) / 2,
            time_lost=math.log1p(min(status.frames_lost, 30)),
            previous=previous,
            same_scene=self._same_scene,
            background=0.0 if followed else self._scene.background(frame, seen.box),
            left_frame=float(status.left_frame),
        )
        confidence = self._appearance.scorer.confidence(seen.evidence, context)
        # What was there all along is not the object, however like it.
        return Candidate(seen, context, confidence if context.background < _UNCHANGED else 0.0)
