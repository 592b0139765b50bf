"""Each object's state and confidence on every frame, small enough to keep a page up to date."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from parttrack.analysis.stretches import DOUBTFUL_BELOW
from parttrack.io.rows import Row
from parttrack.trackers.result import State

_CODES = {State.TRACKING: 1, State.OCCLUDED: 2, State.LOST: 3, State.ABSENT: 4}
_UNSURE = 5
_LEVELS = 32


class Timeline:
    """A byte a frame: 32 times the state's code, plus the confidence in 31sts; 0 for no row."""

    def __init__(self, frames: int) -> None:
        self._frames = frames
        self._lanes: dict[int, bytearray] = defaultdict(lambda: bytearray(frames))
        self._touched: list[int] = []
        self._reset_at = 0

    @property
    def version(self) -> int:
        return self._reset_at + len(self._touched)

    def reset(self, rows: Iterable[Row]) -> None:
        self._reset_at, self._touched = self.version + 1, []
        self._lanes.clear()
        self._mark(rows)

    def add(self, frame: int, rows: Iterable[Row]) -> None:
        self._mark(rows)
        self._touched.append(frame)

    def since(self, version: int) -> dict[str, Any]:
        """What a reader who has `version` lacks: the lanes from frame `start`, or all anew."""
        anew = not self._reset_at <= version <= self.version
        frames = [0, self._frames - 1] if anew else self._touched[version - self._reset_at :]
        start, stop = (min(frames), max(frames) + 1) if frames else (0, 0)
        lanes = {str(id): b64encode(lane[start:stop]).decode() for id, lane in self._lanes.items()}
        return {"version": self.version, "anew": anew, "start": start, "lanes": lanes}

    def _mark(self, rows: Iterable[Row]) -> None:
        for row in rows:
            level = round(row.confidence * (_LEVELS - 1))
            code = _UNSURE if row.box and row.confidence < DOUBTFUL_BELOW else _CODES[row.state]
            self._lanes[row.id][row.frame] = code * _LEVELS + level
