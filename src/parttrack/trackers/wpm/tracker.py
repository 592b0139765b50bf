"""The paper's Algorithm 1, with a verdict on whether the object is still there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parttrack.geometry import Box, is_taken
from parttrack.trackers.contract import Engine, Tracker
from parttrack.trackers.result import Part, Result, State
from parttrack.trackers.wpm.model import PartModel, Sighting
from parttrack.trackers.wpm.options import WeightedPartsOptions
from parttrack.trackers.wpm.presence import Presence, confidence
from parttrack.trackers.wpm.refinement import is_still, refined_peak, refined_stretch
from parttrack.vision.frame import Frame
from parttrack.vision.resampling import Floats

# The likeness that a sighting needs: more to be found again than to be kept, and most far away.
_TO_KEEP, _TO_FIND_NEARBY, _TO_FIND_AFAR = 0.4, 0.5, 0.65
_HIDDEN = 0.5  # a part is hidden when both its weight and its score fall below this share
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
        expected = last if hint is None else Box.around(*hint.centre, last.w, last.h)
        sighting = self._search(frame, expected)
        if not self._accepts(frame, sighting, avoid):
            elsewhere = self._search(frame, self._next_place(expected))
            if not self._accepts(frame, elsewhere, avoid, afar=True):
                self._report_lost(sighting)
                return
            sighting = elsewhere
        weights = self._presence.visibility(sighting)
        passed = self._gate(sighting, weights)
        self.model.update_mixtures(sighting, passed)  # Eq. 7 and 8
        self.model.update_pool(sighting, passed)  # section 3.2.4
        self.model.update_filters(sighting, passed)  # Eq. 9 to 15
        self._presence.remember(sighting, passed)
        self._report(sighting, weights)

    def correct(self, frame: Frame, box: Box) -> None:
        self.model.learn_given(self.model.sight_given(frame, box))
        self._start_from(frame, box)

    def _search(self, frame: Frame, expected: Box) -> Sighting:
        model = self.model
        window = model.look(frame, expected)
        appearance = model.appearance(window)  # Eq. 1
        maps = model.weighted(window, appearance)  # Eq. 3 to 5
        jump_cost = self._options.motion_prior * appearance.usual[0] / (1 + self._frames_lost)
        scores, places = model.infer(maps, jump_cost)  # Eq. 6
        shift = refined_peak(scores, *places[0].tolist())
        if abs(shift).max() < 0.5 and is_still(self._resting, model.lattice.portrait(window)):
            shift[:] = 0
        stretch = refined_stretch(appearance.maps, places, shift)
        return model.sight(frame, window, appearance, shift, stretch)

    def _gate(self, sighting: Sighting, weights: Floats) -> NDArray[np.bool_]:
        """Which nodes may learn. The root sees all that hides any part, so weights count there."""
        passed = sighting.strengths > self._options.part_gate
        passed[0] = sighting.strengths[0] * weights.mean() > self._options.root_gate
        return passed

    def _accepts(
        self, frame: Frame, sighting: Sighting, avoid: Sequence[Box], *, afar: bool = False
    ) -> bool:
        if _share_inside(sighting.box, frame) < self._least_inside:
            return False
        likeness = self._presence.likeness(sighting)
        if self.result.found and not afar:
            return likeness >= _TO_KEEP
        needed = _TO_FIND_AFAR if afar else _TO_FIND_NEARBY
        return likeness >= needed and not is_taken(sighting.box, avoid)

    def _next_place(self, expected: Box) -> Box:
        """One of the eight windows around the expected one, a different one on each frame."""
        rows, columns = _AROUND[self._frames_lost % len(_AROUND)]
        cells = _AROUND_REACHES * self._options.search_cells
        return self.model.lattice.moved(expected, rows * cells, columns * cells)

    def _start_from(self, frame: Frame, box: Box) -> None:
        given = self.model.sight_given(frame, box)
        self._presence = Presence(given)
        self._least_inside = _LEAST_INSIDE * _share_inside(box, frame)
        self._resting = given.portrait
        """The object as it looked when its box last moved."""
        self._report(given, np.ones_like(given.weights[1:]))

    def _report(self, sighting: Sighting, weights: Floats) -> None:
        boxes = self.model.part_boxes(sighting.box, sighting.sample.stretch)
        parts = tuple(map(Part, boxes, weights.tolist()))
        hidden = np.maximum(weights, sighting.strengths[1:]).min() < _HIDDEN
        state = State.OCCLUDED if hidden else State.TRACKING
        self.result = Result(sighting.box, state, confidence(sighting), parts)
        self._frames_lost = 0
        if np.any(sighting.shift):
            self._resting = sighting.portrait

    def _report_lost(self, best: Sighting) -> None:
        parts = tuple(Part(part.box, 0.0) for part in self.result.parts)
        doubt = min(self._presence.likeness(best), _TO_KEEP)
        self.result = Result(self.result.box, State.LOST, doubt * confidence(best), parts)
        self._frames_lost += 1


def _share_inside(box: Box, frame: Frame) -> float:
    return box.intersection(frame.bounds).area / box.area
