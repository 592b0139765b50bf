"""Places to a fraction of a cell."""

import numpy as np

from parttrack.arrays import Doubles, Floats, Integers
from parttrack.vision.peaks import parabola_vertex

_STILL_SHIFT = 0.05  # of a template's pixel, which is half a cell
_STILL_CHANGE = 0.1  # of a template's variance


def refined_peak(scores: Floats, row: int, column: int) -> Doubles:
    """The shift from the map's middle to the top of a parabola through the peak, on each axis."""
    peak = (_refined(scores[:, column], row), _refined(scores[row], column))
    return np.array(peak, np.float64) - np.float64(len(scores) // 2)


def refined_displacements(maps: Floats, places: Integers, root: Doubles) -> Integers:
    """Each node's whole cells from its anchor, once the root has its refined shift.

    Between two cells, root and part may round different ways though they move as one.
    """
    displacement = np.zeros_like(places)
    for node in range(1, len(places)):
        displacement[node] = np.rint(refined_peak(maps[node], *places[node].tolist()) - root)
    return displacement


def is_still(before: Floats, now: Floats) -> bool:
    """Whether two pictures show the same thing in the same place, but for noise.

    A peak is never quite symmetrical, so a parabola alone would creep on a still object.
    """
    change = now - before
    if np.square(change).mean() > _STILL_CHANGE * before.var():
        return False
    slopes = (before[2:, 1:-1] - before[:-2, 1:-1], before[1:-1, 2:] - before[1:-1, :-2])
    # The least-squares shift along each axis; these slopes span two pixels.
    return all(
        2 * abs((slope * change[1:-1, 1:-1]).sum()) <= _STILL_SHIFT * np.square(slope).sum()
        for slope in slopes
    )


def _refined(line: Floats, at: int) -> float:
    if not 0 < at < len(line) - 1:
        return at
    return at + parabola_vertex(*line[at - 1 : at + 2].tolist())
