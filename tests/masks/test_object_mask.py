import numpy as np
import pytest
from matplotlib.path import Path
from scipy.ndimage import gaussian_filter

from parttrack.masks import ObjectMask

CENTRES = np.dstack(np.meshgrid(np.arange(80), np.arange(60))) + 0.5


def blobs(seed):
    """Several pieces, some with holes and some at the picture's edge."""
    return gaussian_filter(np.random.default_rng(seed).normal(size=(60, 80)), 2.5) > -0.02


@pytest.mark.parametrize("seed", range(4))
def test_the_polygon_holds_exactly_the_masks_pixels(seed):
    mask = ObjectMask.cropped(100, 200, blobs(seed))
    assert len(mask.outlines()) > 2
    points = CENTRES.reshape(-1, 2) + np.array([100.003, 200.001])  # off the bridges
    inside = Path(mask.polygon()).contains_points(points).reshape(60, 80)
    np.testing.assert_array_equal(inside, blobs(seed))


@pytest.mark.parametrize("degrees", [0, 17, 45, 100])
def test_the_rotated_box_of_a_rectangle_is_that_rectangle(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    axes = np.array([[cos, sin], [-sin, cos]])
    pixels = (np.abs((CENTRES - (40, 30)) @ axes.T) < (24, 8)).all(axis=2)
    corners = (ObjectMask.cropped(0, 0, pixels).rotated_box() - (40, 30)) @ axes.T
    np.testing.assert_allclose(np.abs(corners), [(24, 8)] * 4, atol=0.7)
    assert len(np.unique(np.sign(corners), axis=0)) == 4


@pytest.mark.parametrize("seed", range(4))
def test_the_rotated_box_is_as_small_as_opencvs(seed):
    cv2 = pytest.importorskip("cv2")
    mask = ObjectMask.cropped(0, 0, blobs(seed) & (np.abs(CENTRES @ (1, -1) - 10) < 15))
    _, (width, height), _ = cv2.minAreaRect(np.vstack(mask.outlines()).astype(np.float32))
    area = cv2.contourArea(mask.rotated_box().astype(np.float32), oriented=True)
    assert area == pytest.approx(width * height, rel=1e-4)


def test_one_pixel_has_a_shape_and_none_has_no_outline():
    dot = ObjectMask.cropped(3, 4, np.array([[False, True]]))
    assert dot.box == (4, 4, 1, 1)
    assert dot.polygon().mean(axis=0) == pytest.approx((4.5, 4.5))
    assert dot.rotated_box().mean(axis=0) == pytest.approx((4.5, 4.5))
    assert ObjectMask.cropped(3, 4, np.zeros((2, 2), bool)).outlines() == []
