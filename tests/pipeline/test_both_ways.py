"""Tracking between keyframes, with trackers whose every box is scripted."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import parttrack
from parttrack import Box, Keyframe, Row, State, track
from parttrack.media.source import open_source
from parttrack.media.video import VideoSource
from parttrack.pipeline.incremental import EditableTrack
from parttrack.pipeline.merging import merged
from parttrack.pipeline.runner import Run
from parttrack.pipeline.segments import Segment, Settings
from parttrack.synthetic import Scene, hidden, wander
from parttrack.trackers.registry import TRACKER_NAMES
from tests.media.clips import write_clip
from tests.pipeline.scenes import _SquareEngine, save_images, square, squares, use_square_tracker

SIZE = (200, 100)
CURVE = [Box(20 + 2 * n, 40 + 25 * np.sin(n / 8), 20, 20) for n in range(61)]
ELSEWHERE = Box(175, 5, 20, 20)


def merge(forward, backward, confidence=None):
    """Both are boxes on every frame, from the first keyframe's to the second's."""
    last = len(forward) - 1

    def rows(boxes):
        for n, box in enumerate(boxes[1:-1], 1):
            sure = (confidence or {}).get((n, boxes is forward), 0.85)
            yield Row(n, None, 1, "", box, sure, State.TRACKING if box else State.LOST, False)

    ends = Keyframe(0, 1, forward[0]), Keyframe(last, 1, backward[-1])
    segment = Segment(ends[1], "", 1, backward=True, toward=ends[0])
    return list(merged(segment, lambda: rows(forward), lambda: rows(backward), SIZE))


def overlaps(rows, truth=CURVE):
    return np.array([row.box.iou(truth[row.frame]) if row.box else 0 for row in rows])


def test_passes_that_agree_are_left_as_they_are():
    rows = merge(CURVE, CURVE.copy())
    assert [(row.box, row.confidence) for row in rows] == [(box, 0.85) for box in CURVE[1:-1]]


def test_drift_is_taken_out_so_that_the_track_meets_both_keyframes():
    forward = [box.shifted(n / 10, 0).scaled(1 + n / 300) for n, box in enumerate(CURVE)]
    backward = [box.shifted(0, (60 - n) / 10) for n, box in enumerate(CURVE)]
    assert overlaps(merge(forward, backward)).min() > 0.97


def test_a_pass_that_misses_the_other_keyframe_gives_way_however_confident():
    astray = CURVE[:20] + [ELSEWHERE] * 41
    rows = merge(astray, CURVE, {(n, True): 0.95 for n in range(61)})
    assert overlaps(rows).min() > 0.99
    assert min(row.confidence for row in rows[19:]) < rows[0].confidence


def test_where_both_passes_miss_each_holds_until_it_wavered_and_the_rest_is_doubtful():
    forward, backward = CURVE[:15] + [ELSEWHERE] * 46, [Box(0, 0, 20, 20)] * 20 + CURVE[20:]
    wavering = {(n, n < 18): 0.3 for n in (15, 16, 17, 18, 19)}
    rows = merge(forward, backward, wavering)
    right = overlaps(rows) > 0.99
    assert right[:14].all()
    assert right[19:].all()
    assert all(row.confidence < 0.45 for row in rows[14:19])


def test_confident_passes_that_never_meet_are_doubtful_in_the_middle():
    rows = merge([CURVE[0]] * 61, [CURVE[60]] * 61)
    assert (rows[0].box, rows[-1].box) == (CURVE[0], CURVE[60])
    assert rows[29].confidence < 0.45 < min(rows[0].confidence, rows[-1].confidence)


@pytest.mark.parametrize(("length", "is_bridged"), [(1, True), (30, True), (31, False)])
def test_a_short_gap_is_bridged_and_doubtful(length, is_bridged):
    line = [Box(20 + 2 * n, 40, 20, 20) for n in range(61)]
    gap = range(10, 10 + length)
    rows = merge(hidden(line, range(gap.start, 61)), hidden(line, range(gap.stop)))
    assert [row.frame for row in rows if row.confidence < 0.45 or not row.box] == list(gap)
    assert overlaps(rows, line)[9 : 9 + length] == pytest.approx(float(is_bridged))


def test_a_gap_in_which_the_object_left_is_not_bridged():
    out = [Box(x, 40, 20, 20) for x in range(140, 200, 4)] + [None] * 3
    there_and_back = out + out[::-1]
    rows = merge(there_and_back, there_and_back.copy())
    assert [row.frame for row in rows if row.box is None] == list(range(15, 21))


@pytest.mark.parametrize("tracker", [name for name in TRACKER_NAMES if name != "guided"])
def test_every_tracker_passes_smoothly_through_keyframes_that_differ_from_it(tmp_path, tracker):
    path = wander((60, 40, 40, 36), 21, reach=(20, 10))
    folder = save_images(tmp_path / "frames", Scene([path], size=(160, 120)))
    keys = [Keyframe(0, 1, path[0]), Keyframe(20, 1, path[20].shifted(8, 0))]
    rows = list(track(folder, keys, tracker=tracker))
    offsets = [row.box.centre[0] - box.centre[0] for row, box in zip(rows, path, strict=True)]
    assert np.abs(np.diff(offsets)).max() < 3
    assert all(row.box.intersection(row.parts[0].box).area for row in rows)
    editable = EditableTrack(open_source(folder), tracker)
    editable.set_keyframes(keys)
    list(editable.compute())
    assert [editable.rows_on(n)[0] for n in range(21)] == list(editable.rows()) == rows
    assert editable.rows_on(9, parts=True)[0].parts == rows[9].parts
    assert editable.restarts == 1


def passer_by(n):
    """A look-alike on frames 0 to 9; the object comes in from the left on frame 20."""
    return (100, 60) if n < 10 else (3 * (n - 20), 20) if n >= 20 else None


@pytest.fixture
def street(tmp_path, monkeypatch):
    use_square_tracker(monkeypatch)
    return save_images(tmp_path / "street", [squares(passer_by(n)) for n in range(40)])


def test_a_backward_pass_finds_nothing_before_its_object_came_in(street):
    rows = list(track(street, square(*passer_by(35)), start=35, backward=True))
    assert [row.state for row in rows] == ["lost"] * 20 + ["tracking"] * 20
    outside, *_ = parttrack.find_stretches(street, rows)
    assert outside[1:4] == (0, 17, "outside")


def test_a_box_after_an_absent_mark_is_tracked_back_to_where_the_object_came_in(street):
    keys = [Keyframe(2, 1, None), Keyframe(35, 1, square(*passer_by(35)))]
    states = [row.state for row in track(street, keys, backward=True)]
    assert states == ["absent"] * 18 + ["lost"] * 2 + ["tracking"] * 20
    assert [row.state for row in track(street, keys)] == ["absent"] * 33 + ["tracking"] * 5


def test_toward_an_absent_mark_the_pass_ends_at_the_first_loss_or_at_the_mark(street):
    pictures = [squares(None if n in (5, 6) else (50, 50)) for n in range(12)]
    folder = save_images(street.with_name("door"), pictures)
    for mark, first in [(0, 7), (8, 9)]:
        keys = [Keyframe(mark, 1, None), Keyframe(11, 1, square(50, 50))]
        rows = list(track(folder, keys, backward=True))
        assert [row.frame for row in rows if row.state != "absent"] == list(range(first, 12))


def test_a_correction_in_a_backward_stretch_keeps_the_good_boxes_after_it(street):
    keys = [Keyframe(39, 1, square(*passer_by(39)))]
    before = list(track(street, keys, backward=True))
    after = list(track(street, [*keys, Keyframe(24, 1, square(150, 80))], backward=True))
    assert [row.box for row in after[25:]] == [row.box for row in before[25:]]


def test_the_next_object_through_the_door_is_not_the_one_that_left(street):
    def car(n):
        """One drives out on the right every 20 frames."""
        return (148 + 3 * (n % 20), 20) if n % 20 < 15 else None

    folder = save_images(street.with_name("road"), [squares(car(n)) for n in range(60)])
    keys = [Keyframe(5, 1, square(*car(5))), Keyframe(28, 2, square(*car(28)))]
    rows = list(track(folder, keys[:1]))
    assert [row.frame for row in rows if row.box and row.frame > 15][:2] == [20, 21]
    rows = list(track(folder, keys, backward=True, end=39))
    assert [row.frame for row in rows if row.box and row.id == 1] == list(range(15))
    assert [row.frame for row in rows if row.box and row.id == 2] == list(range(20, 35))
    editable = EditableTrack(open_source(folder))
    for chosen in (keys[:1], keys, keys[1:], keys, keys[:1]):
        editable.set_keyframes(chosen, backward=True)
        list(editable.compute())
        plain = list(track(folder, chosen, backward=True))
        assert list(editable.rows()) == plain == [r for n in range(60) for r in editable.rows_on(n)]


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_among_objects_that_come_and_go_end_in_a_plain_runs_rows(street, seed):
    def cars(n):
        lanes = [(n, 20), (n + 6, 40)]
        return [(163 + 3 * (m % 14), y) for m, y in lanes if m % 14 < 10]

    folder = save_images(street.with_name("road"), [squares(*cars(n)) for n in range(36)])
    editable, keys, rng = EditableTrack(open_source(folder)), {}, np.random.default_rng(seed)
    for _ in range(10):
        frame, id = rng.integers([0, 1], [36, 4]).tolist()
        if len(keys) > 2 and rng.random() < 0.3:
            del keys[list(keys)[rng.integers(len(keys))]]
        else:
            box = square(*rng.choice(cars(frame))) if rng.random() < 0.85 else None
            keys[frame, id] = Keyframe(frame, id, box)
        backward = bool(rng.random() < 0.8)
        editable.set_keyframes(keys.values(), backward=backward)
        list(editable.compute())
        assert list(editable.rows()) == list(track(folder, keys.values(), backward=backward))


def test_a_run_that_is_stopped_between_the_passes_gives_the_forward_rows(street):
    keys = [Keyframe(n, 1, square(*passer_by(n))) for n in (20, 39)]
    run, calls = Run.open(street, keys, Settings()), []
    run.on_frame = lambda: calls.append(1) or (len(calls) == 25 and run.stop())
    assert [row.box for row in run.rows()] == [square(*passer_by(n)) for n in range(20, 40)]


def test_keyframes_past_the_end_change_nothing_so_that_the_track_gives_itself(street):
    keys = [Keyframe(20, 1, square(*passer_by(20))), Keyframe(39, 1, square(150, 80))]
    assert list(track(street, keys, end=30)) == list(track(street, keys[:1], end=30))


@pytest.fixture
def still(monkeypatch):
    use_square_tracker(monkeypatch)

    def update(self, frame, hint, avoid):
        self.result = replace(self.result, confidence=0.9)

    monkeypatch.setattr(_SquareEngine, "update", update)


def test_frames_between_near_keyframes_are_decoded_once(still, tmp_path, monkeypatch):
    clip = write_clip(tmp_path / "clip.mp4", [squares()] * 30)
    monkeypatch.delattr(VideoSource, "frames_backward")
    monkeypatch.delattr(parttrack.media.frames.Source, "frames_backward")
    assert len(list(track(clip, [Keyframe(n, 1, square(5, 5)) for n in (0, 10, 29)]))) == 30


def test_memory_does_not_grow_with_the_distance_between_keyframes(still, tmp_path, monkeypatch):
    monkeypatch.setattr("parttrack.pipeline.recent_frames._MAX_FRAMES", 5)

    def peak(frames):
        clip = write_clip(tmp_path / f"{frames}.mp4", [squares()[:32, :32]] * frames)
        rows = track(clip, [Keyframe(n, 1, square(5, 5)) for n in (0, frames - 1)])
        tracemalloc.start()
        try:
            assert sum(row.box is not None for row in rows) == frames
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = peak(100)
    # The collector's timing moves a peak by 150 kB. Keeping both passes' rows would add 700 kB.
    assert peak(1300) < short + 300_000
