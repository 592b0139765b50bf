from itertools import product

import numpy as np
import pytest

from parttrack.learning.ferns import Ferns
from parttrack.learning.pn_learning import PNLearner, error_transition, weighted_label

SAMPLE = np.array([[1], [2], [3]], np.uint16)
NONE = SAMPLE[:, :0]


@pytest.mark.parametrize("expert", [True, False])
def test_three_votes_to_one_need_a_confidence_above_a_quarter(expert):
    assert weighted_label(3, 1, 0.3, expert)
    assert not weighted_label(3, 1, 0.2, expert)
    assert weighted_label(3, 1, 0.25, expert) == expert


def test_sum_and_product_rules_agree():
    for yes, no, confidence in product(range(1, 6), range(1, 6), np.arange(0.013, 1, 0.05)):
        by_product = yes * confidence > no * (1 - confidence)
        assert weighted_label(yes, no, confidence, True) == by_product


def test_unanimous_votes_teach_an_empty_classifier():
    learner = PNLearner(Ferns(3, 4))
    learner.learn(SAMPLE, NONE, np.random.default_rng(0))
    assert learner.ferns.confidence(SAMPLE)[0] == pytest.approx(1)


@pytest.mark.parametrize(("weighted", "overruled", "confidence"), [(True, 1, 1), (False, 0, 0.5)])
def test_weights_overrule_an_expert_who_slips(weighted, overruled, confidence):
    learner, rng = PNLearner(Ferns(3, 4), weighted=weighted), np.random.default_rng(0)
    learner.learn(SAMPLE.repeat(300, axis=1), NONE, rng)
    learner.learn(NONE, SAMPLE, rng)
    assert (learner.labelled, learner.overruled) == (301, overruled)
    assert learner.ferns.confidence(SAMPLE)[0] == pytest.approx(confidence)


def test_votes_on_one_sample_do_not_count_for_another():
    learner, rng = PNLearner(Ferns(3, 4)), np.random.default_rng(0)
    learner.learn(SAMPLE.repeat(9, axis=1), NONE, rng)
    learner.learn(NONE, np.array([[1], [2], [0]], np.uint16), rng)
    assert learner.overruled == 0


@pytest.mark.parametrize("error", [0.0, 0.1, 0.5, 0.7])
def test_equal_experts_give_eigenvalues_of_zero_and_twice_their_error(error):
    eigenvalues = np.linalg.eigvals(error_transition(*[1 - error] * 4))
    np.testing.assert_allclose(np.sort(eigenvalues), [0, 2 * error], atol=1e-12)


def simulate(rng, errors, p_precision, p_recall, n_precision, n_recall):
    """One round of experts who relabel samples at random, at the given rates."""

    def relabel(mistakes, precision, recall):
        right = rng.binomial(mistakes, recall)
        return right, rng.negative_binomial(right, precision) if right else 0

    false_positives, false_negatives = errors
    p_right, p_wrong = relabel(false_negatives, p_precision, p_recall)
    n_right, n_wrong = relabel(false_positives, n_precision, n_recall)
    return false_positives - n_right + p_wrong, false_negatives - p_right + n_wrong  # (5), (6)


def test_errors_die_out_exactly_when_the_eigenvalues_say_so():
    rng, outcomes = np.random.default_rng(0), []
    for rates in rng.uniform(0.15, 0.95, (300, 4)):
        transition = error_transition(*rates)
        errors = start = (10**6, 10**6)
        np.testing.assert_allclose(simulate(rng, start, *rates), transition @ start, rtol=0.02)
        radius = np.abs(np.linalg.eigvals(transition)).max()
        if abs(radius - 1) < 0.02:  # too slow to tell from chance
            continue
        while 0 < sum(errors) < 10**10:
            errors = simulate(rng, errors, *rates)
        assert (sum(errors) == 0) == (radius < 1)
        outcomes.append(radius < 1)
    assert 50 < sum(outcomes) < len(outcomes) - 50
