"""Position codes, and the orders in which tokens are kept."""

import numpy as np

from parttrack.arrays import Doubles, Floats, Integers

STRIDE = 16
"""Pixels to a side of the tokens that the decoder and the memory work on."""
CHANNELS = 256
MEMORY_CHANNELS = 64
_TEMPERATURE = 10_000.0


def nested_order(side: int, *blocks: int) -> Integers:
    """Raster indices of a square grid, so ordered that each block of each size is one run.

    `blocks` are the sides of square blocks, from large to small, each dividing the one before.
    """
    rows, columns = np.divmod(np.arange(side * side), side)
    keys = [axis // block for block in (*blocks, 1) for axis in (rows, columns)]
    return np.lexsort(keys[::-1])


def cell_centres(side: int) -> Doubles:
    """The (x, y) of each cell of a grid, from 0 to 1, in raster order."""
    rows, columns = np.divmod(np.arange(side * side), side)
    centres: Doubles = (np.stack([columns, rows], axis=1) + 0.5) / side
    return centres


def frequencies(count: int) -> Doubles:
    return np.geomspace(1, 1 / _TEMPERATURE, count, endpoint=False)


def sine_code(side: int, channels: int) -> Doubles:
    """The fixed code of each cell: sines and cosines of its row, and then of its column."""
    places = (cell_centres(side)[:, ::-1] + 0.5 / side) * 2 * np.pi
    angles = places[:, :, None] * frequencies(channels // 4)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, channels)


def rotary_angles(side: int) -> Doubles:
    """How far each pair of channels turns in each cell: by its column, and then by its row."""
    cells = cell_centres(side) * side - 0.5
    return (cells[:, :, None] * frequencies(CHANNELS // 4)).reshape(side * side, -1)


def bicubic(planes: Floats, side: int) -> Doubles:
    """Square planes enlarged to `side`, with the cubic kernel that the network was trained on."""
    count = planes.shape[-1]
    places = (np.arange(side) + 0.5) * count / side - 0.5
    weights = np.zeros((side, count))
    for tap in range(-1, 3):
        source = np.floor(places).astype(int) + tap
        gap = np.abs(places - source)
        near = (1.25 * gap - 2.25) * gap**2 + 1
        far = -0.75 * (((gap - 5) * gap + 8) * gap - 4)
        weights[np.arange(side), source.clip(0, count - 1)] += np.where(gap <= 1, near, far)
    return weights @ planes @ weights.T
