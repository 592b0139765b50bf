"""Keyframes, which go into a run, and rows, which come out of it."""

import re
import unicodedata
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

from parttrack.geometry import Box
from parttrack.trackers.boxes import as_box
from parttrack.trackers.result import Part, State


class Column(NamedTuple):
    dtype: str
    """Its NumPy type in a `TrackTable`, where labels and states are held as numbers."""
    format: str
    """Its format specification in a track file."""


COLUMNS = {
    "frame": Column("i8", "d"),
    "time": Column("f8", ".6f"),
    "id": Column("i8", "d"),
    "label": Column("i4", "s"),
    **dict.fromkeys("xywh", Column("f8", ".4f")),
    "confidence": Column("f8", ".4f"),
    "state": Column("i1", "s"),
    "keyframe": Column("?", "d"),
}
"""The schema of a row, for track files, tables and JSON alike."""
LABEL, BOX, STATE = 3, slice(4, 8), 9
"""Positions in `COLUMNS`."""
_BLANKS = re.compile(r"[\s\x00-\x1f]+")


@dataclass(frozen=True, slots=True)
class Keyframe:
    """The user's box for one object, which holds until that object's next keyframe."""

    frame: int
    id: int
    box: Box | None
    """(x, y, w, h) on that frame, where a fresh tracker starts; None marks the object absent."""
    label: str = ""
    """If empty, the object keeps the label of its other keyframes."""
    place: str = field(default="", compare=False, repr=False, kw_only=True)
    """The file and line that it was read from, for messages."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "frame", whole_number("frame", self.frame))
        object.__setattr__(self, "id", whole_number("id", self.id))
        if self.box is not None:
            object.__setattr__(self, "box", as_box(self.box))
        if not isinstance(self.label, str):
            raise TypeError(f"A label is text, not {self.label!r}.")
        object.__setattr__(self, "label", one_line(self.label))


@dataclass(frozen=True, slots=True)
class Row:
    """One object on one frame: a line of a track file."""

    frame: int
    time: float | None
    """Seconds since the source's first frame; None for images without a frame rate."""
    id: int
    label: str
    box: Box | None
    """None when the object is lost or absent."""
    confidence: float
    state: State
    keyframe: bool
    """Whether the user gave this row."""
    parts: tuple[Part, ...] = field(default=(), compare=False, repr=False)
    """The tracker's parts and their weights. Track files do not hold them."""

    def cells(self) -> list[Any]:
        """The values of `COLUMNS`, with None for what the row lacks."""
        box = self.box or (None,) * 4
        known = self.frame, self.time, self.id, self.label
        return [*known, *box, self.confidence, self.state, self.keyframe]


def one_line(label: str) -> str:
    """`label` with each run of spaces and control characters as one plain space.

    Accents are composed, or labels that look the same could be two classes.
    """
    return unicodedata.normalize("NFC", _BLANKS.sub(" ", label).strip())


def whole_number(name: str, value: object) -> int:
    message = f"{name} must be a whole number from 0 up, not {value!r}."
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(message)
    if not 0 <= int(value) < 2**63:
        raise ValueError(message)
    return int(value)
