"""The paper's three ways to choose parts on the first frame (its section 4.1).

Each returns rectangles of (top, left, rows, columns), in cells from the root's corner.
"""

import math
from itertools import pairwise

import numpy as np

from parttrack.arrays import Doubles, Floats

type Rectangle = tuple[int, int, int, int]

_FIXED_SIDE = 0.4
_MOST_SHARED = 0.5
_TOTAL_AREA = 0.8
_AREA_TOLERANCE = 0.2
_MOST_ELONGATED = 2.0
_SHORTEST_SIDE = 2


def choose_parts(
    root_filter: Floats, body: tuple[int, int], count: int, way: str
) -> list[Rectangle]:
    """`count` parts for a root filter that has the object's `body` of cells in its middle.

    Parts may use the filter's border too, as the paper enlarges the box by a fifth.
    """
    energy = np.square(np.maximum(root_filter, 0), dtype=np.float64).sum(axis=2)
    if way == "fixed":
        return _fixed(energy, body, count)
    if way == "grid":
        return _grid(energy.shape[0], energy.shape[1], count)
    return _shaped(energy, count)


def _fixed(energy: Doubles, body: tuple[int, int], count: int) -> list[Rectangle]:
    """Init 1: parts of one size, strongest first, none sharing over half its area with another."""
    rows, columns = (max(round(_FIXED_SIDE * side), _SHORTEST_SIDE) for side in body)
    means = _means(energy, rows, columns)
    tops, lefts = np.indices(means.shape)
    parts = []
    for _ in range(count):
        top, left = divmod(int(means.argmax()), means.shape[1])
        parts.append((top, left, rows, columns))
        shared = (rows - abs(tops - top)).clip(0) * (columns - abs(lefts - left)).clip(0)
        means[shared > _MOST_SHARED * rows * columns] = -np.inf
    return parts


def _grid(rows: int, columns: int, count: int) -> list[Rectangle]:
    """Init 2: the even split into `count` whose pieces are nearest to square."""
    splits = [(down, count // down) for down in range(1, count + 1) if count % down == 0]
    down, across = min(
        splits, key=lambda split: abs(math.log(rows * split[1] / (columns * split[0])))
    )
    return [
        (top, left, height, width)
        for top, height in _pieces(rows, down)
        for left, width in _pieces(columns, across)
    ]


def _pieces(length: int, count: int) -> list[tuple[int, int]]:
    """Starts and lengths; where there are more pieces than cells, some are the same cell."""
    edges = [length * piece // count for piece in range(count + 1)]
    return [(start, max(end - start, 1)) for start, end in pairwise(edges)]


def _shaped(energy: Doubles, count: int) -> list[Rectangle]:
    """Init 3: take the rectangle of highest mean energy, clear it, and repeat."""
    shapes = _shapes(energy.shape[0], energy.shape[1], _TOTAL_AREA * energy.size / count)
    remaining, parts = energy.copy(), []
    for _ in range(count):
        maps = [(_means(remaining, *shape), shape) for shape in shapes]
        means, (rows, columns) = max(maps, key=lambda pair: pair[0].max())
        top, left = divmod(int(means.argmax()), means.shape[1])
        remaining[top : top + rows, left : left + columns] = 0
        parts.append((top, left, rows, columns))
    return parts


def _shapes(rows: int, columns: int, area: float) -> list[tuple[int, int]]:
    """The compact shapes of about this area; in a thin root, those that come nearest."""
    faults = {
        (h, w): max(abs(h * w / area - 1) - _AREA_TOLERANCE, 0)
        + max(max(h / w, w / h) / _MOST_ELONGATED - 1, 0)
        for h in range(_SHORTEST_SIDE, rows + 1)
        for w in range(_SHORTEST_SIDE, columns + 1)
    }
    least = min(faults.values())
    return [shape for shape, fault in faults.items() if fault == least]


def _means(energy: Doubles, rows: int, columns: int) -> Doubles:
    """The mean under a rectangle at each corner where it fits."""
    sums = np.zeros((energy.shape[0] + 1, energy.shape[1] + 1))
    sums[1:, 1:] = energy.cumsum(axis=0).cumsum(axis=1)
    bands = sums[rows:] - sums[:-rows]
    means: Doubles = (bands[:, columns:] - bands[:, :-columns]) / (rows * columns)
    return means
