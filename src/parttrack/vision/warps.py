"""Slightly turned, resized, shifted and noisy copies of a patch, as examples to learn from."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32 as real
from numpy.lib.stride_tricks import sliding_window_view

from parttrack.arrays import Floats, Integers
from parttrack.vision.affine import warp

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
        grey: Floats,
        centre: tuple[float, float],
        shape: tuple[int, int],
        count: int,
    ) -> Floats:
        """`count` copies of the patch of `shape` (rows, columns) around `centre` (x, y)."""
        limits = (math.radians(self.degrees), self.scale, self.shift, self.shift, 1.0)
        draws = rng.uniform(-1, 1, (count, 5)) * limits + (0, 1, *centre, 1)
        angle, scale, x, y, noise_start = draws.T
        cos, sin = scale * np.cos(angle), scale * np.sin(angle)
        maps = np.stack((cos, -sin, x, sin, cos, y), axis=1).reshape(count, 2, 3)
        rows, columns = shape
        strip = warp(np.ascontiguousarray(grey)[None], maps, rows, columns)
        patches = _noise((noise_start * _NOISE_LENGTH).astype(int), rows * columns)
        patches = patches.reshape(count, rows, columns) * real(self.noise)
        patches += strip.reshape(rows, count, columns).transpose(1, 0, 2)
        return patches


def _noise(starts: Integers, length: int) -> Floats:
    """Runs from a fixed table of Gaussian noise, which is far quicker than drawing afresh."""
    table = np.resize(_NOISE, _NOISE.size + length)
    return sliding_window_view(table, length)[starts]
