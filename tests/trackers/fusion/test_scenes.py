"""What `fusion` does beyond the shared contract, in scenes whose truth is known."""

import pickle

import numpy as np
import pytest
from scipy import ndimage

import parttrack
from parttrack import Box
from parttrack.synthetic import Scene, glide, hidden, wander
from tests.trackers.following import START, follow, follow_scene, overlaps


@pytest.mark.parametrize("end", [(100, 60, 96, 112), (140, 100, 24, 28), (110, 100, 84, 40)])
def test_width_and_height_follow_the_object_separately(end):
    results, overlap = follow_scene("fusion", Scene([glide(START, end, 90)], noise=2))
    assert overlap.min() > 0.75
    assert results[-1].box[2:] == pytest.approx(end[2:], rel=0.15)


def test_very_slow_motion_is_not_taken_for_stillness():
    path = glide(START, Box(*START).shifted(3, 0), 300)
    results, _ = follow_scene("fusion", Scene([path]))
    assert results[-1].box == pytest.approx(path[-1], abs=0.6)


def test_a_jolt_of_several_box_widths_is_followed():
    wide = Scene([[(400, 300, 24, 24)]], size=(800, 600))[0]
    frames = [wide[60:540, left : left + 640] for left in (10, 10, 11, 80)]
    truth = Box(320, 240, 24, 24)
    last = follow("fusion", frames, (390, 240, 24, 24))[-1]
    assert last.found
    assert last.box.iou(truth) > 0.8


def test_the_parts_say_which_side_is_hidden():
    bar = hidden([Box(100, 0, 50, 240)] * 30, range(15))
    results, overlap = follow_scene("fusion", Scene([[START] * 30], bar=bar, noise=2))
    assert [result.state for result in results] == ["tracking"] * 15 + ["occluded"] * 15
    assert overlap.min() > 0.75
    weights = np.reshape([part.weight for part in results[-1].parts], (3, 3))
    assert weights[:, 0].max() < 0.4 < 0.7 < weights[:, 2].min()


def test_parts_that_stay_changed_are_replaced():
    bar = hidden([Box(100, 0, 50, 240)] * 90, range(15))
    results, _ = follow_scene("fusion", Scene([[START] * 90], bar=bar, noise=2))
    assert results[-1].state == "tracking"
    assert min(part.weight for part in results[-1].parts) > 0.7


@pytest.mark.parametrize("there", [(1100, 600, 48, 56), (700, 40, 60, 70), (30, 500, 38, 45)])
def test_a_lost_object_is_found_anywhere_and_at_another_size(there):
    scene = Scene([[START] * 8 + [None] * 5 + [there] * 45], size=(1280, 720))
    results, overlap = follow_scene("fusion", scene)
    assert not any(result.found for result in results[9:13])
    assert results[-1].found
    assert overlap[-1] > 0.75


def test_nothing_is_learned_while_lost():
    scene = Scene([hidden(wander(START, 60), range(20, 60))], noise=2)
    tracker, models = parttrack.create(), []
    tracker.init(scene[0], START)
    for index in range(1, 60):
        tracker.update(scene[index])
        if index in (22, 59):
            engine = tracker._run.engine
            models.append(
                pickle.dumps((engine._appearance, engine._search._proposer._redetector._ferns))
            )
    assert models[0] == models[1]


def test_a_twin_that_was_there_all_along_is_not_taken_for_the_object():
    twin = Scene([[(30, 150, 48, 56)]])[0][140:216, 20:88]
    frames = list(Scene([hidden([Box(*START)] * 50, range(20, 50))]))
    for frame in frames:
        frame[140:216, 20:88] = twin
    assert not any(result.found for result in follow("fusion", frames)[22:])


def test_an_object_that_walks_out_is_known_when_it_returns_but_a_stranger_is_not():
    out = glide(START, (340, 90, 48, 56), 40)
    away, back = [None] * 20, out[::-1]
    own = Scene([out + away + back], noise=2)
    stranger = Scene([out + away + [None] * 40, [None] * 60 + back], noise=2)
    assert overlaps(follow("fusion", own), own.paths[0])[-1] > 0.75
    assert not any(result.found for result in follow("fusion", stranger)[40:])


def test_an_object_that_the_camera_left_is_found_in_other_light():
    wide = Scene([[(60, 90, 48, 56)]], size=(640, 240))[0]
    away = [wide[:, left : left + 320] for left in range(0, 180, 6)]
    tinted = [(frame * (1, 0.8, 0.65)).astype(np.uint8) for frame in away[::-1]]
    results = follow("fusion", away + tinted, (60, 90, 48, 56))
    assert not any(result.found for result in results[18:40])
    assert results[-1].found
    assert results[-1].box.iou(Box(60, 90, 48, 56)) > 0.75


def test_a_cut_to_other_footage_is_lost_throughout():
    scene, other = Scene([wander(START, 60)], noise=2), Scene([wander(START, 60)], seed=5)
    frames = [255 - other[index] if 20 <= index < 40 else scene[index] for index in range(60)]
    results = follow("fusion", frames)
    assert not any(result.found for result in results[20:40])
    assert max(result.confidence for result in results[20:40]) < 0.25
    assert overlaps(results, scene.paths[0])[-1] > 0.75


@pytest.mark.parametrize("piece", ["colour", "scale", "aspect", "parts", "search"])
def test_tracking_works_with_any_piece_turned_off(piece):
    scene = Scene([hidden(wander(START, 40), range(20, 24))], noise=2)
    results, overlap = follow_scene("fusion", scene, **{piece: False})
    assert not results[23].found
    assert overlap[-1] > 0.75


def blurred_noise(rng, shape, blur):
    noise = ndimage.gaussian_filter(rng.normal(size=shape), (blur, blur, 0))
    return np.clip(128 + 45 * noise / noise.std(), 0, 255).astype(np.uint8)


def pasted(ground, patch, left):
    frame = ground.copy()
    frame[100:140, left : left + 40] = patch
    return frame


@pytest.mark.parametrize("colour", [(230, 40, 40), (150, 150, 150)])
@pytest.mark.parametrize("speed", [1, 3])
def test_a_plain_square_is_followed_over_busy_ground(colour, speed):
    ground = blurred_noise(np.random.default_rng(0), (240, 320, 3), 4)
    frames = [pasted(ground, colour, 100 + speed * step) for step in range(31)]
    last = follow("fusion", frames, (100, 100, 40, 40))[-1]
    assert last.box.iou(Box(100 + speed * 30, 100, 40, 40)) > 0.7


@pytest.mark.parametrize("seed", range(12))
def test_an_object_that_vanishes_from_ground_like_itself_is_lost(seed):
    rng = np.random.default_rng(seed)
    ground, patch = blurred_noise(rng, (240, 320, 1), 2), blurred_noise(rng, (40, 40, 1), 2)
    frames = [pasted(ground, patch, 60 + 2 * step) for step in range(11)] + [ground] * 15
    assert not any(result.found for result in follow("fusion", frames, (60, 100, 40, 40))[13:])
