from itertools import product

import numpy as np
import pytest

from parttrack.geometry import Box
from parttrack.learning.sample_pool import Sample
from parttrack.learning.structured_svm import Star, StructuredSVM, TrainingWindow, iou_losses

RECTANGLES = np.array([(0, 0, 3, 4), (0, 0, 2, 2), (1, 1, 2, 3)])
TRUTH = ((1, 1), (1, 2), (0, 1))
WEIGHTS = np.array([1, 0.7, 0.2], np.float32)


def problem(seed, learning=(True, True, True)):
    rng = np.random.default_rng(seed)
    star = Star(RECTANGLES, 2, slack=2)
    grid = rng.normal(size=(5, 6, 2)).astype(np.float32)
    svm = StructuredSVM(star, rng.normal(0, 0.3, star.lengths.sum()).astype(np.float32))
    svm.springs[:, :2] = rng.normal(size=(2, 2))
    places = np.array(TRUTH)
    losses = iou_losses(RECTANGLES, places - 1.0, 1)
    positive = Sample(star.features(grid, places), places[1:] - places[0], None)
    return svm, TrainingWindow(grid, losses, WEIGHTS, np.array(learning)), positive


def score(parameters, grid, places):
    """Eq. 10, node by node."""
    filters, springs = np.split(parameters[:-8], [24, 32]), parameters[-8:].reshape(2, 4)
    total = 0.0
    for node, ((top, left, rows, columns), (y, x)) in enumerate(
        zip(RECTANGLES, places, strict=True)
    ):
        total += WEIGHTS[node] * (
            filters[node] @ grid[top + y :, left + x :][:rows, :columns].ravel()
        )
        if node:
            dy, dx = y - places[0][0], x - places[0][1]
            total -= 0.1 * (springs[node - 1] @ (dy, dx, dy * dy, dx * dx))
    return total


def violation(parameters, grid, places):
    """Eq. 11 and 12 for one configuration."""
    margin = sum(
        1 - Box(x, y, columns, rows).iou(Box(true_x, true_y, columns, rows))
        for (_, _, rows, columns), (y, x), (true_y, true_x) in zip(
            RECTANGLES, places, TRUTH, strict=True
        )
    )
    parameters = parameters.astype(float)
    return score(parameters, grid, places) - score(parameters, grid, TRUTH) + margin


@pytest.mark.parametrize("seed", range(4))
def test_the_worst_violation_equals_exhaustive_search(seed):
    svm, training, positive = problem(seed)
    every = product(np.ndindex(3, 3), repeat=3)
    losses = {places: violation(svm.parameters, training.grid, places) for places in every}
    worst = svm.worst_violation(training, positive)
    assert tuple(map(tuple, worst.places)) == max(losses, key=losses.get)
    assert worst.loss == pytest.approx(max(losses.values()), abs=1e-4)


def test_the_gradient_matches_finite_differences():
    svm, training, positive = problem(1)
    places, gradient, _ = svm.worst_violation(training, positive)
    here = violation(svm.parameters, training.grid, places)
    nudged = svm.parameters + 1e-3 * np.eye(gradient.size)
    slopes = [(violation(row, training.grid, places) - here) / 1e-3 for row in nudged]
    assert gradient[-8:].any()
    assert gradient == pytest.approx(slopes, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_step_leaves_the_violation_that_its_constant_allows(seed):
    svm, training, positive = problem(seed)
    places, gradient, loss = svm.worst_violation(training, positive)
    svm.step(training, positive)
    left = violation(svm.parameters, training.grid, places)
    assert loss > 0
    assert left == pytest.approx(0.5 * loss / (gradient @ gradient + 0.5), abs=1e-4)


def test_steps_end_with_the_truth_ahead_by_its_margin():
    svm, training, positive = problem(0)
    for _ in range(300):
        svm.step(training, positive)
    assert svm.worst_violation(training, positive).loss < 0.01


def test_a_node_that_is_not_learning_keeps_its_filter_and_spring():
    svm, training, positive = problem(1, learning=(True, False, True))
    filters, springs = svm.filters.copy(), svm.springs.copy()
    svm.step(training, positive)
    changed = [(filters[span] != svm.filters[span]).any() for span in svm.star.spans]
    assert changed == [True, False, True]
    assert np.array_equal(springs[0], svm.springs[0])


def test_springs_never_push_their_parts_away():
    svm, training, positive = problem(0)
    blank = training._replace(grid=np.zeros_like(training.grid))
    stretched = Sample(np.zeros_like(positive.features), np.full((2, 2), 2), None)
    svm.springs[:] = (0, 0, 0.11, 0.11)
    svm.step(blank, stretched)
    assert svm.springs[:, 2:].min() == pytest.approx(0.1)


def test_losses_are_one_minus_overlap_at_fractional_shifts():
    losses = iou_losses(np.array([(0, 0, 3, 5)]), np.array([(0.4, -1.3)]), 4)[0]
    for y, x in np.ndindex(9, 9):
        overlap = Box(x - 4, y - 4, 5, 3).iou(Box(-1.3, 0.4, 5, 3))
        assert losses[y, x] == pytest.approx(1 - overlap, abs=1e-6)
