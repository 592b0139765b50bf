"""A slow memory of each cell's look, which tells something in front from a change in the object.

A classifier forgives one small change a frame, so on its own it would learn a slowly advancing
occluder step by step. But an occluder changes some cells and leaves the others as they were.
"""

import numpy as np
from numpy.typing import NDArray

from parttrack.vision.binary_patterns import Leaves
from parttrack.vision.resampling import Floats

_USUAL_RATE, _ODD_RATE = 0.005, 0.002  # how quickly a cell's look becomes its habit
_STEADIEST = 3  # the cell of this rank shows how much the object itself has changed
_FIRST_CHANGE, _CHANGE_RATE = 0.06, 0.02
_FACTOR, _ALLOWANCE = 2.5, 0.03


class Habit:
    """The running mean of each cell's descriptor, which has `bit_count` bits."""

    def __init__(self, look: Leaves, bit_count: int) -> None:
        self._mean_bits, self._bit_count = _bits(look), bit_count
        self._typical_change = _FIRST_CHANGE

    def observe(self, look: Leaves) -> NDArray[np.bool_]:
        """Take in a frame; say which cells have changed not much more than the steadiest ones."""
        difference = _bits(look) - self._mean_bits
        change = np.abs(difference).sum(axis=1) / self._bit_count
        least = float(np.sort(change)[_STEADIEST - 1])
        # The average lags, so the limit holds while an occluder touches nearly every cell.
        self._typical_change += _CHANGE_RATE * (least - self._typical_change)
        usual: NDArray[np.bool_] = change < _FACTOR * min(least, self._typical_change) + _ALLOWANCE
        self._mean_bits += np.where(usual, _USUAL_RATE, _ODD_RATE)[:, None] * difference
        return usual


def _bits(look: Leaves) -> Floats:
    return np.unpackbits(look.T.copy().view(np.uint8), axis=1).astype(np.float32)
