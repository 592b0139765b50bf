from itertools import combinations

import numpy as np
import pytest

from parttrack.geometry import Box
from parttrack.trackers.wpm.part_choice import choose_parts

WAYS = ["fixed", "grid", "shaped"]


def boxes(parts):
    return [Box(left, top, columns, rows) for top, left, rows, columns in parts]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("body", [(12, 12), (4, 24), (24, 4), (4, 4)])
def test_any_number_of_parts_lies_inside_any_root(way, body):
    weights = np.random.default_rng(0).normal(size=(body[0] + 2, body[1] + 2, 3))
    for count in range(1, 10):
        parts = boxes(choose_parts(weights, body, count, way))
        assert len(parts) == count
        assert all(part.area and part.clipped(body[1] + 2, body[0] + 2) == part for part in parts)


def test_fixed_parts_take_positive_energy_and_share_at_most_half():
    weights = np.zeros((14, 14, 1))
    weights[8:13, 2:7], weights[:5, 8:] = 1, -5
    parts = boxes(choose_parts(weights, (12, 12), 4, "fixed"))
    assert parts[0] == Box(2, 8, 5, 5)
    assert all(a.intersection(b).area <= 12.5 for a, b in combinations(parts, 2))


def test_a_grid_tiles_the_root_along_its_length():
    assert choose_parts(np.zeros((6, 24, 1)), (4, 22), 4, "grid") == [
        (0, left, 6, 6) for left in (0, 6, 12, 18)
    ]
    assert choose_parts(np.zeros((14, 14, 1)), (12, 12), 4, "grid") == [
        (top, left, 7, 7) for top in (0, 7) for left in (0, 7)
    ]


def test_shaped_parts_take_the_shapes_of_the_strong_regions():
    weights = np.zeros((14, 14, 1))
    weights[1:5, 1:9], weights[6:14, 9:13] = 2, 1
    assert choose_parts(weights, (12, 12), 4, "shaped")[:2] == [(1, 1, 4, 8), (6, 9, 8, 4)]
