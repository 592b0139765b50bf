import os
import pickle
import signal
import time

import numpy as np
import pytest
from PIL import Image

import parttrack
from parttrack.synthetic import Scene, glide, hidden
from parttrack.trackers import crew, multi
from tests.pipeline.scenes import square, squares, use_square_tracker


def test_objects_that_do_not_meet_get_the_boxes_they_get_alone():
    paths = [glide((20, y, 40, 40), (50, y + 5, 40, 40), 15) for y in (10, 90, 170)]
    first, *rest = Scene(paths)
    alone = [parttrack.create("wpm") for _ in paths]
    with parttrack.MultiTracker("wpm") as together:
        for id, path in enumerate(paths):
            assert together.add(id, first, path[0]) == alone[id].init(first, path[0])
        for index, frame in enumerate(rest):
            expected = {id: tracker.update(frame) for id, tracker in enumerate(alone)}
            if index == 7:
                assert pickle.loads(pickle.dumps(together)).update(frame) == expected
            assert together.update(frame) == expected == dict(together)


@pytest.fixture
def helped(monkeypatch):
    """Four objects, two of them in a helper; the same four without one; and their scene."""
    monkeypatch.setattr(crew, "_WORK_BEFORE_HIRING", 0)
    monkeypatch.setattr(crew, "_HANDOVER_SECONDS", -1)
    monkeypatch.setattr(crew, "_FRAMES_BETWEEN_REVIEWS", 2)
    paths = [glide((x, y, 40, 40), (x + 30, y, 40, 40), 30) for x in (20, 170) for y in (30, 150)]
    scene = Scene([*paths[:3], hidden(paths[3], range(10, 16))])
    with (
        parttrack.MultiTracker("wpm", cores=2) as shared,
        parttrack.MultiTracker("wpm", cores=1) as plain,
    ):
        for id, path in enumerate(paths):
            assert shared.add(id, scene[0], path[0]) == plain.add(id, scene[0], path[0])
        deadline = time.monotonic() + 120
        while len(shared._crew._away) < 2:
            assert time.monotonic() < deadline
            assert shared.update(scene[0]) == plain.update(scene[0])
            time.sleep(0.05)
        yield shared, plain, scene


def test_helpers_change_no_result(helped):
    shared, plain, scene = helped
    forms = [np.asfortranarray, lambda a: a[::-1].copy()[::-1], np.array, Image.fromarray]
    for index, frame in enumerate(scene):
        assert shared.update(forms[index % 4](frame)) == (plain.update(frame))
        if index == 5:
            with pytest.raises(ValueError, match="tracking began on 320x240"):
                shared.update(np.zeros((600, 800, 3), np.uint8))
        if index == 7:
            box = scene.paths[2][index]
            assert shared.correct(2, frame, box) == plain.correct(2, frame, box)
        if index == 18:
            shared.remove(1)
            plain.remove(1)
    assert pickle.loads(pickle.dumps(shared)).update(frame) == plain.update(frame)


def test_a_helper_that_dies_is_an_error_and_not_a_hang(helped):
    shared, _, scene = helped
    process = shared._crew._helpers[0].close.peek()[2][0]
    os.kill(process.pid, signal.SIGKILL)
    with pytest.raises(OSError, match="has died"):
        shared.update(scene[1])


@pytest.fixture
def trackers(monkeypatch):
    use_square_tracker(monkeypatch)
    with parttrack.MultiTracker() as made:
        yield made


def test_objects_come_and_go(trackers):
    frame = squares((10, 10), (50, 50))
    trackers.add("cat", frame, square(10, 10))
    assert list(trackers.update(frame)) == ["cat"]
    trackers.add("dog", frame, square(80, 80))
    trackers.correct("dog", frame, square(50, 50))
    trackers.remove("cat")
    assert {id: r.box for id, r in trackers.update(frame).items()} == {"dog": square(50, 50)}
    with pytest.raises(ValueError, match="no object with the id 'cat'"):
        trackers.remove("cat")


def test_the_lost_avoid_where_others_are_now_and_each_other(trackers):
    corners = [(10, 10), (50, 50), (90, 80)]
    for id, corner in enumerate(corners):
        trackers.add(id, squares(*corners), square(*corner))
    for x in (94, 98, 102):
        trackers.update(squares((x, 80)))
    assert [result.found for result in trackers.values()] == [False, False, True]
    trackers.update(squares((102, 80), (150, 20)), others={"elsewhere": square(150, 20)})
    assert [result.found for result in trackers.values()] == [False, False, True]
    trackers.update(squares((102, 80), (150, 20)))
    assert [result.found for result in trackers.values()] == [True, False, True]


def test_bad_input_changes_nothing(trackers, monkeypatch):
    frame = squares((10, 10), (50, 50))
    trackers.add(1, frame, square(10, 10))
    trackers.add(2, frame, square(50, 50))
    with pytest.raises(ValueError, match="does not fit"):
        trackers.add(1, frame, (0, 0, 0, 0))
    with pytest.raises(TypeError, match="NoneType"):
        trackers.update(None)
    monkeypatch.setattr(multi, "MOST_OBJECTS", 2)
    with pytest.raises(ValueError, match="At most 2 objects"):
        trackers.add(3, frame, square(50, 50))
    assert [r.box for r in trackers.update(frame).values()] == [square(10, 10), square(50, 50)]
