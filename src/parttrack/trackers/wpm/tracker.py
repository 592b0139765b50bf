"""The paper's Algorithm 1, with failure detection and re-detection added."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parttrack.arrays import Floats, Mask
from parttrack.geometry import Box, is_taken
from parttrack.trackers.contract import Engine, Tracker
from parttrack.trackers.result import Part, Result, State
from parttrack.trackers.wpm.model import Detection, PartModel
from parttrack.trackers.wpm.options import WeightedPartsOptions
from parttrack.trackers.wpm.refinement import is_still, refined_displacements, refined_peak
from parttrack.trackers.wpm.verification import Verifier, confidence
from parttrack.vision.frame import Frame

# Thresholds on similarity. Re-detection needs more than tracking, most of all far away.
_LOST_BELOW, _REDETECT_NEARBY, _REDETECT_FAR = 0.4, 0.5, 0.65
_WEIGHT_TO_LEARN = 0.5  # of the heaviest part's, so that a change of all parts is learned
_LEAST_INSIDE = 0.2  # of what was inside the frame when the box was given
_AROUND = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))
_AROUND_REACHES = 1.75  # neighbouring windows overlap a little


@dataclass(frozen=True, kw_only=True, eq=False)
class WeightedPartsTracker(WeightedPartsOptions, Tracker):
    """A root and parts on springs, each part weighed by how familiar it looks.

    It reads grey levels only, and its box keeps its size. An object that is lost is looked for
    within about three box sizes of where it was last seen.
    """

    def _start_engine(self, frame: Frame, box: Box) -> Engine:
        return PartsEngine(frame, box, self)


class PartsEngine:
    result: Result

    def __init__(self, frame: Frame, box: Box, options: WeightedPartsOptions) -> None:
        self._options = options
        self.model = PartModel(frame, box, options)
        self._start_from(frame, box)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        last = self.result.box
        expected = last if hint is None else last.centred_on(hint)
        detection = self._search(frame, expected)
        if not self._accepts(frame, detection, avoid):
            elsewhere = self._search(frame, self._next_place(expected))
            if not self._accepts(frame, elsewhere, avoid, far_away=True):
                self._report_lost(detection)
                return
            detection = elsewhere
        weights = self._verifier.visibility(detection)
        passed = self._gate(detection, weights)
        self.model.update_mixtures(detection, passed)  # Eq. 7 and 8
        self.model.update_pool(detection, passed)  # section 3.2.4
        self.model.update_filters(detection, passed)  # Eq. 9 to 15
        self._verifier.update(detection, passed)
        self._report(detection, weights)

    def correct(self, frame: Frame, box: Box) -> None:
        self.model.fit_given(self.model.measure_given(frame, box))
        self._start_from(frame, box)

    def _search(self, frame: Frame, expected: Box) -> Detection:
        model = self.model
        window = model.search_window(frame, expected)
        responses = model.responses(window)  # Eq. 1
        weights = model.weight_maps(window, responses)  # Eq. 4 and 5
        jump_cost = self._options.motion_prior * responses.expected[0] / (1 + self._frames_lost)
        _, places = model.infer(responses, weights, jump_cost)  # Eq. 3 and 6
        # The weights vary too sharply between cells for a parabola, so refine with them frozen.
        frozen = weights[np.arange(len(weights)), places[1:, 0], places[1:, 1], None, None]
        scores, _ = model.infer(responses, frozen, jump_cost)
        shift = refined_peak(scores, *places[0].tolist())
        if abs(shift).max() < 0.5 and is_still(self._still_template, model.layout.template(window)):
            shift[:] = 0
        displacement = refined_displacements(responses.maps, places, shift)
        return model.measure(frame, window, responses, shift, displacement)

    def _gate(self, detection: Detection, weights: Floats) -> Mask:
        """Which nodes may learn: those that score well, unless their weight shows them hidden."""
        passed = detection.relative_scores > self._options.part_gate
        passed[0] = detection.relative_scores[0] > self._options.root_gate
        passed[1:] &= weights > _WEIGHT_TO_LEARN * weights.max()
        return passed

    def _accepts(
        self, frame: Frame, detection: Detection, avoid: Sequence[Box], *, far_away: bool = False
    ) -> bool:
        if _share_inside(detection.box, frame) < self._least_inside:
            return False
        similarity = self._verifier.similarity(detection)
        if self.result.found and not far_away:
            return similarity >= _LOST_BELOW
        needed = _REDETECT_FAR if far_away else _REDETECT_NEARBY
        return similarity >= needed and not is_taken(detection.box, avoid)

    def _next_place(self, expected: Box) -> Box:
        """One of the eight windows around the expected one, a different one on each frame."""
        rows, columns = _AROUND[self._frames_lost % len(_AROUND)]
        cells = _AROUND_REACHES * self._options.search_cells
        return self.model.layout.moved(expected, rows * cells, columns * cells)

    def _start_from(self, frame: Frame, box: Box) -> None:
        given = self.model.measure_given(frame, box)
        self._verifier = Verifier(given)
        self._least_inside = _LEAST_INSIDE * _share_inside(box, frame)
        self._still_template = given.template
        """The object as it looked when its box last moved."""
        self._report(given, np.ones_like(given.weights))

    def _report(self, detection: Detection, weights: Floats) -> None:
        boxes = self.model.part_boxes(detection.box, detection.sample.displacement)
        parts = tuple(map(Part, boxes, weights.tolist(), strict=True))
        state = State.OCCLUDED if self._verifier.is_occluded(detection) else State.TRACKING
        self.result = Result(detection.box, state, confidence(detection), parts)
        self._frames_lost = 0
        if np.any(detection.shift):
            self._still_template = detection.template

    def _report_lost(self, best: Detection) -> None:
        parts = tuple(Part(part.box, 0.0) for part in self.result.parts)
        penalty = min(self._verifier.similarity(best), _LOST_BELOW)
        self.result = Result(self.result.box, State.LOST, penalty * confidence(best), parts)
        self._frames_lost += 1


def _share_inside(box: Box, frame: Frame) -> float:
    return box.intersection(frame.bounds).area / box.area
