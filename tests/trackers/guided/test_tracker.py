"""What `guided` does beyond the shared contract, in scenes whose truth is known."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import parttrack
from parttrack import Box
from parttrack.adapters import OpenCVTracker
from parttrack.synthetic import Scene, glide, hidden
from parttrack.trackers.fusion.appearance import AppearanceModel
from parttrack.trackers.guided.engine import GuidedEngine
from parttrack.trackers.guided.models import Models
from parttrack.trackers.guided.observer import Observer
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.trackers.guided.referee import Estimate
from parttrack.trackers.guided.schedule import Urgency
from parttrack.trackers.registry import parse_options
from parttrack.trackers.result import Result, State
from parttrack.vision.frame import Frame
from tests.trackers.following import FRAMES, SCENE, START, follow, follow_scene, overlaps

needs_weights = pytest.mark.usefixtures("weights")


def test_the_default_tracker_needs_nothing_of_the_extra():
    program = (
        "import sys, numpy, parttrack;"
        "sys.modules.update(dict.fromkeys(['onnx', 'onnxruntime', 'huggingface_hub']));"
        "parttrack.create(); parttrack.create('guided')"
    )
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "ModelUnavailableError" in errors.splitlines()[-1]
    assert errors.endswith('pip install ".[guided]"\n')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 256}, "size must be one of 224, 448"),
        ({"channels": "grey"}, "channels must be one of rgb, bgr"),
        ({"model": 3}, "model must be a path"),
    ],
)
def test_bad_options_are_explained_before_any_download(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        parttrack.create("guided", **options)


def test_options_can_be_given_as_text(weights):
    options = parse_options("guided", ["size=448", f"model={weights.parent}"])
    assert options == {"size": 448, "model": str(weights.parent)}
    assert overlaps(follow("guided", FRAMES[:4], **options), SCENE.paths[0][:4]).min() > 0.85


@needs_weights
def test_the_network_gets_the_same_colours_from_every_order_of_channels():
    frames = FRAMES[:8]
    expected = follow("guided", frames)
    reversed_frames = [frame[..., ::-1] for frame in frames]
    assert follow("guided", reversed_frames, channels="bgr") == expected
    for options in ({}, {"channels": "bgr"}):
        adapter = OpenCVTracker("guided", **options)
        adapter.init(reversed_frames[0], START)
        for frame in reversed_frames[1:]:
            adapter.update(frame)
        assert adapter.result == expected[-1]


@needs_weights
def test_a_pickle_holds_no_weights():
    tracker = parttrack.create("guided")
    tracker.init(FRAMES[0], START)
    for frame in FRAMES[1:]:
        tracker.update(frame)
    assert len(pickle.dumps(tracker)) < 5e6


@needs_weights
def test_the_network_reports_a_loose_box_with_its_margins():
    loose, frame = Box(*START).scaled(1.5), Frame(FRAMES[0])
    look = Observer(GuidedOptions(), frame, loose).look(frame, loose.shifted(6, -4))
    assert look.recalled.box.iou(loose) > 0.8


@needs_weights
def test_the_part_of_a_first_box_beyond_the_frame_is_no_margin():
    path = glide((-30, 90, 60, 56), (150, 90, 60, 56), 50)
    _, overlap = follow_scene("guided", Scene([path], noise=2))
    assert overlap[-1] > 0.9


@needs_weights
def test_the_box_takes_the_shape_of_an_object_that_changes_quickly():
    _, overlap = follow_scene("guided", Scene([glide(START, (100, 105, 110, 26), 20)], noise=2))
    assert overlap[-1] > 0.75


@needs_weights
def test_the_box_keeps_its_size_while_the_object_is_partly_hidden():
    bar = hidden([Box(100, 0, 50, 240)] * 30, range(10))
    results, overlap = follow_scene("guided", Scene([[START] * 30], bar=bar, noise=2))
    assert overlap.min() > 0.75
    assert results[-1].state == "occluded"


@needs_weights
def test_a_lost_object_is_found_across_the_frame():
    there = (520, 280, 56, 64)
    scene = Scene([[START] * 6 + [None] * 6 + [there] * 30], size=(640, 360), noise=2)
    results, overlap = follow_scene("guided", scene)
    assert not any(result.found for result in results[8:12])
    assert results[-1].found
    assert overlap[-1] > 0.75


@needs_weights
def test_steady_motion_needs_few_looks_however_fast(monkeypatch):
    looks, look = [], Observer.look
    monkeypatch.setattr(Observer, "look", lambda *call: looks.append(call) or look(*call))
    path = glide((10, 100, 30, 30), (10 + 39 * 22, 100, 30, 30), 40)
    _, overlap = follow_scene("guided", Scene([path], size=(920, 240), noise=2))
    assert overlap.min() > 0.6
    assert len(looks) <= 8


def ruled(monkeypatch, confidence, box=START, avoid=()):
    """An engine just after its first look, at which the referee gave this ruling."""
    engine = GuidedEngine(GuidedOptions(), Frame(FRAMES[0]), Box(*START))
    monkeypatch.setattr(Models, "_decide", lambda *_: Estimate(Box(*box), confidence))
    for frame in FRAMES[1:4]:
        engine.update(Frame(frame), None, avoid)
    return engine


@needs_weights
@pytest.mark.parametrize("touched", [False, True])
def test_a_small_correction_is_learned_unless_another_object_touches_the_box(monkeypatch, touched):
    box, learned = Box(*SCENE.paths[0][3]).shifted(4, 0), []
    monkeypatch.setattr(AppearanceModel, "adopt", lambda _, frame, box: learned.append(box))
    neighbour = box.shifted(box.w * (0.9 if touched else 2), 0)
    assert ruled(monkeypatch, 0.7, box, [neighbour]).result.box == pytest.approx(box)
    assert learned == ([] if touched else [pytest.approx(box)])


@needs_weights
def test_fusion_is_not_taught_a_box_that_the_network_does_not_see(monkeypatch):
    learned, there = [], Box(20, 20, 48, 56)
    monkeypatch.setattr(AppearanceModel, "adopt", lambda *call: learned.append(call))
    assert ruled(monkeypatch, 0.7, there).result.box == there
    assert not learned


@needs_weights
def test_a_mask_on_a_neighbour_does_not_keep_the_object_lost(monkeypatch):
    neighbour, guess = Box(10, 10, 48, 56), Observer._guess
    engine = ruled(monkeypatch, 0.1)
    assert not engine.result.found
    monkeypatch.undo()
    monkeypatch.setattr(Observer, "_guess", lambda *call: guess(*call)._replace(box=neighbour))
    for frame in FRAMES[4:]:
        engine.update(Frame(frame), None, [neighbour])
    assert engine.result.found
    assert engine.result.box.iou(SCENE.paths[0][-1]) > 0.8


@needs_weights
@pytest.mark.parametrize(("confidence", "rests"), [(0.35, False), (0.8, True)])
def test_a_still_picture_ends_the_looks_only_if_the_box_is_trusted(monkeypatch, confidence, rests):
    engine, rulings = ruled(monkeypatch, confidence, SCENE.paths[0][3]), []
    ruling = Estimate(engine.result.box, confidence)
    monkeypatch.setattr(Models, "_decide", lambda *_: rulings.append(ruling) or ruling)
    for _ in range(14):
        engine.update(Frame(FRAMES[3]), None, [])
    assert (len(rulings) <= 1) == rests


@needs_weights
def test_a_correction_leaves_the_network_its_say(monkeypatch):
    engine = ruled(monkeypatch, 0.7, SCENE.paths[0][3])
    engine.correct(Frame(FRAMES[3]), Box(*SCENE.paths[0][3]))
    elsewhere = engine._models.observer.look(Frame(FRAMES[3]), Box(10, 10, 20, 20))
    assert not elsewhere.recalled.is_clear
    assert engine._models.observer.has_say(elsewhere)


@needs_weights
@pytest.mark.parametrize(("confidence", "remembered"), [(0.45, False), (0.7, True)])
def test_only_a_confident_look_is_remembered(monkeypatch, confidence, remembered):
    engine = ruled(monkeypatch, confidence, SCENE.paths[0][3])
    assert engine.result.found
    assert engine._models.observer._has_recalled == remembered


@needs_weights
def test_an_object_that_the_network_cannot_outline_is_left_to_fusion(monkeypatch):
    guess = Observer._guess
    monkeypatch.setattr(Observer, "_guess", lambda *call: guess(*call)._replace(presence=-5.0))
    guided, alone = (follow(name, FRAMES) for name in ("guided", "fusion"))
    assert [(one.box, one.state) for one in guided] == [(one.box, one.state) for one in alone]


@needs_weights
@pytest.mark.parametrize(("confidence", "followed"), [(0.1, False), (0.25, True)])
def test_a_doubtful_sighting_gets_the_next_look(monkeypatch, confidence, followed):
    there = (20, 20, 48, 56)
    engine = ruled(monkeypatch, confidence, there)
    assert not engine.result.found
    assert (engine.result.box == there) == engine._search.is_confirming == followed


@needs_weights
@pytest.mark.parametrize(("state", "hurries"), [(State.TRACKING, True), (State.OCCLUDED, False)])
def test_the_search_starts_at_once_unless_the_object_was_being_hidden(monkeypatch, state, hurries):
    engine, scans = GuidedEngine(GuidedOptions(), Frame(FRAMES[0]), Box(*START)), []
    monkeypatch.setattr(Models, "_decide", lambda *_: Estimate(Box(*START), 0.1))
    monkeypatch.setattr(engine, "_scan", lambda *call: scans.append(call))
    for frame in FRAMES[1:3]:
        engine.update(Frame(frame), None, [])
    engine.result = Result(engine.result.box, state, 0.6, engine.result.parts)
    for frame in FRAMES[3:6]:
        engine.update(Frame(frame), None, [])
    assert not engine.result.found
    assert bool(scans) == hurries


@needs_weights
@pytest.mark.parametrize("moved", [0, 40], ids=["stopped", "went on"])
@pytest.mark.parametrize("taken", [False, True])
def test_a_jump_is_undone_if_the_object_is_still_on_its_path_and_no_one_elses(moved, taken):
    last, twin = Box(100, 90, 48, 56), Box(240, 20, 48, 56)
    expected, there = last.shifted(40, 0), last.shifted(moved, 0)
    before, after = map(Frame, Scene([[last, there]], noise=2))
    engine = GuidedEngine(GuidedOptions(), before, last)
    engine._models.fusion.steer(twin)
    engine._models.undo_false_jump(after, expected, last, [there] if taken else [])
    assert engine._models.fusion.result.box.iou(twin if taken else there) > 0.7


@needs_weights
def test_a_hint_is_taken_when_few_looks_are_left():
    there = Box(520, 280, 56, 64)
    scene = Scene([[START] * 3 + [None] * 9 + [there]], size=(640, 360), noise=2)
    engine = GuidedEngine(GuidedOptions(), Frame(scene[0]), Box(*START))
    for number in range(1, 12):
        engine.update(Frame(scene[number]), None, [])
    while engine._schedule.is_due(Urgency.RESCUE):
        engine._schedule.spend()
    for _ in range(3):
        engine._schedule.advance()
    engine.update(Frame(scene[12]), there, [])
    assert engine.result.found
    assert engine.result.box.iou(there) > 0.7


@needs_weights
def test_results_are_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr("parttrack.trackers.multi._THREADED_SECONDS", 0)
    paths = [glide((20, 30, 40, 40), (40, 40, 40, 40), 8), glide(START, (150, 90, 48, 56), 8)]
    scene, runs = Scene(paths, noise=2), []
    for cores in (1, 2):
        trackers = parttrack.MultiTracker("guided", cores=cores)
        for id, path in enumerate(paths):
            trackers.add(id, scene[0], path[0])
        runs.append([trackers.update(frame) for frame in list(scene)[1:]])
    assert runs[0] == runs[1]
    assert np.min([runs[0][-1][id].box.iou(path[-1]) for id, path in enumerate(paths)]) > 0.8
