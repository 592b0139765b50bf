"""Where the object's centre is: a discriminative correlation filter (DCF) and a colour model."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Doubles, Floats
from parttrack.compiled import kernel
from parttrack.geometry import Box
from parttrack.learning.correlation_filter import UPSAMPLING, CorrelationFilter
from parttrack.learning.histograms import Histograms
from parttrack.trackers.fusion.features import CHANNELS, describe
from parttrack.trackers.fusion.window import SIDE, TARGET_CELLS, SearchWindow, TargetCells
from parttrack.vision.colour import BIN_COUNT, box_means
from parttrack.vision.frame import Frame
from parttrack.vision.peaks import parabola_vertex

_PEAK_WIDTH = 0.75  # cells
_CENTRE_PENALTY, _EDGE_PENALTY = 1.5, 6.5
_COLOUR_SHARE = 0.3
_MOTION_PRIOR_WIDTH = 1.7  # of the object's size
_PEAK_SEPARATION = 6  # samples of the response

# Neighbouring frames are much alike, so learning skips some, once the model is not young.
_YOUTH, _SAMPLE_EVERY, _SOLVE_EVERY = 5, 2, 4
_FILTER_LEARNING_RATE, _COLOUR_LEARNING_RATE = 0.034, 0.08
# The user's view keeps a tenth of the filter, against drift.
_REPLAY_EVERY, _REPLAY_RATE = 16, 0.024
_FIRST_STEPS, _STEPS = 40, 3
_MIDDLE = (SIDE - 1) / 2


class Response(NamedTuple):
    """The scores of every place in one window, on the grid of its colour pixels."""

    window: SearchWindow
    spectrum: Floats
    correlation: Floats
    """The filter's response: near 1 for an unchanged object."""
    scores: Floats
    """Filter, colour and nearness to the window's centre together."""

    def peak(self, away_from: Box | None = None, reach: float = 2.0) -> tuple[Box, float]:
        """The window's box moved to the best place within `reach` of its sizes, and the score."""
        excluded = self._sample_at(away_from) if away_from else (-SIDE, -SIDE)
        rim = max(round(UPSAMPLING * (SIDE / 2 - reach * TARGET_CELLS)), 1)
        row, column = _argmax_away(self.scores, *excluded, rim)
        dx = parabola_vertex(*self.scores[row, column - 1 : column + 2].tolist())
        dy = parabola_vertex(*self.scores[row - 1 : row + 2, column].tolist())
        x, y = (
            ((at + shift) / UPSAMPLING - _MIDDLE) / SIDE for at, shift in ((column, dx), (row, dy))
        )
        region = self.window.region
        return self.window.box.shifted(x * region.w, y * region.h), float(self.scores[row, column])

    def correlation_at(self, box: Box) -> float:
        """The filter's best response there."""
        return _greatest_near(self.correlation, *self._sample_at(box))

    def second_peak(self, box: Box) -> float:
        """The filter's best response apart from `box`."""
        return float(self.correlation[_argmax_away(self.correlation, *self._sample_at(box), 1)])

    def places(self) -> tuple[Doubles, Doubles]:
        """The x of each column of scores and the y of each row, in the frame."""
        x, y, w, h = self.window.region
        shares = (np.arange(len(self.scores), dtype=np.float64) / UPSAMPLING + 0.5) / SIDE
        return x + w * shares, y + h * shares[:, None]

    def cell_at(self, box: Box) -> tuple[float, float]:
        """The x and y of the box's centre."""
        (x, y), region = box.centre, self.window.region
        return (x - region.x) / region.w * SIDE - 0.5, (y - region.y) / region.h * SIDE - 0.5

    def _sample_at(self, box: Box) -> tuple[int, int]:
        x, y = (
            min(max(round(at * UPSAMPLING), 2), SIDE * UPSAMPLING - 3) for at in self.cell_at(box)
        )
        return y, x


class Localiser:
    def __init__(self, frame: Frame, box: Box, *, colour: bool) -> None:
        self._target = TargetCells.fitting(box)
        self._colour_share = real(_COLOUR_SHARE if colour else 0)
        self.histograms = Histograms(BIN_COUNT)
        self._filter = CorrelationFilter(CHANNELS, SIDE, peak_width=_PEAK_WIDTH)
        self._filter.penalise(self._target, _CENTRE_PENALTY, _EDGE_PENALTY)
        distance = (np.arange(SIDE * UPSAMPLING) / UPSAMPLING - _MIDDLE) / TARGET_CELLS
        self._motion_prior = np.exp(-0.5 * (distance / _MOTION_PRIOR_WIDTH) ** 2).astype(real)
        self._updates = 0
        self.fit(frame, box, share=1.0)

    def fit(self, frame: Frame, box: Box, share: float, *, anchor: bool = True) -> None:
        """Learn `box` as `share` of all that is known. An `anchor` is replayed later."""
        window = SearchWindow(frame, box, self._target)
        self.histograms.learn(window.bins, window.in_colour_pixels(box), share)
        features = describe(window, self.histograms.likelihood(window.bins))
        spectrum = self._filter.transform(features)
        self._filter.observe(spectrum, (_MIDDLE, _MIDDLE), share)
        self._filter.solve(_FIRST_STEPS if anchor else 2 * _STEPS)
        if anchor:
            self._given = spectrum

    def respond(self, frame: Frame, box: Box) -> Response:
        """Score the places around `box`, for an object of its size."""
        window = SearchWindow(frame, box, self._target)
        likelihood = self.histograms.likelihood(window.bins)
        spectrum = self._filter.transform(describe(window, likelihood))
        correlation = self._filter.respond(spectrum)
        colour = box_means(window.in_frame(likelihood), *map(round, self._target))
        scores = _combined(correlation, colour, self._colour_share, self._motion_prior)
        return Response(window, spectrum, correlation, scores)

    def colour_similarity(self, response: Response, box: Box) -> float:
        """How like the object's the colours in `box` are, from 0 to 1."""
        window = response.window
        return self.histograms.resemblance(window.bins, window.in_colour_pixels(box))

    def learn(self, response: Response, box: Box, weight: float) -> None:
        """Learn a tracked frame, with the object at `box` in the response's window."""
        self._updates += 1
        young = self._updates < _YOUTH
        if young or self._updates % _SAMPLE_EVERY == 0:
            rate = 0.5 / (1 + self._updates) if young else _FILTER_LEARNING_RATE
            self._filter.observe(response.spectrum, response.cell_at(box), rate * weight)
            window = response.window
            rate = _COLOUR_LEARNING_RATE * weight
            self.histograms.learn(window.bins, window.in_colour_pixels(box), rate)
        elif self._updates % _REPLAY_EVERY == _REPLAY_EVERY - 1:
            self._filter.observe(self._given, (_MIDDLE, _MIDDLE), _REPLAY_RATE)
        if young or self._updates % _SOLVE_EVERY == 0:
            self._filter.solve(_STEPS)


@kernel
def _combined(correlation: Floats, colour: Floats, share: real, prior: Floats) -> Floats:
    scores = np.empty(correlation.shape, real)
    for y in range(len(scores)):
        for x in range(len(scores)):
            at = index(y), index(x)
            mixed = correlation[at] + share * (colour[at] - correlation[at])
            scores[at] = mixed * prior[at[0]] * prior[at[1]]
    return scores


@kernel
def _greatest_near(scores: Floats, row: int, column: int) -> float:
    greatest = scores[row, column]
    for y in range(row - 2, row + 3):
        for x in range(column - 2, column + 3):
            greatest = max(greatest, scores[index(y), index(x)])
    return float(greatest)


@kernel
def _argmax_away(scores: Floats, row: int, column: int, rim: int) -> tuple[int, int]:
    """The best place inside the rim and apart from the one given; the middle on a tie."""
    side = len(scores)
    best_y = best_x = side // 2 - 1
    best = scores[best_y, best_x] if row < 0 else real(-np.inf)
    for y in range(rim, side - rim):
        for x in range(rim, side - rim):
            if (
                scores[index(y), index(x)] > best
                and max(abs(y - row), abs(x - column)) > _PEAK_SEPARATION
            ):
                best, best_y, best_x = scores[index(y), index(x)], y, x
    return best_y, best_x
