"""Size, aspect and turn: the root filter is tried on the object made a little different in each."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats
from parttrack.compiled import kernel
from parttrack.trackers.fusion.likeness import GivenView
from parttrack.trackers.fusion.options import FusionOptions
from parttrack.trackers.fusion.pose import SIDE, Pose
from parttrack.trackers.fusion.root import Root, Sighting
from parttrack.trackers.fusion.window import HOG_NOISE
from parttrack.vision.affine import warp
from parttrack.vision.hog import CELL, hog

# For size, aspect and turn: a trial's step, and the share of the way that one frame moves.
_TRIAL_STEPS = 0.042, 0.05, 0.09
_GAINS = 0.7, 0.24, 0.45
_TRIALS = 7
_UPRIGHT = 0.02  # radians; an upright window is cheaper, and most objects never turn
_THIN = 3.0
_COLOUR_WEIGHT = 0.8
_GIVEN_WEIGHT = 3.0
_LEAST_CURVATURE = 0.01  # of the response: a flatter peak says nothing


@dataclass(frozen=True, slots=True)
class Fit:
    """The object at a sighting, looked at closely."""

    gradients: Floats
    """Its HOG less the window's mean, on the template's cells."""
    support: float
    """The filter's response to those gradients alone, without colour or surroundings."""
    likeness: float
    """Their correlation with the view that the user gave."""
    change: tuple[float, ...]
    """The logarithms of the factors for size and aspect, and the turn in radians."""

    def applied(self, pose: Pose, share: float = 1.0) -> Pose:
        size, aspect, turn = self.change
        w, h = math.exp(share * (size + aspect)), math.exp(share * (size - aspect))
        angle = pose.angle + share * turn
        return Pose(pose.centre, pose.w * w, pose.h * h, angle if abs(angle) > _UPRIGHT else 0.0)


class ShapeFitter:
    """The first sighting that it fits is taken as the user's view."""

    def __init__(self, options: FusionOptions) -> None:
        wanted = options.scale, options.aspect, options.rotation
        self._gains = [gain * on for gain, on in zip(_GAINS, wanted, strict=True)]
        self._template: Floats | None = None
        self._given: GivenView | None = None

    def fit(self, sighting: Sighting, root: Root) -> Fit:
        window, (planes, rows, columns) = sighting.window, root.colour_template.shape
        if self._template is not root.gradient_template:
            self._template = root.gradient_template
            self._repeated = (
                np.tile(self._template, _TRIALS),
                np.tile(root.colour_template, _TRIALS),
            )
        aspect = window.pose.w / window.pose.h
        # A turn swings the ends of a thin object across many times its width.
        steps = *_TRIAL_STEPS[:2], _TRIAL_STEPS[2] * min(_THIN * min(aspect, 1 / aspect), 1.0)
        centre = sighting.offset + complex(SIDE, SIDE) / 2
        maps = _trials(centre, aspect * window.grid.h / window.grid.w, steps)

        colours = warp(sighting.features[-planes:], maps, rows, columns)
        maps[:, :, 2] *= CELL
        trials = hog(warp(window.grey, maps, rows * CELL, columns * CELL)[0], HOG_NOISE)
        gradients, support = _centre(trials, window.gradients, root.gradient_template)
        scores = _responses(trials, self._repeated[0])
        scores += _responses(colours, self._repeated[1]) * (_COLOUR_WEIGHT / sighting.gradient_gain)
        # The filter learns its own errors of shape. The user's view undoes them, while it applies.
        self._given = self._given or GivenView(gradients, _TRIALS)
        likenesses = self._given.likeness(trials)
        likeness = float(likenesses[0])
        scores += likenesses * (_GIVEN_WEIGHT * max(likeness, 0.0) * abs(float(scores[0])))

        middle, *others = scores.tolist()
        change = [
            steps[k] * self._gains[k] * _vertex(others[2 * k], middle, others[2 * k + 1])
            for k in range(3)
        ]
        return Fit(gradients, support * sighting.gradient_gain, likeness, tuple(change))


def _vertex(less: float, middle: float, more: float) -> float:
    """Where the parabola through three scores peaks, in steps, and no further than one."""
    curvature = max(2 * middle - less - more, _LEAST_CURVATURE * abs(middle), 1e-9)
    return min(max(0.5 * (more - less) / curvature, -1.0), 1.0)


@kernel
def _trials(centre: complex, cell_aspect: float, steps: tuple[float, ...]) -> NDArray[np.float64]:
    """Maps for the object as it is, then with less and more of size, of aspect and of turn."""
    maps = np.empty((_TRIALS, 2, 3))
    for trial in range(_TRIALS):
        sign, kind = (-1 if trial % 2 else 1), (trial + 1) // 2
        grow, stretch = sign * steps[0] * (kind == 1), sign * steps[1] * (kind == 2)
        angle = sign * steps[2] * (kind == 3)
        maps[trial, 0, 0] = np.exp(grow + stretch) * np.cos(angle)
        maps[trial, 1, 1] = np.exp(grow - stretch) * np.cos(angle)
        maps[trial, 0, 1] = -np.sin(angle) / cell_aspect
        maps[trial, 1, 0] = np.sin(angle) * cell_aspect
        maps[trial, 0, 2], maps[trial, 1, 2] = centre.real, centre.imag
    return maps


@kernel
def _centre(trials: Floats, surround: Floats, template: Floats) -> tuple[Floats, float]:
    """Take the surround's mean from `trials`; give the first, and its response within the rim."""
    channels, rows, columns = template.shape
    cells, values = surround.reshape(channels, -1), trials.reshape(channels, -1)
    first, support = np.empty(template.shape, real), real(0)
    for c in range(channels):
        total = real(0)
        for i in range(cells.shape[1]):
            total += cells[index(c), index(i)]
        for i in range(values.shape[1]):
            values[index(c), index(i)] -= total / real(cells.shape[1])
        for row in range(rows):
            for column in range(columns):
                at = index(c), index(row), index(column)
                first[at] = trials[at]
        for row in range(1, rows - 1):
            for column in range(1, columns - 1):
                at = index(c), index(row), index(column)
                support += first[at] * template[at]
    return first, float(support)


@kernel
def _responses(trials: Floats, templates: Floats) -> Floats:
    """Each trial's product with the template; the trials lie side by side, as do its copies."""
    length = trials.shape[2]
    lines, weights = trials.reshape(-1, length), templates.reshape(-1, length)
    sums, responses = np.zeros(length, real), np.zeros(_TRIALS, real)
    for line in range(len(lines)):
        for x in range(length):
            sums[index(x)] += lines[index(line), index(x)] * weights[index(line), index(x)]
    for x in range(length):
        responses[x * _TRIALS // length] += sums[x]
    return responses
