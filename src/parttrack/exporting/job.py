"""What a format is given to work from."""

import math
from dataclasses import dataclass, field

from parttrack.analysis.stretches import Stretch
from parttrack.io.rows import whole_number
from parttrack.io.track_table import Progress, TrackTable

_LONGEST_FIT = 301


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    every: int = 1
    """A training set takes one frame in so many."""
    scale: float | None = None
    """The real length of one pixel."""
    relative_to: int | None = None
    """The id of a fixed landmark, from which motion is measured."""
    smooth: int = 9
    """The number of frames that each velocity is fitted to."""

    def __post_init__(self) -> None:
        if self.every < 1:
            raise ValueError(f"--every must be 1 or more, not {self.every}.")
        whole_number("every", self.every)
        if self.scale is not None and not 0 < self.scale < math.inf:
            raise ValueError(f"--scale is the length of one pixel, above 0; not {self.scale:g}.")
        if self.smooth not in range(3, _LONGEST_FIT + 1, 2):
            raise ValueError(
                f"--smooth must be an odd number of frames from 3 to {_LONGEST_FIT}, "
                f"not {self.smooth}."
            )


@dataclass(frozen=True)
class ExportJob:
    track: TrackTable
    landmark: TrackTable | None
    stretches: list[Stretch]
    """Where the objects have no box, or a doubtful one."""
    options: ExportOptions
    progress: Progress
    remarks: list[str] = field(default_factory=list)
    """What the user should know of the result."""

    def id_shift(self, reason: str) -> int:
        """What to add to each id in a format that has no id 0, for this `reason`."""
        if self.track.ids[0] > 0:
            return 0
        self.remarks.append(f"{reason}, so each id is one higher than in the track.")
        return 1
