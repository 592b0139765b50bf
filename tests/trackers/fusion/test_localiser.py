"""The correlation filter's window, features and peaks, against NumPy."""

import numpy as np
import pytest

from parttrack import Box
from parttrack.synthetic import Scene
from parttrack.trackers.fusion import features
from parttrack.trackers.fusion.localiser import Localiser, Response
from parttrack.trackers.fusion.window import SIDE, SearchWindow, TargetCells
from parttrack.vision.frame import Frame
from parttrack.vision.hog import hog

BOX = Box(140, 100, 40, 40)


def window_at(box):
    return SearchWindow(Frame(Scene([[BOX]])[0]), box, TargetCells.fitting(box))


def test_gradient_channels_are_projected_centred_tapered_and_of_unit_energy():
    window = window_at(BOX)
    channels = features.describe(window, np.zeros((2 * SIDE, 2 * SIDE), np.float32))
    projected = np.einsum(
        "kc,cyx->kyx", features._PROJECTION, hog(window.grey, features._HOG_NOISE)
    )
    means = np.average(projected, axis=(1, 2), weights=window.taper, keepdims=True)
    expected = (projected - means) * window.taper
    expected /= np.sqrt(np.square(expected).sum() / SIDE**2)
    np.testing.assert_allclose(channels[:7], expected, rtol=0.02, atol=1e-4)


def test_cells_outside_the_frame_have_no_weight():
    whole, half = window_at(BOX).taper, window_at(BOX._replace(x=-20)).taper
    np.testing.assert_allclose(half, whole * (np.arange(SIDE) >= SIDE // 2), atol=1e-5)


def test_the_peak_is_the_vertex_and_the_second_peak_lies_apart():
    window = window_at(BOX)
    x, y = Response(window, None, None, np.empty((2 * SIDE, 2 * SIDE))).places()
    scores = np.maximum(1 - ((x - 171.3) ** 2 + (y - 104.6) ** 2) / 100, 0)
    scores += np.maximum(0.4 - ((x - 120) ** 2 + (y - 150) ** 2) / 100, 0)
    response = Response(window, None, scores, scores)
    best, _ = response.peak()
    assert best.centre == pytest.approx((171.3, 104.6), abs=0.01)
    assert response.peak(away_from=best)[0].centre == pytest.approx((120, 150), abs=0.01)
    assert (response.correlation_at(best), response.second_peak(best)) == pytest.approx(
        (1, 0.4), abs=0.03
    )


@pytest.mark.parametrize("shift", [(0, 0), (3.4, -7.7), (-25, 18)])
def test_a_shift_is_measured_to_a_fraction_of_a_pixel(shift):
    scene = Scene([[BOX, BOX.shifted(*shift)]], pan=shift)
    localiser = Localiser(Frame(scene[0]), BOX, colour=True)
    found, _ = localiser.respond(Frame(scene[1]), BOX).peak()
    assert found == pytest.approx(BOX.shifted(*shift), abs=0.6)
