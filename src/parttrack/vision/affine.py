"""Bilinear sampling of windows under affine maps."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Doubles, Floats
from parttrack.compiled import kernel


@kernel
def warp(source: Floats, maps: Doubles, rows: int, columns: int) -> Floats:
    """One patch of `rows` by `columns` for each map, side by side: (planes, rows, maps · columns).

    A 2×3 map takes (x, y, 1), measured from the patch's centre, to a place in `source`, whose
    top-left corner is (0, 0). Places outside repeat the border.
    """
    planes, height, width = source.shape
    length = len(maps) * columns
    patches = np.empty((planes, rows, length), real)
    pixels = source.reshape(planes, height * width)
    last_x, last_y = real(width - 1.001), real(height - 1.001)
    places = np.empty(length, np.uint32)
    across, down = np.empty(length, real), np.empty(length, real)
    for row in range(rows):
        u, v = (1 - columns) / 2, row + (1 - rows) / 2
        for m in range(len(maps)):
            first_x = real(maps[m, 0, 0] * u + maps[m, 0, 1] * v + maps[m, 0, 2] - 0.5)
            first_y = real(maps[m, 1, 0] * u + maps[m, 1, 1] * v + maps[m, 1, 2] - 0.5)
            step_x, step_y = real(maps[m, 0, 0]), real(maps[m, 1, 0])
            for column in range(columns):
                x = min(max(first_x + step_x * real(np.int32(column)), real(0)), last_x)
                y = min(max(first_y + step_y * real(np.int32(column)), real(0)), last_y)
                i = index(m * columns + column)
                places[i] = np.int32(y) * np.int32(width) + np.int32(x)
                across[i], down[i] = x - np.floor(x), y - np.floor(y)
        for plane in range(planes):
            for j in range(length):
                i, p = index(j), index(plane)
                above, below = index(places[i]), index(places[i]) + index(width)
                upper, lower = pixels[p, above], pixels[p, below]
                upper += across[i] * (pixels[p, above + index(1)] - upper)
                lower += across[i] * (pixels[p, below + index(1)] - lower)
                patches[p, index(row), i] = upper + down[i] * (lower - upper)
    return patches
