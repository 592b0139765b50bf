import numpy as np
import pytest
from scipy import ndimage

from parttrack.geometry import Box
from parttrack.trackers.wpn import PNBlocksTracker
from parttrack.trackers.wpn.blocks import select
from parttrack.trackers.wpn.engine import BlockEngine
from parttrack.trackers.wpn.occlusion import OcclusionDetector
from parttrack.vision.frame import Frame

BOX = Box(96, 96, 48, 48)  # 4 by 4 cells of 12 pixels


def texture(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(240, 240)), 1.5)
    return (128 + 200 * noise).clip(0, 255).astype(np.uint8)


def started(picture, **options):
    return BlockEngine(PNBlocksTracker(**options), Frame(picture), BOX)


def covered(engine):
    """The first picture with its object's top row hidden, and the blocks that were there."""
    picture = texture(0)
    picture[85:112] = texture(1)[85:112]
    hidden = {cell for cell in engine.blocks.active.tolist() if cell < 4}
    assert len(hidden) >= 2
    return Frame(picture), hidden


@pytest.mark.parametrize("cell", [0, 6, 13])
def test_a_cell_duplicated_nearby_is_selected_last(cell):
    picture = texture(0)
    y, x = 92 + 12 * (cell // 4), 92 + 12 * (cell % 4)
    picture[y - 30 : y - 10, x + 6 : x + 26] = picture[y : y + 20, x : x + 20]
    assert set(range(16)) - set(started(picture, blocks=15).blocks.active) == {cell}


def test_flat_cells_come_after_textured_ones_and_unseen_cells_last():
    ambiguity, contrast = np.array([0.1, 0.2, 0.9, 0.8]), np.array([30.0, 1, 30, 30])
    seen = np.array([False, True, True, True])
    chosen = [select(ambiguity, contrast, seen, count).tolist() for count in (1, 2, 3)]
    assert chosen == [[3], [2, 3], [1, 2, 3]]


def test_an_invalid_block_learns_nothing():
    engine = started(texture(0), blocks=16)
    frame, hidden = covered(engine)
    before = [learner.ferns.counts.copy() for learner in engine.blocks.learners]
    labelled = [learner.labelled for learner in engine.blocks.learners]
    engine.update(frame, None, ())
    for cell in hidden:
        assert engine.result.parts[cell].weight == 0
        np.testing.assert_array_equal(engine.blocks.learners[cell].ferns.counts, before[cell])
    assert all(engine.blocks.learners[cell].labelled > labelled[cell] for cell in range(8, 16))


def test_invalid_blocks_are_replaced_one_a_frame_by_visible_cells():
    engine = started(texture(0), blocks=10)
    frame, hidden = covered(engine)
    for _ in range(len(hidden)):
        before = set(engine.blocks.active.tolist())
        engine.update(frame, None, ())
        (dropped,) = before - set(engine.blocks.active.tolist())
        assert dropped in hidden
    assert engine.blocks.active.min() >= 4


def test_replacement_can_be_turned_off():
    engine = started(texture(0), blocks=10, replacement=False)
    frame, _ = covered(engine)
    before = engine.blocks.active.copy()
    engine.update(frame, None, ())
    np.testing.assert_array_equal(engine.blocks.active, before)


def test_nothing_is_learned_while_lost():
    engine = started(texture(0))
    before = [learner.labelled for learner in engine.blocks.learners]
    for seed in range(1, 10):
        engine.update(Frame(texture(seed)), None, ())
        assert not engine.result.found
    assert [learner.labelled for learner in engine.blocks.learners] == before
    engine.update(Frame(np.roll(texture(0), 55, axis=1)), None, ())
    assert engine.result.box == pytest.approx(BOX.shifted(55, 0), abs=1)


def test_a_few_changed_cells_are_odd_but_a_lasting_change_of_all_is_usual():
    first, other = np.random.default_rng(0).integers(0, 1024, (2, 14, 16), np.uint16)
    partly = np.where(np.arange(16) < 5, other, first)
    assert OcclusionDetector(first, 140).observe(partly).tolist() == [False] * 5 + [True] * 11
    detector = OcclusionDetector(first, 140)
    unoccluded = [detector.observe(other) for _ in range(60)]
    assert not unoccluded[0].any()
    assert unoccluded[-1].all()
