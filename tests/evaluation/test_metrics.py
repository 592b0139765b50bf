from types import SimpleNamespace

import numpy as np
import pytest

from parttrack.evaluation.metrics import average, overlaps, score

NOTHING = (np.nan,) * 4
SQUARE = (1, 1, 10, 10)


def scored(boxes, truth, found=None):
    found = np.ones(len(boxes), bool) if found is None else np.array(found)
    return score(np.array(boxes, float), np.array(truth, float), found)


def test_a_perfect_tracker():
    truth = np.random.default_rng(0).uniform(1, 90, (50, 4))
    scores = scored(truth, truth)
    assert scores.auc == pytest.approx(20 / 21)
    assert (scores.precision, scores.norm_precision, scores.cdr, scores.cle) == (1, 1, 1, 0)
    assert scores.lt_f == pytest.approx(1)


def test_a_box_shifted_by_half():
    scores = scored([(6, 1, 10, 10)], [SQUARE])
    assert (scores.auc, scores.cle) == (pytest.approx(7 / 21), 5)


def test_half_overlap_is_a_correct_detection_but_no_success():
    scores = scored([(1, 1, 10, 5)], [SQUARE])
    assert (scores.cdr, scores.success_curve[10]) == (1, 0)


def test_twenty_pixels_is_precise():
    assert scored([(13, 17, 10, 10), (13, 17.01, 10, 10)], [SQUARE] * 2).precision == 0.5


def test_normalised_precision_measures_each_axis_by_its_own_side():
    truth = [(0, 0, 100, 10)] * 3
    boxes = [(19, 0, 100, 10), (0, 1.9, 100, 10), (0, 2.1, 100, 10)]
    assert scored(boxes, truth).norm_precision == pytest.approx(2 / 3)


def test_overlap_equals_counting_pixels():
    pairs = np.random.default_rng(1).integers(1, 20, (200, 2, 4))
    masks = np.zeros((200, 2, 40, 40), bool)
    for mask, (x, y, w, h) in zip(masks.reshape(-1, 40, 40), pairs.reshape(-1, 4), strict=True):
        mask[y : y + h, x : x + w] = True
    counted = masks.all(axis=1).sum(axis=(1, 2)) / masks.any(axis=1).sum(axis=(1, 2))
    assert overlaps(pairs[:, 0] * 1.0, pairs[:, 1] * 1.0) == pytest.approx(counted)


def test_absent_frames_cost_only_a_tracker_that_claims_them():
    truth = [SQUARE, SQUARE, NOTHING, NOTHING]
    honest = scored([SQUARE] * 4, truth, [True, True, False, False])
    blind = scored([SQUARE] * 4, truth)
    shy = scored([SQUARE] * 4, truth, [True, False, False, False])
    assert honest.auc == blind.auc == shy.auc == pytest.approx(20 / 21)
    long_term = [(one.lt_precision, one.lt_recall, one.lt_f) for one in (honest, blind, shy)]
    assert long_term == [(1, 1, 1), (0.5, 1, 2 / 3), (1, 0.5, 2 / 3)]


def test_frames_without_an_answer_are_misses():
    scores = scored([(4, 5, 10, 10), NOTHING], [SQUARE] * 2, [True, False])
    assert (scores.precision, scores.success_curve[0]) == (0.5, 0.5)
    assert np.isnan(scores.cle)


def test_sequences_weigh_the_same_whatever_their_length():
    hit, miss = scored([SQUARE], [SQUARE]), scored([(101, 1, 10, 10)] * 9, [SQUARE] * 9)
    assert (average([hit, miss]).precision, average([hit, miss]).cle) == (0.5, 50)


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("decimals", [0, 3])
def test_curves_equal_the_got10k_toolkit(decimals):
    from got10k.experiments import ExperimentOTB

    rng = np.random.default_rng(2)
    truth = rng.uniform(30, 90, (2000, 4)).round(decimals)
    boxes = truth + rng.uniform(-25, 25, truth.shape).round(decimals)
    # An instance would download the dataset; its scoring methods need only these two numbers.
    toolkit = SimpleNamespace(nbins_iou=21, nbins_ce=51)
    overlap, error = ExperimentOTB._calc_metrics(toolkit, boxes, truth)
    success, precision = ExperimentOTB._calc_curves(toolkit, overlap, error)
    scores = scored(boxes, truth)
    assert scores.success_curve.tolist() == success.tolist()
    assert scores.precision_curve.tolist() == precision.tolist()
    assert scores.cle == pytest.approx(error.mean())
