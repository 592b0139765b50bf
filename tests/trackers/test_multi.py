import pickle

import pytest

import parttrack
from parttrack.evaluation.synthetic import Scene, glide
from parttrack.trackers import multi
from tests.tracks.scenes import square, squares, use_square_tracker


@pytest.mark.parametrize("threads", [1, 3])
def test_objects_that_do_not_meet_get_the_boxes_they_get_alone(threads):
    paths = [glide((20, y, 40, 40), (50, y + 5, 40, 40), 15) for y in (10, 90, 170)]
    first, *rest = Scene(paths)
    alone = [parttrack.create() for _ in paths]
    with parttrack.MultiTracker(threads=threads) as together:
        for id, path in enumerate(paths):
            assert together.add(id, first, path[0]) == alone[id].init(first, path[0])
        for index, frame in enumerate(rest):
            expected = {id: tracker.update(frame) for id, tracker in enumerate(alone)}
            if index == 7:
                assert pickle.loads(pickle.dumps(together)).update(frame) == expected
            assert together.update(frame) == expected == dict(together)


@pytest.fixture
def trackers(monkeypatch):
    use_square_tracker(monkeypatch)
    with parttrack.MultiTracker(threads=2) as made:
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
