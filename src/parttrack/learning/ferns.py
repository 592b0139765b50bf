"""Random ferns: an average of lookup tables that learns one example at a time.

A sample is one leaf index for each fern. Arrays of samples are uint16, with the ferns on the first
axis. Equation numbers are those of Fan, Xiang, Xu and Liao, "Part-Based Visual Tracking via Online
Weighted P-N Learning".
"""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats, Mask
from parttrack.compiled import kernel

Samples = NDArray[np.uint16]


class Ferns:
    """A classifier of `fern_count` ferns with `leaf_count` leaves each, a power of two.

    Training skips positives that already score above `sure_positive` and negatives below
    `sure_negative`. A leaf that has counted `memory` examples makes room for each new one by
    shrinking both counts. `prior_negatives` is added to the negative count of every leaf.
    """

    def __init__(
        self,
        fern_count: int,
        leaf_count: int,
        *,
        sure_positive: float = 0.6,
        sure_negative: float = 0.3,
        memory: float = 1e6,
        prior_negatives: float = 0.0,
    ) -> None:
        if leaf_count < 1 or leaf_count & (leaf_count - 1):
            raise ValueError(f"The number of leaves must be a power of two, not {leaf_count}.")
        self.counts = np.zeros((fern_count, leaf_count, 2), real)
        """Negatives and positives seen, by fern and leaf."""
        self.posteriors = np.zeros((fern_count, leaf_count), real)
        self._rules = (
            float(sure_positive),
            float(sure_negative),
            float(memory),
            float(prior_negatives),
        )

    def confidence(self, samples: Samples) -> Floats:
        """The mean posterior (12), from 0 to 1, in the shape of `samples` less its first axis."""
        return _confidence(self.posteriors, self._flat(samples)).reshape(samples.shape[1:])

    def confidence_map(self, scan: Samples, corner: tuple[int, int], out: Floats) -> None:
        """Fill `out` from `scan` (ferns, rows, columns), starting at `corner` (row, column).

        This is `confidence` of a slice, without the copy.
        """
        if not _confidence_map(self.posteriors, scan, corner, out):
            raise ValueError("The map reaches outside the scan.")

    def train(self, samples: Samples, positive: Mask) -> None:
        """Count the samples in turn; `positive` holds their labels."""
        flat = self._flat(samples)
        if positive.shape != flat.shape[1:]:
            raise ValueError(f"There are {flat.shape[1]} samples but {positive.size} labels.")
        _train(self.counts, self.posteriors, flat, positive, self._rules)

    def _flat(self, samples: Samples) -> Samples:
        if len(samples) != len(self.posteriors):
            raise ValueError(f"A sample has {len(self.posteriors)} leaves, not {len(samples)}.")
        return np.ascontiguousarray(samples).reshape(len(samples), -1)


@kernel
def _confidence(posteriors: Floats, samples: Samples) -> Floats:
    ferns, count = samples.shape
    last = posteriors.shape[1] - 1
    total = np.zeros(count, real)
    share = real(1 / ferns)
    for fern in range(ferns):
        for i in range(count):
            leaf = index(samples[index(fern), index(i)] & last)
            total[index(i)] += posteriors[index(fern), leaf] * share
    return total


@kernel
def _confidence_map(
    posteriors: Floats, scan: Samples, corner: tuple[int, int], out: Floats
) -> bool:
    ferns, height, width = scan.shape
    (top, left), (rows, columns) = corner, out.shape
    if min(top, left) < 0 or ferns != len(posteriors):
        return False
    if top + rows > height or left + columns > width:
        return False
    last = posteriors.shape[1] - 1
    share = real(1 / ferns)
    for y in range(rows):
        for x in range(columns):
            out[index(y), index(x)] = 0
    for fern in range(ferns):
        for y in range(rows):
            for x in range(columns):
                leaf = scan[index(fern), index(top + y), index(left + x)] & last
                out[index(y), index(x)] += posteriors[index(fern), index(leaf)] * share
    return True


@kernel
def _train(
    counts: Floats,
    posteriors: Floats,
    samples: Samples,
    positive: Mask,
    rules: tuple[float, float, float, float],
) -> None:
    sure_positive, sure_negative, memory, prior_negatives = rules
    ferns, count = samples.shape
    last = posteriors.shape[1] - 1
    for i in range(count):
        total = 0.0
        for fern in range(ferns):
            total += posteriors[index(fern), index(samples[index(fern), index(i)] & last)]
        if total > sure_positive * ferns if positive[i] else total < sure_negative * ferns:
            continue
        for fern in range(ferns):
            f, leaf = index(fern), index(samples[index(fern), index(i)] & last)
            n, p = counts[f, leaf, 0] + (not positive[i]), counts[f, leaf, 1] + positive[i]
            if p + n > memory:
                n, p = n * memory / (p + n), p * memory / (p + n)
            counts[f, leaf, 0], counts[f, leaf, 1] = n, p
            posteriors[f, leaf] = p / (p + n + prior_negatives)  # (13)
