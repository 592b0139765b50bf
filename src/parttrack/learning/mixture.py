"""Online Gaussian mixtures that say how familiar a patch looks, one mixture for each part.

Equation numbers are those of Zhao et al., "Weighted Part Models". The update is after Stauffer and
Grimson, "Adaptive Background Mixture Models for Real-Time Tracking".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Doubles, Floats, Integers, Mask
from parttrack.compiled import kernel, subkernel

MixtureStart = Literal["main", "mean", "random"]  # not a `type` statement: options read its choices

_MAIN_PREFERENCE = 4 / 3  # mixing weights of 0.4, 0.3 and 0.3 for three components
_NEGLIGIBLE = 1e-5  # a mixing weight not worth the time to evaluate
_MAIN_SIGMA = 60.0
_OTHER_SIGMAS = (50.0, 70.0)


@dataclass(frozen=True, kw_only=True)
class MixtureOptions:
    """Standard deviations are in grey levels, from 0 to 255."""

    components: int = 3
    start: MixtureStart = "main"
    """With "main", one favoured component is on the first patch and the others are random; with
    "mean" all are on the patch; with "random" none is. The last two mix equally at first."""
    rate: float = 0.05
    """α: the share of the mixture that each new patch takes over."""
    match_sigmas: float = 2.5
    """δ: a patch further than this from every component starts a new one."""
    least_sigma: float = 15.0
    restart_sigma: float = 30.0
    restart_mixing: float = 0.05


class Mixtures:
    """One mixture of round Gaussians for each part.

    Patches are C-ordered float32, a flattened part to a row. Parts may differ in size: `lengths`
    says how much of each row is used, and the rest is ignored.
    """

    def __init__(
        self,
        first: Floats,
        rng: np.random.Generator,
        options: MixtureOptions,
        lengths: Sequence[int] | None = None,
    ) -> None:
        self.options = options
        parts, width = first.shape
        shape = (parts, self.options.components)
        self.lengths = np.array([width] * parts if lengths is None else lengths, np.int64)
        self.mixing: Doubles = np.empty(shape)
        self.variances: Doubles = np.empty(shape)
        self.means: Floats = np.empty((*shape, width), real)
        for part, patch in enumerate(first):
            self.restart(part, patch, rng)

    def restart(self, part: int, patch: Floats, rng: np.random.Generator) -> None:
        """Forget all that `part` has seen and begin again from `patch`."""
        mixing = np.ones(self.options.components)
        sigmas = rng.uniform(*_OTHER_SIGMAS, mixing.size)
        self.means[part] = rng.uniform(0, 255, self.means[part].shape)
        if self.options.start == "main":
            mixing[0], sigmas[0], self.means[part, 0] = _MAIN_PREFERENCE, _MAIN_SIGMA, patch
        elif self.options.start == "mean":
            self.means[part] = patch
        self.mixing[part], self.variances[part] = mixing / mixing.sum(), sigmas**2

    def weights(self, patches: Floats) -> Doubles:
        """λ, from 0 to 1, for patches shaped (parts, width) or (parts, samples, width)."""
        samples = patches.reshape(len(patches), -1, patches.shape[-1])
        weights = np.empty(samples.shape[:2])
        _weigh(samples, self.lengths, self.mixing, self.means, self.variances, weights)
        return weights.reshape(patches.shape[:-1])

    def update(self, patches: Floats, chosen: Mask) -> None:
        """Learn one patch for each part that is `chosen`."""
        o = self.options
        rule = (o.rate, o.match_sigmas, o.least_sigma, o.restart_sigma, o.restart_mixing)
        _update(patches, chosen, self.lengths, self.mixing, self.means, self.variances, rule)


@subkernel
def _mean_square(patch: Floats, mean: Floats, length: int) -> float:
    total = real(0)
    for i in range(length):
        difference = patch[index(i)] - mean[index(i)]
        total += difference * difference
    return float(total) / length


@kernel
def _weigh(
    samples: Floats,
    lengths: Integers,
    mixing: Doubles,
    means: Floats,
    variances: Doubles,
    weights: Doubles,
) -> None:
    """Eq. 4 and 5, per pixel and relative to the peak: the density itself would underflow."""
    for part in range(samples.shape[0]):
        for sample in range(samples.shape[1]):
            total = 0.0
            for k in range(mixing.shape[1]):
                if mixing[part, k] < _NEGLIGIBLE:
                    continue
                distance = _mean_square(samples[part, sample], means[part, k], lengths[part])
                total += mixing[part, k] * math.exp(-distance / (2 * variances[part, k]))
            weights[part, sample] = min(total, 1.0)


@kernel
def _update(
    patches: Floats,
    chosen: Mask,
    lengths: Integers,
    mixing: Doubles,
    means: Floats,
    variances: Doubles,
    rule: tuple[float, float, float, float, float],
) -> None:
    rate, match_sigmas, least_sigma, restart_sigma, restart_mixing = rule
    components = mixing.shape[1]
    for part in range(patches.shape[0]):
        if not chosen[part]:
            continue
        best, weakest, nearest, least = 0, 0, math.inf, math.inf
        for k in range(components):
            distance = _mean_square(patches[part], means[part, k], lengths[part])
            if distance / variances[part, k] < nearest:
                best, nearest = k, distance / variances[part, k]
            fitness = mixing[part, k] / math.sqrt(variances[part, k])
            if fitness < least:
                weakest, least = k, fitness

        if nearest < match_sigmas * match_sigmas:  # Eq. 7
            pull = rate / max(mixing[part, best], rate)  # Eq. 8: ρ, at most 1
            for k in range(components):
                mixing[part, k] *= 1 - rate
            mixing[part, best] += rate
            variance = variances[part, best] * (1 - pull + pull * nearest)
            variances[part, best] = max(variance, least_sigma * least_sigma)
        else:
            best, pull = weakest, 1.0
            mixing[part, best] = restart_mixing
            variances[part, best] = restart_sigma * restart_sigma
        patch, mean = patches[part], means[part, best]
        for i in range(lengths[part]):
            mean[index(i)] += real(pull) * (patch[index(i)] - mean[index(i)])

        total = 0.0
        for k in range(components):
            total += mixing[part, k]
        for k in range(components):
            mixing[part, k] /= total
