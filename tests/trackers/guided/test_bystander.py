"""Following a look-alike that nobody asked to have tracked."""

import pickle

import numpy as np
import pytest

from parttrack import Box
from parttrack.synthetic import Scene, glide
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.guided.bystander import Bystander, nearer_bystander, separation
from parttrack.trackers.guided.engine import GuidedEngine
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.result import Result, State
from parttrack.vision.frame import Frame

needs_weights = pytest.mark.usefixtures("weights")

HERE = Box(140, 100, 40, 44)
OBJECT = glide((110, 100, 40, 44), (170, 100, 40, 44), 60)
TWIN = glide((230, 104, 40, 44), (50, 104, 40, 44), 60)


def with_twins(*paths, change=lambda twin: twin):
    """Frames with the same token on every path, but for a `change`. Later ones pass in front."""
    ground, pictures = Scene([[None]])[0], list(Scene(paths[:1], noise=2))
    for path in paths[1:]:
        for picture, twin in zip(pictures, Scene([path]), strict=True):
            np.copyto(picture, change(twin), where=(twin != ground).any(axis=2, keepdims=True))
    return [Frame(picture) for picture in pictures]


def noticed(*others, known=None, avoid=()):
    before, now = with_twins([HERE] * 2, *([None, other] for other in others))
    followed = FusionEngine(FusionOptions(), before, HERE)
    return nearer_bystander(now, followed, known and Bystander(now, known), avoid)


@pytest.mark.parametrize(
    ("shift", "expected"), [((0, 0), 0), ((40, 0), 1), ((-40, 22), 1), ((20, -88), 2)]
)
def test_separation(shift, expected):
    assert separation(HERE, HERE.shifted(*shift)) == expected
    assert separation(HERE.scaled(0.5), HERE.shifted(*shift).scaled(1.5)) == expected


@pytest.mark.parametrize("shift", [(60, 0), (-55, 20), (0, 66), (-50, -55)])
def test_a_twin_nearby_is_noticed(shift):
    assert noticed(HERE.shifted(*shift)).box.iou(HERE.shifted(*shift)) > 0.7


def test_the_ground_and_an_unlike_thing_are_not_followed():
    assert noticed() is None
    frame = Frame(Scene([[HERE]], bar=(195, 0, 40, 240))[0])
    assert nearer_bystander(frame, FusionEngine(FusionOptions(), frame, HERE), None, []) is None


def test_a_twin_that_is_tracked_anyway_is_not_followed_twice():
    twin = HERE.shifted(60, 0)
    assert noticed(twin, avoid=[twin]) is None
    assert noticed(twin, known=twin.shifted(8, 0)) is None


def test_only_a_nearer_twin_replaces_the_known_one():
    twin = HERE.shifted(64, 0)
    assert noticed(twin, known=HERE.shifted(-90, 0)).box.iou(twin) > 0.7
    assert noticed(twin, known=HERE.shifted(-56, 0)) is None


BESIDE, FAR = HERE.shifted(60, 0), HERE.shifted(-120, 0)


@pytest.mark.parametrize(
    ("steps", "gone"),
    [
        ([(BESIDE, State.TRACKING)] * 50, False),
        ([(FAR, State.TRACKING)], True),
        ([(HERE, State.OCCLUDED)] * 20, False),
        ([(HERE, State.OCCLUDED)] * 40, True),
        ([(BESIDE, State.LOST)] * 20, False),
        ([(BESIDE, State.LOST)] * 40, True),
    ],
    ids=["beside", "far", "meeting", "merged", "object hidden", "object long lost"],
)
def test_when_a_bystander_is_given_up(steps, gone):
    scene = Scene([[HERE] * (len(steps) + 1)], noise=2)
    bystander = Bystander(Frame(scene[0]), HERE)
    for number, (box, state) in enumerate(steps, 1):
        result = Result(box, state, 0.5, ())
        bystander.follow(Frame(scene[number]), result, result)
    assert bystander.is_gone == gone


def after(path, result):
    """A bystander that has been shown this path, while the object had this result."""
    first, *later = map(Frame, Scene([path], noise=2))
    bystander = Bystander(first, path[0])
    for frame in later:
        bystander.follow(frame, result, result)
    return bystander


@pytest.mark.parametrize("last", [None, HERE.shifted(0, 36)], ids=["vanishes", "jumps"])
def test_a_bystander_whose_track_breaks_is_given_up(last):
    assert after([HERE] * 4 + [last], Result(BESIDE, State.TRACKING, 1, ())).is_gone


@pytest.mark.parametrize(("frames", "gone"), [(5, False), (15, True)])
def test_a_bystander_may_be_behind_the_object_for_a_while(frames, gone):
    bystander = after([HERE] * 4 + [None] * frames, Result(HERE, State.TRACKING, 1, ()))
    assert (bystander.box, bystander.is_gone) == (None, gone)


@pytest.mark.parametrize("state", [State.TRACKING, State.LOST])
def test_the_box_of_a_lost_object_meets_nothing(state):
    bystander = after([HERE] * 3, Result(HERE, state, 0.3, ()))
    assert bystander.is_meeting == (state is State.TRACKING)


def followed(frames, engine=None):
    engine = engine or GuidedEngine(GuidedOptions(), frames[0], OBJECT[0])
    for frame in frames[1:]:
        engine.update(frame, None, [])
    return engine


def crossing():
    """A greener twin passes in front of the object, and takes the box with it."""
    return with_twins(OBJECT, TWIN, change=lambda twin: (twin * (0.7, 1, 0.8)).astype(np.uint8))


@needs_weights
def test_the_box_goes_back_to_the_object_after_a_crossing_even_if_pickled_during_it():
    frames = crossing()
    engine = pickle.loads(pickle.dumps(followed(frames[:27])))
    assert engine._bystander.is_meeting
    result = followed(frames[26:], engine).result
    assert result.found
    assert result.box.iou(OBJECT[-1]) > 0.8


@needs_weights
def test_it_is_the_bystander_that_brings_it_back(monkeypatch):
    monkeypatch.setattr("parttrack.trackers.guided.engine.nearer_bystander", lambda *_: None)
    assert followed(crossing()).result.box.iou(TWIN[-1]) > 0.7


@needs_weights
def test_an_identical_twin_that_passes_behind_does_not_win_the_comparisons():
    path = [box.shifted(0, 20) for box in TWIN]
    engine = followed(with_twins(path, OBJECT))
    assert engine._probation._comparisons
    assert engine.result.box.iou(OBJECT[-1]) > 0.8


@needs_weights
@pytest.mark.parametrize(
    ("own", "twin"),
    [
        ([None] * 4 + [BESIDE] * 8, [None] * 12),
        ([HERE.shifted(44, 0)] * 12, [BESIDE.shifted(44, 0)] * 12),
    ],
    ids=["returns where the twin was", "both are jolted"],
)
def test_the_bystander_does_not_hold_on_to_the_object(own, twin):
    frames = with_twins([HERE] * 8 + own, [BESIDE] * 8 + twin)
    engine = followed(frames[:8], GuidedEngine(GuidedOptions(), frames[0], HERE))
    assert engine._bystander
    result = followed(frames[7:], engine).result
    assert result.found
    assert result.box.iou(own[-1]) > 0.8


@needs_weights
@pytest.mark.parametrize("way", ["correction", "hint"])
def test_the_caller_may_point_at_the_bystander(way):
    frames = with_twins(OBJECT, TWIN)
    engine = followed(frames[:17])
    assert engine._bystander.box.iou(TWIN[16]) > 0.7
    if way == "correction":
        engine.correct(frames[17], TWIN[17])
    else:
        engine.update(frames[17], TWIN[17], [])
    assert followed(frames[17:21], engine).result.box.iou(TWIN[20]) > 0.7
