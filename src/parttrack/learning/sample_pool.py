"""Past views of a root and its parts, kept as positive examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles, Floats, Integers, Mask


class Sample(NamedTuple):
    """One view of the object. Node 0 is the root, and node i is part i - 1."""

    features: Floats
    """Every node's features, end to end."""
    displacement: Integers
    """Each part's (rows, columns) from its anchor."""
    patches: Floats
    """Each part's grey patch, a row each."""


class SamplePool:
    """A fixed number of samples, in which each node replaces its own share separately.

    Slot 0 keeps the first sample for good: it is the only one known to be right.
    """

    def __init__(self, seeds: Sequence[Sample], size: int, spans: Sequence[slice]) -> None:
        """Fill the pool from `seeds`; `spans` says where each node's features lie."""
        filling = [seeds[slot % len(seeds)] for slot in range(size)]
        self._features = np.array([sample.features for sample in filling])
        self._displacement = np.array([sample.displacement for sample in filling])
        self._spans = spans
        self._added = np.zeros(len(spans), np.int64)
        self.patches: Floats = np.stack([sample.patches for sample in filling], axis=1)
        """Shaped (parts, slots, width), ready to be weighed."""
        self.mean: Floats = self._features.mean(axis=0)

    def __len__(self) -> int:
        return len(self._features)

    def __getitem__(self, slot: int) -> Sample:
        return Sample(self._features[slot], self._displacement[slot], self.patches[:, slot])

    def add(self, sample: Sample, chosen: Mask, weights: Doubles | None) -> None:
        """Store the `chosen` nodes of `sample`.

        A part evicts its sample of least weight, by `weights` of shape (parts, slots). The root,
        and every part if there are no weights, evicts its oldest.
        """
        slots = 1 + self._added % (len(self) - 1)
        if weights is not None:
            slots[1:] = 1 + weights[:, 1:].argmin(axis=1)
        for node in np.flatnonzero(chosen).tolist():
            slot, span = slots[node], self._spans[node]
            self._features[slot, span] = sample.features[span]
            if node:
                self._displacement[slot, node - 1] = sample.displacement[node - 1]
                self.patches[node - 1, slot] = sample.patches[node - 1]
        self._added += chosen
        self.mean = self._features.mean(axis=0)
