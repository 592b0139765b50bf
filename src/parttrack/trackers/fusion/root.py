"""The model of the whole object: a correlation filter and the likelihood of its colours."""

from dataclasses import dataclass

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Floats
from parttrack.compiled import kernel, subkernel
from parttrack.learning.correlation_filter import UPSAMPLING, CorrelationFilter
from parttrack.learning.histograms import Histograms
from parttrack.trackers.fusion.features import CHANNELS, PROJECTION, describe
from parttrack.trackers.fusion.pose import SIDE, TARGET_CELLS, Pose
from parttrack.trackers.fusion.window import Window
from parttrack.vision.colour import BIN_COUNT, box_means

_PEAK_WIDTH = 0.75  # cells
_CENTRE_PENALTY, _EDGE_PENALTY = 1.5, 6.5
_COLOUR_SHARE = 0.3
_SELF_RELIANT = 0.66  # of the peak, on other ground
_PLAIN_EDGE_PENALTY, _PLAIN_COLOUR_SHARE = 14.0, 0.5
_NEARNESS_WIDTH = 1.7  # of the object's size
_TEMPLATE_REACH = 1.2  # likewise

# Neighbouring frames are much alike, so most learning skips some, once the model is not young.
_YOUTH, _SAMPLE_EVERY, _SOLVE_EVERY = 5, 2, 4
_FILTER_RATE, _COLOUR_RATE = 0.034, 0.08
# The user's view keeps a tenth of the filter, against drift.
_REMIND_EVERY, _REMINDER_RATE = 16, 0.024
_FIRST_STEPS, _STEPS = 40, 3
_MIDDLE = (SIDE - 1) / 2


@dataclass(frozen=True, slots=True)
class Sighting:
    """The best place for the object in one window."""

    window: Window
    features: Floats
    gradient_gain: float
    spectrum: Floats
    likelihood: Floats
    response: Floats
    offset: complex
    score: float
    """What the place was chosen by: filter, colour and nearness together."""
    peak: float
    """The filter's response: near 1 for an unchanged object."""
    rival: float
    """The filter's best response away from this place."""

    @property
    def pose(self) -> Pose:
        return self.window.pose_at(self.offset)

    @property
    def central_peak(self) -> float:
        """The filter's best response within two cells of the window's centre."""
        near = slice((SIDE // 2 - 2) * UPSAMPLING, (SIDE // 2 + 2) * UPSAMPLING)
        return float(self.response[near, near].max())


class Root:
    gradient_template: Floats
    """The filter over the object and a rim around it, as weights on the channels of HOG."""
    colour_template: Floats
    """The same for the channels of colour and contrast."""

    def __init__(self, first: Window, *, colour: bool) -> None:
        self._grid = first.grid
        self._colour_share = real(_COLOUR_SHARE if colour else 0)
        self.histograms = Histograms(BIN_COUNT)
        self._filter = CorrelationFilter(CHANNELS, SIDE, peak_width=_PEAK_WIDTH)
        self._filter.penalise(first.grid, _CENTRE_PENALTY, _EDGE_PENALTY)
        distance = (np.arange(SIDE * UPSAMPLING) / UPSAMPLING - _MIDDLE) / TARGET_CELLS
        self._nearness = np.exp(-0.5 * (distance / _NEARNESS_WIDTH) ** 2).astype(real)
        self._lessons = 0
        self.teach(first, share=1.0)

    def look(self, window: Window) -> Sighting:
        likelihood = self.histograms.likelihood(window.bins)
        features, gain = describe(window, likelihood)
        spectrum = self._filter.transform(features)
        response = self._filter.respond(spectrum)
        # Colour pixels and the upsampled response share one grid.
        colour = box_means(window.in_frame(likelihood), round(self._grid.w), round(self._grid.h))
        x, y, score, peak, rival = _best_place(response, colour, self._colour_share, self._nearness)
        offset = complex(x / UPSAMPLING - _MIDDLE, y / UPSAMPLING - _MIDDLE)
        return Sighting(
            window, features, gain, spectrum, likelihood, response, offset, score, peak, rival
        )

    def resemblance(self, window: Window, offset: complex) -> float:
        """How like the object's the colours in a box at `offset` are, from 0 to 1."""
        return self.histograms.resemblance(window.bins, window.colour_box(offset))

    def learn(self, sighting: Sighting, offset: complex, trust: float) -> None:
        """Learn a tracked frame, with the object at `offset` in the sighting's window."""
        self._lessons += 1
        young = self._lessons < _YOUTH
        if young or self._lessons % _SAMPLE_EVERY == 0:
            rate = 0.5 / (1 + self._lessons) if young else _FILTER_RATE
            place = _MIDDLE + offset.real, _MIDDLE + offset.imag
            self._filter.observe(sighting.spectrum, place, rate * trust)
            window = sighting.window
            self.histograms.learn(window.bins, window.colour_box(offset), _COLOUR_RATE * trust)
        elif self._lessons % _REMIND_EVERY == _REMIND_EVERY - 1:
            self._filter.observe(self._given, (_MIDDLE, _MIDDLE), _REMINDER_RATE)
        if young or self._lessons % _SOLVE_EVERY == 0:
            self._solve(_STEPS)

    def teach(self, window: Window, share: float) -> None:
        """Learn a box that the user gave, in the middle of `window`, as `share` of all we know."""
        self.histograms.learn(window.bins, window.colour_box(0j), share)
        self._teach_filter(window, share)
        # On busy ground a plain object gives the filter little, and it would follow the ground.
        moved = window.on_other_ground()
        if self.look(moved).central_peak < _SELF_RELIANT * self.look(window).central_peak:
            self._filter.penalise(self._grid, _CENTRE_PENALTY, _PLAIN_EDGE_PENALTY)
            self._colour_share = real(_PLAIN_COLOUR_SHARE if self._colour_share else 0)
            self._teach_filter(moved, share / 2)

    def _teach_filter(self, window: Window, share: float) -> None:
        features, _ = describe(window, self.histograms.likelihood(window.bins))
        self._given = self._filter.transform(features)
        self._filter.observe(self._given, (_MIDDLE, _MIDDLE), share)
        self._solve(_FIRST_STEPS)

    def _solve(self, steps: int) -> None:
        self._filter.solve(steps)
        columns, rows = (int(cells * _TEMPLATE_REACH / 2) * 2 + 1 for cells in self._grid)
        weights = self._filter.weights(rows, columns)
        self.gradient_template = np.einsum("kc,kyx->cyx", PROJECTION, weights[: len(PROJECTION)])
        self.colour_template = weights[len(PROJECTION) :]


@kernel
def _best_place(
    response: Floats, colour: Floats, share: real, nearness: Floats
) -> tuple[float, float, float, float, float]:
    """The best place's x, y and score, the filter's peak there, and its best elsewhere."""
    side = len(response)
    scores = np.empty((side, side), real)
    for y in range(side):
        for x in range(side):
            at = index(y), index(x)
            mixed = response[at] + share * (colour[at] - response[at])
            scores[at] = mixed * nearness[at[0]] * nearness[at[1]]
    row = column = side // 2 - 1
    best = scores[row, column]
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            if scores[index(y), index(x)] > best:
                best, row, column = scores[index(y), index(x)], y, x
    rival, apart = real(0), side // 10
    for y in range(side):
        for x in range(side):
            if response[index(y), index(x)] > rival and max(abs(y - row), abs(x - column)) > apart:
                rival = response[index(y), index(x)]
    dx = _vertex(scores[row, column - 1], best, scores[row, column + 1])
    dy = _vertex(scores[row - 1, column], best, scores[row + 1, column])
    return column + dx, row + dy, float(best), float(response[row, column]), float(rival)


@subkernel
def _vertex(before: float, middle: float, after: float) -> float:
    """Where the parabola through three values peaks, within half a step of the middle."""
    shift = 0.5 * (after - before) / max(2 * middle - before - after, 1e-9)
    return float(min(max(shift, -0.5), 0.5))
