"""Crops, masks and offsets. None of this needs the network."""

import numpy as np
import pytest

from parttrack import Box
from parttrack.trackers.guided import crop
from parttrack.trackers.guided.offsets import displaced, offset_of
from parttrack.vision.frame import Frame

REGION = Box(100, -20, 280, 280)


def test_a_masks_bounds_are_found_to_a_fraction_of_a_cell():
    box = Box(161.3, 42.8, 97.1, 60.4)
    found = crop.outline(crop.box_logits(box, REGION, 56), REGION, box)
    assert found.box == pytest.approx(box, abs=1e-3)


@pytest.mark.parametrize(
    ("expected", "kept"),
    [
        (Box(150, 50, 160, 160), (150, 50, 110, 60)),
        (Box(225, 50, 30, 60), (230, 50, 30, 60)),
        (Box(300, 200, 12, 12), (150, 50, 60, 60)),
    ],
    ids=["both pieces", "one of two look-alikes", "never a speck"],
)
def test_the_blobs_that_fit_the_expected_box_are_kept(expected, kept):
    blobs = Box(150, 50, 60, 60), Box(300, 200, 12, 12), Box(230, 50, 30, 60)
    logits = np.max([crop.box_logits(box, REGION, 56) for box in blobs], axis=0)
    found = crop.outline(logits, REGION, expected)
    assert found.box == pytest.approx(kept, abs=1e-3)
    assert not (found.logits > 0)[~crop.coverage(found.box, REGION, 56)].any()


def test_an_empty_mask_has_no_outline_and_a_full_one_is_the_region():
    assert crop.outline(-np.ones((56, 56), np.float32), REGION, REGION) is None
    assert crop.outline(np.ones((56, 56), np.float32), REGION, REGION).box == REGION


def test_the_crop_is_plain_beyond_the_frame():
    pixels = np.random.default_rng(0).integers(0, 256, (100, 150, 3), np.uint8)
    planes = crop.picture(Frame(pixels), Box(-24, 0, 224, 224), 224)
    np.testing.assert_allclose(planes[:, :100, 24:174], pixels.transpose(2, 0, 1))
    assert np.ptp(planes[:, 100:], axis=(1, 2)).max() == 0
    assert np.ptp(planes[:, :, :24], axis=(1, 2)).max() == 0


def test_an_offset_moves_and_grows_with_its_base():
    offset = offset_of(Box(12, 20, 30, 10), Box(10, 20, 40, 20))
    assert displaced(Box(110, 20, 80, 40), offset) == pytest.approx((114, 20, 60, 20))
