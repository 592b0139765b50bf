import numpy as np
import pytest
from scipy.stats import multivariate_normal

from parttrack.learning.mixture import MixtureOptions, Mixtures

ALL = np.ones(1, bool)


def flat(level, width=64):
    return np.full((1, width), level, np.float32)


def mixtures(first, lengths=None, **options):
    return Mixtures(first, np.random.default_rng(0), MixtureOptions(**options), lengths)


def test_one_component_is_the_density_per_pixel_relative_to_its_peak():
    mean, patch = np.random.default_rng(1).uniform(0, 255, (2, 1, 40)).astype(np.float32)
    normal = multivariate_normal(mean[0], 60.0**2)
    expected = np.exp((normal.logpdf(patch[0]) - normal.logpdf(mean[0])) / 40)
    assert mixtures(mean, components=1).weights(patch) == pytest.approx([expected], rel=1e-5)


def test_weights_equal_the_formula_for_parts_of_different_sizes():
    samples = np.random.default_rng(2).uniform(0, 255, (3, 5, 30)).astype(np.float32)
    model = mixtures(samples[:, 0], lengths=[30, 7, 18])
    weights = model.weights(samples)
    for part, length in enumerate([30, 7, 18]):
        squares = (samples[part, :, None, :length] - model.means[part, :, :length]) ** 2
        expected = np.exp(-squares.mean(axis=2) / (2 * model.variances[part])) @ model.mixing[part]
        assert weights[part] == pytest.approx(expected, rel=1e-5)


def test_an_update_worked_by_hand():
    model = mixtures(flat(100))
    assert model.mixing[0] == pytest.approx([0.4, 0.3, 0.3])
    model.update(flat(110), ALL)
    assert model.mixing[0] == pytest.approx([0.43, 0.285, 0.285])
    assert model.means[0, 0] == pytest.approx(101.25)
    assert model.variances[0, 0] == pytest.approx(3162.5)


def test_a_patch_that_matches_nothing_replaces_the_weakest_component():
    model = mixtures(flat(10), start="mean")
    weakest = model.variances[0].argmax()
    model.update(flat(250), ALL)
    assert model.means[0, weakest] == pytest.approx(250)
    assert model.variances[0, weakest] == pytest.approx(30**2)
    assert model.mixing[0, weakest] == pytest.approx(0.05 / (0.05 + 2 / 3))


def test_only_chosen_parts_learn():
    model = mixtures(np.full((2, 8), 100, np.float32))
    model.update(np.full((2, 8), 110, np.float32), np.array([False, True]))
    assert model.means[:, 0, 0] == pytest.approx([100, 101.25])


@pytest.mark.parametrize(("start", "on_patch"), [("main", 1), ("mean", 3), ("random", 0)])
def test_the_three_starts(start, on_patch):
    model = mixtures(flat(100), start=start)
    assert (model.means[0] == 100).all(axis=1).sum() == on_patch
    assert np.allclose(model.mixing, 1 / 3) == (start != "main")
    assert ((model.variances >= 50**2) & (model.variances <= 70**2)).all()


def test_weights_stay_between_zero_and_one_whatever_is_learned():
    rng = np.random.default_rng(3)
    model = mixtures(flat(0))
    for _ in range(500):
        patch = flat(rng.choice([0, 255, 2048])) + rng.normal(0, 20, (1, 64)).astype(np.float32)
        assert 0 <= model.weights(patch)[0] <= 1
        model.update(patch, ALL)
        assert model.mixing.sum() == pytest.approx(1)
        assert model.variances.min() >= 15**2


def test_a_settled_mixture_gives_its_own_patches_the_typical_weight():
    patches = np.random.default_rng(4).normal(120, 25, (300, 1, 400)).astype(np.float32)
    model = mixtures(patches[0])
    for patch in patches[:-1]:
        model.update(patch, ALL)
    assert model.weights(patches[-1]) == pytest.approx([np.exp(-0.5)], abs=0.05)
    assert model.weights(patches[-1] + 100)[0] < 0.01
