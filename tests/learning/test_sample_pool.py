import numpy as np
import pytest

from parttrack.learning.sample_pool import Sample, SamplePool

SPANS = [slice(0, 2), slice(2, 3), slice(3, 4)]
EVERY = np.ones(3, bool)


def sample(value):
    return Sample(
        np.full(4, value, np.float32), np.full((2, 2), value), np.full((2, 5), value, np.float32)
    )


def held(pool, feature):
    return [pool[slot].features[feature] for slot in range(len(pool))]


def test_without_weights_the_oldest_goes_but_never_the_first():
    pool = SamplePool([sample(1), sample(2)], 4, SPANS)
    for value in range(3, 8):
        pool.add(sample(value), EVERY, None)
    assert held(pool, 0) == held(pool, 3) == [1, 6, 7, 5]
    assert pool.mean == pytest.approx(19 / 4)


def test_each_part_evicts_its_own_lightest_sample():
    pool = SamplePool([sample(1)], 4, SPANS)
    pool.add(sample(9), EVERY, np.array([[0.0, 0.5, 0.2, 0.6], [0.9, 0.5, 0.4, 0.3]]))
    assert [held(pool, feature) for feature in (0, 2, 3)] == [
        [1, 9, 1, 1],
        [1, 1, 9, 1],
        [1, 1, 1, 9],
    ]
    assert pool[2].displacement.tolist() == [[9, 9], [1, 1]]
    assert pool[3].patches[:, 0].tolist() == [1, 9]


def test_nodes_that_are_not_chosen_keep_their_samples():
    pool = SamplePool([sample(1)], 2, SPANS)
    pool.add(sample(9), np.array([False, True, False]), None)
    assert pool[1].features.tolist() == [1, 1, 9, 1]
