from dataclasses import replace

import numpy as np
import pytest

import parttrack
from parttrack import Box, MultiTracker, track
from parttrack.cli import main
from parttrack.io.detections_file import DetectorBox, read_detections
from parttrack.pipeline.association import Associator
from tests.pipeline.scenes import save_images, square, squares, use_square_tracker

STAIN = (20, 80)
"""Always there, and now and then taken for a car."""


@pytest.fixture(autouse=True)
def square_tracker(monkeypatch):
    use_square_tracker(monkeypatch)


def ids_reported(pictures, detections, **options):
    """For each frame, the ids in sight."""
    associator, reported = Associator(MultiTracker(), **options), []
    for number, picture in enumerate(pictures):
        corners = detections(number)
        associator.update(picture, corners and [DetectorBox(square(*at)) for at in corners])
        known = associator.objects
        reported.append([each.id for each in known if each.id and associator.result(each).found])
    return reported


def test_an_object_is_reported_from_its_second_detection_and_a_false_one_never():
    runs = {5: [(50, 50), STAIN], 10: [(50, 50)], 15: [(50, 50)], 20: [(50, 50), STAIN]}
    reported = ids_reported([squares((50, 50), STAIN)] * 25, runs.get)
    assert reported == [[]] * 10 + [[1]] * 15


@pytest.mark.parametrize(("hits", "dropped_on"), [(1, 10), (5, 34)])
def test_an_object_that_the_detector_keeps_missing_is_dropped(hits, dropped_on):
    reported = ids_reported([squares(STAIN)] * 40, lambda n: [STAIN] if n < hits else [])
    assert reported == [[1]] * dropped_on + [[]] * (40 - dropped_on)


@pytest.mark.parametrize(("doubtful", "last_reported"), [(range(40, 50), 89), (range(40, 90), 68)])
def test_a_trusted_tracker_must_doubt_for_long_to_end_an_object(
    monkeypatch, doubtful, last_reported
):
    result = Associator.result

    def doubting(associator, known):
        confidence = 0.4 if associator._frame in doubtful else 0.9
        return replace(result(associator, known), confidence=confidence)

    monkeypatch.setattr(Associator, "result", doubting)
    pictures = [squares(STAIN)] * 90
    reported = ids_reported(pictures, lambda n: [STAIN] if n < 3 else [], trust_tracker=True)
    assert reported == [[1]] * (last_reported + 1) + [[]] * (89 - last_reported)


def test_frames_on_which_the_detector_does_not_run_are_no_misses():
    assert ids_reported([squares(STAIN)] * 40, {0: [STAIN]}.get) == [[1]] * 40


def test_a_hidden_object_keeps_its_id():
    def seen(n):
        return [] if 5 <= n < 45 else [(50, 50)]

    reported = ids_reported([squares(*seen(n)) for n in range(50)], seen)
    assert reported == [[1] * len(seen(n)) for n in range(50)]


def test_two_detections_of_one_object_start_one():
    assert ids_reported([squares(STAIN)] * 3, lambda n: [STAIN, (21, 80)]) == [[1]] * 3


def test_two_objects_that_come_to_follow_one_are_merged():
    def seen(n):
        return [(50, 50), (62, 50)] if n < 3 else [(56, 50)]

    reported = ids_reported([squares(*seen(n)) for n in range(16)], seen)
    assert (reported[4], reported[-1]) == ([1, 2], [1])


def car(n):
    """Every 30 frames one drives from the left to the right edge."""
    return (5 * (n % 30) + 70, 20) if 2 <= n % 30 < 25 else None


@pytest.fixture
def road(tmp_path):
    return save_images(tmp_path / "road", [squares(car(n)) for n in range(120)])


@pytest.fixture
def mot(tmp_path):
    boxes = [(n, car(n)) for n in range(0, 120, 10) if car(n)]
    boxes += [(0, STAIN), (43, (100, 70)), (110, STAIN)]
    lines = [f"{n + 1},-1,{x + 1},{y + 1},10,10,0.9,-1,-1,-1\n" for n, (x, y) in boxes]
    (tmp_path / "det.txt").write_text("".join(lines))
    return tmp_path / "det.txt"


def test_four_cars_get_four_ids_from_entry_to_exit(road, mot, tmp_path, capsys):
    output = tmp_path / "track.csv"
    arguments = ["track", road, "--detections", mot, "--label", "car", "-o", output]
    assert main([*map(str, arguments)]) == 0
    assert "Left out 3 detections" in (messages := capsys.readouterr().err)
    assert "frames 0, 43, 110" in messages
    rows = list(parttrack.read_track(output))
    expected = [(n, n // 30 + 1, square(*car(n))) for n in range(120) if car(n)]
    assert [(row.frame, row.id, row.box) for row in rows if row.box] == expected
    assert {row.label for row in rows} == {"car"}
    unknown = [s for s in parttrack.find_stretches(road, rows) if s.kind in ("lost", "no rows")]
    # Each needs one more frame to cross the edge.
    assert [(s.first, s.last) for s in unknown] == [(n, n) for n in (25, 55, 85, 115)]
    assert list(track(road, detections=mot, label="car")) == rows
    assert list(track(road, keyframes=output, backward=True)) == rows


@pytest.mark.parametrize(("hits", "frames_with_a_box"), [(2, 31), (3, 60)])
def test_a_file_of_detections_keeps_an_established_object_that_is_still_tracked(
    tmp_path, hits, frames_with_a_box
):
    video = save_images(tmp_path / "video", [squares((50, 50))] * 60)
    (tmp_path / "det.txt").write_text("".join(f"{n + 1},-1,51,51,10,10\n" for n in range(hits)))
    rows = track(video, detections=tmp_path / "det.txt")
    assert [row.frame for row in rows if row.box] == list(range(frames_with_a_box))


def test_the_supervision_adapter_gives_those_cars_four_ids():
    import supervision

    tracker, ids = parttrack.adapters.SupervisionTracker(), set()
    for n in range(120):
        corners = [square(*at).corners for at in (car(n), STAIN if n == 50 else None) if at]
        seen = supervision.Detections(np.array(corners, float).reshape(-1, 4))
        ids |= {*tracker.update(squares(car(n)), None if n % 10 else seen).tracker_id.tolist()}
    assert ids == {1, 2, 3, 4}


@pytest.mark.parametrize(
    "text",
    [
        "4,-1,11.5,21,30,40,0.9,-1,-1,-1\n",
        "\ufeff\r\n4;-1;11,5;21;30;40;0,9\r\n;;;;;;\r\n",
        "4.0 -1  11.5 21 30 40\n",
        "Cars\nscore,Frame,x,y,w,h\n0.9,3,10.5,20,30,40\n",
    ],
)
def test_mot_lines_count_from_one_and_tables_from_zero(tmp_path, text):
    (tmp_path / "det.txt").write_bytes(text.encode())
    assert read_detections(tmp_path / "det.txt") == {3: [DetectorBox(Box(10.5, 20, 30, 40))]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no detections"),
        ("0,-1,5,5,20,20\n", "line 1: MOT lines count frames from 1"),
        ("frame,left,top,right,bottom,score\n", "line 1: detections need a header"),
        ("1,-1,5,5,20,20\n2,-1,5,five,20,20\n", "line 2: y must be a number"),
        ("frame,x,y,w,h\n120,5,5,20,20\n", "has no frame 120"),
        ("frame,x,y,w,h\n1,0.5,0.5,0.1,0.1\n2,0.5,0.5,0.1,0.1\n", "in pixels of the 200x100"),
    ],
)
def test_bad_detections_are_refused_with_the_cause(road, tmp_path, text, cause):
    (tmp_path / "det.txt").write_text(text)
    with pytest.raises(ValueError, match=cause):
        track(road, detections=tmp_path / "det.txt")
