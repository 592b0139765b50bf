"""The search that `guided` uses to find a rival to the box that it holds."""

import pytest

from parttrack import Box
from parttrack.synthetic import Scene
from parttrack.trackers.fusion.engine import FusionEngine
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.states import FOUND_THRESHOLD
from parttrack.vision.frame import Frame

FIRST, THERE, TAKEN = Box(40, 40, 48, 56), Box(60, 150, 48, 56), Box(220, 120, 48, 56)
SCENE = Scene([[FIRST] + [THERE] * 8], noise=2)


def searched(taken):
    engine = FusionEngine(FusionOptions(), Frame(SCENE[0]), FIRST)
    return engine, [engine.search_beside(Frame(frame), taken) for frame in list(SCENE)[1:]]


def test_it_finds_the_object_and_neither_moves_nor_learns():
    engine, places = searched(TAKEN)
    box, confidence = places[-1]
    assert box.iou(THERE) > 0.8
    assert confidence > FOUND_THRESHOLD
    assert engine.result.box == engine.next_box == FIRST
    fresh, frame = FusionEngine(FusionOptions(), Frame(SCENE[0]), FIRST), Frame(SCENE[0])
    assert engine.appearance_score(frame, FIRST) == pytest.approx(
        fresh.appearance_score(frame, FIRST), abs=0.01
    )


def test_the_taken_place_is_never_proposed():
    _, places = searched(THERE)
    assert max(confidence for _, confidence in places) < FOUND_THRESHOLD
