from itertools import product

import numpy as np
import pytest

from parttrack.learning.springs import best_configuration, deformation


def total(maps, springs, places):
    score = maps[0][places[0]]
    for part, spring, place in zip(maps[1:], springs, places[1:], strict=True):
        dy, dx = np.subtract(place, places[0]).tolist()
        score += part[place] - 0.1 * np.dot(spring, (dy, dx, dy * dy, dx * dx))
    return score


@pytest.mark.parametrize(("seed", "slack"), list(product(range(3), [1, 2, 6])))
def test_inference_equals_trying_every_configuration(seed, slack):
    rng = np.random.default_rng(seed)
    maps = rng.normal(size=(3, 4, 4)).astype(np.float32)
    springs = rng.uniform((-3, -3, 0.1, 0.1), 3, (2, 4)).astype(np.float32)
    totals = {
        places: total(maps, springs, places)
        for places in product(np.ndindex(4, 4), repeat=3)
        if np.abs(np.subtract(places, places[0])).max() <= slack
    }
    scores, places = best_configuration(maps, springs, slack)
    assert tuple(map(tuple, places)) == max(totals, key=totals.get)
    for root in np.ndindex(4, 4):
        best = max(score for places, score in totals.items() if places[0] == root)
        assert scores[root] == pytest.approx(best, abs=1e-5)


def test_a_blank_window_leaves_everything_in_the_middle():
    springs = np.array([(0, 0, 0.5, 0.5)] * 2, np.float32)
    _, places = best_configuration(np.zeros((3, 7, 7), np.float32), springs, 3)
    assert (places == 3).all()


def test_deformation_is_a_cost():
    assert deformation(np.array([[2, -3]]))[0] == pytest.approx([-0.2, 0.3, -0.4, -0.9])
