"""What every source has in common: numbered, timed, upright frames."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

MAX_PIXELS = 80_000_000
_MIN_RATE, _MAX_RATE = 0.0001, 10_000_000

type Bytes = NDArray[np.uint8]
type Frames = Generator[SourceFrame]


class BrokenSourceError(OSError):
    """A source that began well is damaged, cut short or has stalled. Earlier frames are good."""


class SourceFrame:
    """One frame of a source, as a viewer shows it."""

    garbled = False
    """Whether the decoder had to conceal errors in it."""

    def __init__(self, index: int, time: float | None) -> None:
        self.index = index
        """The frame's number, counted from 0."""
        self.time = time
        """Seconds since the first frame; None for images without a frame rate."""

    @property
    def rgb(self) -> Bytes:
        """The picture to show, as (height, width, 3) bytes of SDR. Do not write to it."""
        raise NotImplementedError

    @property
    def pixels(self) -> NDArray[Any]:
        """What trackers are given: `rgb`, but without tone mapping or loss of grey bit depth."""
        return self.rgb


class Source(ABC):
    """A video, a series of images or a live stream. Iterating gives each `SourceFrame`."""

    name: str
    width: int
    height: int
    rate: Fraction | None
    """The nominal frames a second. Frames carry their own, true times."""
    pixel_aspect = Fraction(1)
    """How much wider than high a viewer shows each pixel."""
    live = False
    dropped = 0
    """How many frames of a live source were skipped to keep up."""
    ended = False
    """Whether a live source has been read to its end."""

    @abstractmethod
    def frames(self, start: int = 0, end: int | None = None) -> Frames:
        """Frames `start` to `end`, inclusive, or as many of them as there are.

        Frame N is always the one that reading from the beginning gives. Unless the source is
        live, any number of these iterators may be open at once, on any threads.
        """

    @abstractmethod
    def count(self) -> int:
        """The exact number of frames. For a video, the first call reads through the file."""

    def estimated_count(self) -> int | None:
        """The number of frames as far as it is known at no cost."""
        return self.count()

    def times(self) -> NDArray[np.float64] | None:
        """Every frame's time, at the cost of `count`; None if they have none."""
        return None if self.rate is None else np.arange(self.count()) / float(self.rate)

    def frames_backward(self, start: int, end: int = 0) -> Frames:
        """Frames `start` down to `end`, inclusive, in bounded memory."""
        return (self.frame(index) for index in range(start, end - 1, -1))

    def frame(self, index: int) -> SourceFrame:
        """One frame. To fetch many near each other, use a `FrameBrowser`."""
        if index >= 0:
            for frame in self.frames(index, index):
                return frame
        raise ValueError(self.lacks(index))

    def seek_point_before(self, index: int) -> int:
        """The nearest frame, at or before `index`, that can be read without decoding others."""
        return index

    def lacks(self, index: int) -> str:
        """The message for a frame that is not there."""
        return f"{self.name} has no frame {index}: its frames are 0 to {self.count() - 1}."

    def close(self) -> None:  # noqa: B027
        """Release a live source. Files are open only while they are being iterated."""

    def __iter__(self) -> Iterator[SourceFrame]:
        return self.frames()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def given_rate(fps: float) -> Fraction:
    """`fps` as a ratio that FFmpeg can hold; `ValueError` if it is no frame rate."""
    if not _MIN_RATE <= fps <= _MAX_RATE:
        raise ValueError(
            f"fps must be from {_MIN_RATE} to {_MAX_RATE:,} frames a second, not {fps:g}."
        )
    return Fraction(fps).limit_denominator(min(100_000, int(2**30 / fps)))


def over_black(rgba: Image.Image) -> Bytes:
    """The picture composited over black. Dropping alpha would reveal what was transparent."""
    return np.asarray(Image.merge("RGB", rgba.convert("RGBa").split()[:3]))


def garbled_from(name: str, index: int, advice: str) -> BrokenSourceError:
    return BrokenSourceError(
        f"{name} is damaged from frame {index} on: pictures are garbled, "
        f"and frames may be missing. {advice}"
    )


def too_large(name: str) -> ValueError:
    return ValueError(
        f"{name} is past the limit of {MAX_PIXELS // 10**6} megapixels a frame. Scale it down."
    )
