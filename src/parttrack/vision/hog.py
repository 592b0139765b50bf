"""Histograms of oriented gradients, in the 31-channel form of Felzenszwalb, Girshick, McAllester
and Ramanan, "Object Detection with Discriminatively Trained Part-Based Models"."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel, subkernel

CELL = 4
CHANNELS = 31
_DIRECTIONS = 18
_CLIP = real(0.2)
# Tangents of the borders between the directions of one quadrant.
_TAN_10, _TAN_30, _TAN_50, _TAN_70 = np.tan(np.radians([10, 30, 50, 70])).astype(real)


def hog(grey: NDArray[real], noise: float = 1e-4) -> NDArray[real]:
    """Features of shape (31, rows / 4, columns / 4) for a float32 window whose sides 4 divides.

    The channels are 18 signed directions, 9 unsigned ones and 4 measures of texture. `noise` is
    added to each block's energy, so a larger value keeps faint gradients faint.
    """
    features = np.empty((CHANNELS, grey.shape[0] // CELL, grey.shape[1] // CELL), real)
    _normalise(_histograms(grey), real(noise), features)
    return features


@kernel
def _histograms(grey: NDArray[real]) -> NDArray[real]:
    """Gradient magnitudes by (direction, cell row, cell column), spread over four cells each."""
    height, width = grey.shape
    rows, columns = height // CELL, width // CELL
    dx, magnitude = np.empty(width, real), np.empty(width, real)
    # Bins are counted in floats, since Numba would count integers in 64 bits, at half the speed.
    direction, columns_first = np.empty(width, np.int32), np.empty(width, real)
    for x in range(width):
        columns_first[x] = (x + CELL // 2) * _DIRECTIONS
    # Pixel rows are first spread over two cell rows, with columns left whole. That needs two
    # scattered additions for each pixel instead of four, and the rest vectorises.
    strips = np.zeros((2, width + CELL, _DIRECTIONS), real)
    cells = np.empty((rows, columns, _DIRECTIONS), real)
    for y in range(height + CELL // 2):
        upper = (y + CELL // 2) // CELL - 1
        phase = (y + CELL // 2) % CELL
        if y < height:
            here, above, below = index(y), index(max(y - 1, 0)), index(min(y + 1, height - 1))
            for x in range(width - 2):
                dx[index(x + 1)] = grey[here, index(x + 2)] - grey[here, index(x)]
            dx[0] = grey[here, 1] - grey[here, 0]
            dx[width - 1] = grey[here, width - 1] - grey[here, width - 2]
            for x in range(width):
                gx, gy = dx[index(x)], grey[below, index(x)] - grey[above, index(x)]
                run, rise = abs(gx), abs(gy)
                steep = real(rise > run * _TAN_10) + real(rise > run * _TAN_30)
                steep += real(rise > run * _TAN_50) + real(rise > run * _TAN_70)
                # A vertical gradient lies on a border: opposite ones must land 9 bins apart.
                half = real(9) - steep if gx < 0 or (gx == 0 and gy < 0) else steep
                whole = real(_DIRECTIONS) - half if gy < 0 and half > 0 else half
                direction[index(x)] = columns_first[index(x)] + whole
                magnitude[index(x)] = np.sqrt(gx * gx + gy * gy)
            share = real((phase + 0.5) / CELL)
            first, second = strips[upper & 1].reshape(-1), strips[(upper + 1) & 1].reshape(-1)
            for x in range(width):
                slot, value = np.uint32(direction[index(x)]), magnitude[index(x)]
                first[slot] += value - value * share
                second[slot] += value * share
        if phase == CELL - 1:
            strip = strips[upper & 1].reshape(-1)
            if upper >= 0:
                _pool_columns(strip, cells[upper].reshape(-1))
            for i in range(strip.size):
                strip[index(i)] = 0
    planes = np.empty((_DIRECTIONS, rows, columns), real)
    for d in range(_DIRECTIONS):
        for row in range(rows):
            for column in range(columns):
                planes[index(d), index(row), index(column)] = cells[
                    index(row), index(column), index(d)
                ]
    return planes


@subkernel
def _pool_columns(strip: NDArray[real], cells: NDArray[real]) -> None:
    """Sum each cell's eight pixel columns under a triangle; both arrays end in directions."""
    n = index(_DIRECTIONS)
    for column in range(cells.size // _DIRECTIONS):
        for d in range(_DIRECTIONS):
            at = index(column * CELL * _DIRECTIONS + d)
            cells[index(column * _DIRECTIONS + d)] = (
                real(0.125) * (strip[at] + strip[at + index(7) * n])
                + real(0.375) * (strip[at + n] + strip[at + index(6) * n])
                + real(0.625) * (strip[at + index(2) * n] + strip[at + index(5) * n])
                + real(0.875) * (strip[at + index(3) * n] + strip[at + index(4) * n])
            )


@kernel
def _normalise(histograms: NDArray[real], noise: real, features: NDArray[real]) -> None:
    """Divide each cell by the energy of each of the four 2×2 blocks around it, clip and sum."""
    _, rows, columns = histograms.shape
    count = rows * columns
    signed, out = histograms.reshape(_DIRECTIONS, count), features.reshape(CHANNELS, count)
    energy = np.zeros(count, real)
    for d in range(9):
        for i in range(count):
            unsigned = signed[d, index(i)] + signed[d + 9, index(i)]
            energy[index(i)] += unsigned * unsigned

    blocks = np.empty((rows + 1, columns + 1), real)
    for row in range(rows + 1):
        up, down = max(row - 1, 0) * columns, min(row, rows - 1) * columns
        for column in range(columns + 1):
            left, right = max(column - 1, 0), min(column, columns - 1)
            total = energy[index(up + left)] + energy[index(up + right)]
            blocks[row, column] = total + energy[index(down + left)] + energy[index(down + right)]
    scale = np.empty((4, count), real)
    for block in range(4):
        for row in range(rows):
            for column in range(columns):
                total = blocks[index(row + block // 2), index(column + block % 2)]
                scale[block, index(row * columns + column)] = real(1) / np.sqrt(total + noise)

    for d in range(27):
        for i in range(count):
            value = signed[d % _DIRECTIONS, index(i)]
            if d >= _DIRECTIONS:
                value += signed[d - 9, index(i)]
            total = min(value * scale[0, index(i)], _CLIP) + min(value * scale[1, index(i)], _CLIP)
            total += min(value * scale[2, index(i)], _CLIP) + min(value * scale[3, index(i)], _CLIP)
            out[d, index(i)] = real(0.5) * total
    for block in range(4):
        for i in range(count):
            out[27 + block, index(i)] = 0
        for d in range(_DIRECTIONS):
            for i in range(count):
                clipped = min(signed[d, index(i)] * scale[block, index(i)], _CLIP)
                out[27 + block, index(i)] += real(0.2357) * clipped
