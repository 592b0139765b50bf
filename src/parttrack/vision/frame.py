"""A checked view of the caller's picture, from which windows are sampled."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.vision.resampling import Layout, resample

_NATIVE_TYPES = {np.dtype(code) for code in ("u1", "u2", "u4", "i2", "i4", "i8", "f4", "f8")}
_PLAIN_PILLOW_MODES = {"L", "RGB", "RGBA", "RGBX", "I", "I;16", "I;16L", "I;16B", "F"}
_SURVEY_SIDE = 128
DEFAULT_TAPS = 8


class Levels(NamedTuple):
    """The linear map from a video's pixel values onto 0 to 255."""

    gain: float = 1.0
    offset: float = 0.0
    provisional: bool = False
    """Whether they come from a blank frame, which says nothing of the video's range."""


class Frame:
    """One picture, valid for one call: a tracker keeps windows sampled from it, never the frame.

    Windows are float32, nominally from 0 to 255, and repeat the border outside the picture.
    """

    def __init__(self, image: object, levels: Levels | None = None) -> None:
        pixels = _as_pixels(image)
        self.height: int = pixels.shape[0]
        self.width: int = pixels.shape[1]
        self.dtype = pixels.dtype
        self.levels = levels or Levels()
        self._channels: int = pixels.shape[2]
        self._gains: Floats | None = None
        self._buffer, self._layout = _flatten(pixels)

    @property
    def bounds(self) -> Box:
        return Box(0.0, 0.0, float(self.width), float(self.height))

    def grey(self, region: Box, shape: tuple[int, int], *, taps: int = DEFAULT_TAPS) -> Floats:
        """The mean of the channels over `region`, resampled to `shape` (rows, columns).

        Each output averages its footprint from at most `taps` pixels a side, an even number.
        """
        window: Floats = self._sample(region, (1, *shape), taps)[0]
        return window

    def colour(self, region: Box, shape: tuple[int, int], *, taps: int = DEFAULT_TAPS) -> Floats:
        """As `grey`, but three planes in the caller's order; a grey picture fills all three."""
        return self._sample(region, (3, *shape), taps)

    def with_gains(self, gains: Floats) -> Frame:
        """The same picture, with each of the three planes of its windows multiplied."""
        view = copy(self)
        view._gains = gains
        return view

    def settle_levels(self, target: Box) -> None:
        """Choose the levels for a video from this, its first frame, and the target in it."""
        if self.dtype == np.uint8:
            return
        shape = (self._channels, _SURVEY_SIDE, _SURVEY_SIDE)
        scene, inside = self._read(self.bounds, shape, 2), _finite(self._read(target, shape, 2))
        # Percentiles ignore a sensor's hot pixels; the target counts in full however small it is.
        known = np.append(scene[np.isfinite(scene)], inside.flat[0])
        scene_low, scene_high = np.percentile(known, (0.1, 99.9))
        low, high = float(min(scene_low, inside.min())), float(max(scene_high, inside.max()))
        if high - low <= 1e-6 * abs(high):
            self.levels = Levels(0.0, 0.0, provisional=True)
            return
        for white in (1.0, 255.0, 65535.0):
            if low >= 0 and high <= white * 1.001 and high - low >= white / 2:
                self.levels = Levels(255 / white)
                return
        gain = 255 / (high - low)
        self.levels = Levels(gain, -low * gain)

    def _read(self, region: Box, shape: tuple[int, int, int], taps: int) -> Floats:
        window = np.empty(shape, np.float32)
        x, y, w, h = region
        edges = (float(x), float(y), float(w), float(h))
        resample(self._buffer, self._layout, self._channels, edges, taps, window)
        return window

    def _sample(self, region: Box, shape: tuple[int, int, int], taps: int) -> Floats:
        window = self._levelled(self._read(region, shape, taps))
        if self._gains is not None:
            # The harmonic mean is right for what was grey before the gains were needed.
            window *= self._gains[:, None, None] if len(window) > 1 else 3 / (1 / self._gains).sum()
        return window

    def _levelled(self, window: Floats) -> Floats:
        if self._buffer.itemsize == 1:
            return window
        gain, offset, _ = self.levels
        scaled = _finite(window) * np.float64(gain) + offset
        # Headroom for a scene that brightens, but none for values whose squares overflow.
        return np.clip(scaled, -2048, 2048).astype(np.float32)


def _finite(window: Floats) -> Floats:
    if not np.isfinite(window).all():
        raise ValueError(
            "The frame has NaN or infinite pixels; replace them, as numpy.nan_to_num does."
        )
    return window


def _as_pixels(image: Any) -> NDArray[Any]:
    """`image` as (height, width, 1 or 3 channels), copied only if it has to be."""
    if not isinstance(image, np.ndarray):
        if not hasattr(image, "getbands"):  # Pillow is recognised without importing it
            hint = " Did reading the frame fail?" if image is None else ""
            raise TypeError(
                f"A frame is a NumPy array or a Pillow image, not {type(image).__name__}.{hint}"
            )
        image = np.asarray(image if image.mode in _PLAIN_PILLOW_MODES else image.convert("RGB"))
    if image.dtype.kind not in "buif":
        raise TypeError(f"A frame's pixels must be real numbers, not {image.dtype}.")
    if image.size == 0:
        raise ValueError(f"The frame is empty: its shape is {image.shape}.")
    pixels: NDArray[Any] = np.asarray(image)
    if pixels.ndim == 2:
        return pixels[:, :, None]
    if pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4):
        return pixels[:, :, :3]
    channels_first = pixels.ndim == 3 and pixels.shape[0] in (1, 3, 4)
    cure = " Move the channels last, with frame.transpose(1, 2, 0)." if channels_first else ""
    raise ValueError(
        "A frame's shape is (height, width) or (height, width, channels) with 1, 3 or 4 "
        f"channels, not {pixels.shape}.{cure}"
    )


def _flatten(pixels: NDArray[Any]) -> tuple[NDArray[Any], Layout]:
    """The memory under `pixels` as one read-only run, and where each pixel lies in it."""
    if pixels.dtype not in _NATIVE_TYPES or not pixels.flags.aligned:
        pixels = pixels.astype(np.float32)
    height, width, channels = pixels.shape
    if pixels.flags.c_contiguous:
        buffer = pixels.reshape(-1)
        buffer.flags.writeable = False
        return buffer, (height, width, 0, width * channels, channels, 1)
    row, column, channel = (stride // pixels.itemsize for stride in pixels.strides)
    reaches = (row * (height - 1), column * (width - 1), channel * (channels - 1))
    lowest = pixels[tuple(slice(-1, None) if reach < 0 else slice(1) for reach in reaches)]
    length = sum(map(abs, reaches)) + 1
    buffer = as_strided(lowest, (length,), (pixels.itemsize,), writeable=False)
    origin = -sum(reach for reach in reaches if reach < 0)
    return buffer, (height, width, origin, row, column, channel)
