import numpy as np
import pytest
from scipy import ndimage

from parttrack.vision.flow import WINDOW, Pyramid, track_points

POINTS = np.random.default_rng(1).uniform(40, 88, (60, 2))


def texture(seed=0):
    rng = np.random.default_rng(seed)
    layers = (ndimage.gaussian_filter(rng.normal(size=(128, 128)), s) * s for s in (1.5, 3, 6))
    return (128 + 60 * sum(layers)).astype(np.float32)


def moved(picture, dx, dy):
    return ndimage.shift(picture, (dy, dx), mode="nearest")


def patch(picture, point):
    steps = np.arange(WINDOW) - WINDOW / 2
    grid = np.meshgrid(point[1] + steps, point[0] + steps, indexing="ij")
    return ndimage.map_coordinates(picture.astype(float), grid, order=1, mode="nearest").ravel()


@pytest.mark.parametrize("shape", [(16, 24), (17, 9), (5, 4)])
def test_each_level_is_the_blurred_half_of_the_last(shape):
    picture = np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)
    taps = np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 64
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(picture, 1, "edge"), (4, 4))
    expected = (windows[::2, ::2] * taps).sum(axis=(2, 3))
    np.testing.assert_allclose(Pyramid(picture).level(1), expected, rtol=1e-5)


@pytest.mark.parametrize("shift", [(0, 0), (0.3, -0.6), (4, 2.5), (-11.2, 7.7)])
def test_recovers_a_known_shift_despite_a_change_of_brightness(shift):
    flow = track_points(Pyramid(texture()), Pyramid(moved(texture(), *shift) + 20), POINTS)
    assert np.quantile(np.abs(flow.end - POINTS - shift), 0.9) < 0.06
    assert np.median(flow.error) < 0.02


def test_agrees_with_opencv_on_a_turning_picture():
    cv2 = pytest.importorskip("cv2")
    before = texture().clip(0, 255).astype(np.uint8)
    after = moved(ndimage.rotate(before, 2, reshape=False, mode="nearest"), 3, -4)
    # OpenCV puts a pixel's centre at whole coordinates.
    theirs, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, (POINTS - 0.5).astype(np.float32), None, winSize=(10, 10), maxLevel=2
    )
    ours = track_points(Pyramid(before), Pyramid(after), POINTS)
    assert found.all()
    assert np.quantile(np.hypot(*(ours.end - 0.5 - theirs).T), 0.9) < 0.1


def test_similarity_is_the_correlation_of_the_patches():
    before = texture()
    after = moved(before, 1.5, 0) + 0.4 * (texture(5) - 128)
    points = np.vstack((POINTS, [[2.0, 3.0], [120.0, 126.5]]))
    flow = track_points(Pyramid(before), Pyramid(after), points)
    expected = [
        np.corrcoef(patch(before, start), patch(after, end))[0, 1]
        for start, end in zip(flow.start, flow.end, strict=True)
    ]
    np.testing.assert_allclose(flow.similarity, expected, atol=0.01)


def test_a_guess_reaches_into_a_picture_of_another_size():
    crop = texture()[30:100, 35:120]
    flow = track_points(Pyramid(texture(), 1), Pyramid(crop, 1), POINTS + 8, POINTS - (26, 21))
    np.testing.assert_allclose(flow.end, POINTS + 8 - (35, 30), atol=0.05)


def test_covered_points_are_not_reliable():
    after = moved(texture(), 2, 1)
    after[:, 80:] = texture(3)[:, 80:]
    flow = track_points(Pyramid(texture()), Pyramid(after), POINTS)
    reliable = (flow.error < 0.5) & (flow.similarity > 0.9)
    assert reliable.sum() >= 10
    assert POINTS[reliable, 0].max() < 78


def test_flat_outside_and_undefined_points_fail():
    flat = Pyramid(np.full((40, 40), 90, np.float32))
    flow = track_points(flat, flat, [(20, 20)])
    assert flow.error[0] == np.inf
    textured = Pyramid(texture())
    assert np.isinf(track_points(textured, textured, [(-5, 9), (9, 1e12), (np.nan, 9)]).error).all()
