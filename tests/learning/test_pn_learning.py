from itertools import product

import numpy as np
import pytest

from parttrack.learning.ferns import Ferns
from parttrack.learning.pn_learning import PNLearner, weighted_label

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
