"""Kernel ridge regression that tells positive unit vectors (1) from negative ones (0)."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel


class KernelRidge:
    """The kernel is exp(`sharpness` · (cosine − 1)). Examples are rows."""

    def __init__(
        self, positives: Floats, negatives: Floats, sharpness: float, ridge: float
    ) -> None:
        self.examples, self._sharpness = np.concatenate([positives, negatives]), real(sharpness)
        gram = self._kernel(cosines(self.examples, self.examples))
        labels = np.arange(len(gram)) < len(positives)
        self._weights = np.linalg.solve(gram + ridge * np.eye(len(gram)), labels).astype(real)

    def predict(self, to_examples: Floats) -> Floats:
        """Takes the `cosines` of some vectors to `examples`."""
        scores: Floats = np.einsum("ij,j", self._kernel(to_examples), self._weights)
        return scores

    def _kernel(self, cosine: Floats) -> Floats:
        return np.exp(self._sharpness * (cosine - real(1)))


@kernel
def cosines(first: Floats, second: Floats) -> Floats:
    """Between each unit row of `first` and each of `second`. BLAS would start threads."""
    products = np.empty((len(first), len(second)), real)
    for i in range(len(first)):
        for j in range(len(second)):
            total = real(0)
            for k in range(first.shape[1]):
                total += first[index(i), index(k)] * second[index(j), index(k)]
            products[i, j] = total
    return products
