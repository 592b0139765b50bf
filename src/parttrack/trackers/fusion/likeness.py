"""Likeness to the view that the user gave, which never changes and so cannot drift."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel

_LEAST_ENERGY = 1e-3  # so that a flat view is not even like itself


class GivenView:
    """Maps of gradients are compared within their rim, each channel less its mean."""

    def __init__(self, gradients: Floats, views: int) -> None:
        inner = gradients[:, 1:-1, 1:-1]
        inner = inner - inner.mean(axis=(1, 2), keepdims=True)
        inner /= np.sqrt(np.square(inner).sum() + _LEAST_ENERGY)
        self._repeated = np.tile(np.pad(inner, ((0, 0), (1, 1), (1, 1))), views)
        self._views = views

    def likeness(self, views: Floats) -> Floats:
        """The correlation with each of `views`, which lie side by side."""
        return _correlations(views, self._repeated, self._views)


@kernel
def _correlations(views: Floats, given: Floats, count: int) -> Floats:
    channels, rows, length = views.shape
    columns = length // count
    cells = real((rows - 2) * (columns - 2))
    # Columns are summed first, which vectorises across all the views.
    products, squares, sums = np.zeros(length, real), np.zeros(length, real), np.empty(length, real)
    energies, correlations = np.zeros(count, real), np.zeros(count, real)
    for c in range(channels):
        for x in range(length):
            sums[index(x)] = 0
        for y in range(1, rows - 1):
            for x in range(length):
                value = views[index(c), index(y), index(x)]
                sums[index(x)] += value
                squares[index(x)] += value * value
                products[index(x)] += value * given[index(c), index(y), index(x)]
        for view in range(count):
            total = real(0)
            for x in range(view * columns + 1, (view + 1) * columns - 1):
                total += sums[index(x)]
            energies[view] -= total * total / cells
    for view in range(count):
        for x in range(view * columns + 1, (view + 1) * columns - 1):
            energies[view] += squares[x]
            correlations[view] += products[x]
        correlations[view] /= np.sqrt(max(energies[view], real(0)) + real(_LEAST_ENERGY))
    return correlations
