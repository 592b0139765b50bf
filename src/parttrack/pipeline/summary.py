"""What a run came to, in a few lines."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from parttrack.io.rows import Row
from parttrack.text import frame_ranges, object_title
from parttrack.trackers.result import State

_RANGES_NAMED = 8


@dataclass
class _Losses:
    name: str
    ranges: int = 0
    first_few: list[list[int]] = field(default_factory=list)
    ongoing: bool = False


class RunSummary:
    """Counts frames and ranges of lost frames in rows that come in order, in constant memory."""

    def __init__(self) -> None:
        self.frames = 0
        self._objects: dict[int, _Losses] = {}

    @property
    def objects(self) -> int:
        return len(self._objects)

    def add(self, rows: Iterable[Row]) -> None:
        """Take one frame's rows."""
        self.frames += 1
        for row in rows:
            if row.id not in self._objects:
                self._objects[row.id] = _Losses(object_title(row.id, row.label))
            losses, lost = self._objects[row.id], row.state is State.LOST
            if lost:
                losses.ranges += not losses.ongoing
                if losses.ranges <= _RANGES_NAMED:
                    if not losses.ongoing:
                        losses.first_few.append([row.frame, row.frame])
                    losses.first_few[-1][1] = row.frame
            losses.ongoing = lost

    def losses(self) -> list[str]:
        """A line for each object that was ever lost."""
        return [
            f"{lost.name} was lost on "
            f"{frame_ranges(lost.first_few, lost.ranges - len(lost.first_few))}."
            for _, lost in sorted(self._objects.items())
            if lost.ranges
        ]
