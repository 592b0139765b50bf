"""The filter's channels: seven that sum up the 31 of HOG, four of colour and one of contrast."""

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.trackers.fusion.window import SearchWindow
from parttrack.vision.colour import colour_cells
from parttrack.vision.contrast import contrast_cells
from parttrack.vision.hog import hog


def _harmonics() -> Floats:
    """HOG's overall strength, and its first, second and fourth harmonics around the circle.

    They do as well as the first frame's principal components, and suit any later view too.
    """
    angles = np.arange(18) * 2 * np.pi / 18
    rows = [np.repeat((1.0, 1.3, 1.5), (18, 9, 4))]
    for order in (1, 2, 4):
        for wave in (np.cos(order * angles), np.sin(order * angles)):
            unsigned = 0.8 * (wave[:9] + wave[9:])
            rows.append(np.concatenate((wave, unsigned, np.zeros(4))))
    projection: Floats = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(real)
    return projection


_HOG_NOISE = 2000.0  # keeps compression artefacts in flat regions from looking like edges
_PROJECTION = _harmonics()
# A group's number of channels, its strength, and the energy below which it counts as noise.
_GROUPS = np.array(
    [
        (len(_PROJECTION), 1.0, 1e-4),  # gradients
        (1, 0.25, 6e-3),  # brightness
        (2, 0.7, 4e-3),  # hue
        (1, 0.75, 4e-3),  # likelihood of the object's colours
        (1, 0.3, 3e-4),  # contrast
    ],
    real,
)
CHANNELS = int(_GROUPS[:, 0].sum())


def describe(window: SearchWindow, likelihood: Floats) -> Floats:
    """Channels with no mean, tapered, and scaled to their group's strength."""
    channels = np.empty((CHANNELS, *window.taper.shape), real)
    _project(hog(window.grey, _HOG_NOISE), _PROJECTION, channels)
    colour_cells(window.colour, likelihood, channels[len(_PROJECTION) : -1])
    contrast_cells(window.grey, channels[-1])
    _balance(channels, window.taper, _GROUPS)
    return channels


@kernel
def _project(gradients: Floats, projection: Floats, channels: Floats) -> None:
    source, out = gradients.reshape(len(gradients), -1), channels.reshape(len(channels), -1)
    for k in range(len(projection)):
        w = projection[k]
        for j in range(source.shape[1]):
            out[k, index(j)] = w[0] * source[0, index(j)]
        # Five channels a pass spare four in five of the stores.
        for c in range(1, len(source), 5):
            w0, w1, w2, w3, w4 = w[c], w[c + 1], w[c + 2], w[c + 3], w[c + 4]
            for j in range(source.shape[1]):
                i = index(j)
                total = w0 * source[c, i] + w1 * source[c + 1, i] + w2 * source[c + 2, i]
                out[k, i] += total + w3 * source[c + 3, i] + w4 * source[c + 4, i]


@kernel
def _balance(channels: Floats, taper: Floats, groups: Floats) -> None:
    values, weights = channels.reshape(len(channels), -1), taper.reshape(-1)
    cells = len(weights)
    whole = real(1e-6)
    for i in range(cells):
        whole += weights[index(i)]
    first = 0
    for group in range(len(groups)):
        end, energy = first + int(groups[group, 0]), real(0)
        for c in range(first, end):
            mean = real(0)
            for i in range(cells):
                mean += values[index(c), index(i)] * weights[index(i)]
            mean /= whole
            for i in range(cells):
                value = (values[index(c), index(i)] - mean) * weights[index(i)]
                values[index(c), index(i)] = value
                energy += value * value
        gain = real(groups[group, 1] / np.sqrt(energy / cells + groups[group, 2]))
        for c in range(first, end):
            for i in range(cells):
                values[index(c), index(i)] *= gain
        first = end
