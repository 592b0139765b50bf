"""Every tracker says when the object is gone, and does not leave with what passes it."""

import numpy as np
import pytest

from parttrack import Box
from parttrack.synthetic import Scene, glide, hidden, wander
from tests.trackers.following import START, follow, follow_scene


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("reach", [(0, 0), (60, 30)])
def test_lost_within_two_frames_of_vanishing(name, seed, reach):
    scene = Scene([hidden(wander(START, 50, reach=reach), range(25, 50))], seed=seed, noise=2)
    results, _ = follow_scene(name, scene)
    assert all(result.found for result in results[:25])
    assert not any(result.found for result in results[27:])


@pytest.mark.parametrize("step", [(5, 0), (-5, 0), (0, 4), (0, -4)])
def test_lost_within_five_frames_of_leaving(name, step):
    path = [Box(*START).shifted(step[0] * frame, step[1] * frame) for frame in range(65)]
    results, _ = follow_scene(name, Scene([path], noise=2))
    gone = next(frame for frame, box in enumerate(path) if not box.clipped(320, 240).area)
    assert all(result.found for result in results[:15])
    assert not any(result.found for result in results[gone + 5 :])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("width", [24, 70])
def test_the_box_does_not_leave_with_a_passing_bar(name, seed, width):
    bar = glide((20, 0, width, 240), (240, 0, width, 240), 90)
    results, overlap = follow_scene(name, Scene([[START] * 90], bar=bar, seed=seed, noise=2))
    assert results[-1].state == "tracking"
    assert overlap[-1] > 0.75
    assert any(result.state != "tracking" for result in results)


@pytest.mark.parametrize("blank", ["black", "white", "noise"])
def test_hundreds_of_empty_frames_change_nothing(name, blank):
    scene = Scene([[START] * 10 + [(20, 170, 48, 56)] * 20], noise=2)
    empty = np.random.default_rng(0).integers(0, 256, (20, 240, 320, 3), np.uint8)
    if blank != "noise":
        empty[:] = 255 * (blank == "white")
    frames = list(scene)
    results = follow(name, [*frames[:10], *list(empty) * 10, *frames[10:]])
    assert not any(result.found for result in results[12:210])
    assert results[209].box[2:] == pytest.approx(START[2:], rel=0.1)
    assert np.isfinite([result.box for result in results]).all()
    if name == "fusion":
        assert results[-1].found
        assert results[-1].box.iou(scene.paths[0][-1]) > 0.75
