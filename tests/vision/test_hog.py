import math

import numpy as np
import pytest

from parttrack.vision.hog import hog


def slow_hog(grey):
    height, width = grey.shape
    rows, columns = height // 4, width // 4
    padded = np.pad(grey.astype(float), 1, mode="edge")
    cells = np.zeros((rows + 2, columns + 2, 18))
    for y, x in np.ndindex(grey.shape):
        dx, dy = padded[y + 1, x + 2] - padded[y + 1, x], padded[y + 2, x + 1] - padded[y, x + 1]
        direction = round(math.degrees(math.atan2(dy, dx)) / 20) % 18
        v, u = (y + 0.5) / 4 + 0.5, (x + 0.5) / 4 + 0.5
        for row in (int(v), int(v) + 1):
            for column in (int(u), int(u) + 1):
                share = (1 - abs(v - row)) * (1 - abs(u - column))
                cells[row, column, direction] += share * math.hypot(dx, dy)
    signed = cells[1:-1, 1:-1]
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = np.pad((unsigned**2).sum(axis=2), 1, mode="edge")
    features = np.zeros((31, rows, columns))
    for row, column, block in np.ndindex(rows, columns, 4):
        top, left = row + block // 2, column + block % 2
        norm = math.sqrt(energy[top : top + 2, left : left + 2].sum() + 1e-4)
        clipped = np.minimum(signed[row, column] / norm, 0.2)
        features[:18, row, column] += clipped / 2
        features[18:27, row, column] += np.minimum(unsigned[row, column] / norm, 0.2) / 2
        features[27 + block, row, column] = 0.2357 * clipped.sum()
    return features


@pytest.mark.parametrize("shape", [(4, 4), (8, 20), (28, 44)])
def test_equals_a_loop_over_pixels(shape):
    grey = np.random.default_rng(1).uniform(0, 255, shape).astype(np.float32)
    np.testing.assert_allclose(hog(grey), slow_hog(grey), atol=1e-5)


def test_a_flat_picture_gives_zeros():
    assert not hog(np.full((16, 16), 77, np.float32)).any()


def test_brightness_changes_nothing():
    grey = np.random.default_rng(2).integers(0, 200, (16, 24)).astype(np.float32)
    np.testing.assert_array_equal(hog(grey + 40), hog(grey))


def test_opposite_gradients_share_their_unsigned_channel():
    stripes = np.repeat(np.arange(16, dtype=np.float32)[:, None] * 9, 16, axis=1)
    for grey in (stripes, stripes.T.copy()):
        np.testing.assert_allclose(hog(grey)[18:27], hog(255 - grey)[18:27], atol=1e-6)
