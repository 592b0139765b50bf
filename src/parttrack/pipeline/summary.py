"""What a run came to, in a few lines."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from parttrack.io.rows import Row
from parttrack.trackers.result import State

_STRETCHES_NAMED = 8


@dataclass
class _Losses:
    name: str
    frames: int = 0
    stretches: int = 0
    first_few: list[list[int]] = field(default_factory=list)
    ongoing: bool = False


class Summary:
    """Counts frames and lost stretches in rows that come in order, in constant memory."""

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
                name = f"Object {row.id}" + (f" ({row.label})" if row.label else "")
                self._objects[row.id] = _Losses(name)
            losses, lost = self._objects[row.id], row.state is State.LOST
            if lost:
                losses.frames += 1
                losses.stretches += not losses.ongoing
                if losses.stretches <= _STRETCHES_NAMED:
                    if not losses.ongoing:
                        losses.first_few.append([row.frame, row.frame])
                    losses.first_few[-1][1] = row.frame
            losses.ongoing = lost

    def losses(self) -> list[str]:
        """A line for each object that was ever lost."""
        lines = []
        for _, losses in sorted(self._objects.items()):
            spans = [f"{a}" if a == b else f"{a}-{b}" for a, b in losses.first_few]
            if losses.stretches > len(spans):
                spans.append(f"and {losses.stretches - len(spans)} more stretches")
            if spans:
                noun = "frame" if losses.frames == 1 else "frames"
                lines.append(f"{losses.name} was lost on {noun} {', '.join(spans)}.")
        return lines
