"""A summary of the object in the encoder's features, by which it is spotted in a wide crop.

The network's memory often misses an object that is small or off centre. Likeness of features does
not depend on the place, and little on the size.
"""

import math

import numpy as np

from parttrack.arrays import Floats
from parttrack.sam2 import Features

_RATE = 0.2
_LATER_WEIGHT = 2.0  # against the view that the user gave


class Signature:
    def __init__(self, features: Features, logits: Floats) -> None:
        """Start from a mask that the user gave."""
        self._given = self._later = _summary(features, logits)

    def learn(self, features: Features, logits: Floats) -> None:
        self._later = self._later + _RATE * (_summary(features, logits) - self._later)

    def likeness(self, features: Features) -> Floats:
        """For each cell of the crop, the cosine between its features and the object's."""
        return _cells(features) @ _unit(self._given + _LATER_WEIGHT * self._later)


def _summary(features: Features, logits: Floats) -> Floats:
    cells = _cells(features)
    side = len(cells)
    shares = (logits > 0).reshape(side, -1, side, len(logits) // side).mean((1, 3), np.float32)
    return _unit(np.tensordot(shares, cells))


def _cells(features: Features) -> Floats:
    """(rows, columns, channels), without what the whole crop has in common."""
    side = math.isqrt(len(features.coarse))
    return _unit(features.coarse - features.coarse.mean(axis=0)).reshape(side, side, -1)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return units
