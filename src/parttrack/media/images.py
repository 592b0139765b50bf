"""A series of image files as a source."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from parttrack.media.frames import (
    MAX_PIXELS,
    BrokenSourceError,
    Bytes,
    Frames,
    Source,
    SourceFrame,
    given_rate,
    over_black,
    too_large,
)
from parttrack.media.hyperstack import PILLOW_ERRORS, StackLayout, stack_layout

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
_HIGH_BIT_DEPTH_MODES = {"I", "I;16", "I;16L", "I;16B", "F"}


def list_images(folder: Path) -> list[Path]:
    """The images in `folder` in numeric order, without hidden files and other strays."""

    def numeric(path: Path) -> tuple[list[int | str], str]:
        pieces = re.split(r"(\d+)", path.stem.casefold())
        return [int(text) if place % 2 else text for place, text in enumerate(pieces)], path.name

    return sorted(
        (
            path
            for path in folder.iterdir()
            if path.suffix.lower() in IMAGE_SUFFIXES
            and not path.name.startswith(".")
            and not path.is_dir()
        ),
        key=numeric,
    )


class ImageFrame(SourceFrame):
    def __init__(
        self,
        index: int,
        time: float | None,
        pixels: NDArray[Any],
        display_range: tuple[float, float],
    ) -> None:
        super().__init__(index, time)
        self._pixels, self._display_range = pixels, display_range

    @property
    def pixels(self) -> NDArray[Any]:
        return self._pixels

    @cached_property
    def rgb(self) -> Bytes:
        if self._pixels.ndim == 3:
            return self._pixels
        return np.dstack([_to_bytes(self._pixels, self._display_range)] * 3)


class ImageSource(Source):
    """The given image files, in the given order; or the pages of a single file, such as a TIFF."""

    def __init__(
        self, files: Iterable[str | PathLike[str]], fps: float | None = None, name: str = ""
    ) -> None:
        self.files = [Path(file) for file in files]
        if not self.files:
            raise ValueError(f"{name or 'The list of files'} holds no images.")
        self.name = name or str(self.files[0])
        self.rate = None if fps is None else given_rate(fps)
        self._fps = fps
        with _opened(self.files[0]) as image:
            first = _upright_pixels(image)
            # A phone's JPEG can hold a second picture, which is a preview or a depth map.
            stack = len(self.files) == 1 and image.format != "MPO"
            self._layout = stack_layout(image) if stack else StackLayout()
            self.height, self.width = first.shape[:2]
            self._depth = first.dtype
            others = [self._page(image, page) for page in self._layout.pages(0)[1:]]
        self._ranges = [_display_range(channel) for channel in (first, *others)]

    def count(self) -> int:
        return len(self.files) * self._layout.frames

    def frames(self, start: int = 0, end: int | None = None) -> Frames:
        wanted = range(self.count())[start : None if end is None else end + 1]
        for number, indices in groupby(wanted, lambda index: index // self._layout.frames):
            try:
                with _opened(self.files[number]) as image:
                    for index in indices:
                        yield self._frame(index, image)
            except ValueError as error:
                raise BrokenSourceError(str(error)) from None

    def _frame(self, index: int, image: Image.Image) -> ImageFrame:
        pages = self._layout.pages(index % self._layout.frames)
        channels = [self._page(image, page) for page in pages]
        pixels = channels[0] if len(channels) == 1 else _composite(channels, self._ranges)
        time = None if self._fps is None else index / self._fps
        return ImageFrame(index, time, pixels, self._ranges[0])

    def _page(self, image: Image.Image, page: int) -> NDArray[Any]:
        if page:
            image.seek(page)
        pixels = _upright_pixels(image)
        height, width = pixels.shape[:2]
        if (width, height) != (self.width, self.height):
            raise ValueError(
                f"it is {width}x{height}, but the first image is {self.width}x{self.height}"
            )
        if pixels.dtype != self._depth:
            raise ValueError(f"its pixels are {pixels.dtype}, but the first image's {self._depth}")
        return pixels


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever goes wrong with it is a `ValueError` that names it."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise too_large(str(path)) from None
    except UnidentifiedImageError:
        raise ValueError(f"{path} is not an image, or is damaged.") from None
    except PILLOW_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"{path} cannot be used: {cause}.") from None


def _upright_pixels(image: Image.Image) -> NDArray[Any]:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode in _HIGH_BIT_DEPTH_MODES:
        deep = np.asarray(image)
        return deep.astype(deep.dtype.newbyteorder("="), copy=False)
    if image.has_transparency_data:
        return over_black(image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _composite(channels: list[NDArray[Any]], ranges: list[tuple[float, float]]) -> Bytes:
    """A hyperstack's channels as red, green and blue, each with its own display range."""
    rgb = np.zeros((*channels[0].shape[:2], 3), np.uint8)
    for colour, (pixels, display_range) in enumerate(zip(channels, ranges, strict=True)):
        rgb[..., colour] = (
            pixels.max(axis=2) if pixels.ndim == 3 else _to_bytes(pixels, display_range)
        )
    return rgb


def _to_bytes(pixels: NDArray[Any], display_range: tuple[float, float]) -> Bytes:
    black, white = display_range
    grey = (np.nan_to_num(pixels.astype(np.float32)) - black) * (255 / (white - black))
    return np.asarray(grey.clip(0, 255).round(), np.uint8)


def _display_range(pixels: NDArray[Any]) -> tuple[float, float]:
    """The black and white points of a 16-bit or float image, which rarely fills its range."""
    if pixels.ndim == 3:
        return 0, 255
    black, white = np.percentile(np.nan_to_num(pixels), (0.01, 99.99))
    return float(black), float(white if white > black else black + 1)
