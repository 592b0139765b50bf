import io
import pickle
import threading

import numpy as np
import pytest
from PIL import Image

import parttrack
from parttrack.synthetic import Scene, glide, hidden
from parttrack.trackers import multi
from tests.pipeline.scenes import _SquareEngine, square, squares, use_square_tracker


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


def test_threads_change_no_result_and_none_outlives_an_update(monkeypatch):
    monkeypatch.setattr(multi, "_THREADED_SECONDS", 0)
    paths = [glide((x, y, 40, 40), (x + 30, y, 40, 40), 20) for x in (20, 170) for y in (30, 150)]
    scene = Scene([*paths[:3], hidden(paths[3], range(10, 16))])
    threaded, plain = parttrack.MultiTracker(cores=3), parttrack.MultiTracker(cores=1)
    for id, path in enumerate(paths):
        assert threaded.add(id, scene[0], path[0]) == plain.add(id, scene[0], path[0])
    before = threading.active_count()
    for index, frame in enumerate(scene):
        Image.fromarray(frame).save(encoded := io.BytesIO(), "PNG")
        assert threaded.update(Image.open(encoded) if index % 2 else frame) == plain.update(frame)
        assert threading.active_count() == before
        if index == 5:
            with pytest.raises(ValueError, match="tracking began on 320x240"):
                threaded.update(np.zeros((600, 800, 3), np.uint8))
    assert pickle.loads(pickle.dumps(threaded)).update(frame) == plain.update(frame)


@pytest.mark.parametrize(
    ("seconds", "cores", "threaded"), [(0.002, 2, False), (0.1, 2, True), (0.1, 1, False)]
)
def test_only_slow_updates_run_on_threads(monkeypatch, seconds, cores, threaded):
    use_square_tracker(monkeypatch)
    clock, on_main = threading.local(), []

    def update(*_):
        clock.now = getattr(clock, "now", 0) + seconds
        on_main.append(threading.current_thread() is threading.main_thread())

    monkeypatch.setattr(_SquareEngine, "update", update)
    monkeypatch.setattr(multi, "thread_time", lambda: getattr(clock, "now", 0))
    trackers = parttrack.MultiTracker(cores=cores)
    for id in range(2):
        trackers.add(id, squares(), square(50 * id, 10))
    for _ in range(10):
        trackers.update(squares())
    assert on_main[-10:] == [not threaded] * 10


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
