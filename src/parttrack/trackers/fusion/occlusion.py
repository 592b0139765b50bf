"""The weights of nine parts: how familiar each one looks, from 0 when hidden to 1.

Each part has a running template of the network's features. It is judged against its own usual
error, so a restless part is not thought hidden, and a change that all parts share is half excused.
"""

import math

import numpy as np

from parttrack.arrays import Doubles
from parttrack.geometry import Box
from parttrack.trackers.result import Part

ACROSS = 3
PART_COUNT = ACROSS**2
CELLS_ACROSS = 2 * ACROSS

_LEARNING_RATE, _ERROR_RATE = 0.1, 0.05
_FIRST_ERROR, _LEAST_ERROR = 0.6, 0.2
_HALF_WEIGHT, _STEEPNESS = 0.65, 5.0  # in the logarithm of a part's error over its usual one
_PATIENCE = 40  # frames for which a part may be hidden before it is taken to have changed


class PartTemplates:
    """`features` are those of `CELLS_ACROSS`² cells over the box, row by row."""

    def __init__(self, features: Doubles) -> None:
        self._templates = features
        self._usual_errors = np.full(PART_COUNT, _FIRST_ERROR)
        self._hidden_for = np.zeros(PART_COUNT, np.int64)

    def weights(self, features: Doubles) -> list[float]:
        errors = _errors(features, self._templates)
        surprises = np.log((errors + _LEAST_ERROR) / (self._usual_errors + _LEAST_ERROR)).tolist()
        shared = max(sorted(surprises)[2], 0.0) / 2
        return [1 / (1 + math.exp(_STEEPNESS * (one - shared - _HALF_WEIGHT))) for one in surprises]

    def learn(self, features: Doubles, weights: list[float]) -> None:
        """Learn the visible parts, and replace those that stay hidden."""
        visible = np.greater(weights, 0.5)
        self._hidden_for = (self._hidden_for + 1) * ~visible
        errors = _errors(features, self._templates)
        self._usual_errors += _ERROR_RATE * visible * (errors - self._usual_errors)
        rates = np.where(self._hidden_for > _PATIENCE, 1, _LEARNING_RATE * visible)
        self._usual_errors[self._hidden_for > _PATIENCE] = _FIRST_ERROR
        self._templates += rates[_OWNERS, None] * (features - self._templates)


_OWNERS = np.arange(PART_COUNT).reshape(ACROSS, ACROSS).repeat(2, axis=0).repeat(2, axis=1).ravel()


def _errors(features: Doubles, templates: Doubles) -> Doubles:
    squares = np.square(features - templates).reshape(ACROSS, 2, ACROSS, -1)
    errors: Doubles = squares.sum(axis=(1, 3)).ravel()
    return errors


def edge_weights(weights: list[float]) -> list[float]:
    """The weight of the parts along the left, top, right and bottom edges, over the best edge's.

    When all four have changed alike, the box is the wrong size rather than partly hidden.
    """
    sides = weights[::ACROSS], weights[:ACROSS], weights[ACROSS - 1 :: ACROSS], weights[-ACROSS:]
    best = max(map(sum, sides)) + 1e-9
    return [sum(side) / best for side in sides]


def placed(box: Box, weights: list[float]) -> tuple[Part, ...]:
    x, y, w, h = box.x, box.y, box.w / ACROSS, box.h / ACROSS
    return tuple(
        [
            Part(Box(x + number % ACROSS * w, y + number // ACROSS * h, w, h), weight)
            for number, weight in enumerate(weights)
        ]
    )
