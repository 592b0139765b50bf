"""Nine parts of the object, each weighed by how familiar it looks.

A part is familiar if either its colours or its gradients are: light changes the first and movement
the second, but only something in front changes both at once.
"""

import cmath

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.geometry import Box
from parttrack.learning.mixture import MixtureOptions, Mixtures
from parttrack.trackers.fusion.pose import Grid, Pose
from parttrack.trackers.fusion.root import Sighting
from parttrack.trackers.result import Part

Doubles = NDArray[np.float64]

_ACROSS = 3
_COUNT = _ACROSS**2
_PLACES = [((x - 1) / _ACROSS, (y - 1) / _ACROSS) for y in range(_ACROSS) for x in range(_ACROSS)]
_PIXELS = 4  # along a part's side
_COVER = 0.9  # of the box
_SHIFTS = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))

_RATE, _USUAL_RATE = 0.1, 0.05
_MIXTURE = MixtureOptions(start="mean", components=2, least_sigma=12.0, rate=_RATE)
_FIRST_SIGMA = 18.0
_FIRST_USUAL, _LEAST_USUAL = 0.8, 0.4
_CHANCE_CORRELATION = 0.55  # of the usual one
_HIDDEN_BELOW, _BACK_ABOVE = 0.25, 0.6
_OCCLUDING_COUNT = 2
# Frames for which a part may be hidden, with others or alone, before it is taken to have changed.
_PATIENCE, _PATIENCE_ALONE = 40, 2


class Parts:
    """Weights are relative to each part's usual ones, so a restless part is not thought hidden."""

    def __init__(self, given: Sighting, gradients: Floats, rng: np.random.Generator) -> None:
        self._rng = rng
        self._mixtures = Mixtures(_patches(given)[:, 0].copy(), rng, _MIXTURE)
        self._mixtures.variances[:] = _FIRST_SIGMA**2
        self._known_gradients = gradients.copy()
        self._owners = _owners(gradients.shape[1], gradients.shape[2], given.window.grid)
        self._usual = np.full((2, _COUNT), _FIRST_USUAL)
        self._hidden_for = np.zeros(_COUNT, np.int64)
        self.weights = [1.0] * _COUNT
        self.hidden_count = 0

    @property
    def occluded(self) -> bool:
        return self.hidden_count >= _OCCLUDING_COUNT

    def weigh(self, sighting: Sighting, gradients: Floats) -> None:
        """Set `weights` and `hidden_count`. Each part takes the shift at which it fits best."""
        patches = _patches(sighting)
        mixed = self._mixtures.weights(patches)
        self._seen = patches[np.arange(_COUNT), mixed.argmax(axis=1)], gradients
        correlations = _correlations(gradients, self._known_gradients, self._owners)
        self._scores = np.array([mixed.max(axis=1), correlations])
        colour, gradient = self._scores / self._usual
        weights = np.maximum(colour, (gradient - _CHANCE_CORRELATION) / (1 - _CHANCE_CORRELATION))
        self._visible = weights >= np.where(self._hidden_for, _BACK_ABOVE, _HIDDEN_BELOW)
        self.weights = np.minimum(weights, 1.0).tolist()
        self.hidden_count = _COUNT - int(np.count_nonzero(self._visible))

    def learn(self) -> None:
        """Learn the visible parts as last weighed, and replace at most one that has failed."""
        (patches, gradients), visible = self._seen, self._visible
        self._mixtures.update(patches, visible)
        self._usual += (
            _USUAL_RATE * visible * (np.maximum(self._scores, _LEAST_USUAL) - self._usual)
        )
        self._hidden_for = (self._hidden_for + 1) * ~visible
        rates = np.zeros(_COUNT + 1, real)
        rates[:_COUNT] = visible * _RATE
        failed = int(self._hidden_for.argmax())
        if self._hidden_for[failed] > (_PATIENCE if self.occluded else _PATIENCE_ALONE):
            self._mixtures.restart(failed, patches[failed], self._rng)
            self._mixtures.variances[failed] = _FIRST_SIGMA**2
            self._hidden_for[failed], self._usual[:, failed], rates[failed] = 0, _FIRST_USUAL, 1
        self._known_gradients += rates[self._owners] * (gradients - self._known_gradients)

    def placed(self, pose: Pose) -> tuple[Part, ...]:
        box, turn = pose.box, cmath.rect(1, pose.angle)
        w, h = box.w / _ACROSS, box.h / _ACROSS
        middle, across, down = pose.centre - complex(w, h) / 2, pose.w * turn, 1j * pose.h * turn
        corners = [middle + x * across + y * down for x, y in _PLACES]
        weighed = zip(corners, self.weights, strict=True)
        return tuple([Part(Box(at.real, at.imag, w, h), weight) for at, weight in weighed])


def _owners(rows: int, columns: int, grid: Grid) -> NDArray[np.int64]:
    """The part to which each cell of the template belongs; one past the last for the rim."""
    down, across = (
        np.rint((np.arange(count) - count // 2) / cells * _ACROSS).astype(np.int64) + 1
        for count, cells in ((rows, grid.h), (columns, grid.w))
    )
    inside = (abs(down - 1) <= 1)[:, None] & (abs(across - 1) <= 1)
    return np.where(inside, down[:, None] * _ACROSS + across, _COUNT)


def _patches(sighting: Sighting) -> Floats:
    window, side = sighting.window, _ACROSS * _PIXELS
    return _cut(window.cut(window.colour, sighting.offset, side + 2, _COVER * (side + 2) / side))


@kernel
def _cut(picture: Floats) -> Floats:
    """Each part's pixels at each of its shifts: (parts, shifts, values)."""
    patches = np.empty((_COUNT, len(_SHIFTS), 3 * _PIXELS**2), real)
    for part in range(_COUNT):
        for shift in range(len(_SHIFTS)):
            left = 1 + part % _ACROSS * _PIXELS + _SHIFTS[shift][0]
            top = 1 + part // _ACROSS * _PIXELS + _SHIFTS[shift][1]
            for i in range(3 * _PIXELS**2):
                y, x = top + i // _PIXELS % _PIXELS, left + i % _PIXELS
                patches[part, shift, index(i)] = picture[index(i // _PIXELS**2), index(y), index(x)]
    return patches


@kernel
def _correlations(seen: Floats, known: Floats, owners: NDArray[np.int64]) -> Doubles:
    """The cosine between two maps of gradients over each part's cells."""
    first, second = seen.reshape(len(seen), -1), known.reshape(len(seen), -1)
    owner = owners.reshape(-1)
    cells = np.zeros((3, len(owner)), real)
    for c in range(len(first)):
        for i in range(len(owner)):
            a, b = first[index(c), index(i)], second[index(c), index(i)]
            cells[0, index(i)] += a * b
            cells[1, index(i)] += a * a
            cells[2, index(i)] += b * b
    sums, cosines = np.zeros((3, _COUNT + 1)), np.empty(_COUNT)
    for row in range(3):
        for i in range(len(owner)):
            sums[row, owner[i]] += cells[row, i]
    for part in range(_COUNT):
        cosines[part] = sums[0, part] / np.sqrt(sums[1, part] * sums[2, part] + 1e-6)
    return cosines
