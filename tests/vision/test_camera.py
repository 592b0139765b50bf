import cmath

import numpy as np
import pytest

from parttrack.synthetic import Scene
from parttrack.vision.camera import Camera, common_motion
from parttrack.vision.frame import Frame


def motion_between(first, second):
    camera = Camera(Frame(first))
    camera.advance(Frame(second))
    return camera.motion()


def test_a_pan_is_measured_in_pixels_of_the_frame():
    wide = Scene([[None]], size=(800, 600))[0]
    motion = motion_between(wide[50:530, 50:690], wide[70:550, 15:655])
    assert motion.moved(320 + 240j) == pytest.approx(355 + 220j, abs=2)


def test_a_cut_is_no_motion():
    first, second = np.random.default_rng(0).integers(0, 256, (2, 240, 320), np.uint8)
    assert motion_between(first, second).moved(100 + 50j) == 100 + 50j


def test_points_that_move_on_their_own_are_ignored():
    rng = np.random.default_rng(0)
    start = rng.uniform(0, 80, (20, 2))
    factor, shift = cmath.rect(1.05, 0.1), 3 - 2j
    end = (start.view(complex) * factor + shift).view(float)
    end[::3] += rng.uniform(3, 9, (7, 2))
    assert common_motion(start, end, np.zeros(20)) == pytest.approx((factor, shift, 13 / 20))
