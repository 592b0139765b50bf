"""The weighted part model: what is known of the object, how it is found and how it is learned."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.geometry import Box
from parttrack.learning.mixture import TYPICAL_WEIGHT, MixtureOptions, Mixtures
from parttrack.learning.sample_pool import Sample, SamplePool
from parttrack.learning.springs import best_configuration
from parttrack.learning.structured_svm import Lesson, StructuredSVM, overlap_losses
from parttrack.trackers.wpm.first_frame import first_filters, positive_windows
from parttrack.trackers.wpm.options import WeightedPartsOptions
from parttrack.trackers.wpm.window import CELLS_A_SIDE, GREYS_A_SIDE, Lattice, Window
from parttrack.vision.filter_responses import Integers, patches
from parttrack.vision.frame import Frame
from parttrack.vision.resampling import Floats

_STEPS_ON_A_GIVEN_BOX = 10
_TRUST_IN_A_CORRECTION = 0.5
_FRAMES_BETWEEN_SAMPLES = 5  # so that a small pool remembers more than the last second
_FIRST_SAMPLE_CHANCE = 0.2
_FAINTEST_SCORE = 1e-3


class Appearance(NamedTuple):
    """The filters' verdict on a window, one entry for each node."""

    maps: Floats
    """Scores at every shift, above the background."""
    background: Floats
    """The median response. Training only ranks places, so a score means nothing without it."""
    usual: Floats
    """The mean score of the pool's samples, above the background."""


class Sighting(NamedTuple):
    """The object, as far as it can be told, at one place in a window."""

    window: Window
    shift: NDArray[np.float64]
    """Rows and columns from the window's middle, with fractions."""
    box: Box
    sample: Sample
    portrait: Floats
    strengths: Floats
    """Each node's score as a share of its usual one."""
    weights: Floats
    """λ for each node; the root's is 1."""


def _trust(weights: NDArray[np.floating]) -> Floats:
    """λ rescaled so that a part with its usual look counts in full, as the root does."""
    return np.minimum(weights / TYPICAL_WEIGHT, 1).astype(np.float32)


class PartModel:
    def __init__(self, frame: Frame, box: Box, options: WeightedPartsOptions) -> None:
        self._options = options
        self._rng = rng = np.random.default_rng(options.seed)
        self.lattice = Lattice.fitting(box)
        positives = positive_windows(frame, box, self.lattice, rng)
        window = self.look(frame, box)
        self.star, filters = first_filters(positives, window, self.lattice, options, rng)
        self._svm = StructuredSVM(self.star, filters)
        self._at_rest = np.zeros((len(self.star), 2), np.int64)

        seeds = [self._sample(positive, self._at_rest) for positive in positives]
        self._pool = SamplePool(seeds, options.pool_size, self.star.spans)
        self._mixtures = Mixtures(
            np.mean([seed.patches for seed in seeds], axis=0),
            rng,
            MixtureOptions(
                components=options.gaussians, start=options.mixture_start, rate=options.mixture_rate
            ),
            self.star.rectangles[1:, 2:].prod(axis=1) * GREYS_A_SIDE**2,
        )
        self._drill(window, seeds[0])
        self._filters = self._svm.filters.copy()
        """A running mean of the SVM's filters, each of which fits its latest frame too closely."""
        self._lessons = 0

    def look(self, frame: Frame, box: Box) -> Window:
        """The search window around `box`."""
        return self.lattice.look(frame, box, self._options.search_cells)

    def appearance(self, window: Window) -> Appearance:
        """Eq. 1: every node's score at every place."""
        maps = self.star.responses(window.features, self._filters)
        flat = maps.reshape(len(maps), -1)
        middle = flat.shape[1] // 2
        background = np.partition(flat, middle, axis=1)[:, middle]
        usual = self.star.scores(self._filters, self._pool.mean) - background
        flat -= background[:, None]
        return Appearance(maps, background, np.maximum(usual, _FAINTEST_SCORE))

    def weighted(self, window: Window, appearance: Appearance) -> Floats:
        """Eq. 3 and 4: the maps with each part's score times the weight of the patch under it."""
        maps = appearance.maps.copy()
        parts = maps[1:].reshape(len(maps) - 1, -1)
        np.maximum(parts, 0, out=parts)  # or a low weight would improve a negative score
        if self._options.part_weights:
            # Half of each map is below its median and so is zero: only the rest needs weighing.
            places = np.argsort(parts == 0, axis=1, kind="stable")[:, : parts.shape[1] // 2]
            weights = self._mixtures.weights(self._grey_patches(window, places.copy()))
            parts[np.arange(len(parts))[:, None], places] *= _trust(weights)
        return maps

    def infer(self, maps: Floats, jump_cost: float) -> tuple[Floats, Integers]:
        """Eq. 6: the score of each place of the root, and every node's place in the best one.

        `jump_cost` is taken from the root's map, in place, for a shift of the box's mean side.
        """
        reach = self._options.search_cells
        costs = jump_cost * np.square(np.arange(-reach, reach + 1, dtype=np.float32) / CELLS_A_SIDE)
        maps[0] -= costs[:, None] + costs
        return best_configuration(maps, self._svm.springs, self.star.slack)

    def sight(
        self,
        frame: Frame,
        window: Window,
        appearance: Appearance,
        shift: NDArray[np.float64],
        stretch: Integers,
    ) -> Sighting:
        """Sample the object afresh at `shift`, with each node `stretch` cells from its anchor."""
        box = self.lattice.moved(window.box, *shift.tolist())
        close_up = self.lattice.look(frame, box, int(abs(stretch).max()) + 1)
        sample = self._sample(close_up, stretch)
        scores = self.star.scores(self._filters, sample.features) - appearance.background
        weights = np.ones(len(self.star), np.float32)
        if self._options.part_weights:
            weights[1:] = self._mixtures.weights(sample.patches)
        portrait = self.lattice.portrait(close_up)
        return Sighting(window, shift, box, sample, portrait, scores / appearance.usual, weights)

    def sight_given(self, frame: Frame, box: Box) -> Sighting:
        """The object in a box that is known to be right."""
        window = self.look(frame, box)
        return self.sight(frame, window, self.appearance(window), np.zeros(2), self._at_rest)

    def update_mixtures(self, sighting: Sighting, passed: NDArray[np.bool_]) -> None:
        """Eq. 7 and 8."""
        self._mixtures.update(sighting.sample.patches, passed[1:])

    def update_pool(self, sighting: Sighting, passed: NDArray[np.bool_]) -> None:
        """Section 3.2.4: a part's new sample replaces the one that its mixture now likes least."""
        if self._lessons % _FRAMES_BETWEEN_SAMPLES == 0:
            weighing = self._options.part_weights
            weights = self._mixtures.weights(self._pool.patches) if weighing else None
            self._pool.add(sighting.sample, passed, weights)

    def update_filters(self, sighting: Sighting, passed: NDArray[np.bool_]) -> None:
        """Eq. 9 to 15: this frame's negatives, against this view or, by turns, an earlier one."""
        truth = sighting.shift + np.vstack(((0, 0), sighting.sample.stretch))
        losses = overlap_losses(self.star.rectangles, truth, self._options.search_cells)
        trust = _trust(sighting.weights)
        lesson = Lesson(sighting.window.features, losses, trust, passed)
        self._svm.step(lesson, self._remembered() if self._lessons % 2 else sighting.sample)
        self._lessons += 1
        self._follow_svm(max(self._options.filter_rate, 1 / (self._lessons + 1)))

    def learn_given(self, sighting: Sighting) -> None:
        """Learn a view that is known to be right, about as firmly as all before it together."""
        everything = np.ones(len(self.star), np.bool_)
        for _ in range(_STEPS_ON_A_GIVEN_BOX):
            self.update_mixtures(sighting, everything)
        for _ in range(round(_TRUST_IN_A_CORRECTION * len(self._pool))):
            self._pool.add(sighting.sample, everything, None)
        self._drill(sighting.window, sighting.sample)
        self._follow_svm(_TRUST_IN_A_CORRECTION)

    def part_boxes(self, box: Box, stretch: Integers) -> list[Box]:
        parts = self.star.rectangles[1:].copy()
        parts[:, :2] += stretch
        return [self.lattice.covered(box, *part) for part in parts.tolist()]

    def _drill(self, window: Window, sample: Sample) -> None:
        """Train every node on an object that lies at rest in the middle of `window`."""
        nodes, reach = len(self.star), self._options.search_cells
        losses = overlap_losses(self.star.rectangles, np.zeros((nodes, 2)), reach)
        lesson = Lesson(
            window.features, losses, np.ones(nodes, np.float32), np.ones(nodes, np.bool_)
        )
        for _ in range(_STEPS_ON_A_GIVEN_BOX):
            self._svm.step(lesson, sample)

    def _remembered(self) -> Sample:
        first = self._rng.random() < _FIRST_SAMPLE_CHANCE
        return self._pool[0 if first else int(self._rng.integers(len(self._pool)))]

    def _follow_svm(self, rate: float) -> None:
        self._filters += rate * (self._svm.filters - self._filters)

    def _sample(self, window: Window, stretch: Integers) -> Sample:
        margin = self.star.margin(window.features)
        places = stretch + margin
        flat = places[1:, :1] * (2 * margin + 1) + places[1:, 1:]
        features = self.star.features(window.features, places)
        return Sample(features, stretch[1:], self._grey_patches(window, flat)[:, 0])

    def _grey_patches(self, window: Window, places: Integers) -> Floats:
        grid = window.grey_cells()
        return patches(grid, self.star.inside(grid)[1:], places, self.star.margin(grid))
