"""Where a backward pass stops for good, so that it finds nothing in a scene before its object."""

from collections import deque

from parttrack.analysis.edges import TRAIL_LENGTH, Size, frames_to_leave
from parttrack.geometry import Box


class EntranceWatch:
    """Sees a backward pass's boxes, and says when it has gone back past its object's entrance.

    That is where the object came in by an edge or, with `stop_when_lost`, wherever it is lost.
    """

    def __init__(self, size: Size, *, stop_when_lost: bool) -> None:
        self._size, self._stop_when_lost = size, stop_when_lost
        self._trail: deque[tuple[int, Box]] = deque(maxlen=TRAIL_LENGTH)
        self.passed = False

    def vet(self, frame: int, box: Box | None) -> Box | None:
        """The tracker's `box`, or None if that is not the object."""
        if self._trail and not self._follows_on(frame, box):
            crossing = frames_to_leave(self._trail, self._size)
            if crossing is not None:
                self.passed = self._trail[-1][0] - frame > crossing
                return None
            self.passed = self._stop_when_lost and box is None
        if box is not None:
            self._trail.append((frame, box))
        return box

    def _follows_on(self, frame: int, box: Box | None) -> bool:
        """Whether `box` goes on from the last one. Only a small, fast object may jump."""
        if box is None:
            return False
        seen, last = self._trail[-1]
        width, height = self._size
        inside = min(last.x, last.y, width - last.x - last.w, height - last.y - last.h) > 0
        return box.iou(last) > 0 or (inside and seen == frame + 1)
