"""Colour features. None favours the first channel over the third, so RGB and BGR are alike."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel, subkernel

LEVELS = 16
BIN_COUNT = LEVELS**3
_HALF_SATURATION = 25.0  # grey levels


@kernel
def colour_bins(colour: NDArray[real]) -> NDArray[np.uint16]:
    """Each pixel's place in a histogram of `BIN_COUNT` colours, for planes (3, rows, columns)."""
    _, rows, columns = colour.shape
    bins = np.zeros((rows, columns), np.uint16)
    for plane in range(3):
        for y in range(rows):
            for x in range(columns):
                level = colour[index(plane), index(y), index(x)] * real(LEVELS / 256)
                step = np.int32(min(max(level, real(0)), real(LEVELS - 1)))
                bins[index(y), index(x)] = bins[index(y), index(x)] * LEVELS + step
    return bins


@kernel
def colour_cells(colour: NDArray[real], likelihood: NDArray[real], out: NDArray[real]) -> None:
    """Fill four planes from blocks of 2×2 pixels: brightness, two of hue, and the likelihood.

    Hue levels off with saturation, so that it depends little on the lighting.
    """
    for row in range(out.shape[1]):
        for column in range(out.shape[2]):
            red, green = _block(colour[0], row, column), _block(colour[1], row, column)
            blue = _block(colour[2], row, column)
            first = (red - blue) * real(0.5**0.5)
            second = (green + green - red - blue) * real(6**-0.5)
            scale = real(1) / np.sqrt(first * first + second * second + real(_HALF_SATURATION**2))
            y, x = index(row), index(column)
            out[0, y, x] = (red + blue + green) * real(1 / (3 * 128))
            out[1, y, x], out[2, y, x] = first * scale, second * scale
            out[3, y, x] = _block(likelihood, row, column)


@subkernel
def _block(plane: NDArray[real], row: int, column: int) -> real:
    top, bottom = index(2 * row), index(2 * row + 1)
    left, right = index(2 * column), index(2 * column + 1)
    total = plane[top, left] + plane[top, right] + plane[bottom, left] + plane[bottom, right]
    return real(total * real(0.25))


@kernel
def box_means(values: NDArray[real], half_width: int, half_height: int) -> NDArray[real]:
    """The mean of a box centred on each pixel's bottom-right corner, with zeros outside."""
    rows, columns = values.shape
    width, height = 2 * half_width, 2 * half_height
    sums = np.zeros((rows + height + 1, columns + width + 1), real)
    for y in range(rows + height):
        for x in range(columns + width + 1):
            sums[index(y + 1), index(x)] = sums[index(y), index(x)]
        if half_height <= y < rows + half_height:
            for x in range(columns):
                value = values[index(y - half_height), index(x)]
                sums[index(y + 1), index(x + half_width + 1)] += value
    # Columns are summed first, which vectorises; each row then needs one running sum.
    means, share = np.empty((rows, columns), real), real(1 / (width * height))
    line = np.empty(columns + width + 1, real)
    for y in range(rows):
        for x in range(columns + width + 1):
            line[index(x)] = sums[index(y + height + 1), index(x)] - sums[index(y + 1), index(x)]
        total = real(0)
        for x in range(width + 1):
            total += line[index(x)]
        for x in range(columns):
            total += line[index(x + width + 1)] - line[index(x + 1)]
            means[index(y), index(x)] = total * share
    return means
