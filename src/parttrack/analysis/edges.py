"""Whether an object's last boxes show it leaving the picture. Entering is leaving, reversed."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parttrack.geometry import Box

type Size = tuple[int, int]
"""A picture's width and height."""
type Trail = Sequence[tuple[int, Box]]
"""Frames and boxes, in the order that ends beside a gap."""

TRAIL_LENGTH = 13
_SPANS = (3, 6, 12)  # in boxes; several, since a box may stall at the edge before it is lost
_MIN_TRAVEL = 0.15  # of the box's size; less may be jitter
_GONE = 0.15  # with this share of its box inside, an object counts as outside
_MAX_FRAMES_TO_EDGE = 2
_MAX_CROSSING_FRAMES = 60


class _Approach(NamedTuple):
    """A box's motion toward one edge, in frames from when it was last seen."""

    reaches: float
    clears: float


def frames_to_leave(trail: Trail, size: Size, *, seen: bool = True) -> int | None:
    """For how many more frames a part of the object shows; None if it is not leaving.

    It must have been `seen` to reach the edge, or else only be heading for one that is near.
    """
    limit = _MAX_FRAMES_TO_EDGE if seen else _MAX_CROSSING_FRAMES
    times = [way.clears for way in _approaches(trail, size) if way.reaches <= limit]
    soonest = min(times, default=math.inf)
    return math.floor(soonest) if soonest <= _MAX_CROSSING_FRAMES else None


def _approaches(trail: Trail, size: Size) -> Iterator[_Approach]:
    frame, box = trail[-1]
    earlier = [trail[max(len(trail) - 1 - span, 0)] for span in _SPANS]
    for edge, depth in enumerate(_depths(box, size)):
        length = (box.w, box.h)[edge % 2]
        if depth <= _GONE * length:
            yield _Approach(0, 0)
            continue
        for then, old in earlier:
            travel = _depths(old, size)[edge] - depth
            if travel >= _MIN_TRAVEL * length:
                speed = travel / abs(frame - then)
                yield _Approach((depth - length) / speed, (depth - _GONE * length) / speed)


def _depths(box: Box, size: Size) -> tuple[float, float, float, float]:
    """From the left, top, right and bottom edge to the box's far side.

    That side moves with the object even if a tracker cuts its box to the picture.
    """
    return box.x + box.w, box.y + box.h, size[0] - box.x, size[1] - box.y
