"""Parts and filters from the first frame alone (the end of the paper's section 3.2.4)."""

import math

import numpy as np

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.learning.linear_svm import train_svm
from parttrack.learning.structured_svm import Star, iou_losses
from parttrack.trackers.wpm.options import WeightedPartsOptions
from parttrack.trackers.wpm.part_choice import Rectangle, choose_parts
from parttrack.trackers.wpm.window import CellLayout, FeatureWindow
from parttrack.vision.filter_responses import patches
from parttrack.vision.frame import Frame
from parttrack.vision.hog import CELL

PART_SLACK = 3
"""How many cells a part may stray from its anchor."""

_SHIFTED_POSITIVES = 8
_SHIFT_PIXELS = (1.0, 3.0)
_NEGATIVES = 50
_NEGATIVE_IOU = 0.2


def positive_windows(
    frame: Frame, box: Box, layout: CellLayout, rng: np.random.Generator
) -> list[FeatureWindow]:
    """The box itself, then copies shifted a little every way, each with a margin of one cell."""
    # Pixels of the window where those are the smaller, so that a small box stays on its object.
    unit = min(1.0, math.sqrt(box.area / (layout.height * layout.width)) / CELL)
    angles = np.linspace(0, 2 * math.pi, _SHIFTED_POSITIVES, endpoint=False)
    lengths = unit * rng.uniform(*_SHIFT_PIXELS, angles.size)
    shifted = map(box.shifted, lengths * np.cos(angles), lengths * np.sin(angles), strict=True)
    return [layout.extract(frame, place, 1) for place in (box, *shifted)]


def first_filters(
    positives: list[FeatureWindow],
    surroundings: FeatureWindow,
    layout: CellLayout,
    options: WeightedPartsOptions,
    rng: np.random.Generator,
) -> tuple[Star, Floats]:
    """Train the root, choose the parts where it is strong, and train them too."""
    reach, depth = options.search_cells, surroundings.features.shape[2]
    examples = np.array([window.features[1:-1, 1:-1] for window in positives])

    def train(node: Rectangle) -> Floats:
        top, left, rows, columns = node
        overlaps = 1 - iou_losses(np.array([node]), np.zeros((1, 2)), reach).ravel()
        # A short search may hold too few distant places: then the most distant ones serve.
        distant = max(int((overlaps < _NEGATIVE_IOU).sum()), _NEGATIVES)
        places = rng.choice(
            overlaps.argsort(kind="stable")[:distant], (1, _NEGATIVES), replace=False
        )
        inside = np.array([(top + reach, left + reach, rows, columns)])
        own = examples[:, top : top + rows, left : left + columns].reshape(len(examples), -1)
        return train_svm(own, patches(surroundings.features, inside, places, reach)[0])

    root = (0, 0, *layout.root)
    root_filter = train(root)
    cells = root_filter.reshape(*layout.root, depth)
    parts = choose_parts(cells, layout.body, options.parts, options.part_choice)
    star = Star(np.array([root, *parts]), depth, PART_SLACK)
    return star, np.concatenate([root_filter, *map(train, parts)])
