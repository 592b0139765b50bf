"""Objects that a detector starts, confirms and ends, and that trackers carry between its runs."""

import math
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, product
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from parttrack.analysis.edges import Size
from parttrack.analysis.stretches import DOUBTFUL_BELOW
from parttrack.geometry import Box
from parttrack.io.detections_file import DetectorBox
from parttrack.pipeline.returns import ExitWatch
from parttrack.trackers.boxes import checked_box
from parttrack.trackers.contract import Picture
from parttrack.trackers.multi import MultiTracker
from parttrack.trackers.result import Result
from parttrack.vision.frame import Frame

FORGET_AFTER = 150
_SAME_OBJECT_OVERLAP = 0.3
_DUPLICATE_OVERLAP = 0.6
_MAX_SIZE_RATIO = 2.5


class _Patience(NamedTuple):
    """An object is dropped once the detector has missed it on so many runs and for so long."""

    runs: int
    frames: int


_UNCONFIRMED, _CONFIRMED = _Patience(2, 10), _Patience(3, 30)
_ESTABLISHED = 3  # detections


@dataclass(eq=False)
class DetectedObject:
    key: int
    """Of its tracker."""
    kind: Hashable
    last_seen: Box
    exit: ExitWatch
    id: int | None = None
    """Given when it is confirmed."""
    detection: Box | None = None
    """Its detection on the latest frame."""
    hits: int = 0
    last_hit: int = 0
    last_vouched: int = 0
    """The latest frame on which its tracker was trusted to stand in for the detector."""
    misses: int = 0
    """Runs since then that did not detect it, though its tracker had it in sight."""
    frames_lost: int = 0
    strayed: bool = False
    """Whether its tracker, with one detection to go by, lost it and took something far away."""
    dropped: bool = False


class Associator:
    """Matches detections to objects. Each object gets a tracker in `trackers`.

    An object gets its id with its `confirm_after`th detection, or on the first frame. One that is
    lost is dropped once it has left the picture or after `forget_after` frames; None keeps it.
    With `trust_tracker`, missed detections end an established object only if its tracker doubts.
    """

    def __init__(
        self,
        trackers: MultiTracker,
        *,
        confirm_after: int = 2,
        forget_after: int | None = FORGET_AFTER,
        trust_tracker: bool = False,
    ) -> None:
        if not (isinstance(confirm_after, int) and confirm_after >= 1):
            raise ValueError(
                f"confirm_after must be a whole number from 1 up, not {confirm_after!r}."
            )
        self._trackers, self._trust_tracker = trackers, trust_tracker
        self._confirm_after, self._forget_after = confirm_after, forget_after
        self.objects: list[DetectedObject] = []
        """Oldest first."""
        self._keys, self._ids = count(), count(1)
        self._frame = -1

    def result(self, known: DetectedObject) -> Result:
        return self._trackers[known.key]

    def update(self, frame: Picture, detections: Iterable[DetectorBox] | None = None) -> None:
        """Go on to the next frame. None means that the detector did not run on it."""
        checked = None if detections is None else Frame(frame)  # before anything changes
        self._trackers.update(frame)
        self._frame += 1
        for known in self.objects:
            known.detection, result = None, self.result(known)
            if result.found and known.frames_lost and known.hits < self._confirm_after:
                known.strayed = known.strayed or not _nearness(result.box, known.last_seen)
        if checked is not None and detections is not None:
            size = checked.width, checked.height
            self._take(frame, _usable(detections, size), size)
        for known in self.objects:
            result = self.result(known)
            known.frames_lost = 0 if result.found else known.frames_lost + 1
            known.last_seen = result.box if result.found else known.last_seen
            known.exit.note(self._frame, result.box if result.found else None)
            if self._is_vouched_for(known):
                known.last_vouched = self._frame
            known.dropped = known.dropped or self._is_over(known)
            if known.dropped:
                self._trackers.remove(known.key)
        self.objects = [known for known in self.objects if not known.dropped]

    def _take(self, frame: Picture, detections: list[DetectorBox], size: Size) -> None:
        pairs = self._match(detections)
        taken = [detections[row] for row in pairs]
        for row, detected in enumerate(detections):
            if known := pairs.get(row):
                self._trackers.correct(known.key, frame, detected.box)
            elif any(_is_duplicate(detected, other) for other in taken):
                continue
            else:
                known = DetectedObject(
                    next(self._keys), detected.kind, detected.box, ExitWatch(size)
                )
                self._trackers.add(known.key, frame, detected.box)
                self.objects.append(known)
                taken.append(detected)
            self._hit(known, detected.box, size)
        for known in self.objects:
            if known.detection is None:
                self._miss(known, taken)

    def _match(self, detections: Sequence[DetectorBox]) -> dict[int, DetectedObject]:
        """By each detection's index. Confirmed objects choose first.

        A box that is only near will do if none overlaps, unless the object has been missed since.
        """
        pairs: dict[int, DetectedObject] = {}
        for score, confirmed in product((_overlap, _nearness), (True, False)):
            rows = [row for row in range(len(detections)) if row not in pairs]
            free = [
                known
                for known in self.objects
                if (known.id is not None) == confirmed and known not in pairs.values()
                if not known.strayed and (score is _overlap or not known.misses)
            ]
            scores = np.zeros((len(rows), len(free)))
            for (i, row), (j, known) in product(enumerate(rows), enumerate(free)):
                if known.kind == detections[row].kind:
                    scores[i, j] = score(detections[row].box, self.result(known).box)
            best = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
            pairs |= {rows[i]: free[j] for i, j in best if scores[i, j]}
        return pairs

    def _hit(self, known: DetectedObject, box: Box, size: Size) -> None:
        known.detection, known.last_hit = box, self._frame
        known.hits, known.misses = known.hits + 1, 0
        if known.exit.has_left:
            known.exit = ExitWatch(size)
        if known.id is None and (known.hits >= self._confirm_after or not self._frame):
            known.id = next(self._ids)

    def _miss(self, known: DetectedObject, taken: Sequence[DetectorBox]) -> None:
        result = self.result(known)
        if known.id is not None and not result.found:
            return  # the tracker and the detector agree that it is hidden
        known.misses += 1
        # One real object may pass behind another, so a confirmed one is given time.
        if known.id is None or (
            known.misses > 1 and self._frame - known.last_hit >= _UNCONFIRMED.frames
        ):
            known.dropped = any(
                _is_duplicate(DetectorBox(result.box, known.kind), one) for one in taken
            )

    def _is_vouched_for(self, known: DetectedObject) -> bool:
        result = self.result(known)
        doubts = result.found and result.confidence < DOUBTFUL_BELOW
        return self._trust_tracker and known.hits >= _ESTABLISHED and not doubts

    def _is_over(self, known: DetectedObject) -> bool:
        patience = _CONFIRMED if known.hits >= self._confirm_after else _UNCONFIRMED
        unconfirmed_for = self._frame - max(known.last_hit, known.last_vouched)
        if known.misses >= patience.runs and unconfirmed_for >= patience.frames:
            return True
        if self._forget_after is None:
            return False
        # Whatever comes in next by that edge is more likely a new object than this one.
        return known.exit.is_gone(self._frame) or known.frames_lost >= max(self._forget_after, 1)


def _usable(detections: Iterable[DetectorBox], size: Size) -> list[DetectorBox]:
    """Detectors now and then give a sliver or a box outside the picture; those are passed over."""
    usable = []
    for box, kind in detections:
        with suppress(ValueError):
            usable.append(DetectorBox(checked_box(box, *size), kind))
    return usable


def _overlap(box: Box, other: Box) -> float:
    overlap = box.iou(other)
    return overlap if overlap >= _SAME_OBJECT_OVERLAP else 0.0


def _nearness(box: Box, other: Box) -> float:
    """Above 0 if the boxes are of a size and within that size, as when a tracker has lagged."""
    small, large = sorted(math.sqrt(each.area) for each in (box, other))
    if large > _MAX_SIZE_RATIO * small:
        return 0.0
    return max(1 - math.dist(box.centre, other.centre) / large, 0.0)


def _is_duplicate(one: DetectorBox, other: DetectorBox) -> bool:
    return one.kind == other.kind and one.box.iou(other.box) >= _DUPLICATE_OVERLAP
