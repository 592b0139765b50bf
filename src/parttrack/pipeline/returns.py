"""Objects that are found again after they left the picture, and may be someone else.

The next car through the same door looks much like the last. So such a *return* gives way to any
object that the user has boxed in its place: forward from that keyframe, and back from it.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from parttrack.analysis.edges import TRAIL_LENGTH, Size, frames_to_leave
from parttrack.geometry import Box, is_taken
from parttrack.io.rows import Row
from parttrack.trackers.result import State


class ExitWatch:
    """Sees a forward pass's boxes, and knows whether its object has left since its keyframe."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self._trail: deque[tuple[int, Box]] = deque(maxlen=TRAIL_LENGTH)
        self._gone_by: int | None = None

    @property
    def has_left(self) -> bool:
        return self._gone_by is not None

    def is_gone(self, frame: int) -> bool:
        """Whether it has left, and has had the time to get wholly out by `frame`."""
        return self._gone_by is not None and frame > self._gone_by

    def note(self, frame: int, box: Box | None) -> None:
        if self._gone_by is None and box is None:
            crossing = frames_to_leave(self._trail, self._size)
            self._gone_by = None if crossing is None else self._trail[-1][0] + crossing
        elif box and (self._gone_by is None or self._is_still_crossing(frame, box)):
            self._gone_by = None
            self._trail.append((frame, box))

    def _is_still_crossing(self, frame: int, box: Box) -> bool:
        return frame <= (self._gone_by or 0) and box.iou(self._trail[-1][1]) > 0


class Origin(Enum):
    """How a row was reached."""

    FORWARD = auto()
    RETURN = auto()
    """Forward, after its object had left."""
    BACKWARD = auto()
    """Backward, or from both sides."""


def without_false_returns(rows: Sequence[tuple[Row, Origin]]) -> list[Row]:
    """One frame's rows, in which a return that lies on a box from a backward pass is lost."""
    claims = [row.box for row, origin in rows if row.box and origin is Origin.BACKWARD]
    return [
        row_without_box(row)
        if origin is Origin.RETURN and row.box and is_taken(row.box, claims)
        else row
        for row, origin in rows
    ]


def row_without_box(row: Row, state: State = State.LOST) -> Row:
    return replace(row, box=None, confidence=0.0, state=state, parts=())
