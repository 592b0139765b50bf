import numpy as np
import pytest
from scipy import ndimage

from parttrack.vision.warps import Warps

ROWS, COLUMNS = np.indices((60, 60), np.float32) + 0.5


def draw(warps, grey, centre=(30.0, 28.0), count=200):
    return warps.draw(np.random.default_rng(0), grey, centre, (9, 13), count)


@pytest.mark.parametrize("centre", [(30.2, 27.7), (1.0, 58.5)])
def test_no_warp_is_linear_interpolation_with_the_border_repeated(centre):
    grey = np.random.default_rng(1).uniform(0, 255, (60, 60)).astype(np.float32)
    grid = np.indices((9, 13)) + np.reshape((centre[1] - 4.5, centre[0] - 6.5), (2, 1, 1))
    expected = ndimage.map_coordinates(grey, grid, order=1, mode="nearest")
    copy = draw(Warps(degrees=0, scale=0, shift=0, noise=0), grey, centre, 1)[0]
    np.testing.assert_allclose(copy, expected, atol=0.5)


def test_warps_are_similarities_that_fill_their_limits():
    # Warping the coordinates themselves shows where each pixel came from.
    warps = Warps(degrees=20, scale=0.1, shift=2, noise=0)
    source = draw(warps, COLUMNS) + 1j * draw(warps, ROWS)
    across, down = source[:, 4, 7] - source[:, 4, 6], source[:, 5, 6] - source[:, 4, 6]
    np.testing.assert_allclose(down, 1j * across, atol=1e-4)
    shift = source[:, 4, 6] - (30 + 28j)
    amounts = (
        np.angle(across, deg=True) / 20,
        (abs(across) - 1) / 0.1,
        shift.real / 2,
        shift.imag / 2,
    )
    np.testing.assert_allclose(np.max(amounts, axis=1), 1, atol=0.05)
    np.testing.assert_allclose(np.min(amounts, axis=1), -1, atol=0.05)


def test_noise_has_its_strength_and_differs_between_copies():
    copies = draw(Warps(noise=5), np.zeros((60, 60), np.float32))
    assert copies.std(axis=0).mean() == pytest.approx(5, rel=0.05)
