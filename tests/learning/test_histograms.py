import numpy as np
import pytest

from parttrack.geometry import Box
from parttrack.learning.histograms import Histograms

BINS = np.random.default_rng(0).integers(0, 6, (60, 60)).astype(np.uint16)
BINS[24:36, 24:36] = 6
BOX = Box(20.0, 20.0, 20.0, 20.0)


def shares(pixels):
    return np.bincount(pixels.ravel(), minlength=8) / pixels.size


def test_likelihood_weighs_the_inside_against_the_ring():
    histograms = Histograms(8)
    histograms.learn(BINS, BOX, 1.0)
    ring = np.zeros(BINS.shape, bool)
    ring[10:50, 10:50], ring[20:40, 20:40] = True, False
    inside, around = shares(BINS[22:38, 22:38]), shares(BINS[ring])
    expected = inside[BINS] / (inside + around)[BINS]
    np.testing.assert_allclose(histograms.likelihood(BINS), expected, atol=1e-3)


def test_resemblance_is_the_bhattacharyya_coefficient_of_the_running_mean():
    histograms = Histograms(8)
    histograms.learn(BINS, BOX, 1.0)
    histograms.learn(BINS, BOX.shifted(15, 0), 0.25)
    known = 0.75 * shares(BINS[22:38, 22:38]) + 0.25 * shares(BINS[22:38, 37:53])
    expected = np.sqrt(known * shares(BINS[2:18, 2:18])).sum()
    assert histograms.resemblance(BINS, BOX.shifted(-20, -20)) == pytest.approx(expected, abs=1e-5)


def test_rarity_favours_the_objects_colours_that_the_area_lacks():
    histograms = Histograms(8)
    histograms.learn(BINS, BOX, 1.0)
    inside = shares(BINS[22:38, 22:38])
    expected = inside[BINS] / (inside + 4 * shares(BINS))[BINS]
    np.testing.assert_allclose(histograms.rarity(BINS), expected, atol=1e-3)
