"""Weighted P-N learning, from Fan, Xiang, Xu and Liao, "Part-Based Visual Tracking via Online
Weighted P-N Learning", whose equation numbers these are.

Two experts label samples for a classifier: P names positives, N names negatives. Both err, so a
sample that has had both labels is settled by its record of votes and by the classifier itself.
"""

import numpy as np
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats, Mask
from parttrack.compiled import kernel, subkernel
from parttrack.learning.ferns import Ferns, Samples

_BALLOT_SLOTS = 2048
_HASH_FACTOR = index(0x9E3779B97F4A7C15)


class PNLearner:
    """Trains `ferns` on the experts' labels; without `weighted`, the experts always win.

    Samples with the same leaves are the same sample. Votes are kept in a table of fixed size, in
    which a new sample displaces an old one.
    """

    def __init__(self, ferns: Ferns, *, weighted: bool = True) -> None:
        self.ferns = ferns
        self.weighted = weighted
        self.labelled = 0
        """How many labels the experts have given."""
        self.overruled = 0
        """How many of them the weights have reversed."""
        self._identities = np.zeros(_BALLOT_SLOTS, np.uint32)
        self._votes = np.zeros((_BALLOT_SLOTS, 2), np.uint8)

    def learn(self, positives: Samples, negatives: Samples, rng: np.random.Generator) -> None:
        """One iteration (1) on the two experts' samples, each of shape (ferns, count)."""
        together = np.concatenate((positives, negatives), axis=1)
        order = rng.permutation(together.shape[1])
        samples, labels = together.take(order, axis=1), order < positives.shape[1]
        self.labelled += len(labels)
        if self.weighted:
            confidence = self.ferns.confidence(samples)
            self.overruled += _weigh(self._identities, self._votes, samples, confidence, labels)
        self.ferns.train(samples, labels)


@subkernel
def weighted_label(for_votes: int, against_votes: int, confidence: float, expert: bool) -> bool:
    """The label of a sample with these votes, the `expert`'s latest included."""
    if for_votes == 0 or against_votes == 0:
        return expert
    share = for_votes / (for_votes + against_votes)  # (2)
    p_weight, n_weight = share + confidence, (1 - share) + (1 - confidence)  # (3)
    return expert if abs(p_weight - n_weight) < 1e-6 else p_weight > n_weight  # (4)


@kernel
def _weigh(
    identities: NDArray[np.uint32],
    votes: NDArray[np.uint8],
    samples: Samples,
    confidence: Floats,
    labels: Mask,
) -> int:
    """Record the votes in `labels`, replace them by the weighted labels and count the changes."""
    overruled = 0
    for i in range(len(labels)):
        digest = index(1)
        for fern in range(len(samples)):
            digest = (digest ^ index(samples[index(fern), index(i)])) * _HASH_FACTOR
        slot, identity = (
            (digest >> index(48)) % index(_BALLOT_SLOTS),
            np.uint32(digest >> index(16)),
        )
        if identities[slot] != identity:
            identities[slot], votes[slot, 0], votes[slot, 1] = identity, 0, 0
        side = int(labels[i])
        if votes[slot, side] == 255:
            votes[slot, 0], votes[slot, 1] = votes[slot, 0] // 2, votes[slot, 1] // 2
        votes[slot, side] += 1
        label = weighted_label(votes[slot, 1], votes[slot, 0], confidence[i], labels[i])
        overruled += label != labels[i]
        labels[i] = label
    return overruled
