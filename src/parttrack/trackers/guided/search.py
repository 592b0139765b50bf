"""Where to look for a lost object: at `fusion`'s leads, and in wide crops that cover the frame."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.trackers.guided.crop import coverage
from parttrack.trackers.guided.schedule import Urgency

_NEAR_REACH, _FAR_REACH = 8.0, 11.0  # a crop's side, in objects
_LEAST_LIKENESS = 0.6  # of a place that deserves a close look
_DISTANCE_COST = 0.01  # of likeness, for each size of the object
_REMEMBERED_TURNS = 4
_FRESH_LOSS = 3  # frames

Scan = Callable[[Box], Floats | None]
"""For a region, how like the object each cell of a grid over it is; None if it is blank."""


class _Turn(Enum):
    NEAR = auto()
    """Scan a wide crop around `fusion`'s place."""
    TILE = auto()
    """Scan the next tile of the frame."""
    PLACE = auto()
    """Look at `fusion`'s place."""
    LEAD = auto()
    """Look at another place, which `fusion` thinks possible."""
    CONFIRM = auto()
    """Look at `fusion`'s place, to which the previous look moved it."""


_CYCLE = _Turn.NEAR, _Turn.TILE, _Turn.PLACE


class Search:
    """The progress of the search during one loss. `last` is where the object was last found."""

    def __init__(self, last: Box, *, was_hidden: bool = False) -> None:
        self.last, self._was_hidden = last, was_hidden
        self.is_confirming = False
        self._turn, self._cycled = _Turn.PLACE, 0
        self._tried = deque[Box | None](maxlen=_REMEMBERED_TURNS)
        """The latest places. They are passed over, so that the next best get a look."""
        self._tried_in_tile = defaultdict[Box, deque[Box | None]](
            partial(deque, maxlen=_REMEMBERED_TURNS)
        )

    def urgency(self, frames_lost: int) -> Urgency:
        # A hidden object is likely to reappear, and a hasty search would only find a look-alike.
        if frames_lost <= _FRESH_LOSS and not self._was_hidden:
            return Urgency.RESCUE
        return Urgency.ALARM if self.is_confirming else Urgency.ROUTINE

    def next_place(self, own: Box, lead: Box | None, frame: Box, scan: Scan) -> Box | None:
        """Take a turn, given `fusion`'s `own` box and its `lead`: a place for a close look."""
        self._turn, tried = self._next_turn(lead), self._tried
        match self._turn:
            case _Turn.PLACE | _Turn.CONFIRM:
                return own
            case _Turn.LEAD:
                place = lead
            case _Turn.NEAR:
                side = _side(_NEAR_REACH, self.last, frame)
                place = self._likeliest(Box.around(*own.centre, side, side), frame, scan)
            case _Turn.TILE:
                tile = _tile(self._cycled // len(_CYCLE), self.last, frame)
                place, tried = self._likeliest(tile, frame, scan), self._tried_in_tile[tile]
        tried.append(place)
        return place

    def note(self, *, sighted: bool) -> None:
        """Take the end of a look. A sighting gets a second look, but never a third."""
        self.is_confirming = sighted and self._turn is not _Turn.CONFIRM

    def _next_turn(self, lead: Box | None) -> _Turn:
        if self.is_confirming:
            return _Turn.CONFIRM
        is_new = lead and not any(lead.iou(tried) for tried in self._tried if tried)
        if is_new and self._turn is not _Turn.LEAD:
            return _Turn.LEAD
        self._cycled += 1
        return _CYCLE[(self._cycled - 1) % len(_CYCLE)]

    def _likeliest(self, region: Box, frame: Box, scan: Scan) -> Box | None:
        if (likeness := scan(region)) is None:
            return None
        side = len(likeness)
        is_open = coverage(frame, region, side) & (likeness >= _LEAST_LIKENESS)
        for tried in filter(None, [*self._tried, *self._tried_in_tile.get(region, ())]):
            is_open &= ~coverage(tried.scaled(2), region, side)
        if not is_open.any():
            return None
        centres = (np.argwhere(is_open)[:, ::-1] + 0.5) / side * region[2:] + region[:2]
        distances = np.hypot(*(centres - self.last.centre).T) / math.sqrt(self.last.area)
        x, y = centres[np.argmax(likeness[is_open] - _DISTANCE_COST * distances)].tolist()
        return Box.around(x, y, self.last.w, self.last.h)


def _tile(number: int, last: Box, frame: Box) -> Box:
    """One of the crops that cover the frame, the nearest to `last` first."""
    side = _side(_FAR_REACH, last, frame)
    centres = [
        (x, y) for x in _centres(frame.w, side, last.w) for y in _centres(frame.h, side, last.h)
    ]
    centres.sort(key=lambda centre: math.dist(centre, last.centre))
    return Box.around(*centres[number % len(centres)], side, side)


def _side(reach: float, last: Box, frame: Box) -> float:
    side = max(reach * math.sqrt(last.area), 3 * last.w, 3 * last.h)
    return min(side, max(frame.w, frame.h, 2 * last.w, 2 * last.h))


def _centres(length: float, side: float, overlap: float) -> list[float]:
    """The middles of the fewest tiles that cover `length` and overlap by `overlap`."""
    if length <= side:
        return [length / 2]
    count = math.ceil((length - side) / (side - overlap)) + 1
    return list(np.linspace(side / 2, length - side / 2, count).tolist())
