import threading
from dataclasses import replace

import numpy as np
import pytest

import parttrack
from parttrack import Keyframe, Row, State, track
from parttrack.io.track_files import read_track, write_track
from parttrack.media.frames import BrokenSourceError
from parttrack.media.source import open_source
from parttrack.pipeline.incremental import EditableTrack
from parttrack.pipeline.runner import Run
from parttrack.pipeline.scheduler import run_passes
from parttrack.pipeline.segments import Segment, Settings
from parttrack.synthetic import Scene, glide
from parttrack.trackers.avoidance import boxes_in
from tests.media.clips import packet_places, read_plainly, write_clip
from tests.media.streams import served
from tests.pipeline.scenes import _SquareEngine, save_images, square, squares, use_square_tracker

PATH = glide((30, 40, 44, 40), (90, 60, 44, 40), 40)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    scene = Scene([PATH], size=(192, 144))
    return write_clip(tmp_path_factory.mktemp("run") / "clip.mp4", list(scene))


def by_hand(frames, box):
    tracker = parttrack.create()
    tracker.init(frames[0], box)
    return [tracker.update(frame).box for frame in frames[1:]]


def test_rows_hold_exactly_what_update_gives_in_both_directions(clip):
    frames = [pixels for _, pixels in read_plainly(clip)]
    rows = list(track(clip, PATH[17], start=17, end=35, backward=True, label="tile"))
    expected = [*by_hand(frames[17::-1], PATH[17])[::-1], PATH[17]]
    assert [row.box for row in rows] == expected + by_hand(frames[17:36], PATH[17])
    assert [(row.frame, row.id, row.label) for row in rows] == [(n, 1, "tile") for n in range(36)]
    assert [row.time for row in rows] == pytest.approx(np.arange(36) / 25)
    assert [row.frame for row in rows if row.keyframe] == [17]
    assert min(row.box.iou(truth) for row, truth in zip(rows, PATH, strict=False)) > 0.7


def test_a_track_fed_back_gives_itself_and_an_edit_changes_only_its_neighbourhood(clip, tmp_path):
    keys = [Keyframe(n, 4, PATH[n], "=tile") for n in (3, 15, 28)] + [Keyframe(35, 4, None)]
    rows = list(track(clip, keys))
    write_track(tmp_path / "track.csv", rows)
    assert list(track(clip, keyframes=tmp_path / "track.csv")) == rows
    edited = list(read_track(tmp_path / "track.csv"))
    edited[17] = replace(edited[17], box=edited[17].box.shifted(3, 2), keyframe=True)
    write_track(tmp_path / "track.csv", edited)
    again = list(track(clip, tmp_path / "track.csv"))
    changed = [new.frame for old, new in zip(rows, again, strict=True) if old != new]
    assert changed == list(range(16, 28))


def test_a_backward_track_fed_back_with_the_same_flags_gives_itself(clip, tmp_path):
    flags = {"start": 17, "end": 25, "backward": True}
    rows = list(track(clip, PATH[17], **flags))
    write_track(tmp_path / "track.csv", rows)
    assert rows[0].frame == 0
    assert list(track(clip, keyframes=tmp_path / "track.csv", **flags)) == rows


def test_a_track_of_a_copy_at_another_rate_is_not_fed_back(clip, tmp_path):
    def saved(frames, fps):
        rows = [Row(n, n / fps, 1, "", PATH[0], 1, State.TRACKING, not n) for n in range(frames)]
        write_track(tmp_path / "track.csv", rows)
        return tmp_path / "track.csv"

    with pytest.raises(ValueError, match="another frame rate"):
        track(clip, saved(20, 12.5))
    assert next(track(clip, saved(40, 1000))).box == PATH[0]  # made with --fps


def test_a_live_source_gives_the_rows_of_the_file(clip, monkeypatch):
    monkeypatch.setattr("parttrack.media.live.MAX_LATENCY", 30)
    with served(clip) as address:
        rows = list(track(address, PATH[5], start=5, end=30))
    assert rows == list(track(clip, PATH[5], start=5, end=30))


def test_leaving_the_loop_early_leaves_no_thread(clip):
    before = set(threading.enumerate())
    for row in track(clip, [PATH[0], PATH[0].shifted(60, 50)], cores=2):
        if row.frame == 3:
            break
    assert set(threading.enumerate()) == before


def test_garbled_pictures_are_tracked_and_then_reported(clip, tmp_path):
    data = bytearray(clip.read_bytes())
    place, size = packet_places(clip)[24]
    data[place + size // 2 : place + size] = b"\xff" * (size - size // 2)
    (tmp_path / "garbled.mp4").write_bytes(data)
    rows = []
    with pytest.raises(BrokenSourceError, match=r"damaged from frame 24.*garbled"):
        rows.extend(track(tmp_path / "garbled.mp4", PATH[0]))
    assert len(rows) == 40


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either a box or keyframes"),
        ({"box": (500, 0, 10, 10)}, "192x144"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"box": PATH[0], "start": 40}, "clip.mp4 has no frame 40"),
        ({"box": PATH[0], "start": -1}, "start must be"),
        ({"box": PATH[0], "start": 9, "end": 8}, "before the start"),
        ({"box": PATH[0], "label": ["a", "b"]}, "2 labels for 1"),
        ({"box": PATH[0], "tracker": "csrt"}, "no tracker called"),
        ({"box": PATH[0], "fps": float("nan")}, "fps must be"),
        ({"box": PATH[0], "stop_after_lost": -1}, "0 seconds or more"),
        ({"box": [PATH[0]] * 1001}, "limit is 1000"),
        ({"keyframes": [Keyframe(9, 1, PATH[0])], "end": 3}, "No keyframe"),
        ({"keyframes": [Keyframe(0, 1, PATH[0]), Keyframe(0, 1, None)]}, "two keyframes"),
    ],
)
def test_bad_input_is_refused_by_the_call_itself(clip, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        track(clip, **arguments)


@pytest.mark.parametrize("row", ["40,1,5,5,20,20", "3,1,999,5,20,20", "0,1,6,5,20,20"])
def test_a_keyframe_that_does_not_fit_is_named_by_its_line(clip, tmp_path, row):
    (tmp_path / "keys.csv").write_text(f"frame,id,x,y,w,h\n0,1,5,5,20,20\n\n{row}\n")
    with pytest.raises(ValueError, match=r"keys\.csv, line 4"):
        track(clip, tmp_path / "keys.csv")


def upper(n):
    """Gone on frames 10 to 19."""
    return None if 10 <= n < 20 else (10 + 2 * n, 20)


def lower(n):
    """Gone on frames 4 and 5."""
    return None if 4 <= n < 6 else (150 - 2 * n, 70)


@pytest.fixture
def twins(tmp_path, monkeypatch):
    use_square_tracker(monkeypatch)
    return save_images(tmp_path / "twins", [squares(upper(n), lower(n)) for n in range(30)])


def corners(rows, id):
    return {row.frame: row.box and row.box[:2] for row in rows if row.id == id}


def test_a_lost_object_waits_for_its_own_kind_in_both_directions(twins):
    for start in (0, 29):
        boxes = [square(*upper(start)), square(*lower(start))]
        rows = list(track(twins, boxes, start=start, backward=True))
        assert [(row.frame, row.id) for row in rows] == [(n, i) for n in range(30) for i in (1, 2)]
        assert corners(rows, 1) == {n: upper(n) for n in range(30)}
        assert corners(rows, 2) == {n: lower(n) for n in range(30)}
        assert {row.state for row in rows if row.box is None} == {"lost"}


def test_going_backward_avoids_objects_that_went_forward(twins):
    keys = [Keyframe(25, 1, square(*upper(25))), Keyframe(6, 2, square(*lower(6)))]
    assert corners(track(twins, keys, backward=True), 1) == {n: upper(n) for n in range(30)}


def test_objects_start_apart_are_absent_and_keep_labels(twins):
    keys = [
        Keyframe(2, 1, square(*upper(2))),
        Keyframe(8, 1, None, "mouse"),
        Keyframe(22, 1, square(*upper(22))),
        Keyframe(25, 2, square(*lower(25))),
    ]
    rows = list(track(twins, keys))
    assert corners(rows, 1) == {n: None if 8 <= n < 22 else upper(n) for n in range(2, 30)}
    assert list(corners(rows, 2)) == list(range(25, 30))
    assert [row.frame for row in rows if row.state == "absent"] == list(range(8, 22))
    assert [row.frame for row in rows if row.keyframe] == [2, 8, 22, 25]
    assert {(row.id, row.label) for row in rows} == {(1, "mouse"), (2, "")}
    assert list(track(twins, keys, start=5, end=23)) == [r for r in rows if 5 <= r.frame <= 23]


def test_an_object_is_given_up_until_its_next_keyframe(twins):
    keys = [Keyframe(0, 1, square(*upper(0))), Keyframe(0, 2, square(*lower(0)))]
    rows = list(track(twins, keys, stop_after_lost=0.3, fps=10))
    assert (list(corners(rows, 1)), len(corners(rows, 2))) == (list(range(14)), 30)
    rows = track(twins, [*keys, Keyframe(27, 1, square(*upper(27)))], stop_after_lost=0, fps=10)
    assert list(corners(rows, 1)) == [*range(11), *range(19, 30)]
    with pytest.raises(ValueError, match="needs their fps"):
        track(twins, keys, stop_after_lost=1)


def test_stopping_a_backward_pass_keeps_its_rows(twins):
    run = Run.open(twins, [Keyframe(29, 1, square(*upper(29)))], Settings(backward=True))
    calls = []
    run.on_frame = lambda: calls.append(1) or (len(calls) == 6 and run.stop())
    assert list(corners(run.rows(), 1)) == list(range(25, 30))


def test_editing_tracks_only_the_segment_that_changed(twins):
    editable = EditableTrack(open_source(twins))
    keys = [Keyframe(n, 2, square(*lower(n))) for n in (0, 24)]
    keys.append(Keyframe(0, 1, square(*upper(0))))
    editable.set_keyframes(keys)
    assert len(list(editable.compute())) == 30 + 24
    editable.set_keyframes([*keys, Keyframe(26, 1, None, "renamed")])
    assert [step.frame.index for step in editable.compute()] == [26, 27, 28, 29]
    assert [(row.id, row.label) for row in editable.rows_on(3)] == [(1, "renamed"), (2, "")]
    assert not editable.pending()


@pytest.mark.parametrize("seed", range(6))
def test_any_series_of_edits_and_interruptions_ends_in_the_rows_of_a_plain_run(twins, seed):
    rng = np.random.default_rng(seed)
    editable = EditableTrack(open_source(twins))
    keys = {}
    for _ in range(12):
        frame, id = int(rng.integers(30)), int(rng.integers(1, 4))
        corner = (upper, lower)[rng.integers(2)](frame)
        if len(keys) > 2 and rng.random() < 0.4:
            del keys[list(keys)[rng.integers(len(keys))]]
        else:
            keys[frame, id] = Keyframe(frame, id, corner and square(*corner))
        backward = bool(seed % 2 and rng.random() < 0.8)
        editable.set_keyframes(keys.values(), backward=backward)
        for _ in zip(range(rng.integers(20)), editable.compute(), strict=False):
            pass
        if rng.random() < 0.7:
            list(editable.compute())
            assert list(editable.rows()) == list(track(twins, keys.values(), backward=backward))


@pytest.mark.parametrize("seed", range(8))
def test_edits_reach_the_objects_that_heed_their_neighbours(tmp_path, monkeypatch, seed):
    """Each box here is pushed by the boxes near it, so one edit can move a chain of objects."""

    def update(self, frame, hint, avoid):
        box = self.result.box
        near = boxes_in(box.scaled(4), avoid)
        if box.x % 31 == 0:  # now and then it heeds boxes at any distance
            near = list(avoid)
        push = sum(np.sign(box.x - other.x) for other in near)
        self.correct(frame, box.shifted((2 if box.y % 2 else -2) + float(push), 0))

    use_square_tracker(monkeypatch)
    monkeypatch.setattr(_SquareEngine, "update", update)
    folder = save_images(tmp_path / "blank", [squares()] * 24)
    editable, keys, rng = EditableTrack(open_source(folder)), {}, np.random.default_rng(seed)
    for _ in range(14):
        frame, id, x, y = rng.integers([0, 1, 40, 0], [24, 6, 160, 80]).tolist()
        if len(keys) > 3 and rng.random() < 0.3:
            del keys[list(keys)[rng.integers(len(keys))]]
        else:
            keys[frame, id] = Keyframe(frame, id, square(x, y))
        editable.set_keyframes(keys.values(), backward=bool(seed % 2))
        for _ in zip(range(rng.integers(20)), editable.compute(), strict=False):
            pass
        if rng.random() < 0.7:
            list(editable.compute())
            expected = list(track(folder, keys.values(), backward=bool(seed % 2)))
            assert list(editable.rows()) == expected


def test_the_forward_pass_pauses_for_each_group_of_backward_segments(twins):
    first, second, third = (Keyframe(n, 2, square(*lower(n))) for n in (7, 9, 12))
    segments = [Segment(first, "", 8), Segment(second, "", 11), Segment(third, "", 13)]
    segments += [Segment(second, "", 8, backward=True), Segment(third, "", 10, backward=True)]
    steps = run_passes(open_source(twins), segments, Settings(), lambda frame, backward: [])
    assert [(step.frame.index, step.open_from) for step in steps] == [
        *[(frame, 8) for frame in (7, 8, 9, 9, 8)],
        *[(frame, 10) for frame in (10, 11, 12, 12, 11, 10)],
        (13, np.inf),
    ]


def test_an_edit_far_from_an_object_in_plain_sight_does_not_track_it_again(tmp_path):
    paths = [glide((20, y, 40, 40), (40, y, 40, 40), 12) for y in (10, 190)]
    editable = EditableTrack(open_source(save_images(tmp_path / "two", Scene(paths))))
    keys = [Keyframe(0, id, path[0]) for id, path in enumerate(paths)]
    editable.set_keyframes(keys)
    list(editable.compute())
    editable.set_keyframes([*keys, Keyframe(5, 1, paths[1][5].shifted(1, 1))])
    assert {row.id for step in editable.compute() for row in step.rows} == {1}
