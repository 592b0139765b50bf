"""Local contrast, which HOG normalises away. It marks a thin object on plain ground in any pose."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel, subkernel

_CELL = 4  # as HOG's
_STRONG = 32.0  # grey levels


@kernel
def contrast_cells(grey: NDArray[real], out: NDArray[real]) -> None:
    """Fill `out` with how far each 4×4 cell's pixels lie from the mean of the 3×3 cells around."""
    rows, columns = out.shape
    width = columns * _CELL
    line, levels = np.empty(width, real), np.empty(width, real)
    across = np.empty((rows, columns), real)
    cells = np.empty(columns + 2, real)
    for row in range(rows):
        top = index(row * _CELL)
        for x in range(width):
            i = index(x)
            line[i] = grey[top, i] + grey[top + 1, i] + grey[top + 2, i] + grey[top + 3, i]
        for column in range(columns):
            cells[index(column + 1)] = _cell_sum(line, column)
        cells[0], cells[columns + 1] = cells[1], cells[columns]
        for column in range(columns):
            at = index(column)
            across[index(row), at] = cells[at] + cells[at + 1] + cells[at + 2]
    for row in range(rows):
        above, here, below = index(max(row - 1, 0)), index(row), index(min(row + 1, rows - 1))
        for column in range(columns):
            at = index(column)
            level = (across[above, at] + across[here, at] + across[below, at]) / real(9 * _CELL**2)
            for x in range(_CELL):
                levels[index(column * _CELL + x)] = level
        for x in range(width):
            i, total = index(x), real(0)
            for y in range(_CELL):
                total += abs(grey[index(row * _CELL + y), i] - levels[i])
            line[i] = total
        for column in range(columns):
            out[here, index(column)] = np.sqrt(_cell_sum(line, column) / real(_STRONG * _CELL**2))


@subkernel
def _cell_sum(line: NDArray[real], column: int) -> real:
    left = index(column * _CELL)
    return real(line[left] + line[left + 1] + line[left + 2] + line[left + 3])
