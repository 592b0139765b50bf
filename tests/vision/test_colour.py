import numpy as np
import pytest
from scipy import ndimage

from parttrack.vision.colour import box_means, colour_bins, colour_cells

COLOUR = np.random.default_rng(0).uniform(-20, 280, (3, 12, 18)).astype(np.float32)


def test_bins_number_the_cubes_of_colour_space():
    expected = np.ravel_multi_index(np.clip(COLOUR // 16, 0, 15).astype(int), (16, 16, 16))
    np.testing.assert_array_equal(colour_bins(COLOUR), expected)


def test_cells_hold_brightness_hue_and_likelihood():
    cells = np.empty((4, 6, 9), np.float32)
    colour_cells(COLOUR, COLOUR[1], cells)
    red, green, blue = COLOUR.reshape(3, 6, 2, 9, 2).mean(axis=(2, 4))
    hue = np.array([(red - blue) / 2**0.5, (2 * green - red - blue) / 6**0.5])
    hue /= np.sqrt((hue**2).sum(axis=0) + 25**2)
    np.testing.assert_allclose(cells, [(red + green + blue) / 384, *hue, green], atol=1e-4)


@pytest.mark.parametrize(("half_width", "half_height"), [(1, 1), (2, 5), (11, 7)])
def test_box_means_equal_scipys(half_width, half_height):
    size = (2 * half_height, 2 * half_width)
    expected = ndimage.uniform_filter(COLOUR[0], size, mode="constant", origin=-1)
    np.testing.assert_allclose(box_means(COLOUR[0], half_width, half_height), expected, atol=1e-3)
