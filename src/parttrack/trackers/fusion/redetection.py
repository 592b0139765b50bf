"""Re-detection: proposes places for a lost object, anywhere in the frame, at a fixed cost a frame.

Ferns, trained by weighted P-N learning while the object is tracked, scan one tile at one size.
"""

import math
from collections.abc import Iterator

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.learning.ferns import Ferns
from parttrack.learning.histograms import Histograms
from parttrack.learning.pn_learning import PNLearner
from parttrack.vision.binary_patterns import BinaryPatterns, integral_image
from parttrack.vision.colour import box_means, colour_bins
from parttrack.vision.frame import Frame
from parttrack.vision.warps import Warps

_PATCH = 12  # the object's side, in the ferns' pixels
_TILE = 13  # a tile's greatest side, in objects
_SIZES = (1.0, 1.4, 1.0, 0.7, 1.0, 2.0, 1.0, 0.5)
_MOST_PROPOSALS = 12
# A small object can move many times its size, so the near search has a width in pixels.
_NEAR_PIXELS, _NEAR_SIZES = 180, (5, 16)
_LEARN_EVERY, _LEARN_WIDELY_EVERY = 12, 72
_WARPS = Warps(degrees=12, scale=0.1, shift=0.7, noise=2)
# Added to each factor of a place's score, since either the light or the view may have changed.
_ANY_COLOUR, _ANY_PATTERN = 0.025, 0.15


class Redetector:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._patterns = BinaryPatterns.random(
            rng, (_PATCH, _PATCH), ferns=16, features=3, sides=(0.25, 0.9)
        )
        self._ferns = Ferns(
            self._patterns.fern_count,
            self._patterns.leaf_count,
            sure_positive=0.7,
            sure_negative=0.2,
            memory=200,
            prior_negatives=0.5,
        )
        self._learner = PNLearner(self._ferns)
        self._updates = self._scans = 0

    def fit(self, frame: Frame, box: Box) -> None:
        """Learn a box that the user gave."""
        for _ in range(3):
            self._train(frame, box, copies=40, reach=8)

    def learn(self, frame: Frame, box: Box) -> None:
        self._updates += 1
        self._scans = 0  # the next search begins where the object was, at its last size
        if self._updates % _LEARN_EVERY == 3:  # a frame on which the localiser has least to do
            widely = self._updates % _LEARN_WIDELY_EVERY == 3
            self._train(frame, box, copies=12, reach=12 if widely else 4)

    def around(self, frame: Frame, expected: Box, colours: Histograms) -> Iterator[Box]:
        """Places within several box sizes of `expected`, likeliest first."""
        size = math.sqrt(expected.area)
        sizes = min(max(_NEAR_PIXELS / size, _NEAR_SIZES[0]), _NEAR_SIZES[1])
        reach = expected.scaled(*(1 + sizes * math.sqrt(size / side) for side in expected[2:]))
        tile = reach.intersection(_grown(frame.bounds, expected.w / 4, expected.h / 4))
        if tile.w >= expected.w and tile.h >= expected.h:
            yield from self._best_places(frame, tile, expected, colours)

    def anywhere(self, frame: Frame, last: Box, colours: Histograms) -> Iterator[Box]:
        """Places in the next tile of the frame, at the next size, likeliest first."""
        tile, size = self._next_tile(frame.bounds, last)
        return self._best_places(frame, tile, last.scaled(size), colours)

    def _best_places(self, frame: Frame, tile: Box, box: Box, colours: Histograms) -> Iterator[Box]:
        columns, rows = (2 * round(_PATCH * n / 2) for n in (tile.w / box.w, tile.h / box.h))
        scores = self._score(frame, tile, (rows, columns), colours)
        for _ in range(_MOST_PROPOSALS):
            y, x = divmod(int(scores.argmax()), scores.shape[1])
            if scores[y, x] <= 0:
                return
            scores[max(y - _PATCH, 0) : y + _PATCH, max(x - _PATCH, 0) : x + _PATCH] = 0
            centre_x = tile.x + (x + _PATCH / 2) * tile.w / columns
            centre_y = tile.y + (y + _PATCH / 2) * tile.h / rows
            yield Box.around(centre_x, centre_y, box.w, box.h)

    def _score(
        self, frame: Frame, tile: Box, shape: tuple[int, int], colours: Histograms
    ) -> Floats:
        grey = frame.grey(tile, shape, taps=4)
        scores = self._ferns.confidence(self._patterns.scan(integral_image(grey))) + _ANY_PATTERN
        coarse = frame.colour(tile, (shape[0] // 2, shape[1] // 2), taps=2)
        bins = colour_bins(coarse)
        likelihood = (colours.likelihood(bins) + colours.rarity(bins)) / 2
        # An object stands out from its surround, where a wide patch of its colours does not.
        means = np.maximum(box_means(likelihood, 2, 2) - 0.8 * box_means(likelihood, 5, 5), 0)
        colour = means[2:, 2:].repeat(2, axis=0).repeat(2, axis=1)
        scores *= colour[: len(scores), : scores.shape[1]] + _ANY_COLOUR
        return scores

    def _next_tile(self, frame: Box, last: Box) -> tuple[Box, float]:
        """Each size in turn, and at each its next tile, beginning where the object was."""
        lap, place = divmod(self._scans, len(_SIZES))
        self._scans += 1
        size = _SIZES[place]
        visit = lap * _SIZES.count(size) + _SIZES[:place].count(size)
        across, column, step_x = _tiling(frame.w, last.w * size, last.centre[0])
        down, row, step_y = _tiling(frame.h, last.h * size, last.centre[1])
        row, column = divmod((row * across + column + visit) % (across * down), across)
        x, y = (column * step_x - last.w * size / 4), (row * step_y - last.h * size / 4)
        return Box(x, y, step_x + last.w * size, step_y + last.h * size), size

    def _train(self, frame: Frame, box: Box, copies: int, reach: int) -> None:
        """The P expert names warps of the box; the N expert, the likeliest windows around it."""
        side = reach * _PATCH
        grey = frame.grey(box.scaled(reach), (side, side), taps=4)
        patches = _WARPS.draw(self._rng, grey, (side / 2, side / 2), (_PATCH, _PATCH), copies)
        leaves = self._patterns.scan(integral_image(grey))
        scores = self._ferns.confidence(leaves)
        near = slice(side // 2 - _PATCH, side // 2 + 1)
        scores[near, near] = 0
        hardest = np.argpartition(scores.ravel(), -2 * copies)[-2 * copies :]
        negatives = leaves.reshape(len(leaves), -1)[:, hardest[scores.ravel()[hardest] > 0]]
        self._learner.learn(self._patterns.of_patches(patches), negatives, self._rng)


def _tiling(length: float, side: float, place: float) -> tuple[int, int, float]:
    """Along one axis: the number of tiles, the one that holds `place`, and the step between them.

    Tiles overlap by one object, and let it hang a quarter over the frame's edge.
    """
    travel = max(length - side / 2, 0.0)
    count = max(math.ceil(travel / side / (_TILE - 1)), 1)
    return count, min(max(int(place / length * count), 0), count - 1), travel / count


def _grown(box: Box, across: float, down: float) -> Box:
    return Box.around(*box.centre, box.w + 2 * across, box.h + 2 * down)
