"""Slightly turned, resized, shifted and noisy copies of a patch, as examples to learn from."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel

_NOISE_LENGTH = 4096
_NOISE = np.random.default_rng(0).standard_normal(2 * _NOISE_LENGTH).astype(real)


@dataclass(frozen=True, kw_only=True)
class Warps:
    """How far copies stray. Each amount but the noise is drawn evenly from ± its limit."""

    degrees: float = 10.0
    scale: float = 0.01
    """A share of the size."""
    shift: float = 0.5
    """In pixels, along each axis."""
    noise: float = 5.0
    """The standard deviation of the noise on each pixel, in grey levels."""

    def draw(
        self,
        rng: np.random.Generator,
        grey: NDArray[real],
        centre: tuple[float, float],
        shape: tuple[int, int],
        count: int,
    ) -> NDArray[real]:
        """`count` copies of the patch of `shape` (rows, columns) around `centre` (x, y)."""
        limits = (math.radians(self.degrees), self.scale, self.shift, self.shift, 1.0)
        draws = rng.uniform(-1, 1, (count, 5)) * limits + (0, 1, *centre, 1)
        patches = np.empty((count, *shape), real)
        _warp(np.ascontiguousarray(grey), draws, real(self.noise), _NOISE, patches)
        return patches


@kernel
def _warp(
    grey: NDArray[real],
    draws: NDArray[np.float64],
    sigma: real,
    noise: NDArray[real],
    patches: NDArray[real],
) -> None:
    """A draw is the angle, the scale, x, y, and a number from 0 to 2 that picks the noise."""
    height, width = grey.shape
    count, rows, columns = patches.shape
    pixels = grey.reshape(-1)
    last_x, last_y = real(width - 1.001), real(height - 1.001)
    places = np.empty(columns, np.uint32)
    across, down = np.empty(columns, real), np.empty(columns, real)
    for patch in range(count):
        cos = draws[patch, 1] * math.cos(draws[patch, 0])
        sin = draws[patch, 1] * math.sin(draws[patch, 0])
        grain = int(draws[patch, 4] * _NOISE_LENGTH)
        for row in range(rows):
            dx, dy = (1 - columns) / 2, row + (1 - rows) / 2
            first_x = real(draws[patch, 2] - 0.5 + cos * dx - sin * dy)
            first_y = real(draws[patch, 3] - 0.5 + sin * dx + cos * dy)
            for i in range(columns):
                x = min(max(first_x + real(cos) * real(np.int32(i)), real(0)), last_x)
                y = min(max(first_y + real(sin) * real(np.int32(i)), real(0)), last_y)
                places[index(i)] = np.int32(y) * width + np.int32(x)
                across[index(i)], down[index(i)] = x - np.floor(x), y - np.floor(y)
            for i in range(columns):
                above, below = places[index(i)], index(places[index(i)] + width)
                upper, lower = pixels[above], pixels[below]
                upper += across[index(i)] * (pixels[above + index(1)] - upper)
                lower += across[index(i)] * (pixels[below + index(1)] - lower)
                speck = noise[index((grain + row * columns + i) & (2 * _NOISE_LENGTH - 1))]
                value = upper + down[index(i)] * (lower - upper) + sigma * speck
                patches[index(patch), index(row), index(i)] = value
