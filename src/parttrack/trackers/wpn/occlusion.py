"""Occlusion detection, from a slow running mean of each cell's descriptor.

A classifier accepts one small change a frame, so on its own it would learn a slowly advancing
occluder step by step. But an occluder changes some cells and leaves the others as they were.
"""

import numpy as np

from parttrack.arrays import Floats, Mask
from parttrack.vision.binary_patterns import Leaves

_LEARNING_RATE, _OCCLUDED_LEARNING_RATE = 0.005, 0.002
_REFERENCE_RANK = 3  # the cell of this rank shows how much the object itself has changed
_FIRST_CHANGE, _CHANGE_RATE = 0.06, 0.02
_FACTOR, _ALLOWANCE = 2.5, 0.03


class OcclusionDetector:
    """The running mean of each cell's descriptor, which has `bit_count` bits."""

    def __init__(self, descriptors: Leaves, bit_count: int) -> None:
        self._mean_bits, self._bit_count = _bits(descriptors), bit_count
        self._typical_change = _FIRST_CHANGE

    def observe(self, descriptors: Leaves) -> Mask:
        """Take in a frame; say which cells have changed not much more than the most stable ones."""
        difference = _bits(descriptors) - self._mean_bits
        change = np.abs(difference).sum(axis=1) / self._bit_count
        least = float(np.sort(change)[_REFERENCE_RANK - 1])
        # The average lags, so the limit holds while an occluder touches nearly every cell.
        self._typical_change += _CHANGE_RATE * (least - self._typical_change)
        unoccluded: Mask = change < _FACTOR * min(least, self._typical_change) + _ALLOWANCE
        self._mean_bits += (
            np.where(unoccluded, _LEARNING_RATE, _OCCLUDED_LEARNING_RATE)[:, None] * difference
        )
        return unoccluded


def _bits(descriptors: Leaves) -> Floats:
    return np.unpackbits(descriptors.T.copy().view(np.uint8), axis=1).astype(np.float32)
