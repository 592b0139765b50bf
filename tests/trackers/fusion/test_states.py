from itertools import accumulate

from parttrack.trackers.fusion import states
from parttrack.trackers.fusion.states import Phase, Status


def after(*confidences):
    def step(status, confidence):
        return status.after(confidence, at_edge=not status.frames_lost)

    return list(accumulate(confidences, step, initial=Status()))[1:]


def test_falling_confidence_passes_through_each_phase():
    doubtful = (states.LOST_THRESHOLD + states.DOUBT_THRESHOLD) / 2
    assert [status.phase for status in after(0.9, doubtful, 0, 0, 0, 0.9)] == [
        Phase.TRACKING,
        Phase.DOUBTFUL,
        Phase.LOST,
        Phase.LOST,
        Phase.REDETECTING,
        Phase.TRACKING,
    ]


def test_finding_again_takes_more_confidence_than_following():
    between = (states.LOST_THRESHOLD + states.FOUND_THRESHOLD) / 2
    assert [status.phase.found for status in after(between, 0, between)] == [True, False, False]


def test_the_way_out_is_remembered_until_the_object_is_found():
    assert [status.left_frame for status in after(0, 0, 0, 0.9)] == [True, True, True, False]


def test_an_object_that_left_long_ago_needs_more_confidence_than_one_that_just_left():
    between = (states.FOUND_THRESHOLD + states.RETURN_THRESHOLD) / 2
    assert after(*[0] * 3, between)[-1].phase.found
    assert not after(*[0] * 30, between)[-1].phase.found
