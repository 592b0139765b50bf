"""What a tracker says about one frame."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from parttrack.geometry import Box


class State(StrEnum):
    TRACKING = "tracking"
    OCCLUDED = "occluded"
    """Partly hidden, but still located."""
    LOST = "lost"
    ABSENT = "absent"
    """The user said that the object is not there. Rows have this state; trackers never do."""


class Part(NamedTuple):
    """A piece of the object, and how far it is trusted: 0 when hidden, 1 when as expected."""

    box: Box
    weight: float


@dataclass(frozen=True, slots=True)
class Result:
    box: Box
    """Always finite: when lost, the last estimate."""
    state: State
    confidence: float
    """From 0 to 1, comparable between videos."""
    parts: tuple[Part, ...] = ()

    @property
    def found(self) -> bool:
        return self.state is not State.LOST
