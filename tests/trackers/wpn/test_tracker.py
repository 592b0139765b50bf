import pickle

import numpy as np
import pytest

from parttrack.evaluation.datasets import find_sequences
from parttrack.evaluation.scoring import score_trackers
from parttrack.synthetic import Scene, glide, wander
from parttrack.trackers.wpn import PNBlocksTracker
from tests.trackers.following import FRAMES, SCENE, START, follow, follow_scene, overlaps


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("size", "growth"), [((40, 34), 2), ((90, 80), 0.5)])
def test_follows_a_target_that_doubles_or_halves(size, growth, seed):
    scene = Scene([wander((120, 80, *size), 60, growth=growth)], seed=seed, noise=2)
    assert follow_scene("wpn", scene)[1].min() > 0.75


@pytest.mark.parametrize("seed", range(4))
def test_follows_a_target_behind_a_bar_half_its_width(seed):
    path = glide((60, 90, 48, 48), (220, 100, 48, 48), 80)
    results, overlap = follow_scene("wpn", Scene([path], bar=(150, 0, 24, 240), seed=seed, noise=2))
    assert overlap.min() > 0.6
    assert overlap[-1] > 0.85
    assert results[0].state == results[-1].state == "tracking"
    assert any(result.state == "occluded" for result in results)


def test_parts_are_the_blocks_and_hidden_ones_have_no_weight():
    tracker = PNBlocksTracker(blocks=16)
    first = tracker.init(FRAMES[0], START)
    assert sum(part.box.area for part in first.parts) == pytest.approx(first.box.area)
    result = tracker.update(Scene([[START]], bar=(100, 0, 50, 240))[0])
    assert result.state == "occluded"
    assert all(part.weight == 0 for part in result.parts if part.box.centre[0] < 142)
    assert all(part.weight > 0.8 for part in result.parts if part.box.centre[0] > 166)


def test_the_size_can_be_fixed():
    scene = Scene([wander(START, 20, growth=1.2)])
    assert follow_scene("wpn", scene, resize=False)[0][-1].box[2:] == pytest.approx(START[2:])


@pytest.mark.parametrize(
    "options",
    [
        {"cells": 4},
        {"cells": 36, "blocks": 36},
        {"blocks": 1},
        {"warps": 0},
        {"first_warps": 20},
        {"ferns": 64, "features": 6},
        {"reach": 0.25},
        {"weighted": False},
    ],
    ids=str,
)
def test_tracks_at_the_limits_of_its_options(options):
    assert overlaps(follow("wpn", FRAMES, **options), SCENE.paths[0]).mean() > 0.6


def test_a_box_mostly_outside_the_frame_is_tracked():
    scene = Scene([glide((-45, -30, 80, 60), (-35, -25, 80, 60), 20)], noise=2)
    results, overlap = follow_scene("wpn", scene)
    assert all(result.found for result in results)
    assert overlap[-1] > 0.7


def test_the_model_has_a_fixed_size():
    tracker, sizes = PNBlocksTracker(), []
    tracker.init(FRAMES[0], START)
    for _ in range(4):
        for frame in FRAMES + FRAMES[::-1]:
            tracker.update(frame)
        sizes.append(len(pickle.dumps(tracker)))
    assert np.ptp(sizes) < 200


def test_follows_real_video(real_data):
    folders = [real_data / "papers" / name for name in ("Deer", "Subway", "Singer1")]
    assert (
        score_trackers(find_sequences(folders), ["wpn"]).trackers["wpn"].overall.scores.auc > 0.65
    )


def test_a_slow_zoom_is_not_mistaken_for_rest():
    scene = Scene([wander(START, 200, reach=(0, 0), growth=1.3)], noise=2)
    assert follow_scene("wpn", scene)[1].min() > 0.88
