"""Other places to look for an object that is doubtful or lost, likeliest first."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from parttrack.geometry import Box
from parttrack.learning.histograms import Histograms
from parttrack.trackers.fusion.appearance import AppearanceModel
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.redetection import Redetector
from parttrack.trackers.fusion.states import Phase, Status
from parttrack.vision.frame import Frame

SAME_PLACE = 0.5  # IoU
_REMEMBERED_PLACES = 12
_RECOGNISE_EVERY = 6  # lost frames; it takes a turn of the near search


class Proposer:
    def __init__(self, options: FusionOptions) -> None:
        self._redetector = (
            Redetector(np.random.default_rng(options.seed)) if options.search else None
        )
        self._tried: deque[Box] = deque(maxlen=_REMEMBERED_PLACES)
        """Places lately proposed, which are passed over so that the next best get a turn."""

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave."""
        self.last_seen = box
        if self._redetector:
            self._redetector.fit(frame, box)

    def learn(self, frame: Frame, box: Box) -> None:
        self.last_seen = box
        if self._redetector:
            self._redetector.learn(frame, box)

    def places(
        self, frame: Frame, expected: Box, status: Status, appearance: AppearanceModel
    ) -> Iterator[Box]:
        if status.phase.found:
            self._tried.clear()
        turn, step = divmod(status.frames_lost, _RECOGNISE_EVERY)
        if self._redetector and step == 2:
            yield from filter(None, [appearance.recogniser.best_place(frame, expected, turn)])
            return
        for place in self._scan(frame, expected, status, appearance.localiser.histograms):
            if not any(place.iou(tried) > SAME_PLACE for tried in self._tried):
                if status.phase is Phase.REDETECTING:
                    self._tried.append(place)
                yield place
        self._tried.clear()  # all have had their turn

    def _scan(
        self, frame: Frame, expected: Box, status: Status, colours: Histograms
    ) -> Iterator[Box]:
        if self._redetector is None:
            return iter(())
        # The near search alternates between where it should be by now and where it was last seen.
        unmoved = expected.centred_on(self.last_seen)
        if status.phase is Phase.REDETECTING and status.frames_lost % 2:
            return self._redetector.anywhere(frame, unmoved, colours)
        return self._redetector.around(
            frame, unmoved if status.frames_lost % 4 else expected, colours
        )
