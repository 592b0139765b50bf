import sys
import weakref

import numpy as np
import pytest

import parttrack
from parttrack.evaluation.report import failure_frame
from parttrack.evaluation.saved import save_trace
from parttrack.evaluation.scoring import score_trackers
from parttrack.evaluation.sequences import LabelledSequence
from parttrack.evaluation.trackers import PEER_NAMES, NotInstalledError, TrackerSpec
from parttrack.pipeline.executor import Executor
from parttrack.synthetic import Scene, glide, hidden
from tests.evaluation.layouts import Still

STILL, RAISES, DIES, SCRIBBLES, SEEDED = (
    f"tests.evaluation.layouts:{name}"
    for name in ("Still", "Raises", "Dies", "Scribbles", "Seeded")
)


def sliding(frames=40, step=1.0, absent=(), **fields):
    path = glide((40, 40, 40, 40), (40 + step * (frames - 1), 40, 40, 40), frames)
    scene = Scene([hidden(path, absent)], size=(160, 120), noise=2)
    return LabelledSequence("slide", scene, scene.truth(), **fields)


def trace_of(done, title):
    return done.trackers[title].traces["slide"][0][0]


def test_a_box_that_stays_behind_has_known_scores():
    scores = score_trackers([sliding()], [STILL]).trackers[STILL].overall.scores
    assert scores.cle == pytest.approx(19.5)
    assert (scores.precision, scores.cdr) == (21 / 40, 14 / 40)


def test_our_trackers_give_the_library_boxes_whatever_their_company():
    sequence = sliding()
    done = score_trackers([sequence], [SCRIBBLES, "wpm"], seeds=[3])
    tracker, frames = parttrack.create("wpm", seed=3), list(sequence.frames())
    expected = [tracker.init(frames[0], sequence.truth[0]).box]
    expected += [tracker.update(frame).box for frame in frames[1:]]
    assert np.array_equal(trace_of(done, "wpm").boxes, expected)


def test_frames_are_made_once_and_not_kept():
    drawn, most_alive = [], 0

    class Watched:
        def __getitem__(self, number):
            nonlocal most_alive
            frame = np.zeros((120, 160, 3), np.uint8)
            drawn.append(weakref.ref(frame))
            most_alive = max(most_alive, sum(ref() is not None for ref in drawn))
            return frame

    sequence = LabelledSequence("long", Watched(), np.tile([9.0, 9, 20, 20], (200, 1)))
    score_trackers([sequence], [STILL, SEEDED], protocol="tre", seeds=[0, 1])
    assert len(drawn) == 200
    assert most_alive <= 33


def test_temporal_runs_are_pooled_by_frame():
    scores = score_trackers([sliding(22)], [STILL], protocol="tre").trackers[STILL].overall.scores
    assert scores.cle == pytest.approx(np.mean([*range(22), *range(21), *range(20)]))


def test_spatial_runs_start_from_perturbed_boxes_but_score_the_first_frame_as_true():
    done = score_trackers([sliding(2, step=0)], [STILL], protocol="sre")
    traces = done.trackers[STILL].traces["slide"][0]
    assert {tuple(trace.boxes[0]) for trace in traces} == {(40, 40, 40, 40)}
    assert len({tuple(trace.boxes[1]) for trace in traces}) == 12


def test_seeds_give_a_spread_and_unseeded_trackers_run_once():
    spec = TrackerSpec(SEEDED, {"step": 2}, label="seeded")
    done = score_trackers([sliding(2, step=0)], [spec, STILL], seeds=[0, 1, 2])
    seeded = done.trackers["seeded"].overall
    assert (seeded.scores.cle, seeded.spread("cle")) == (1, 1)
    assert done.trackers[STILL].seeds == (0,)


def test_only_update_is_timed():
    ticks = iter(range(1000))
    done = score_trackers([sliding(10)], [STILL], clock=lambda: next(ticks) / 50)
    assert done.trackers[STILL].overall.fps == pytest.approx(50)
    assert len(done.trackers[STILL].overall.update_seconds) == 9


def test_a_lost_tracker_keeps_its_last_box():
    trace = trace_of(score_trackers([sliding(4)], [SCRIBBLES]), SCRIBBLES)
    assert trace.boxes.tolist() == [[40, 40, 40, 40]] * 4
    assert trace.found.tolist() == [True, False, False, False]


def test_unlabelled_frames_are_not_absent_frames():
    absent = sliding(4, step=0, absent=(0, 2))
    unknown = sliding(4, step=0, absent=(0, 2), unlabelled=(0, 2))
    scores = [
        score_trackers([one], [STILL]).trackers[STILL].overall.scores for one in (absent, unknown)
    ]
    assert [one.lt_precision for one in scores] == [2 / 3, 1]


def test_crashes_are_blamed_on_the_right_tracker():
    done = score_trackers(
        [sliding(10, step=0)], [STILL, RAISES, DIES], executor=Executor(workers=1)
    )
    assert done.errors == [
        f"{RAISES} on slide: Crashed on frame 5: RuntimeError: out of <ideas>",
        f"{DIES} on slide: Its process died, with exit code 9.",
    ]
    assert [results.overall.scores.cdr for results in done.trackers.values()] == [1, 0.5, 0]


@pytest.mark.parametrize("name", PEER_NAMES)
def test_each_peer_follows_a_slow_target(name):
    done = score_trackers([sliding(10, step=2)], [name])
    assert not done.errors
    assert done.trackers[name].overall.scores.cle < 7  # standing still gives 9


def test_opencv_is_given_bgr():
    import cv2

    sequence = sliding(8, step=3)
    frames = [np.ascontiguousarray(frame[..., ::-1]) for frame in sequence.frames()]
    tracker = cv2.TrackerCSRT.create()
    tracker.init(frames[0], (40, 40, 40, 40))
    expected = [list(tracker.update(frame)[1]) for frame in frames[1:]]
    assert trace_of(score_trackers([sequence], ["CSRT"]), "CSRT").boxes[1:].tolist() == expected
    assert TrackerSpec("csrt").driver(0).prepare(np.uint8([[[1, 2, 3]]])).tolist() == [[[3, 2, 1]]]


@pytest.mark.parametrize(("name", "module"), [("csrt", "cv2"), ("dlib", "dlib")])
def test_a_missing_peer_says_how_to_install_it(monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(NotInstalledError, match="pip install"):
        TrackerSpec(name).check()


def test_saved_boxes_score_as_the_run_that_made_them(tmp_path):
    sequence = sliding(absent=(0, 5), origin=1)
    live = score_trackers([sequence], [SCRIBBLES])
    save_trace(tmp_path, sequence, trace_of(live, SCRIBBLES))
    assert np.loadtxt(tmp_path / "slide.txt", delimiter=",")[1].tolist() == [42, 41, 40, 40]
    saved = score_trackers([sequence], [str(tmp_path)]).trackers[str(tmp_path)].overall
    assert saved.as_json() == live.trackers[SCRIBBLES].overall.as_json() | {"fps": None}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("slide.txt", "1\n1,2,3,4\nnan,nan,nan,nan\n"),
        ("slide/slide_001.txt", "9,9,9,9\n1,2,3,4\n0,0,0,0\n"),
        ("slide.csv", "frame,id,x,y,w,h\n0,1,9,9,9,9\n1,1,1,2,3,4\n2,1,,,,\n"),
    ],
)
def test_saved_boxes_from_other_tools(tmp_path, name, text):
    folder = str(tmp_path)
    assert "There is no" in score_trackers([sliding(3)], [folder]).errors[0]
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    trace = trace_of(score_trackers([sliding(3)], [folder]), folder)
    assert trace.boxes.tolist() == [[40, 40, 40, 40], [1, 2, 3, 4], [1, 2, 3, 4]]
    assert trace.found.tolist() == [True, True, False]


def test_saved_boxes_of_another_length_are_refused(tmp_path):
    (tmp_path / "slide.txt").write_text("1,2,3,4\n" * 2)
    with pytest.raises(ValueError, match=r"slide has 3 frames, but .* has 2 boxes"):
        score_trackers([sliding(3)], [str(tmp_path)])


def test_the_failure_shown_is_where_the_longest_one_begins():
    sequence = sliding(20, step=0, absent=(12,))
    trace = trace_of(score_trackers([sequence], [STILL]), STILL)
    assert failure_frame(trace, sequence.truth) is None
    trace.boxes[[3, 4, 5, 10, 11, 13, 14], 0] += 50
    assert failure_frame(trace, sequence.truth) == 10


class Annotated(Still):
    def __init__(self, seed: KnownOnlyToATypeChecker = 0):  # noqa: F821
        pass


def test_a_class_whose_annotations_cannot_be_evaluated_is_still_seeded():
    assert TrackerSpec(f"{__name__}:Annotated").is_seeded
