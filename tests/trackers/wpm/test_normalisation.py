import numpy as np
import pytest

from parttrack.trackers.wpm.normalisation import normalise_patches


def test_each_patch_is_normalised_over_its_own_length():
    raw = np.random.default_rng(0).uniform(0, 200, (2, 3, 20)).astype(np.float32)
    raw[0, 0] = 77
    patches = raw.copy()
    normalise_patches(patches, np.array([20, 12]))
    for used, done in ((raw[0], patches[0]), (raw[1, :, :12], patches[1, :, :12])):
        mean, spread = used.mean(axis=1, keepdims=True), used.std(axis=1, keepdims=True)
        expected = 128 + 0.4 * (mean - 128) + 40 * (used - mean) / np.hypot(spread, 10)
        assert done == pytest.approx(expected, abs=0.01)
    assert np.array_equal(patches[1, :, 12:], raw[1, :, 12:])
