import numpy as np
import pytest
from scipy import ndimage

from parttrack.vision.contrast import contrast_cells


def test_contrast_is_the_distance_from_the_neighbourhoods_mean():
    grey = np.random.default_rng(0).uniform(0, 255, (24, 36)).astype(np.float32)
    blocks = grey.reshape(6, 4, 9, 4)
    around = ndimage.uniform_filter(blocks.mean(axis=(1, 3)), 3, mode="nearest")
    expected = np.sqrt(abs(blocks - around[:, None, :, None]).mean(axis=(1, 3)) / 32)
    found = np.empty((6, 9), np.float32)
    contrast_cells(grey, found)
    assert found == pytest.approx(expected, rel=1e-4)
