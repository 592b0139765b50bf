"""Boxes, labels and trails."""

from collections import deque

from parttrack.io.track_table import TrackTable
from parttrack.media.canvas import Canvas
from parttrack.media.drawing import draw_trail
from parttrack.rendering.overlay import draw_rows

_TRAIL_SECONDS = 1.5
_TRAIL_POINTS = 10, 300


class Boxes:
    def __init__(self, track: TrackTable, rate: float) -> None:
        self._rows = track.rows()
        self._next = next(self._rows, None)
        fewest, most = _TRAIL_POINTS
        self._length = min(max(round(rate * _TRAIL_SECONDS), fewest), most)
        self._trails: dict[int, deque[tuple[float, float]]] = {}

    def apply(self, frame: int, canvas: Canvas) -> Canvas:
        rows = []
        while self._next and self._next.frame == frame:
            rows.append(self._next)
            self._next = next(self._rows, None)
        # A trail ends with its box: a line across a gap would be a guess.
        earlier, self._trails = self._trails, {}
        for row in rows:
            if row.box:
                trail = self._trails[row.id] = earlier.get(row.id, deque(maxlen=self._length))
                trail.append(row.box.centre)
                draw_trail(canvas, row.id, trail)
        draw_rows(canvas, rows)
        return canvas
