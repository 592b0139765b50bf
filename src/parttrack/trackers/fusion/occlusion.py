"""The weights of nine parts: how familiar each one looks, from 0 when hidden to 1.

Each part has a running template of the network's features. It is judged against its own usual
error, so a restless part is not thought hidden, and a change that all parts share is half excused.
"""

import math

import numpy as np

from parttrack.arrays import Doubles, Integers
from parttrack.compiled import kernel, subkernel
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
        weights: list[float] = _weights(features, self._templates, self._usual_errors).tolist()
        return weights

    def learn(self, features: Doubles, weights: list[float]) -> None:
        """Learn the visible parts, and replace those that stay hidden."""
        _learn(features, tuple(weights), self._templates, self._usual_errors, self._hidden_for)


_OWNERS = np.arange(PART_COUNT).reshape(ACROSS, ACROSS).repeat(2, axis=0).repeat(2, axis=1).ravel()


@subkernel
def _errors(features: Doubles, templates: Doubles) -> Doubles:
    errors = np.zeros(PART_COUNT)
    for cell, part in enumerate(_OWNERS):
        for k in range(features.shape[1]):
            errors[part] += (features[cell, k] - templates[cell, k]) ** 2
    return errors


@kernel
def _weights(features: Doubles, templates: Doubles, usual_errors: Doubles) -> Doubles:
    surprises = _errors(features, templates)
    least = second = third = math.inf
    for part in range(PART_COUNT):
        one = math.log((surprises[part] + _LEAST_ERROR) / (usual_errors[part] + _LEAST_ERROR))
        surprises[part], third = one, min(third, max(second, one))
        least, second = min(least, one), min(second, max(least, one))
    shared, weights = max(third, 0.0) / 2, np.empty(PART_COUNT)
    for part in range(PART_COUNT):
        weights[part] = 1 / (1 + math.exp(_STEEPNESS * (surprises[part] - shared - _HALF_WEIGHT)))
    return weights


@kernel
def _learn(
    features: Doubles,
    weights: tuple[float, ...],
    templates: Doubles,
    usual_errors: Doubles,
    hidden_for: Integers,
) -> None:
    errors, rates = _errors(features, templates), np.zeros(PART_COUNT)
    for part, weight in enumerate(weights):
        hidden_for[part] = 0 if weight > 0.5 else hidden_for[part] + 1
        if hidden_for[part] == 0:
            usual_errors[part] += _ERROR_RATE * (errors[part] - usual_errors[part])
            rates[part] = _LEARNING_RATE
        elif hidden_for[part] > _PATIENCE:
            usual_errors[part], rates[part] = _FIRST_ERROR, 1
    for cell, owner in enumerate(_OWNERS):
        for k in range(features.shape[1]):
            templates[cell, k] += rates[owner] * (features[cell, k] - templates[cell, k])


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
