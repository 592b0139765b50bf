import numpy as np
import pytest

from parttrack import Box
from parttrack.masks import Segmenter
from parttrack.synthetic import Scene
from tests.masks.shapes import X, box_of, ellipse, overlap, picture_of


@pytest.fixture
def segmenter(weights):
    return Segmenter()


def whole(mask):
    pixels = np.zeros(X.shape, bool)
    pixels[mask.window] = mask.pixels
    return pixels


@pytest.mark.parametrize(
    "shape",
    [
        ellipse(90, 60, 50, 15, 30),
        ellipse(5, 120, 30, 25),
        ellipse(50, 50, 4, 4),
        ellipse(96, 60, 90, 5),
    ],
    ids=["tilted", "in a corner", "tiny", "thin"],
)
def test_a_shape_is_outlined(segmenter, shape):
    [mask] = segmenter.segment(picture_of([shape]), [box_of(shape)])
    assert overlap(whole(mask), shape) > 0.9
    assert not mask.disagrees
    assert len(mask.outlines()) == 1


@pytest.mark.parametrize("front", [ellipse(120, 70, 30, 30), ellipse(80, 60, 10, 10)])
def test_shared_pixels_go_to_the_object_in_front(segmenter, front):
    back = ellipse(80, 60, 45, 40)
    masks = segmenter.segment(picture_of([back, front]), [box_of(back), box_of(front)])
    assert not (whole(masks[0]) & whole(masks[1])).any()
    assert overlap(whole(masks[0]), back & ~front) > 0.9
    assert overlap(whole(masks[1]), front) > 0.9


def test_a_second_box_on_one_object_disagrees_as_does_one_outside(segmenter):
    shape = ellipse(80, 60, 30, 30)
    boxes = [box_of(shape), box_of(shape).shifted(1, 1), Box(500, 0, 9, 9)]
    masks = segmenter.segment(picture_of([shape]), boxes)
    assert not (whole(masks[0]) & whole(masks[1])).any()
    assert masks[0].disagrees != masks[1].disagrees
    assert (masks[2].area, masks[2].disagrees) == (0, True)


def test_a_box_that_has_slid_off_its_object_disagrees(segmenter):
    box = Box(100, 80, 48, 40)
    boxes = box, box.shifted(29, 0), box.scaled(2.5)
    masks = [segmenter.segment(Scene([[box]])[0], [each])[0] for each in boxes]
    assert [mask.disagrees for mask in masks] == [False, True, True]
