import numpy as np
import pytest

from parttrack.trackers.wpm.refinement import is_still, refined_displacements, refined_peak


def hill(row, column):
    y, x = np.mgrid[-3:4, -3:4]
    return -((y - row) ** 2) - 2.0 * (x - column) ** 2


def waves(shift):
    y, x = np.mgrid[:24, :24]
    return 50 * np.sin((x - shift) / 2) + 50 * np.cos(y / 3)


def test_the_top_of_a_parabola_is_found_exactly():
    assert refined_peak(hill(1.3, -0.4), 4, 3) == pytest.approx([1.3, -0.4])


def test_a_peak_on_the_border_or_on_a_plain_stays_whole():
    assert refined_peak(hill(3.4, -3.2), 6, 0).tolist() == [3, -3]
    assert refined_peak(np.zeros((7, 7)), 2, 3).tolist() == [-1, 0]


def test_rounding_the_other_way_is_no_stretch():
    maps = np.array([hill(0, 0.49), hill(0, 0.51), hill(-2, 0.49)])
    displacement = refined_displacements(
        maps, np.array([(3, 3), (3, 4), (1, 3)]), np.array([0, 0.49])
    )
    assert displacement.tolist() == [[0, 0], [0, 0], [-2, 0]]


def test_noise_is_still_but_a_small_shift_or_another_picture_is_not():
    assert is_still(waves(0), waves(0) + np.random.default_rng(0).normal(0, 2, (24, 24)))
    assert not is_still(waves(0), waves(0.1))
    assert not is_still(waves(0), -waves(0))
