"""Fourier transforms of small square maps, as two matrix products.

For a few dozen cells a side that is faster than an FFT, and the inverse can be taken at
just the places wanted. The products are too small for BLAS to use threads.

A spectrum is float32 of shape (..., 2, frequencies), the frequencies being those of `rfft2`. Real
and imaginary parts lie apart, so that loops along the frequencies vectorise.
"""

from functools import cache

import numpy as np

from parttrack.arrays import Doubles, Floats


def forward(maps: Floats) -> Floats:
    """The spectra of maps of shape (count, side, side), where `side` is even."""
    count, side, _ = maps.shape
    down, across = _forward_matrices(side)
    return (down @ (maps @ across).reshape(count, 2 * side, -1)).reshape(count, 2, -1)


def inverse_finely(spectra: Floats, side: int, fineness: int) -> Floats:
    """Whole maps, interpolated to `fineness` samples a cell."""
    down, across = _inverse_matrices(side, fineness)
    stack = spectra.shape[:-2]
    lines = down @ spectra.reshape(*stack, down.shape[1], -1)
    return lines.reshape(*stack, -1, len(across)) @ across


@cache
def _forward_matrices(side: int) -> tuple[Floats, Floats]:
    """The inverse's transposes, but for its scaling."""
    down, across = _waves(side, np.arange(side, dtype=np.float64))
    return down.T.astype(np.float32, order="C"), across.T.astype(np.float32, order="C")


@cache
def _inverse_matrices(side: int, fineness: int) -> tuple[Floats, Floats]:
    down, across = _waves(side, np.arange(side * fineness) / fineness)
    counted = np.full(side // 2 + 1, 2 / side**2)  # twice, for the half that is not stored
    counted[[0, -1]] /= 2
    return down.astype(np.float32), (across * np.tile(counted, 2)[:, None]).astype(np.float32)


def _waves(side: int, places: Doubles) -> tuple[Doubles, Doubles]:
    """Complex waves as real matrices. Each place has a real row, then an imaginary one."""
    down = np.exp(2j * np.pi * np.outer(places, np.fft.fftfreq(side)))
    across = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(side), places))
    pairs = np.hstack((down.real, -down.imag, down.imag, down.real))
    return pairs.reshape(-1, 2 * side), np.vstack((across.real, -across.imag))
