"""One track between two keyframes, from the pass that starts at each.

Each pass is judged by whether it arrives at the other keyframe. One that does has its error there
spread along it, so the track passes through both boxes. One that misses went wrong somewhere, most
likely where its confidence was low, and is believed less from there on.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from parttrack.analysis.edges import Size
from parttrack.geometry import Box
from parttrack.io.rows import Row
from parttrack.pipeline.bridging import bridged
from parttrack.pipeline.returns import row_without_box
from parttrack.pipeline.segments import Segment

type PassRows = Callable[[], Iterable[Row]]
"""Gives a pass's rows on a backward segment's frames, by rising frame, as often as it is called."""
type _Shift = tuple[float, float, float, float]
"""Of a box's centre, and of the logarithms of its width and height."""

_MISSED, _ARRIVED = 0.15, 0.5  # overlaps at the far keyframe
_SAME_PLACE = 0.3  # boxes that overlap less are not averaged
_STEADY_RISK = 0.02  # of even the most confident frame; a lost frame's is 1
_MIN_BELIEF = 0.05
_AGREEING = (0.2, 0.6)  # the overlaps at which the passes do not agree at all, and do fully
_MIN_RIVALRY = 0.3  # a box that only one pass vouches for is wrong more often


class _Estimate(NamedTuple):
    """What one pass says about one frame."""

    row: Row
    box: Box
    """Corrected by its share of the error at the far keyframe."""
    belief: float
    """From 0 to 1: whether the pass is still on the object, to judge by its arrival."""

    @property
    def weight(self) -> float:
        return self.belief * max(self.row.confidence, 1e-3) ** 3


@dataclass
class _Pass:
    """A pass's rows in brief. `first` is beside its own keyframe, and `last` beside the other."""

    first: Box | None = None
    last: Box | None = None
    risk: float = _STEADY_RISK
    arrival: float = 0.0
    error: _Shift = (0.0, 0.0, 0.0, 0.0)

    @classmethod
    def of(cls, rows: Iterable[Row], first_frame: int, last_frame: int) -> _Pass:
        summary = cls()
        for row in rows:
            summary.risk += _risk(row)
            summary.first = row.box if row.frame == first_frame else summary.first
            summary.last = row.box if row.frame == last_frame else summary.last
        return summary

    def check_arrival(self, other: _Pass, keyframe: Box) -> None:
        """The other pass's first box stands for its keyframe, moved by one frame."""
        if self.last is None:
            return
        goal = other.first if other.first and other.first.iou(self.last) > _MISSED else keyframe
        overlap = self.last.iou(goal)
        self.arrival = _ramp(overlap, _MISSED, _ARRIVED)
        self.error = _scaled(_difference(goal, self.last), _ramp(overlap, 0, _MISSED))

    def estimate(self, row: Row | None, risk_taken: float) -> _Estimate | None:
        share = risk_taken / self.risk
        belief = self.arrival + (1 - self.arrival) * (1 - share)
        if row is None or row.box is None or belief < _MIN_BELIEF:
            return None
        return _Estimate(row, _moved(row.box, _scaled(self.error, share)), belief)


def merged(segment: Segment, forward: PassRows, backward: PassRows, size: Size) -> Iterator[Row]:
    """The rows, by rising frame, on the frames of a backward `segment` between two boxes.

    It reads each pass twice and keeps only a few rows.
    """
    start, end = segment.toward, segment.keyframe
    assert start is not None
    assert start.box is not None
    assert end.box is not None
    ahead = _Pass.of(forward(), start.frame + 1, end.frame - 1)
    back = _Pass.of(backward(), end.frame - 1, start.frame + 1)
    ahead.check_arrival(back, end.box)
    back.check_arrival(ahead, start.box)

    def rows() -> Iterator[Row]:
        risk_ahead, risk_back = 0.0, back.risk - _STEADY_RISK
        for one, other in _paired(forward(), backward()):
            risk_ahead += _risk(one)
            estimates = ahead.estimate(one, risk_ahead), back.estimate(other, risk_back)
            risk_back -= _risk(other)
            row = one or other
            assert row is not None
            yield _combined(row, [estimate for estimate in estimates if estimate])

    return bridged(rows(), (start.frame, start.box), (end.frame, end.box), size)


def _combined(row: Row, estimates: list[_Estimate]) -> Row:
    if not estimates:
        return row_without_box(row)
    best, *rest = sorted(estimates, key=lambda estimate: -estimate.weight)
    box, agreement, rivalry = best.box, 0.0, _MIN_RIVALRY
    for other in rest:
        overlap, share = box.iou(other.box), other.weight / (best.weight + other.weight)
        if overlap >= _SAME_PLACE:
            box = _moved(box, _scaled(_difference(other.box, box), share))
        agreement, rivalry = _ramp(overlap, *_AGREEING), max(other.belief, rivalry)
    unconfirmed = best.belief * (1 - rivalry / 2)
    confidence = best.row.confidence * (unconfirmed + (1 - unconfirmed) * agreement)
    return replace(row, box=box, confidence=confidence, state=best.row.state, parts=())


def _paired(
    forward: Iterable[Row], backward: Iterable[Row]
) -> Iterator[tuple[Row | None, Row | None]]:
    """Each frame's two rows. A pass that has given its object up has none."""
    sides = ((row.frame, 0, row) for row in forward), ((row.frame, 1, row) for row in backward)
    for _, group in groupby(heapq.merge(*sides), lambda entry: entry[0]):
        rows = {side: row for _, side, row in group}
        yield rows.get(0), rows.get(1)


def _risk(row: Row | None) -> float:
    """How likely, compared with other frames, a pass is to have gone wrong on this one."""
    if row is None:
        return 0.0
    return 1.0 if row.box is None else (1 - row.confidence) ** 3 + _STEADY_RISK


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


def _difference(box: Box, origin: Box) -> _Shift:
    (x, y), (from_x, from_y) = box.centre, origin.centre
    return x - from_x, y - from_y, math.log(box.w / origin.w), math.log(box.h / origin.h)


def _scaled(shift: _Shift, share: float) -> _Shift:
    dx, dy, wider, taller = shift
    return dx * share, dy * share, wider * share, taller * share


def _moved(box: Box, shift: _Shift) -> Box:
    dx, dy, wider, taller = shift
    return box.shifted(dx, dy).scaled(math.exp(wider), math.exp(taller)) if any(shift) else box
