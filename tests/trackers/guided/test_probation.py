"""Going back to the object after something else was taken for it, in scenes of two tokens."""

import pickle

import pytest

from parttrack import Box
from parttrack.synthetic import Scene, glide, hidden
from parttrack.trackers.guided.engine import GuidedEngine
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.probation import Probation
from parttrack.trackers.guided.referee import Estimate
from parttrack.vision.frame import Frame

pytestmark = pytest.mark.usefixtures("weights")

OBJECT = glide((50, 60, 48, 56), (70, 90, 48, 56), 50)
OTHER = glide((220, 130, 48, 56), (230, 110, 48, 56), 50)
GONE, BACK = 5, 24
SCENE = Scene([hidden(OBJECT, range(GONE, BACK)), hidden(OTHER, range(GONE))], noise=2)


def misled(scene):
    """An engine that was made to take the other token, and to learn it, just before `BACK`."""
    engine = GuidedEngine(GuidedOptions(), Frame(scene[0]), scene.paths[0][0])
    for number in range(1, BACK):
        with pytest.MonkeyPatch.context() as patch:
            if number >= GONE:
                ruling = Estimate(scene.paths[1][number], 0.7)
                patch.setattr(engine, "_decide", lambda *_, ruling=ruling: ruling)
            engine.update(Frame(scene[number]), None, [])
    assert engine.result.found
    assert engine.result.box.iou(scene.paths[1][BACK - 1]) > 0.7
    return engine


def last_box(engine, scene=SCENE, avoided=None):
    for number in range(BACK, len(scene)):
        engine.update(Frame(scene[number]), None, [avoided[number]] if avoided else [])
    assert engine.result.found
    return engine.result.box


def test_the_box_goes_back_to_the_object_when_it_returns():
    assert last_box(misled(SCENE)).iou(OBJECT[-1]) > 0.8


def test_it_is_the_probation_that_brings_it_back(monkeypatch):
    monkeypatch.setattr(Probation, "rival", lambda *_: None)
    assert last_box(misled(SCENE)).iou(OTHER[-1]) > 0.7


def test_a_probation_survives_pickling():
    assert last_box(pickle.loads(pickle.dumps(misled(SCENE)))).iou(OBJECT[-1]) > 0.8


def test_a_wrong_thing_that_is_perfectly_still_does_not_end_the_search():
    scene = Scene([SCENE.paths[0], hidden([OTHER[0]] * 50, range(GONE))])
    assert last_box(misled(scene), scene).iou(OBJECT[-1]) > 0.8


def test_another_tracked_object_is_no_rival():
    assert last_box(misled(SCENE), avoided=OBJECT).iou(OTHER[-1]) > 0.7


@pytest.mark.parametrize("way", ["correction", "hint"])
def test_the_callers_word_is_not_overruled(way):
    engine, frame, box = misled(SCENE), Frame(SCENE[BACK - 1]), OTHER[BACK - 1]
    if way == "correction":
        engine.correct(frame, box)
    else:
        engine.update(frame, box, [])
    assert last_box(engine).iou(OTHER[-1]) > 0.7


def test_an_object_that_was_rightly_found_is_kept_and_the_probation_ends():
    there = Box(60, 150, 48, 56)
    scene = Scene([[OBJECT[0]] * 5 + [None] * 5 + [there] * 190, [OTHER[0]] * 200])
    engine = GuidedEngine(GuidedOptions(), Frame(scene[0]), OBJECT[0])
    for number in range(1, len(scene)):
        engine.update(Frame(scene[number]), None, [])
        if number == 30:
            assert engine._probation
        if number >= 30:
            assert engine.result.box.iou(there) > 0.8
    assert engine._probation is None
