"""A multi-channel correlation filter with a spatial penalty, learned online.

The objective is that of Danelljan, Häger, Khan and Felsberg, "Learning Spatially Regularized
Correlation Filters for Visual Tracking". It keeps running second moments for each frequency
instead of samples, so memory and time do not grow with the video.

Spectra are laid out as in `fourier`. Positions are (x, y) in cells.
"""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.learning import fourier

UPSAMPLING = 2


class CorrelationFilter:
    """Learns to answer a square feature map with a Gaussian peak on the target."""

    def __init__(self, channels: int, side: int, *, peak_width: float) -> None:
        self._side = side
        frequencies = side * (side // 2 + 1)
        rows, columns = np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)
        label = np.exp(-2 * (np.pi * peak_width) ** 2 * (rows**2 + columns**2))
        # A fractional shift of the highest frequency has no meaning.
        usable = (abs(rows) < 0.499) & (columns < 0.499)
        self._usable = usable.astype(real).ravel()
        self._label = (2 * np.pi * peak_width**2 * label * usable).astype(real).ravel()
        # The first and last columns have no twin in the half of the spectrum that is left out.
        self._counted = np.tile(1 + ((columns > 0) & (columns < 0.499)), side).astype(real)
        self._diagonal = np.arange(1, channels + 1).cumsum() - 1
        self._stencil = np.array([1, 0, 0], real)
        self._moments = np.zeros((channels * (channels + 1) // 2, 2, frequencies), real)
        self._mean = np.zeros((channels, 2, frequencies), real)
        self._filter = np.zeros((channels, 2, frequencies), real)

    def penalise(self, target: tuple[float, float], centre: float, edge: float) -> None:
        """Set the penalty at the centre and edge of a target of this width and height in cells."""
        # A penalty of the form 1 - cos is a five-point stencil over the frequencies.
        x, y = ((edge - centre) / (1 - np.cos(np.pi * extent / self._side)) for extent in target)
        self._stencil = np.array([centre + x + y, -x / 2, -y / 2], real)

    def transform(self, features: Floats) -> Floats:
        """The spectrum of features of shape (channels, side, side)."""
        return fourier.forward(features)

    def respond(self, spectrum: Floats) -> Floats:
        """The score of every position, on a grid `UPSAMPLING` times as fine as the cells."""
        product = _product(spectrum, self._filter, self._usable)
        return fourier.inverse_finely(product, self._side, UPSAMPLING)

    def observe(self, spectrum: Floats, position: tuple[float, float], rate: float) -> None:
        """Blend in a sample whose target is at `position`; a `rate` of 1 forgets all others."""
        centred = _shifted(spectrum, self._side, float(position[0]), float(position[1]))
        _accumulate(centred, real(rate), self._mean, self._moments)

    def solve(self, steps: int) -> None:
        """Move the filter toward the best one for the samples seen, by conjugate gradients."""
        scale = self._preconditioner()
        residual = self._mean * self._label - self._left_side(self._filter)
        direction, previous = np.zeros_like(residual), 1.0
        for _ in range(steps):
            scaled = residual * scale
            progress = _inner(residual, scaled, self._counted)
            if progress < 1e-20:
                return
            _add_multiple(scaled, progress / previous, direction)
            direction, previous = scaled, progress
            image = self._left_side(direction)
            length = progress / _inner(direction, image, self._counted)
            _add_multiple(self._filter, length, direction)
            _add_multiple(residual, -length, image)

    def _left_side(self, vector: Floats) -> Floats:
        """Of the normal equations: (moments + penalty²) · vector."""
        total = _penalised(_penalised(vector, self._stencil, self._side), self._stencil, self._side)
        _add_moments(self._moments, vector, total)
        return total

    def _preconditioner(self) -> Floats:
        """One over the system's diagonal, which is first evened out across the channels."""
        own = self._moments[self._diagonal, :1]
        middle, across, down = self._stencil.tolist()
        shared = 0.3 / len(own) * own.sum(axis=0) + (middle**2 + 2 * (across**2 + down**2))
        scale: Floats = 1 / (0.7 * own + shared)
        return scale


@kernel
def _product(sample: Floats, weights: Floats, usable: Floats) -> Floats:
    """The response's spectrum."""
    channels, _, count = sample.shape
    total = np.zeros((2, count), real)
    for c in range(channels):
        for j in range(count):
            i = index(j)
            re, im = usable[i] * weights[c, 0, i], usable[i] * weights[c, 1, i]
            total[0, i] += sample[c, 0, i] * re + sample[c, 1, i] * im
            total[1, i] += sample[c, 1, i] * re - sample[c, 0, i] * im
    return total


@kernel
def _shifted(sample: Floats, side: int, x: float, y: float) -> Floats:
    """The spectrum of the sample moved so that (x, y) lies at the origin."""
    channels, _, count = sample.shape
    columns = side // 2 + 1
    phase = np.empty((2, count), real)
    step = complex(np.cos(2 * np.pi * x / side), np.sin(2 * np.pi * x / side))
    for row in range(side):
        angle = 2 * np.pi * y * (row if row < side // 2 else row - side) / side
        turn = complex(np.cos(angle), np.sin(angle))
        for column in range(columns):
            kept = row != side // 2 and column != side // 2
            phase[0, row * columns + column] = turn.real * kept
            phase[1, row * columns + column] = turn.imag * kept
            turn *= step
    moved = np.empty((channels, 2, count), real)
    for c in range(channels):
        for j in range(count):
            i = index(j)
            moved[c, 0, i] = sample[c, 0, i] * phase[0, i] - sample[c, 1, i] * phase[1, i]
            moved[c, 1, i] = sample[c, 0, i] * phase[1, i] + sample[c, 1, i] * phase[0, i]
    return moved


@kernel
def _accumulate(sample: Floats, rate: real, mean: Floats, moments: Floats) -> None:
    """Running means of z and of the lower triangle of z zᴴ, row by row."""
    channels, _, count = sample.shape
    pair = 0
    for a in range(channels):
        for j in range(count):
            i = index(j)
            mean[a, 0, i] += rate * (sample[a, 0, i] - mean[a, 0, i])
            mean[a, 1, i] += rate * (sample[a, 1, i] - mean[a, 1, i])
        for b in range(a + 1):
            for j in range(count):
                i, p = index(j), index(pair)
                re = sample[a, 0, i] * sample[b, 0, i] + sample[a, 1, i] * sample[b, 1, i]
                im = sample[a, 1, i] * sample[b, 0, i] - sample[a, 0, i] * sample[b, 1, i]
                moments[p, 0, i] += rate * (re - moments[p, 0, i])
                moments[p, 1, i] += rate * (im - moments[p, 1, i])
            pair += 1


@kernel
def _penalised(source: Floats, stencil: Floats, side: int) -> Floats:
    """Multiply by the penalty in space. The missing half of a real signal's spectrum mirrors it."""
    channels, _, count = source.shape
    columns = side // 2 + 1
    middle, across, down = stencil[0], stencil[1], stencil[2]
    out = np.empty(source.shape, real)
    for c in range(channels):
        for part in range(2):
            line, result = source[c, part], out[c, part]
            sign = real(1 - 2 * part)
            for i in range(count - 2):
                beside = line[index(i)] + line[index(i + 2)]
                result[index(i + 1)] = middle * line[index(i + 1)] + across * beside
            for row in range(side):
                first, mirror = row * columns, (side - row if row else 0) * columns
                beside = line[index(first + 1)] + sign * line[index(mirror + 1)]
                result[index(first)] = middle * line[index(first)] + across * beside
                last, mirror = first + columns - 1, mirror + columns - 1
                beside = line[index(last - 1)] + sign * line[index(mirror - 1)]
                result[index(last)] = middle * line[index(last)] + across * beside
            inner = count - columns
            for i in range(inner):
                result[index(i)] += down * line[index(i + columns)]
            for i in range(inner):
                result[index(i + columns)] += down * line[index(i)]
            for i in range(columns):
                result[index(i)] += down * line[index(i + inner)]
                result[index(i + inner)] += down * line[index(i)]
    return out


@kernel
def _add_moments(moments: Floats, vector: Floats, out: Floats) -> None:
    """Add moments · vector to `out`."""
    channels, _, count = vector.shape
    for a in range(channels):
        for b in range(channels):
            pair = index(max(a, b) * (max(a, b) + 1) // 2 + min(a, b))
            sign = real(1) if b <= a else real(-1)
            for j in range(count):
                i = index(j)
                re, im = moments[pair, 0, i], sign * moments[pair, 1, i]
                out[a, 0, i] += re * vector[b, 0, i] - im * vector[b, 1, i]
                out[a, 1, i] += re * vector[b, 1, i] + im * vector[b, 0, i]


@kernel
def _inner(first: Floats, second: Floats, counted: Floats) -> float:
    """The inner product over the whole spectrum, of which half is stored."""
    total = real(0)
    for c in range(first.shape[0]):
        for j in range(first.shape[2]):
            i = index(j)
            total += counted[i] * (
                first[c, 0, i] * second[c, 0, i] + first[c, 1, i] * second[c, 1, i]
            )
    return float(total)


@kernel
def _add_multiple(total: Floats, factor: float, term: Floats) -> None:
    sums, terms = total.reshape(-1), term.reshape(-1)
    for i in range(len(sums)):
        sums[index(i)] += real(factor) * terms[index(i)]
