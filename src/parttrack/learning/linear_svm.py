"""A linear support vector machine for a few dozen samples.

The solver is that of Hsieh et al., "A Dual Coordinate Descent Method for Large-scale Linear SVM".
"""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel

_TOLERANCE = 0.01
_MOST_SWEEPS = 50


def train_svm(positives: Floats, negatives: Floats, cost: float = 1.0) -> Floats:
    """The weights that separate the rows of `positives` from those of `negatives`.

    `cost` is C, the price of a margin violation. The bias is learned too, but not returned.
    """
    samples = np.concatenate((positives, negatives))
    samples -= samples.mean(axis=0)  # leaves little for the bias, which is penalised like a weight
    weights = np.zeros(samples.shape[1], real)
    _descend(samples, len(positives), cost, weights)
    return weights


@kernel
def _descend(samples: Floats, positives: int, cost: float, weights: Floats) -> None:
    count, length = samples.shape
    duals, bias = np.zeros(count), 0.0
    for _ in range(_MOST_SWEEPS):
        worst = 0.0
        for n in range(count):
            sample, label = samples[n], 1.0 if n < positives else -1.0
            score, square = real(0), real(1)
            for i in range(length):
                score += weights[index(i)] * sample[index(i)]
                square += sample[index(i)] * sample[index(i)]
            dual = min(max(duals[n] + (1 - label * (score + bias)) / square, 0.0), cost)
            step = real((dual - duals[n]) * label)
            if step != 0:
                for i in range(length):
                    weights[index(i)] += step * sample[index(i)]
                duals[n], bias = dual, bias + float(step)
                worst = max(worst, float(abs(step) * square))
        if worst < _TOLERANCE:
            break
