import numpy as np
import pytest
from scipy.optimize import minimize

from parttrack.learning.linear_svm import train_svm


@pytest.mark.parametrize("cost", [1.0, 0.003])
def test_the_weights_are_those_of_a_general_solver(cost):
    rng = np.random.default_rng(0)
    positives = rng.normal(0.3, 1, (9, 120)).astype(np.float32)
    negatives = rng.normal(0, 1, (30, 120)).astype(np.float32)
    samples = np.vstack((positives, negatives)).astype(float)
    signed = np.c_[samples - samples.mean(axis=0), np.ones(39)] * np.repeat([[1], [-1]], [9, 30], 0)
    gram = signed @ signed.T
    duals = minimize(
        lambda a: (a @ gram @ a / 2 - a.sum(), gram @ a - 1),
        np.zeros(39),
        jac=True,
        bounds=[(0, cost)] * 39,
    ).x
    expected = (duals @ signed)[:-1]
    error = train_svm(positives, negatives, cost) - expected
    assert np.linalg.norm(error) < 0.03 * np.linalg.norm(expected)


def test_samples_that_are_all_alike_give_no_weights():
    same = np.ones((5, 20), np.float32)
    assert not train_svm(same, same).any()
