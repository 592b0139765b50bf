"""Frames together with their true boxes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parttrack.evaluation.metrics import Values, is_box
from parttrack.media.source import open_source
from parttrack.synthetic import Scene

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class LabelledSequence:
    name: str
    footage: Path | Scene | NDArray[np.uint8]
    """A video or a folder of images; or RGB frames that are drawn or in memory."""
    truth: Values
    """x, y, w, h on each frame, from the corner (0, 0); NaN where there is no box."""
    skipped: int = 0
    """How many frames of the footage come before the sequence."""
    origin: int = 0
    """What the dataset's files call the first pixel: 1 in OTB."""
    unlabelled: tuple[int, ...] = ()
    """Frames of which nothing is known. Any other frame without a box lacks the target."""
    labels: Path | None = None

    def __post_init__(self) -> None:
        known = is_box(self.truth)
        if not known.any():
            raise ValueError(f"{self.name} has no true box to start from.")
        object.__setattr__(self, "truth", np.where(known[:, None], self.truth, np.nan))

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def first_box(self) -> int:
        """The first frame that has a true box."""
        return int(is_box(self.truth).argmax())

    @property
    def unscored(self) -> int:
        """How many frames have no true box."""
        return int((~is_box(self.truth)).sum())

    def head(self, frames: int | None) -> LabelledSequence:
        """This sequence, cut short after at most so many frames."""
        return replace(self, truth=self.truth[:frames])

    def frames(self) -> Iterator[Pixels]:
        numbers = range(self.skipped, self.skipped + len(self))
        if not isinstance(self.footage, Path):
            yield from (self.footage[number] for number in numbers)
            return
        count = 0
        for frame in open_source(self.footage).frames(numbers[0], numbers[-1]):
            count += 1
            # As `track` gives them, unless they are deeper than other libraries' trackers take.
            pixels = frame.pixels
            yield pixels if pixels.dtype == np.uint8 and pixels.ndim == 3 else frame.rgb
        if count != len(self):
            raise ValueError(f"{self.footage} gave {count} frames for {len(self)} labels.")

    def frames_at(self, numbers: Collection[int]) -> dict[int, Pixels]:
        if not isinstance(self.footage, Path):
            return {number: self.footage[self.skipped + number] for number in numbers}
        source = open_source(self.footage)
        return {number: source.frame(self.skipped + number).rgb for number in numbers}
