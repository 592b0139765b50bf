import numpy as np
import pytest
from scipy.signal import correlate

from parttrack.vision.filter_responses import as_grid, patches, responses


def scene(reach, depth):
    grid = np.random.default_rng(reach).normal(size=(7 + 2 * reach, 5 + 2 * reach, depth))
    rectangles = np.array([(0, 0, 7, 5), (4, 1, 3, 4), (2, 4, 1, 1)])
    rectangles[:, :2] += reach
    return grid.astype(np.float32), rectangles


@pytest.mark.parametrize("reach", [0, 1, 2, 3, 5])
@pytest.mark.parametrize("depth", [3, 32])
def test_responses_equal_scipy_correlation(reach, depth):
    grid, rectangles = scene(reach, depth)
    rng = np.random.default_rng(9)
    filters = [rng.normal(size=(*size, depth)).astype(np.float32) for size in rectangles[:, 2:]]
    maps = responses(grid, rectangles, np.concatenate(filters, axis=None), reach)
    for found, weights, (top, left, _, _) in zip(maps, filters, rectangles, strict=True):
        everywhere = correlate(grid, weights, "valid")[..., 0]
        expected = everywhere[top - reach : top + reach + 1, left - reach : left + reach + 1]
        assert found == pytest.approx(expected, abs=1e-3)


def test_patches_are_slices_padded_with_zeros():
    grid, rectangles = scene(2, 4)
    found = patches(grid, rectangles, np.tile(np.arange(25), (3, 1)), 2)
    for node, (top, left, rows, columns) in enumerate(rectangles):
        for place, (y, x) in enumerate(np.ndindex(5, 5)):
            expected = grid[top + y - 2 :, left + x - 2 :][:rows, :columns].ravel()
            assert np.array_equal(found[node, place], np.pad(expected, (0, 140 - expected.size)))


def test_a_grid_holds_the_planes_and_then_zeros():
    planes = np.random.default_rng(0).random((31, 4, 6), np.float32)
    assert np.array_equal(as_grid(planes), np.dstack([*planes, np.zeros((4, 6))]))
