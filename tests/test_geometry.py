import numpy as np
import pytest

from parttrack.geometry import Box, is_taken


def test_overlap_equals_counting_pixels():
    rng = np.random.default_rng(0)
    for _ in range(100):
        boxes = rng.integers(1, 20, (2, 4))
        masks = np.zeros((2, 40, 40), bool)
        for mask, (x, y, w, h) in zip(masks, boxes, strict=True):
            mask[y : y + h, x : x + w] = True
        expected = masks.all(axis=0).sum() / masks.any(axis=0).sum()
        assert Box(*boxes[0]).iou(Box(*boxes[1])) == pytest.approx(expected)


def test_scaling_keeps_the_centre_and_clipping_keeps_what_is_inside():
    assert Box(10, 20, 4, 6).scaled(2, 3) == (8, 14, 8, 18)
    assert Box(-5, 90, 20, 20).clipped(100, 100) == (0, 90, 15, 10)


def test_a_small_box_within_a_large_one_is_taken():
    assert is_taken(Box(10, 10, 5, 5), [Box(0, 0, 100, 100)])
    assert not is_taken(Box(99, 10, 5, 5), [Box(0, 0, 100, 100)])
