"""Fourier transforms of small square maps, as two matrix products.

For a few dozen cells a side that is faster than an FFT, and the inverse can be taken at
just the places wanted. The products are too small for BLAS to use threads.

A spectrum is float32 of shape (..., 2, frequencies), the frequencies being those of `rfft2`. Real
and imaginary parts lie apart, so that loops along the frequencies vectorise.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from parttrack.arrays import Floats


def forward(maps: Floats) -> Floats:
    """The spectra of maps of shape (count, side, side), where `side` is even."""
    count, side, _ = maps.shape
    down, across = _forward_matrices(side)
    return (down @ (maps @ across).reshape(count, 2 * side, -1)).reshape(count, 2, -1)


def inverse_finely(spectra: Floats, side: int, fineness: int) -> Floats:
    """Whole maps, interpolated to `fineness` samples a cell."""
    return _inverse(spectra, *_inverse_matrices(side, side * fineness, side * fineness, fineness))


def inverse_around_origin(spectra: Floats, side: int, rows: int, columns: int) -> Floats:
    """A piece of each map, of odd sides, with the origin in its middle."""
    return _inverse(spectra, *_inverse_matrices(side, rows, columns, 1, centred=True))


def _inverse(spectra: Floats, down: Floats, across: Floats) -> Floats:
    stack = spectra.shape[:-2]
    lines = down @ spectra.reshape(*stack, down.shape[1], -1)
    return lines.reshape(*stack, -1, len(across)) @ across


@cache
def _forward_matrices(side: int) -> tuple[Floats, Floats]:
    """The inverse's transposes, but for its scaling."""
    cells = np.arange(side, dtype=np.float64)
    down, across = _waves(side, cells, cells)
    return down.T.astype(np.float32, order="C"), across.T.astype(np.float32, order="C")


@cache
def _inverse_matrices(
    side: int, rows: int, columns: int, fineness: int, *, centred: bool = False
) -> tuple[Floats, Floats]:
    y, x = ((np.arange(n) - centred * (n // 2)) / fineness for n in (rows, columns))
    down, across = _waves(side, y, x)
    counted = np.full(side // 2 + 1, 2 / side**2)  # twice, for the half that is not stored
    counted[[0, -1]] /= 2
    return down.astype(np.float32), (across * np.tile(counted, 2)[:, None]).astype(np.float32)


def _waves(
    side: int, y: NDArray[np.float64], x: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Complex waves as real matrices. Each y has two rows: its real part, then its imaginary."""
    down = np.exp(2j * np.pi * np.outer(y, np.fft.fftfreq(side)))
    across = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(side), x))
    pairs = np.hstack((down.real, -down.imag, down.imag, down.real))
    return pairs.reshape(-1, 2 * side), np.vstack((across.real, -across.imag))
