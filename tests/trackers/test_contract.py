"""What every tracker promises its caller."""

import dataclasses
import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import parttrack
from parttrack.synthetic import Scene, hidden
from parttrack.trackers.registry import TRACKER_NAMES, parse_options
from tests.trackers.following import FRAMES, SCENE, START, follow, follow_scene


def test_follows_a_moving_target(name):
    results, overlap = follow_scene(name, SCENE)
    assert overlap.min() > 0.75
    assert results[0].box == START
    for result in results:
        assert result.found
        assert 0.5 < result.confidence <= 1
        assert {type(number) for number in (*result.box, result.confidence)} == {float}
        assert result.parts
        assert all(0 <= weight <= 1 and box.iou(result.box) for box, weight in result.parts)
    with pytest.raises(dataclasses.FrozenInstanceError):
        results[0].confidence = 0


def test_the_default_is_fusion_and_names_give_the_typed_classes():
    assert type(parttrack.create()) is parttrack.FusionTracker
    assert type(parttrack.create("wpm")) is parttrack.WeightedPartsTracker
    assert type(parttrack.create("wpn")) is parttrack.PNBlocksTracker


def test_bad_names_and_options_are_explained():
    with pytest.raises(ValueError, match="fusion, guided, wpm, wpn"):
        parttrack.create("csrt")
    with pytest.raises(TypeError, match="no option 'speed'"):
        parttrack.create(speed=2)
    with pytest.raises(ValueError, match="seed must be a whole number"):
        parttrack.create(seed=-1)
    with pytest.raises(ValueError, match="true or false"):
        parse_options("fusion", ["search=perhaps"])
    assert parse_options("fusion", ["search=False", "seed = 3"]) == {"search": False, "seed": 3}


def test_a_hint_finds_a_target_that_jumped(name):
    there = (20.0, 170.0, 48.0, 56.0)
    scene = Scene([[START] * 4 + [there] * 2])
    tracker = parttrack.create(name)
    tracker.init(scene[0], START)
    for index in (1, 2, 3):
        tracker.update(scene[index])
    for result in (tracker.update(scene[4], hint=(24, 167, 48, 56)), tracker.update(scene[5])):
        assert result.found
        assert result.box.iou(scene.paths[0][4]) > 0.75


def test_correct_moves_the_tracker_and_it_goes_on_from_there(name):
    there = parttrack.Box(230.0, 150.0, 60.0, 70.0)
    scene = Scene([[START] * 3 + [there.shifted(-2 * step, 0) for step in range(8)]])
    tracker = parttrack.create(name)
    tracker.init(scene[0], START)
    tracker.update(scene[1])
    corrected = tracker.correct(scene[3], there)
    assert (corrected.box, corrected.state) == (there, "tracking")
    for index in range(4, len(scene)):
        result = tracker.update(scene[index])
    assert result.found
    assert result.box.iou(scene.paths[0][-1]) > 0.75


def test_a_lost_object_is_not_found_on_a_box_to_avoid(name):
    scene = Scene([hidden([parttrack.Box(*START)] * 20, range(6, 12))])
    free, barred = parttrack.create(name), parttrack.create(name)
    for tracker in (free, barred):
        tracker.init(scene[0], START)
    for frame in list(scene)[1:]:
        results = free.update(frame), barred.update(frame, avoid=[START])
    assert [result.found for result in results] == [True, False]


def test_a_second_init_is_a_new_tracker(name):
    tracker = parttrack.create(name)
    tracker.init(FRAMES[5][:200, :250].astype(np.float32), (20, 30, 80, 40))
    tracker.update(FRAMES[6][:200, :250].astype(np.float32))
    again = [tracker.init(FRAMES[0], START), *map(tracker.update, FRAMES[1:])]
    assert again == follow(name, FRAMES)


def test_a_pickled_tracker_goes_on_the_same(name):
    tracker = parttrack.create(name)
    results = [tracker.init(FRAMES[0], START), *map(tracker.update, FRAMES[1:9])]
    results += map(pickle.loads(pickle.dumps(tracker)).update, FRAMES[9:])
    assert results == follow(name, FRAMES)


def test_trackers_on_four_threads_do_not_disturb_each_other(name):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(follow, [name] * 4, [FRAMES] * 4))
    assert runs == [follow(name, FRAMES)] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_use_gives_the_same(name):
    expected = follow(name, FRAMES)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(follow, (name, FRAMES)).get(120) == expected


def test_the_callers_array_and_global_state_are_left_alone(name):
    before = np.random.get_state()[1].tolist(), threading.active_count()  # noqa: NPY002
    tracker, buffer = parttrack.create(name), FRAMES[0].copy()
    results = [tracker.init(buffer, START)]
    for frame in FRAMES[1:]:
        buffer[:] = frame
        results.append(tracker.update(buffer))
        assert (buffer == frame).all()
    assert results == follow(name, FRAMES)
    assert buffer.flags.writeable
    alive = weakref.ref(buffer)
    del buffer
    gc.collect()
    assert alive() is None
    assert before == (np.random.get_state()[1].tolist(), threading.active_count())  # noqa: NPY002


def test_a_trackers_size_levels_off(name):
    tracker, sizes = parttrack.create(name), []
    tracker.init(FRAMES[0], START)
    for _ in range(3):
        for frame in (FRAMES + FRAMES[::-1]) * 8:
            tracker.update(frame)
        sizes.append(len(pickle.dumps(tracker)))
    assert sizes[2] < 1.02 * sizes[1]


def test_importing_loads_no_other_library():
    program = "import parttrack, sys; print({'numpy', 'numba', 'av', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_kernels_run_where_nothing_can_be_cached(tmp_path):
    program = (
        "import numpy; from parttrack.vision.colour import colour_bins;"
        "print(colour_bins(numpy.full((3, 1, 1), 255, 'float32')).item())"
    )
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | nowhere)
    assert int(output) == 4095


def test_the_run_that_compiles_gives_the_same_results_as_later_ones(tmp_path):
    names = [name for name in TRACKER_NAMES if name != "guided"]  # it has no kernels of its own
    program = (
        "from tests.trackers.following import FRAMES, follow;"
        f"print([follow(name, FRAMES) for name in {names}])"
    )
    first, later = (
        subprocess.check_output(
            [sys.executable, "-c", program],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
            cwd=Path(__file__).parents[2],
        )
        for _ in range(2)
    )
    assert b"Result(" in first
    assert first == later
