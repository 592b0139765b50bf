"""An online structured SVM over the filters and springs of a root and its parts.

Equation numbers are those of Zhao et al., "Weighted Part Models". The step is from Crammer et al.,
"Online Passive-Aggressive Algorithms".
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.arrays import Floats, Integers, Mask
from parttrack.learning.sample_pool import Sample
from parttrack.learning.springs import best_configuration, deformation
from parttrack.vision.filter_responses import responses

_FIRST_SPRING = (0.0, 0.0, 0.5, 0.5)
_LEAST_STIFFNESS = 0.1  # a spring that fell below zero would push its part away
_DAMPING = 0.5  # the constant of Eq. 15


class Star:
    """Where the nodes lie. Each is (top, left, rows, columns) in cells from the root's corner.

    A grid is the root's cells with an equal margin all round; a node's place in it is its
    (row, column) in a map of shifts, so the margin itself is the place of no shift.
    """

    def __init__(self, rectangles: Integers, depth: int, slack: int) -> None:
        """Cells hold `depth` values, and a part strays at most `slack` cells from its anchor."""
        self.rectangles, self.slack = rectangles, slack
        self.lengths: Integers = rectangles[:, 2] * rectangles[:, 3] * depth
        self._ends = np.append(0, self.lengths.cumsum())
        self.spans = [slice(start, end) for start, end in pairwise(self._ends.tolist())]

    def __len__(self) -> int:
        return len(self.rectangles)

    def margin(self, grid: Floats) -> int:
        return (len(grid) - int(self.rectangles[0, 2])) // 2

    def inside(self, grid: Floats) -> Integers:
        """The rectangles in the coordinates of `grid`."""
        rectangles = self.rectangles.copy()
        rectangles[:, :2] += self.margin(grid)
        return rectangles

    def responses(self, grid: Floats, filters: Floats) -> Floats:
        """Eq. 1: each node's appearance score at every shift."""
        return responses(grid, self.inside(grid), filters, self.margin(grid))

    def features(self, grid: Floats, places: Integers) -> Floats:
        """The cells under each node at its place, end to end."""
        nodes = zip(self.rectangles.tolist(), places.tolist(), strict=True)
        return np.concatenate(
            [
                grid[top + y : top + y + rows, left + x : left + x + columns].ravel()
                for (top, left, rows, columns), (y, x) in nodes
            ]
        )

    def scores(self, filters: Floats, features: Floats) -> Floats:
        """Each node's share of the dot product."""
        return np.add.reduceat(filters * features, self._ends[:-1])


def iou_losses(rectangles: Integers, truth: NDArray[np.floating], reach: int) -> Floats:
    """Eq. 11: maps of 1 - IoU between each rectangle at every shift and at its `truth` shift."""
    distances = np.abs(np.arange(-reach, reach + 1) - truth[:, :, None])
    shares = np.maximum(1 - distances / rectangles[:, 2:, None], 0).astype(np.float32)
    shared = shares[:, 0, :, None] * shares[:, 1, None, :]
    losses: Floats = 1 - shared / (2 - shared)
    return losses


class TrainingWindow(NamedTuple):
    """A window in which the object's place is known, so that every other place is a negative."""

    grid: Floats
    losses: Floats
    weights: Floats
    """λ for each node, frozen at its value on the object so that negatives keep their scores."""
    learning: Mask
    """The nodes whose filter and spring may change."""


class Violation(NamedTuple):
    """The configuration Y* that most violates the margin."""

    places: Integers
    gradient: Floats
    """Eq. 13: Φ(Y*) - Φ(Y)."""
    loss: float
    """Eq. 12."""


class StructuredSVM:
    """θ of Eq. 10 is `parameters`: the filters end to end, then four numbers for each spring."""

    def __init__(self, star: Star, filters: Floats) -> None:
        self.star = star
        springs = np.tile(np.array(_FIRST_SPRING, np.float32), len(star) - 1)
        self.parameters: Floats = np.concatenate((filters, springs))
        self._split = len(filters)

    @property
    def filters(self) -> Floats:
        return self.parameters[: self._split]

    @property
    def springs(self) -> Floats:
        return self.parameters[self._split :].reshape(-1, 4)

    def worst_violation(self, training: TrainingWindow, positive: Sample) -> Violation:
        star = self.star
        maps = star.responses(training.grid, self.filters) * training.weights[:, None, None]
        _, places = best_configuration(maps + training.losses, self.springs, star.slack)  # Eq. 14
        appearance = star.features(training.grid, places) - positive.features
        appearance *= training.weights.repeat(star.lengths)
        shape = deformation(places[1:] - places[0]) - deformation(positive.displacement)
        gradient = np.concatenate((appearance, shape.ravel()))
        margin = training.losses[np.arange(len(star)), places[:, 0], places[:, 1]].sum()
        return Violation(places, gradient, _dot(self.parameters, gradient) + float(margin))

    def step(self, training: TrainingWindow, positive: Sample) -> None:
        """Eq. 15: the least change that (nearly) ranks `positive` above the worst violation."""
        _, gradient, loss = self.worst_violation(training, positive)
        if loss <= 0:
            return
        if not training.learning.all():
            gradient[: self._split] *= training.learning.repeat(self.star.lengths)
            gradient[self._split :] *= training.learning[1:].repeat(4)
        self.parameters -= loss / (_dot(gradient, gradient) + _DAMPING) * gradient
        stiffness = self.springs[:, 2:]
        np.maximum(stiffness, _LEAST_STIFFNESS, out=stiffness)


def _dot(a: Floats, b: Floats) -> float:
    return float(np.einsum("i,i", a, b))  # BLAS might spread a long product over threads
