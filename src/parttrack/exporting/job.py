"""What a format is given to work from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from parttrack.analysis.stretches import Stretch
from parttrack.io.rows import whole_number
from parttrack.io.track_table import Progress, TrackTable
from parttrack.sam2.weights import Folder

_LONGEST_FIT = 301
_PLOT_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """The options of `export` that belong to some formats only."""

    every: int = 1
    boxes_only: bool = False
    model: Folder | None = None
    scale: float | None = None
    relative_to: int | None = None
    landmarks: Mapping[int, Sequence[float]] = field(default_factory=dict)
    angles: Sequence[Sequence[int]] = ()
    smooth: int = 9
    unit: str = ""
    plot: Path | None = None

    def __post_init__(self) -> None:
        if self.every < 1:
            raise ValueError(f"--every must be 1 or more, not {self.every}.")
        whole_number("every", self.every)
        if self.smooth not in range(3, _LONGEST_FIT + 1, 2):
            raise ValueError(
                f"--smooth must be an odd number of frames from 3 to {_LONGEST_FIT}, "
                f"not {self.smooth}."
            )
        if self.plot and self.plot.suffix.lower() not in _PLOT_SUFFIXES:
            raise ValueError(
                f"{self.plot} is not the name of a plot. End it in {', '.join(_PLOT_SUFFIXES)}."
            )
        self._check_coordinates()
        self._check_angles()

    @property
    def fixed_ids(self) -> list[int]:
        """The objects that motion is measured against."""
        return [*self.landmarks] if self.relative_to is None else [self.relative_to]

    @property
    def named_ids(self) -> list[int]:
        """Every object that these options name."""
        return [*self.fixed_ids, *(id for angle in self.angles for id in angle)]

    def _check_coordinates(self) -> None:
        if self.scale is not None and not 0 < self.scale < math.inf:
            raise ValueError(f"--scale is the length of one pixel, above 0; not {self.scale:g}.")
        if self.landmarks and (self.scale is not None or self.relative_to is not None):
            raise ValueError(
                "--landmark sets the scale and the origin: drop --scale and --relative-to."
            )
        if self.unit and not (self.scale or self.landmarks):
            raise ValueError("--unit names the unit of --scale or --landmark. Give one of those.")
        for id, place in self.landmarks.items():
            whole_number("A landmark's id", id)
            if np.shape(place) != (2,) or not np.isfinite(place).all():
                raise ValueError(f"Landmark {id} needs two finite coordinates, not {place!r}.")

    def _check_angles(self) -> None:
        for angle in self.angles:
            if np.shape(angle) != (3,) or len(set(angle)) < 3:
                raise ValueError(
                    f"An angle takes the ids of three different objects, not {angle!r}."
                )
        if len({angle[1] for angle in self.angles}) < len(self.angles):
            raise ValueError(
                "An object can be the vertex of one angle only. Export the others apart."
            )


@dataclass(frozen=True)
class ExportJob:
    track: TrackTable
    """The chosen objects."""
    whole: TrackTable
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
