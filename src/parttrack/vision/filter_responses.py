"""Linear filters slid over a grid of cells, and the patches that lie under them.

A grid is (rows, columns, values). A rectangle is a row of (top, left, rows, columns), in cells.
Maps are square and indexed by shift: their middle is the rectangle where it stands.
"""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats, Integers
from parttrack.compiled import kernel, subkernel

_VECTOR = 16


def as_grid(planes: Floats) -> Floats:
    """Feature planes as a grid, each cell padded with zeros to whole vector registers."""
    channels, rows, columns = planes.shape
    grid = np.zeros((rows, columns, -(-channels // _VECTOR) * _VECTOR), real)
    grid[:, :, :channels] = planes.transpose(1, 2, 0)
    return grid


def responses(grid: Floats, rectangles: Integers, filters: Floats, reach: int) -> Floats:
    """Each rectangle's filter applied at every shift up to `reach` cells, which must fit the grid.

    `filters` holds the flattened filters end to end.
    """
    maps = np.empty((len(rectangles), 2 * reach + 1, 2 * reach + 1), real)
    _correlate(grid, rectangles, filters, maps)
    return maps


def patches(grid: Floats, rectangles: Integers, places: Integers, reach: int) -> Floats:
    """Flattened patches, shaped (rectangles, places, longest patch) and padded with zeros.

    `places` has a row for each rectangle, of flat indices into its map.
    """
    longest = int((rectangles[:, 2] * rectangles[:, 3]).max()) * grid.shape[2]
    out = np.empty((*places.shape, longest), real)
    _gather(grid, rectangles, places, reach, out)
    return out


@subkernel
def _aligned_zeros(count: int) -> Floats:
    """Zeros that begin on a cache line, so that no vector load straddles two."""
    spare = np.zeros(count + _VECTOR, real)
    start = -(np.int64(spare.ctypes.data) // spare.itemsize) % _VECTOR
    return spare[start : start + count]


@kernel
def _correlate(grid: Floats, rectangles: Integers, filters: Floats, maps: Floats) -> None:
    _, width, depth = grid.shape
    cells, side = grid.reshape(-1), maps.shape[1]
    reach, start = side // 2, 0
    for node in range(rectangles.shape[0]):
        top, left = rectangles[node, 0] - reach, rectangles[node, 1] - reach
        rows, run = rectangles[node, 2], rectangles[node, 3] * depth
        # Copying out a strip as wide as the filter makes each response one unbroken dot product.
        strip = _aligned_zeros((rows + side + 3) * run)
        weights = _aligned_zeros(rows * run)
        for i in range(rows * run):
            weights[index(i)] = filters[index(start + i)]
        for x in range(side):
            for row in range(rows + side - 1):
                source, target = index(((top + row) * width + left + x) * depth), index(row * run)
                for i in range(run):
                    strip[target + index(i)] = cells[source + index(i)]
            # Five shifts at a time share each load of the filter.
            for y in range(0, side, 5):
                at0, at1, at2 = index(y * run), index((y + 1) * run), index((y + 2) * run)
                at3, at4 = index((y + 3) * run), index((y + 4) * run)
                sum0 = sum1 = sum2 = sum3 = sum4 = real(0)
                for i in range(rows * run):
                    weight = weights[index(i)]
                    sum0 += weight * strip[at0 + index(i)]
                    sum1 += weight * strip[at1 + index(i)]
                    sum2 += weight * strip[at2 + index(i)]
                    sum3 += weight * strip[at3 + index(i)]
                    sum4 += weight * strip[at4 + index(i)]
                # Last to first, so that shifts past the end are overwritten by the real one.
                maps[node, min(y + 4, side - 1), x] = sum4
                maps[node, min(y + 3, side - 1), x] = sum3
                maps[node, min(y + 2, side - 1), x] = sum2
                maps[node, min(y + 1, side - 1), x] = sum1
                maps[node, y, x] = sum0
        start += rows * run


@kernel
def _gather(grid: Floats, rectangles: Integers, places: Integers, reach: int, out: Floats) -> None:
    _, width, depth = grid.shape
    cells, side = grid.reshape(-1), 2 * reach + 1
    for node in range(places.shape[0]):
        rows, run = rectangles[node, 2], rectangles[node, 3] * depth
        for sample in range(places.shape[1]):
            top = rectangles[node, 0] + places[node, sample] // side - reach
            left = rectangles[node, 1] + places[node, sample] % side - reach
            patch = out[node, sample]
            for row in range(rows):
                source, target = index(((top + row) * width + left) * depth), index(row * run)
                for i in range(run):
                    patch[target + index(i)] = cells[source + index(i)]
            for i in range(rows * run, patch.size):
                patch[index(i)] = 0
