import numpy as np
import pytest
from scipy import ndimage

from parttrack.vision.registration import shift_between


@pytest.mark.parametrize(("x", "y"), [(0, 0), (50, 0), (-41, 17), (3, -30)])
def test_a_known_shift_is_found_despite_other_light(x, y):
    ground = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(300, 400)), 1)
    before, after = ground[90:210, 120:280], ground[90 - y : 210 - y, 120 - x : 280 - x]
    assert shift_between(before, 0.5 * after + 20) == (x, y)


def test_a_flat_picture_has_not_moved():
    textured = np.random.default_rng(0).normal(size=(120, 160))
    assert shift_between(textured, np.zeros((120, 160))) == (0, 0)
