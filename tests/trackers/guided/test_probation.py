"""Going back to the object after something else was taken for it, in scenes of two tokens."""

import pickle

import pytest

from parttrack import Box
from parttrack.synthetic import Scene, glide, hidden
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.guided.bystander import Bystander
from parttrack.trackers.guided.engine import GuidedEngine
from parttrack.trackers.guided.models import Models
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.probation import Probation
from parttrack.trackers.guided.referee import Estimate
from parttrack.trackers.result import Result, State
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
                patch.setattr(Models, "_decide", lambda *_, ruling=ruling: ruling)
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
    monkeypatch.setattr(Probation, "takeover", lambda *_: None)
    assert last_box(misled(SCENE)).iou(OTHER[-1]) > 0.7


def test_a_probation_survives_pickling():
    assert last_box(pickle.loads(pickle.dumps(misled(SCENE)))).iou(OBJECT[-1]) > 0.8


def test_a_wrong_thing_that_is_perfectly_still_does_not_end_the_search():
    scene = Scene([SCENE.paths[0], hidden([OTHER[0]] * 50, range(GONE))])
    assert last_box(misled(scene), scene).iou(OBJECT[-1]) > 0.8


def test_a_takeover_that_the_referee_refuses_keeps_the_models_and_the_leap(monkeypatch):
    engine = misled(SCENE)
    models, probation = engine._models, engine._probation
    kept = models.fusion.result, models.confidence, probation._longest_leap, probation._last
    monkeypatch.setattr(Probation, "_candidate", lambda *_: OBJECT[BACK])
    monkeypatch.setattr(Probation, "_is_preferred", lambda *_: True)
    monkeypatch.setattr(Models, "_decide", lambda *_: Estimate(OBJECT[BACK], 0.1))
    assert probation.takeover(Frame(SCENE[BACK]), models, None, []) is None
    assert (
        models.fusion.result,
        models.confidence,
        probation._longest_leap,
        probation._last,
    ) == kept


def test_a_twin_that_is_merely_as_good_does_not_take_the_box():
    there = Box(250, 160, 40, 44)
    scene = Scene([[Box(20, 30, 40, 44)] * 5 + [None] * 3 + [there] * 52], noise=2)
    engine = GuidedEngine(GuidedOptions(), Frame(scene[0]), scene.paths[0][0])
    for number in range(1, len(scene)):
        picture = scene[number]
        if number >= 25:
            picture[160:204, 195:235] = picture[160:204, 250:290]
        engine.update(Frame(picture), None, [])
    assert engine._probation._comparisons >= 3
    assert engine.result.box.iou(there) > 0.8


def probation_after(*steps):
    """A probation that has been told of these states and boxes, each a jump if it has moved."""
    last = OBJECT[0]
    probation = Probation(Models(GuidedOptions(), Frame(SCENE[0]), last), last)
    for state, box in steps:
        probation.note(Result(box, state, 0.5, ()), jumped=not box.iou(last))
        last = box
    return probation


HERE, NUDGED, AWAY = OBJECT[0], OBJECT[1], OTHER[0]


@pytest.mark.parametrize(
    ("steps", "excused"),
    [
        ([(State.OCCLUDED, HERE)], True),
        ([(State.OCCLUDED, HERE), (State.LOST, HERE)], True),
        ([(State.LOST, HERE), (State.OCCLUDED, NUDGED)], True),
        ([(State.OCCLUDED, HERE)] + [(State.LOST, HERE)] * 20, False),
        ([(State.LOST, HERE), (State.OCCLUDED, AWAY)], False),
        ([(State.TRACKING, AWAY)] * 20 + [(State.OCCLUDED, AWAY)], True),
        ([(State.OCCLUDED, HERE), (State.TRACKING, HERE)], False),
    ],
)
def test_an_object_that_is_hidden_where_it_was_is_not_compared(monkeypatch, steps, excused):
    probation, searches = probation_after(*steps), []
    monkeypatch.setattr(probation, "_candidate", lambda *call: searches.append(call))
    current = Models(GuidedOptions(), Frame(SCENE[0]), HERE)
    for state, box in steps:
        result = Result(box, state, 0.5, ())
        current.history.note(result, result, looked=False)
    probation.takeover(Frame(SCENE[1]), current, None, [])
    assert bool(searches) != excused


def test_the_bystander_is_a_rival_even_if_the_search_misses_it(monkeypatch):
    monkeypatch.setattr(FusionEngine, "search_beside", lambda *_: (HERE, 0.0))
    frame, there = Frame(SCENE[BACK]), OBJECT[BACK]
    probation = probation_after((State.TRACKING, HERE))
    assert probation._candidate(frame, AWAY, Bystander(frame, there)) == there
    for other, held in [(there, there.shifted(9, 0)), (Box(140, 20, 48, 56), AWAY)]:
        probation._wait = 0
        assert probation._candidate(frame, held, Bystander(frame, other)) is None


def test_a_rival_may_be_further_off_after_contact_with_a_look_alike():
    probation, frame = probation_after(), Frame(SCENE[BACK])
    odds = probation._fusion_odds(frame, OBJECT[BACK], OTHER[BACK])
    probation.note_contact()
    assert probation._fusion_odds(frame, OBJECT[BACK], OTHER[BACK]) > odds + 1


def test_endless_jumps_do_not_keep_old_models_for_ever():
    steps = [(State.TRACKING, HERE)] * 100 + [(State.TRACKING, AWAY)] * 100
    assert not probation_after(*steps).is_over
    assert probation_after(*steps, *steps).is_over


def test_a_hint_ends_the_probation_even_if_nothing_is_found_there():
    engine = misled(SCENE)
    engine.update(Frame(Scene([[None]])[0]), OTHER[BACK], [])
    assert not engine.result.found
    assert engine._probation is None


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
