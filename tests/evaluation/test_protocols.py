import numpy as np

from parttrack.evaluation.protocols import Protocol, starts

SIZE = (320, 240)


def steady(frames, box=(100, 50, 45, 20)):
    return np.tile(np.array(box, float), (frames, 1))


def test_one_pass_starts_at_the_first_true_box():
    truth = steady(10)
    truth[:3] = np.nan
    assert starts(Protocol.OPE, truth, SIZE) == [(3, (100, 50, 45, 20))]


def test_temporal_starts_are_even_visible_and_leave_twenty_frames():
    truth = steady(260)
    truth[:, 0] = np.arange(260)
    truth[100:150] = np.nan
    runs = starts(Protocol.TRE, truth, SIZE)
    assert [run.frame for run in runs] == [*range(0, 100, 10), *range(150, 241, 10)]
    assert all(run.box.x == run.frame for run in runs)


def test_a_short_sequence_gets_fewer_temporal_starts():
    assert [run.frame for run in starts(Protocol.TRE, steady(22), SIZE)] == [0, 1, 2]
    assert [run.frame for run in starts(Protocol.TRE, steady(5), SIZE)] == [0]


def test_the_twelve_spatial_starts():
    boxes = [run.box for run in starts(Protocol.SRE, steady(5), SIZE)]
    assert boxes[:4] == [(95, 50, 45, 20), (105, 50, 45, 20), (100, 48, 45, 20), (100, 52, 45, 20)]
    assert boxes[4:8] == [(96, 48, 50, 22), (100, 48, 50, 22), (96, 50, 50, 22), (100, 50, 50, 22)]
    assert boxes[8:] == [(105, 52, 36, 16), (102, 51, 41, 18), (98, 49, 50, 22), (96, 48, 54, 24)]


def test_spatial_starts_stay_in_the_picture():
    runs = starts(Protocol.SRE, steady(5, (0, 220, 40, 20)), SIZE)
    assert all(run.box.x >= 0 and run.box.y + run.box.h <= 240 for run in runs)
