import numpy as np
import pytest

from parttrack.trackers.guided.schedule import LOOKS_PER_FRAME, Schedule, Urgency


def gaps(correction, confidence, urgency=Urgency.ROUTINE, schedule=None):
    """The frames between looks, over a long run in which every look ends alike."""
    schedule, looks = schedule or Schedule(), []
    for frame in range(1000):
        schedule.advance()
        if schedule.is_due(urgency):
            schedule.spend()
            schedule.adapt(correction, confidence)
            looks.append(frame)
    return np.diff(looks)


def test_looks_grow_rarer_step_by_step_while_all_is_well():
    assert gaps(0, 1)[:4].tolist() == [6, 12, 16, 16]


@pytest.mark.parametrize(("correction", "confidence"), [(0.2, 1), (0, 0.5)])
def test_a_large_correction_or_a_low_confidence_brings_the_next_look_sooner(correction, confidence):
    assert 1 / LOOKS_PER_FRAME < gaps(correction, confidence)[-1] < 8


@pytest.mark.parametrize("urgency", [Urgency.ALARM, Urgency.RESCUE])
def test_constant_alarms_use_the_budget_and_no_more(urgency):
    spaced = gaps(1, 0, urgency)
    assert spaced[:5].tolist() == [1] * 5
    assert spaced[50:].mean() == 1 / LOOKS_PER_FRAME


def test_constant_alarms_leave_looks_for_the_moment_of_a_loss():
    schedule = Schedule()
    gaps(1, 0, Urgency.ALARM, schedule)
    assert gaps(1, 0, Urgency.RESCUE, schedule)[:5].tolist() == [1] * 5


def test_saving_up_again_does_not_stop_the_looks():
    schedule = Schedule()
    gaps(1, 0, Urgency.RESCUE, schedule)
    assert len(gaps(1, 0, schedule=schedule)) > 300
    gaps(1, 0, Urgency.RESCUE, schedule)
    assert np.cumsum(gaps(1, 0, schedule=schedule))[2] <= 21
