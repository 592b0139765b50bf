import numpy as np
import pytest

from parttrack.geometry import Box
from parttrack.trackers.wpn.grid import BlockGrid, in_view, locate_object, offsets
from parttrack.vision.frame import Frame

BOX = Box(10.5, 20.25, 60, 48)
GRID = BlockGrid(BOX, 16)
WEIGHTS = np.linspace(0.1, 1, 16)


@pytest.mark.parametrize(
    ("size", "shape"), [((50, 50), (4, 4)), ((20, 90), (8, 2)), ((300, 8), (2, 8))]
)
def test_cells_tile_the_box_in_a_grid_of_its_shape(size, shape):
    box = Box(3, 4, *size)
    grid = BlockGrid(box, 16)
    assert (grid.rows, grid.columns) == shape
    cells = [Box.around(*cell) for cell in grid.cells(box)]
    assert sum(cell.intersection(box).area for cell in cells) == pytest.approx(box.area)
    assert sum(a.iou(b) for a in cells for b in cells) == pytest.approx(16)


def test_offsets_lead_back_to_the_object():
    blocks = GRID.cells(BOX)
    assert locate_object(blocks, offsets(BOX, blocks), WEIGHTS) == pytest.approx(BOX)


def test_moving_and_growing_every_block_does_the_same_to_the_object():
    blocks = GRID.cells(BOX)
    changed = blocks * (1, 1, 1.5, 1.5) + (7, -3, 0, 0)
    found = locate_object(changed, offsets(BOX, blocks), WEIGHTS)
    assert found == pytest.approx(BOX.shifted(7, -3).scaled(1.5))


def test_a_block_without_weight_has_no_say():
    blocks = GRID.cells(BOX)
    to_object = offsets(BOX, blocks)
    blocks[0] += 100
    assert locate_object(blocks, to_object, np.arange(16.0)) == pytest.approx(BOX)


def test_cells_outside_the_frame_are_not_in_view():
    seen = in_view(GRID.cells(Box(-25, 70, 40, 40)), Frame(np.zeros((85, 200), np.uint8)))
    assert np.flatnonzero(seen).tolist() == [2, 3, 6, 7]
