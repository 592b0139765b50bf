"""Springs that tie parts to a root, and exact inference over the star that they form.

Equation numbers are those of Zhao et al., "Weighted Part Models". Maps are square and of one size,
the root's first; a part is at rest when it has the same place in its map as the root.
"""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats, Integers
from parttrack.compiled import kernel, subkernel

_SCALE = 0.1  # keeps the springs' share of a learning step near that of the filters


def deformation(displacement: NDArray[np.integer]) -> Floats:
    """Eq. 2, negated so that it adds to a score: -0.1 (dy, dx, dy², dx²) for each row (dy, dx)."""
    return (-_SCALE * np.concatenate((displacement, displacement * displacement), axis=1)).astype(
        real
    )


def best_configuration(maps: Floats, springs: Floats, slack: int) -> tuple[Floats, Integers]:
    """Eq. 6: the best score for each place of the root, and each node's (row, column) in the best.

    `springs` has four coefficients for each part, which strays by at most `slack` cells each way.
    """
    scores, places = maps[0].copy(), np.empty((len(maps), 2), np.int64)
    _solve(maps, springs, slack, scores, places)
    return scores, places


@subkernel
def _spring_score(linear: float, quadratic: float, displacement: int) -> real:
    return real(-_SCALE * (linear + quadratic * displacement) * displacement)


@kernel
def _solve(maps: Floats, springs: Floats, slack: int, scores: Floats, places: Integers) -> None:
    """A bounded distance transform, one axis after the other, then the way back to the parts."""
    nodes, side, _ = maps.shape
    # Rows are padded so that both passes are single runs over the whole map.
    pitch = side + slack
    count, margin = side * pitch, slack * pitch + slack
    padded, across = np.empty(count + 2 * margin, real), np.empty(count + 2 * margin, real)
    best = np.empty(count, real)
    for part in range(nodes - 1):
        for i in range(padded.size):
            padded[index(i)] = across[index(i)] = -np.inf
        for y in range(side):
            for x in range(side):
                padded[index(margin + y * pitch + x)] = maps[part + 1, index(y), index(x)]
        for i in range(count):
            best[index(i)] = -np.inf
        for dx in range(-slack, slack + 1):
            spring = _spring_score(springs[part, 1], springs[part, 3], dx)
            _maximum_into(across[margin : margin + count], padded[margin + dx :], spring)
        for dy in range(-slack, slack + 1):
            spring = _spring_score(springs[part, 0], springs[part, 2], dy)
            _maximum_into(best, across[margin + dy * pitch :], spring)
        for y in range(side):
            for x in range(side):
                scores[index(y), index(x)] += best[index(y * pitch + x)]

    row = column = side // 2  # a tie leaves the root where it was
    for y in range(side):
        for x in range(side):
            if scores[y, x] > scores[row, column]:
                row, column = y, x
    for node in range(nodes):
        places[node, 0], places[node, 1] = row, column
    for part in range(nodes - 1):
        highest = maps[part + 1, row, column]
        for y in range(max(row - slack, 0), min(row + slack + 1, side)):
            for x in range(max(column - slack, 0), min(column + slack + 1, side)):
                score = maps[part + 1, y, x] + _spring_score(
                    springs[part, 1], springs[part, 3], x - column
                )
                score += _spring_score(springs[part, 0], springs[part, 2], y - row)
                if score > highest:
                    highest, places[part + 1, 0], places[part + 1, 1] = score, y, x


@subkernel
def _maximum_into(best: Floats, values: Floats, spring: real) -> None:
    for i in range(best.size):
        candidate, held = values[index(i)] + spring, best[index(i)]
        best[index(i)] = candidate if candidate > held else held
