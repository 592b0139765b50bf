"""All that is known of how the object looks, and how well a place agrees with it."""

from typing import NamedTuple

from parttrack.geometry import Box
from parttrack.trackers.fusion.box_filter import filtered
from parttrack.trackers.fusion.localiser import Localiser, Response
from parttrack.trackers.fusion.network import pooled
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.parts import Measurement, PartModel, View
from parttrack.trackers.fusion.scoring import Appearance, Scorer
from parttrack.vision.frame import Frame

_CORRECTION_SHARE, _ADOPTED_SHARE = 0.5, 0.2
_DOUBTFUL_WEIGHT = 0.5
_REMEMBER_EVERY = 2
_STALE_WINDOW = 0.75  # IoU of the window's box and the object's, centred on each other


class Observation(NamedTuple):
    """One place, looked at by the localiser and by the parts."""

    box: Box
    response: Response
    measurement: Measurement
    evidence: Appearance


class AppearanceModel:
    def __init__(self, options: FusionOptions, frame: Frame, box: Box, *, given: bool) -> None:
        self._options = options
        self.localiser = Localiser(frame, box, colour=options.colour)
        self._anchor(frame, box, given=given)

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave. The localiser keeps what it knew; the rest starts anew."""
        self.localiser.fit(frame, box, _CORRECTION_SHARE)
        self._anchor(frame, box, given=True)

    def adopt(self, frame: Frame, box: Box) -> None:
        """Learn a box that another model has measured."""
        self.localiser.fit(frame, box, _ADOPTED_SHARE, anchor=False)
        self._parts.remember(View.around(frame, box), box)

    def observe(
        self, frame: Frame, response: Response, place: Box, *, refine: bool = True
    ) -> Observation:
        """With `refine`, the parts move the box from `place`."""
        measured = self._parts.measure(frame, place)
        box = place
        if refine and self._options.parts:
            box = filtered(place, measured, frame.bounds, self._options)
        votes, seen = measured.votes, place.intersection(frame.bounds)
        evidence = Appearance(
            *response.correlations(box),
            self.localiser.colour_similarity(response, box),
            votes.presence,
            votes.quality,
            *pooled(votes.cells, votes.corners, 1)[0].tolist(),
            seen.iou(measured.box),
            seen.area / place.area,
        )
        return Observation(box, response, measured, evidence)

    def learn(self, frame: Frame, seen: Observation, *, doubtful: bool, occluded: bool) -> None:
        box, response = seen.box, seen.response
        looked_for = response.window.box
        if Box.around(*box.centre, looked_for.w, looked_for.h).iou(box) < _STALE_WINDOW:
            response = self.localiser.respond(frame, box)
        self.localiser.learn(response, box, _DOUBTFUL_WEIGHT if doubtful else 1.0)
        self._parts.learn_parts(seen.measurement, box)
        self._age += 1
        if not doubtful:
            self.scorer.learn(seen.evidence)
            if not occluded and self._age >= _REMEMBER_EVERY:
                self._parts.remember(seen.measurement.view, box)
                self._age = 0

    def _anchor(self, frame: Frame, box: Box, *, given: bool) -> None:
        self._parts, self._age = PartModel(frame, box, given=given), 0
        self.scorer = Scorer(self.observe(frame, self.localiser.respond(frame, box), box).evidence)
