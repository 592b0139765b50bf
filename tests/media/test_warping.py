import numpy as np
import pytest
from scipy import ndimage

from parttrack.media.canvas import Canvas
from parttrack.media.warping import warped

NOISE = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(90, 118, 3)), (3, 3, 0))
CANVAS = Canvas.of_rgb((128 + 400 * NOISE).clip(0, 255).astype(np.uint8))


def test_a_shift_by_whole_pixels_changes_no_value():
    moved = warped(CANVAS, np.array([[1.0, 0, 6], [0, 1, 4]]), 50, 30, black=False)
    for after, before, step in zip(moved.planes, CANVAS.planes, (1, 2, 2), strict=True):
        assert np.array_equal(after, before[4 // step : 34 // step, 6 // step : 56 // step])


@pytest.mark.parametrize("degrees", [0, 1.5, -20, 46, 90, 180, -100])
@pytest.mark.parametrize("zoom", [0.7, 1.2])
def test_it_agrees_with_scipy_inside_the_picture_and_is_black_outside(degrees, zoom):
    cos, sin = zoom * np.cos(np.radians(degrees)), zoom * np.sin(np.radians(degrees))
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0]])
    matrix[:, 2] = (70.3, 40.6) - matrix @ (70, 53, 0)
    result = warped(CANVAS, matrix, 140, 106, black=True)
    planes = zip(result.planes, CANVAS.planes, (1, 2, 2), (16, 128, 128), strict=True)
    for after, before, step, black in planes:
        y, x = (np.indices(after.shape) + 0.5) * step
        x, y = np.tensordot(matrix, [x, y, np.ones_like(x)], 1) / step
        expected = ndimage.map_coordinates(before.astype(float), [y - 0.5, x - 0.5], mode="nearest")
        depth = np.minimum.reduce([x, y, before.shape[1] - x, len(before) - y])
        assert np.abs(after - expected)[depth > 3].max() < 3
        assert (after[depth < -0.01] == black).all()
