import pickle

import numpy as np
import pytest

from parttrack.evaluation.datasets import find_sequences
from parttrack.evaluation.scoring import score_trackers
from parttrack.geometry import Box
from parttrack.synthetic import Scene, glide, hidden, wander
from parttrack.trackers.wpm import WeightedPartsTracker

BOX = Box(130, 90, 48, 40)


def started(scene, frames=0, **options):
    tracker = WeightedPartsTracker(**options)
    results = [tracker.init(scene[0], scene.paths[0][0])]
    return tracker, results + [tracker.update(scene[n]) for n in range(1, frames)]


def follow(scene, **options):
    return started(scene, len(scene), **options)[1]


def errors(results, path):
    pairs = zip(results, path, strict=True)
    return np.array([np.hypot(*np.subtract(r.box.centre, box.centre)) for r, box in pairs])


def test_a_plain_run_is_close_sure_and_of_one_size():
    path = wander(BOX, 80)
    results = follow(Scene([path], noise=3))
    assert errors(results, path).mean() < 1
    assert {(r.state, r.box[2:], len(r.parts)) for r in results} == {("tracking", BOX[2:], 4)}
    assert min(r.confidence for r in results) > 0.6
    assert all(p.box.intersection(r.box).area > p.box.area / 2 for r in results for p in r.parts)


@pytest.mark.parametrize(
    "options",
    [
        {"part_choice": "fixed"},
        {"part_choice": "grid", "parts": 9},
        {"parts": 1, "gaussians": 1},
        {"mixture_start": "mean", "gaussians": 10},
        {"mixture_start": "random"},
        {"part_weights": False},
        {"search_cells": 6, "pool_size": 2},
        {"filter_rate": 1.0, "motion_prior": 0.0},
    ],
    ids=str,
)
def test_each_option_tracks_and_has_an_effect(options):
    scene = Scene([wander(BOX, 25)])
    results = follow(scene, **options)
    assert errors(results, scene.paths[0]).max() < 3
    assert results != follow(scene)


@pytest.mark.parametrize(
    "box", [(10, 100, 300, 6), (100, 10, 6, 220), (100, 100, 5, 4), (-14, 60, 48, 40)], ids=str
)
def test_odd_boxes_are_followed(box):
    path = wander(box, 30, reach=(8, 8))
    pairs = zip(follow(Scene([path])), path, strict=True)
    assert min(result.box.iou(truth) for result, truth in pairs) > 0.6


def test_the_whole_frame_is_followed():
    tracker = WeightedPartsTracker()
    scene = Scene([[None] * 10], pan=(2, 1))
    tracker.init(scene[0], (0, 0, 320, 240))
    results = [tracker.update(frame) for frame in scene]
    assert results[-1].box[:2] == pytest.approx((18, 9), abs=4)


def test_a_still_scene_keeps_the_fractions_despite_noise():
    box = Box(130.3, 90.6, 48.2, 40.1)
    assert {result.box for result in follow(Scene([[box] * 40], noise=3))} == {box}


def test_a_slow_creep_is_not_taken_for_stillness():
    path = glide(BOX, BOX.shifted(4, 0), 80)
    assert errors(follow(Scene([path])), path)[-1] < 1


@pytest.mark.parametrize("seed", range(3))
def test_a_vanished_object_is_lost_and_then_found_nearby(seed):
    path = [BOX] * 10 + [None] * 10 + [BOX.shifted(-70, 60)] * 12
    results = follow(Scene([path], seed=seed, noise=3))
    assert [r.found for r in results[:20]] == [True] * 10 + [False] * 10
    assert max(r.confidence for r in results[10:20]) < 0.2
    assert results[19].box == results[9].box
    assert results[-1].box.iou(path[-1]) > 0.9


@pytest.mark.parametrize("shift", [(-240, 0), (240, 0), (0, -200), (0, 200)], ids=str)
def test_an_object_that_leaves_is_lost(shift):
    path = glide(BOX, BOX.shifted(*shift), 45)
    pairs = zip(follow(Scene([path])), path, strict=True)
    assert {r.state for r, box in pairs if not box.clipped(320, 240).area} == {"lost"}


def test_nothing_is_learned_while_lost():
    scene = Scene([hidden([BOX] * 30, range(5, 30))], noise=3, pan=(3, 0))
    tracker, _ = started(scene, 5)
    model = pickle.dumps(tracker._run.engine.model)
    assert not any(tracker.update(scene[n]).found for n in range(5, 30))
    assert pickle.dumps(tracker._run.engine.model) == model


@pytest.mark.parametrize("seed", range(3))
def test_the_weights_tell_which_parts_are_behind_a_bar(seed):
    path, bar = glide((40, 90, 48, 40), (220, 90, 48, 40), 80), Box(130, 0, 24, 240)
    results = follow(Scene([path], bar=bar, seed=seed, noise=3))
    assert errors(results, path).max() < 4
    assert [results[n].state for n in (10, 40, 79)] == ["tracking", "occluded", "tracking"]
    covered, weights = np.transpose(
        [(p.box.intersection(bar).area / p.box.area, p.weight) for r in results for p in r.parts]
    )
    hidden_parts, clear_parts = covered > 0.6, covered == 0
    # Parts of which under 0.4 shows weigh under 0.4, and less than any clear part of their frame.
    assert weights[hidden_parts].mean() < 0.4
    assert weights[clear_parts].mean() > 0.95
    heaviest_hidden = np.where(hidden_parts, weights, 0).reshape(len(results), -1).max(axis=1)
    lightest_clear = np.where(clear_parts, weights, 1).reshape(len(results), -1).min(axis=1)
    assert (heaviest_hidden < lightest_clear).all()


def test_dimming_the_light_hides_no_part():
    scene, tracker = Scene([[BOX] * 20], noise=3), WeightedPartsTracker()
    tracker.init(scene[0], BOX)
    results = [tracker.update(scene[n] // (1 if n < 10 else 2)) for n in range(1, 20)]
    assert min(part.weight for result in results for part in result.parts) > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_the_box_does_not_leave_with_a_similar_thing_that_passes_slowly(seed):
    passer = glide((70, 80, 50, 60), (190, 80, 50, 60), 120)
    last = follow(Scene([[BOX] * 120, passer], seed=seed, noise=3))[-1]
    assert last.found
    assert last.box.iou(BOX) > 0.85


@pytest.mark.parametrize("noise", [0, 2])
def test_a_flat_first_box_has_little_confidence(noise):
    frames = np.random.default_rng(0).normal(120, noise, (10, 240, 320)).astype(np.uint8)
    tracker = WeightedPartsTracker()
    results = [tracker.init(frames[0], BOX), *map(tracker.update, frames[1:])]
    assert all(0 <= r.confidence < 0.2 and np.isfinite(r.box).all() for r in results)


def test_a_hint_bridges_a_jump_beyond_the_search():
    far = Box(260, 190, 48, 40)
    scene = Scene([[Box(10, 10, 48, 40), far]])
    assert not started(scene)[0].update(scene[1]).found
    assert started(scene)[0].update(scene[1], hint=far.shifted(-9, 6).scaled(2)).box.iou(far) > 0.9


def test_avoid_only_stops_a_lost_object_from_being_found():
    scene = Scene([[BOX, BOX, None, BOX]])
    tracker, _ = started(scene)
    assert [tracker.update(scene[n], avoid=[BOX]).found for n in (1, 2, 3)] == [True, False, False]
    assert tracker.update(scene[3]).found


def test_a_correction_teaches_a_new_look_and_size():
    tracker, _ = started(Scene([[BOX] * 20]), 20)
    path = wander((60, 100, 70, 44), 30, reach=(20, 10))
    other = Scene([path], seed=5)
    results = [
        tracker.correct(other[0], path[0]),
        *(tracker.update(other[n]) for n in range(1, 30)),
    ]
    assert results[0].box == path[0]
    assert min(r.box.iou(box) for r, box in zip(results, path, strict=True)) > 0.85


def test_a_pickled_tracker_carries_on_alike():
    scene = Scene([wander(BOX, 30)], noise=3)
    tracker, _ = started(scene, 12)
    twin = pickle.loads(pickle.dumps(tracker))
    assert all(tracker.update(scene[n]) == twin.update(scene[n]) for n in range(12, 30))


def test_subway(real_data):
    done = score_trackers(find_sequences([real_data / "papers" / "Subway"]), ["wpm"])
    assert done.trackers["wpm"].overall.scores.cdr >= 0.9
