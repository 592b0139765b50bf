"""The tracker's own kernels against NumPy."""

import numpy as np
import pytest

from parttrack.synthetic import Scene
from parttrack.trackers.fusion import features, outline, parts, root, shape
from parttrack.trackers.fusion.likeness import GivenView
from parttrack.trackers.fusion.pose import SIDE, Grid, Pose
from parttrack.trackers.fusion.window import Window
from parttrack.vision.frame import Frame


def noise(*sides, seed=0):
    return np.random.default_rng(seed).random(sides, np.float32)


def window_at(centre):
    pose = Pose(centre, 40.0, 40.0)
    return Window(Frame(Scene([[(140, 100, 40, 40)]])[0]), pose, Grid.fitting(pose.box))


def test_gradient_channels_are_projected_centred_tapered_and_of_unit_energy():
    window = window_at(160 + 120j)
    channels, gain = features.describe(window, noise(2 * SIDE, 2 * SIDE))
    projected = np.einsum("kc,cyx->kyx", features.PROJECTION, window.gradients)
    means = np.average(projected, axis=(1, 2), weights=window.taper, keepdims=True)
    np.testing.assert_allclose(channels[:7], gain * (projected - means) * window.taper, atol=1e-4)
    assert np.square(channels[:7]).sum() / SIDE**2 == pytest.approx(1, abs=0.02)


def test_cells_outside_the_frame_have_no_weight():
    whole, half = window_at(160 + 120j).taper, window_at(0 + 120j).taper
    np.testing.assert_allclose(half, whole * (np.arange(SIDE) >= SIDE // 2), atol=1e-5)


def test_the_best_place_is_the_vertex_and_the_rival_lies_apart():
    y, x = np.mgrid[:40, :40]
    response = np.maximum(1 - ((x - 20.3) ** 2 + (y - 11.6) ** 2) / 9, 0).astype(np.float32)
    response[30, 5] = 0.4
    place = root._best_place(response, response * 0, np.float32(0), np.ones(40, np.float32))
    assert place == pytest.approx((20.3, 11.6, response.max(), response.max(), 0.4), abs=1e-4)


def test_trials_are_centred_and_scored():
    trials, surround, template = noise(31, 5, 49), noise(31, 9, 9, seed=1), noise(31, 5, 7, seed=2)
    centred = (trials - surround.mean(axis=(1, 2), keepdims=True)).reshape(31, 5, 7, 7)
    first, support = shape._centre(trials, surround, template)
    np.testing.assert_allclose(first, centred[:, :, 0], atol=1e-6)
    assert support == pytest.approx((first * template)[:, 1:-1, 1:-1].sum(), abs=1e-3)
    expected = np.einsum("cytx,cyx->t", centred, template)
    np.testing.assert_allclose(shape._responses(trials, np.tile(template, 7)), expected, atol=1e-3)


def test_likeness_is_each_views_correlation_within_its_rim():
    given = noise(31, 7, 9)
    views = [given + 0.5 * seed * noise(31, 7, 9, seed=seed) for seed in range(4)]
    inner = np.array([given, *views])[:, :, 1:-1, 1:-1]
    inner -= inner.mean(axis=(2, 3), keepdims=True)
    expected = np.corrcoef(inner.reshape(5, -1))[0, 1:]
    found = GivenView(given, 4).likeness(np.concatenate(views, axis=2))
    assert found == pytest.approx(expected, abs=1e-3)


def test_colours_outside_the_frame_count_for_nothing():
    window = window_at(complex(0, 120))
    plane = window.in_frame(np.ones_like(window.colour[0]))
    left, right = np.hsplit(plane, 2)
    assert not left.any()
    assert right == pytest.approx(1)


def test_each_part_is_cut_and_compared_on_its_own_cells():
    picture = noise(3, 14, 14)
    np.testing.assert_array_equal(parts._cut(picture)[5, 3], picture[:, 4:8, 9:13].ravel())
    seen, known, owners = (
        noise(31, 11, 11),
        noise(31, 11, 11, seed=1),
        parts._owners(11, 11, Grid(9, 9)),
    )
    a, b = seen[:, 4:7, 7:10].ravel(), known[:, 4:7, 7:10].ravel()
    cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
    assert parts._correlations(seen, known, owners)[5] == pytest.approx(cosine, abs=1e-5)


def test_the_outline_reaches_as_far_as_the_colours_without_crossing_a_gap():
    likelihood = np.zeros((32, 32), np.float32)
    likelihood[10:24, 8:26] = likelihood[12:20, 3:5] = 1
    reaches, clarity = outline._reaches(likelihood)
    assert reaches == pytest.approx([0.5, 0.3, 0.7, 0.5])
    assert clarity == 1
    assert outline._reaches(noise(32, 32))[1] == 0
