import numpy as np
import pytest

from parttrack.synthetic import Scene, glide, hidden, wander


def changed(frame, other):
    return (frame != other).any(axis=2)


def test_the_target_fills_its_box_and_nothing_else():
    scene = Scene([[(30, 20, 50, 40), None]])
    rows, columns = np.nonzero(changed(scene[0], scene[1]))
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (30, 20, 79, 59)
    assert len(rows) > 0.9 * 50 * 40


def test_fractions_of_a_pixel_are_drawn():
    scene = Scene([[(30 + dx, 20, 60, 60) for dx in (0, 0.25, 1)]])
    before, between, after = (frame[30:70, 40:80].astype(float) for frame in scene)
    step = after - before
    assert ((between - before) * step).sum() / (step**2).sum() == pytest.approx(0.25, abs=0.05)


def test_frames_depend_on_the_seed_and_not_on_the_order_of_drawing():
    path = wander((100, 90, 40, 40), 5, growth=1.5)
    first, again, other = (Scene([path], seed=seed, noise=3) for seed in (1, 1, 2))
    assert np.array_equal(again[-1], list(first)[4])
    assert changed(first[0], other[0]).mean() > 0.9


def test_truth_follows_the_path():
    scene = Scene([hidden(glide((0, 0, 10, 10), (40, 20, 30, 50), 5), {3})])
    assert scene.truth()[2].tolist() == [20, 10, 20, 30]
    assert np.isnan(scene.truth()).any(axis=1).tolist() == [False, False, False, True, False]


def test_the_bar_hides_what_is_behind_it():
    scene = Scene([[(100, 50, 20, 20), None]], bar=(90, 0, 40, 240))
    assert not changed(scene[0], scene[1]).any()


def test_the_ground_slides():
    scene = Scene([[None] * 3], pan=(2, -1))
    assert np.array_equal(scene[2][:-2, 4:], scene[0][2:, :-4])


@pytest.mark.parametrize("box", [(-20, -20, 40, 40), (310.5, 230.5, 40, 40), (5.2, 5.2, 0.5, 0.5)])
def test_boxes_at_the_edge_and_tiny_ones_are_drawn(box):
    scene = Scene([[box, (400, 0, 10, 10), None]])
    assert changed(scene[0], scene[2]).any()
    assert not changed(scene[1], scene[2]).any()
