from collections import Counter

import numpy as np
import pytest

from parttrack.learning.ferns import Ferns


class SlowFerns:
    def __init__(self):
        self.seen = Counter()

    def confidence(self, sample):
        counts = [(self.seen[*leaf, True], self.seen[*leaf, False]) for leaf in enumerate(sample)]
        return np.mean([p / (p + n) if p else 0 for p, n in counts])

    def train(self, sample, positive):
        confidence = self.confidence(sample)
        if confidence <= 0.6001 if positive else confidence >= 0.2999:
            self.seen.update((*leaf, positive) for leaf in enumerate(sample))


def test_posteriors_equal_a_dictionary_of_counts():
    rng = np.random.default_rng(0)
    samples = rng.integers(0, 16, (5, 400), np.uint16)
    labels = samples[0] + rng.integers(0, 6, 400) > 10
    ferns, slow = Ferns(5, 16, sure_positive=0.6001, sure_negative=0.2999), SlowFerns()
    ferns.train(samples, labels)
    for sample, label in zip(samples.T, labels, strict=True):
        slow.train(sample, label)
    expected = [slow.confidence(sample) for sample in samples.T]
    np.testing.assert_allclose(ferns.confidence(samples), expected, atol=1e-6)


def test_an_empty_classifier_returns_zero_in_the_shape_of_the_scan():
    confidence = Ferns(4, 16).confidence(np.ones((4, 6, 9), np.uint16)[:, 1:, ::2])
    np.testing.assert_array_equal(confidence, np.zeros((5, 5)))


def test_a_short_memory_lets_new_labels_win():
    samples, labels = np.zeros((1, 110), np.uint16), np.arange(110) >= 100
    for memory, expected in ((1e6, 10 / 110), (4, 1 - 0.8**10)):
        ferns = Ferns(1, 2, sure_positive=1, sure_negative=0, memory=memory)
        ferns.train(samples, labels)
        assert ferns.confidence(samples)[0] == pytest.approx(expected)


def test_doubt_discounts_a_leaf_seen_once():
    ferns, sample = Ferns(1, 2, prior_negatives=3), np.zeros((1, 1), np.uint16)
    ferns.train(sample, np.array([True]))
    assert ferns.confidence(sample)[0] == 0.25


def test_mismatched_input_is_refused():
    with pytest.raises(ValueError, match="power of two"):
        Ferns(3, 12)
    with pytest.raises(ValueError, match="3 leaves"):
        Ferns(3, 4).confidence(np.zeros((2, 5), np.uint16))
    with pytest.raises(ValueError, match="4 labels"):
        Ferns(3, 4).train(np.zeros((3, 5), np.uint16), np.ones(4, bool))


def test_a_map_is_the_confidence_of_a_slice():
    rng = np.random.default_rng(0)
    scan, ferns = rng.integers(0, 16, (3, 12, 15), np.uint16), Ferns(3, 16)
    ferns.train(scan, rng.random(180) < 0.5)
    out = np.empty((5, 6), np.float32)
    ferns.confidence_map(scan, (3, 4), out)
    np.testing.assert_allclose(out, ferns.confidence(scan[:, 3:8, 4:10]), rtol=1e-6)
    for corner in ((8, 4), (3, 10), (-1, 0)):
        with pytest.raises(ValueError, match="outside"):
            ferns.confidence_map(scan, corner, out)
