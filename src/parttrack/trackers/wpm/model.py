"""The weighted part model: scoring, inference and online learning."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.arrays import Doubles, Floats, Integers, Mask
from parttrack.geometry import Box
from parttrack.learning.mixture import MixtureOptions, Mixtures
from parttrack.learning.sample_pool import Sample, SamplePool
from parttrack.learning.springs import best_configuration
from parttrack.learning.structured_svm import StructuredSVM, TrainingWindow, iou_losses
from parttrack.trackers.wpm.first_frame import first_filters, positive_windows
from parttrack.trackers.wpm.normalisation import normalise_patches
from parttrack.trackers.wpm.options import WeightedPartsOptions
from parttrack.trackers.wpm.window import CELLS_A_SIDE, GREYS_A_SIDE, CellLayout, FeatureWindow
from parttrack.vision.filter_responses import patches
from parttrack.vision.frame import Frame

_STEPS_ON_A_GIVEN_BOX = 10
_CORRECTION_RATE = 0.5
_FRAMES_BETWEEN_SAMPLES = 5  # so that a small pool spans more than the last second
_FIRST_SAMPLE_CHANCE = 0.2
_LEAST_SCORE = 1e-3
_FIRST_MIXTURE_STEPS = 20  # the paper's first Gaussians are so broad that any patch fits them
_LEAST_SIGMA = 22.0  # grey levels; allows for a patch that lies between two cells


class NodeResponses(NamedTuple):
    """The filters' responses to a window, one entry for each node."""

    maps: Floats
    """Scores at every shift, above the background."""
    background: Floats
    """The median response. Training only ranks places, so a score means nothing without it."""
    expected: Floats
    """The mean score of the pool's samples, above the background."""


class Detection(NamedTuple):
    """A candidate for the object: its place in a window, and what was measured there."""

    window: FeatureWindow
    shift: Doubles
    """Rows and columns from the window's middle, with fractions."""
    box: Box
    sample: Sample
    template: Floats
    relative_scores: Floats
    """Each node's score as a share of its usual one."""
    weights: Floats
    """λ for each part."""


def _relative(weights: NDArray[np.floating]) -> Floats:
    """λ as a share of the largest, so that a change of the whole object silences no part."""
    return np.asarray(weights / max(float(weights.max()), 1e-30), np.float32)


class PartModel:
    def __init__(self, frame: Frame, box: Box, options: WeightedPartsOptions) -> None:
        self._options = options
        self._rng = rng = np.random.default_rng(options.seed)
        self.layout = CellLayout.fitting(box)
        positives = positive_windows(frame, box, self.layout, rng)
        window = self.search_window(frame, box)
        self.star, filters = first_filters(positives, window, self.layout, options, rng)
        self._svm = StructuredSVM(self.star, filters)
        self._at_rest = np.zeros((len(self.star), 2), np.int64)
        self._patch_lengths = self.star.rectangles[1:, 2:].prod(axis=1) * GREYS_A_SIDE**2

        seeds = [self._sample(positive, self._at_rest) for positive in positives]
        self._pool = SamplePool(seeds, options.pool_size, self.star.spans)
        self._mixtures = Mixtures(
            np.mean([seed.patches for seed in seeds], axis=0),
            rng,
            MixtureOptions(
                components=options.gaussians,
                start=options.mixture_start,
                rate=options.mixture_rate,
                least_sigma=_LEAST_SIGMA,
            ),
            self._patch_lengths.tolist(),
        )
        for seed in islice(cycle(seeds), _FIRST_MIXTURE_STEPS):
            self._mixtures.update(seed.patches, np.ones(options.parts, np.bool_))
        self._fit_svm(window, seeds[0])
        self._filters = self._svm.filters.copy()
        """A running mean of the SVM's filters, each of which fits its latest frame too closely."""
        self._updates = 0

    def search_window(self, frame: Frame, box: Box) -> FeatureWindow:
        """The search window around `box`."""
        return self.layout.extract(frame, box, self._options.search_cells)

    def responses(self, window: FeatureWindow) -> NodeResponses:
        """Eq. 1: every node's score at every place."""
        maps = self.star.responses(window.features, self._filters)
        flat = maps.reshape(len(maps), -1)
        middle = flat.shape[1] // 2
        background = np.partition(flat, middle, axis=1)[:, middle]
        expected = self.star.scores(self._filters, self._pool.mean) - background
        flat -= background[:, None]
        return NodeResponses(maps, background, np.maximum(expected, _LEAST_SCORE))

    def weight_maps(self, window: FeatureWindow, responses: NodeResponses) -> Floats:
        """Eq. 4 and 5: each part's λ at every place where its score is above the background."""
        if not self._options.part_weights:
            return np.ones_like(responses.maps[1:])
        scores = responses.maps[1:].reshape(self._options.parts, -1)
        places = np.argsort(scores <= 0, axis=1, kind="stable")[:, : scores.shape[1] // 2].copy()
        weights = np.zeros_like(scores)
        measured = self._mixtures.weights(self._grey_patches(window, places))
        np.put_along_axis(weights, places, _relative(measured), axis=1)
        return weights.reshape(responses.maps[1:].shape)

    def infer(
        self, responses: NodeResponses, weights: Floats, jump_cost: float
    ) -> tuple[Floats, Integers]:
        """Eq. 3 and 6: the score of each place of the root, and every node's place in the best.

        `jump_cost` is taken from the score for a shift of the box's mean side.
        """
        reach = self._options.search_cells
        costs = jump_cost * np.square(np.arange(-reach, reach + 1, dtype=np.float32) / CELLS_A_SIDE)
        maps = responses.maps.copy()
        maps[0] -= costs[:, None] + costs
        # Scores are clipped, or a low weight would improve a negative one.
        maps[1:] = weights * np.maximum(maps[1:], 0)
        return best_configuration(maps, self._svm.springs, self.star.slack)

    def measure(
        self,
        frame: Frame,
        window: FeatureWindow,
        responses: NodeResponses,
        shift: Doubles,
        displacement: Integers,
    ) -> Detection:
        """Sample the object afresh at `shift`, with the nodes displaced from their anchors."""
        box = self.layout.moved(window.box, *shift.tolist())
        close_up = self.layout.extract(frame, box, int(abs(displacement).max()) + 1)
        sample = self._sample(close_up, displacement)
        scores = self.star.scores(self._filters, sample.features) - responses.background
        weights = np.ones(self._options.parts, np.float32)
        if self._options.part_weights:
            weights[:] = self._mixtures.weights(sample.patches)
        template = self.layout.template(close_up)
        return Detection(window, shift, box, sample, template, scores / responses.expected, weights)

    def measure_given(self, frame: Frame, box: Box) -> Detection:
        """The object in a box that is known to be right."""
        window = self.search_window(frame, box)
        return self.measure(frame, window, self.responses(window), np.zeros(2), self._at_rest)

    def update_mixtures(self, detection: Detection, passed: Mask) -> None:
        """Eq. 7 and 8."""
        self._mixtures.update(detection.sample.patches, passed[1:])

    def update_pool(self, detection: Detection, passed: Mask) -> None:
        """Section 3.2.4: a part's new sample replaces the one that now has the least weight."""
        if self._updates % _FRAMES_BETWEEN_SAMPLES == 0:
            weighing = self._options.part_weights
            weights = self._mixtures.weights(self._pool.patches) if weighing else None
            self._pool.add(detection.sample, passed, weights)

    def update_filters(self, detection: Detection, passed: Mask) -> None:
        """Eq. 9 to 15: this frame's negatives, against this view or, by turns, an earlier one."""
        truth = detection.shift + np.vstack(((0, 0), detection.sample.displacement))
        losses = iou_losses(self.star.rectangles, truth, self._options.search_cells)
        weights = np.append(np.float32(1), _relative(detection.weights))
        training = TrainingWindow(detection.window.features, losses, weights, passed)
        self._svm.step(training, self._pool_sample() if self._updates % 2 else detection.sample)
        self._updates += 1
        self._average_filters(max(self._options.filter_rate, 1 / (self._updates + 1)))

    def fit_given(self, detection: Detection) -> None:
        """Learn a view that is known to be right, about as firmly as all before it together."""
        everything = np.ones(len(self.star), np.bool_)
        for _ in range(_STEPS_ON_A_GIVEN_BOX):
            self.update_mixtures(detection, everything)
        for _ in range(round(_CORRECTION_RATE * len(self._pool))):
            self._pool.add(detection.sample, everything, None)
        self._fit_svm(detection.window, detection.sample)
        self._average_filters(_CORRECTION_RATE)

    def part_boxes(self, box: Box, displacement: Integers) -> list[Box]:
        parts = self.star.rectangles[1:].copy()
        parts[:, :2] += displacement
        return [self.layout.covered(box, *part) for part in parts.tolist()]

    def _fit_svm(self, window: FeatureWindow, sample: Sample) -> None:
        """Train every node on an object that lies at rest in the middle of `window`."""
        nodes, reach = len(self.star), self._options.search_cells
        losses = iou_losses(self.star.rectangles, np.zeros((nodes, 2)), reach)
        training = TrainingWindow(
            window.features, losses, np.ones(nodes, np.float32), np.ones(nodes, np.bool_)
        )
        for _ in range(_STEPS_ON_A_GIVEN_BOX):
            self._svm.step(training, sample)

    def _pool_sample(self) -> Sample:
        first = self._rng.random() < _FIRST_SAMPLE_CHANCE
        return self._pool[0 if first else int(self._rng.integers(len(self._pool)))]

    def _average_filters(self, rate: float) -> None:
        self._filters += rate * (self._svm.filters - self._filters)

    def _sample(self, window: FeatureWindow, displacement: Integers) -> Sample:
        margin = self.star.margin(window.features)
        places = displacement + margin
        flat = places[1:, :1] * (2 * margin + 1) + places[1:, 1:]
        features = self.star.features(window.features, places)
        return Sample(features, displacement[1:], self._grey_patches(window, flat)[:, 0])

    def _grey_patches(self, window: FeatureWindow, places: Integers) -> Floats:
        grid = window.grey_cells()
        grey = patches(grid, self.star.inside(grid)[1:], places, self.star.margin(grid))
        normalise_patches(grey, self._patch_lengths)
        return grey
