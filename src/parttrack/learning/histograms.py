"""Running histograms of an object and its surround, as in Bertinetto, Valmadre, Golodetz, Miksik
and Torr, "Staple: Complementary Learners for Real-Time Tracking"."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel, subkernel
from parttrack.geometry import Box

Bins = NDArray[np.uint16]

_INNER = 0.8  # a box's rim is often background
_UNSEEN_LIKELIHOOD = 0.3
_DOUBT = 1e-4
_CROWDING = 4.0  # the weight of a wide area's colours against the object's


class Histograms:
    """Says how likely a pixel of each bin is to belong to the object."""

    def __init__(self, bin_count: int) -> None:
        self._shares = np.zeros((2, bin_count), real)
        self._likelihoods = np.full(bin_count, _UNSEEN_LIKELIHOOD, real)

    def likelihood(self, bins: Bins) -> NDArray[real]:
        """From 0 to 1 for each pixel."""
        return _look_up(bins, self._likelihoods)

    def rarity(self, bins: Bins) -> NDArray[real]:
        """The same, but against these pixels' own colours instead of the surround's."""
        own, here = self._shares[0], np.bincount(bins.ravel(), minlength=self._shares.shape[1])
        return _look_up(bins, (own / (own + _CROWDING / bins.size * here + _DOUBT)).astype(real))

    def resemblance(self, bins: Bins, box: Box) -> float:
        """The Bhattacharyya coefficient, from 0 to 1, of the object and the inside of `box`."""
        return _resemblance(bins, tuple(box), self._shares[0])

    def learn(self, bins: Bins, box: Box, rate: float) -> None:
        """Blend in the object in `box` and the ring around it; a `rate` of 1 forgets the past."""
        _learn(bins, tuple(box), real(rate), self._shares, self._likelihoods)


@kernel
def _look_up(bins: Bins, table: NDArray[real]) -> NDArray[real]:
    values = np.empty(bins.shape, real)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            values[index(y), index(x)] = table[bins[index(y), index(x)]]
    return values


@subkernel
def _count(
    bins: Bins,
    box: tuple[float, ...],
    margin_x: float,
    margin_y: float,
    sign: float,
    counts: NDArray[real],
) -> int:
    """Add `sign` for each pixel whose centre is in the box grown by the margins; say how many."""
    x, y, w, h = box
    left, right = max(round(x - margin_x), 0), min(round(x + w + margin_x), bins.shape[1])
    top, bottom = max(round(y - margin_y), 0), min(round(y + h + margin_y), bins.shape[0])
    for row in range(top, bottom):
        for column in range(left, right):
            counts[bins[index(row), index(column)]] += real(sign)
    return max(right - left, 0) * max(bottom - top, 0)


@subkernel
def _inside(bins: Bins, box: tuple[float, ...], counts: NDArray[real]) -> int:
    rim = (_INNER - 1) / 2
    return max(_count(bins, box, rim * box[2], rim * box[3], 1.0, counts), 1)


@kernel
def _resemblance(bins: Bins, box: tuple[float, ...], known: NDArray[real]) -> float:
    counts = np.zeros(len(known), real)
    pixels = _inside(bins, box, counts)
    total = real(0)
    for i in range(len(known)):
        total += np.sqrt(counts[index(i)] * known[index(i)])
    return float(total / np.sqrt(pixels))


@kernel
def _learn(
    bins: Bins,
    box: tuple[float, ...],
    rate: real,
    shares: NDArray[real],
    likelihoods: NDArray[real],
) -> None:
    counts = np.zeros(shares.shape, real)
    ring = np.sqrt(box[2] * box[3]) / 2
    inside = real(1 / _inside(bins, box, counts[0]))
    around = _count(bins, box, ring, ring, 1.0, counts[1])
    outside = real(1 / max(around - _count(bins, box, 0.0, 0.0, -1.0, counts[1]), 1))
    for j in range(shares.shape[1]):
        i = index(j)
        # The floor keeps unused bins from fading into denormal numbers, which are slow.
        shares[0, i] += rate * (counts[0, i] * inside + real(1e-20) - shares[0, i])
        shares[1, i] += rate * (counts[1, i] * outside + real(1e-20) - shares[1, i])
        own = shares[0, i] + real(_UNSEEN_LIKELIHOOD * _DOUBT)
        likelihoods[i] = own / (shares[0, i] + shares[1, i] + real(_DOUBT))
