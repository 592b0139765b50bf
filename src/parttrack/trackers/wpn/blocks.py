"""The set of local feature blocks: their classifiers, selection, learning and replacement."""

from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles, Floats, Integers, Mask
from parttrack.geometry import Box
from parttrack.learning.ferns import Ferns
from parttrack.learning.pn_learning import PNLearner
from parttrack.trackers.wpn.grid import BLOCK, FINE, BlockGrid
from parttrack.trackers.wpn.occlusion import OcclusionDetector
from parttrack.trackers.wpn.options import PNBlocksOptions
from parttrack.vision.binary_patterns import BinaryPatterns, Leaves, integral_image
from parttrack.vision.warps import Warps

WARP_MARGIN = 2
"""The margin, in units, that a picture to learn from needs for its warps."""

_FEATURE_SIDES = (0.15, 0.7)
_FIRST_WARPS = Warps(degrees=10, scale=0.01, shift=1, noise=5)
_LATER_WARPS = Warps(degrees=5, scale=0.01, shift=1, noise=5)
_SURE_POSITIVE, _SURE_NEGATIVE = 0.7, 0.3
_PRIOR_NEGATIVES = 2.0  # in each leaf, so that an appearance seen once is not yet trusted
_FAR = 3  # units from a block at which the N-expert calls a window background
_MOST_NEGATIVES = 400  # a frame, for all blocks together
_REPLAYED_WARPS = 100  # first warps that are shown again among the first negatives
_SPARE_SIMILARITY = 0.75  # a spare that is less like its old self may be occluded
_SIMILARITY_DECAY = 0.002  # lowers that limit on each unused frame, as appearance changes


class Scan(NamedTuple):
    """The blocks' confidence around a box, and the best place for all of them together."""

    leaves: Leaves
    maps: Floats
    shift: Doubles
    """The best displacement (x, y), in units."""
    box: Box
    support: float
    """The sum of the blocks' confidence there."""


class Blocks:
    """Every cell has a classifier. Those of the `active` cells are tracked and kept up to date."""

    def __init__(self, options: PNBlocksOptions, grid: BlockGrid) -> None:
        self._options, self._grid = options, grid
        self._rng = np.random.default_rng(options.seed)
        coarse = BinaryPatterns.random(
            self._rng, (BLOCK, BLOCK), options.ferns, options.features, _FEATURE_SIDES
        )
        # The same features at both resolutions, so that one classifier serves for both.
        fine = BinaryPatterns((FINE * BLOCK, FINE * BLOCK), FINE * coarse.rectangles)
        self._patterns = {1: coarse, FINE: fine}
        self.learners = [self._new_learner() for _ in range(grid.count)]
        self.active: Integers = np.arange(grid.count)
        self._last_descriptors = np.zeros((options.ferns, grid.count), np.uint16)
        self._frames_unused = np.zeros(grid.count)

    def scan(self, picture: Floats, zoom: int = 1) -> Leaves:
        return self._patterns[zoom].scan(integral_image(picture))

    def confidence_maps(self, leaves: Leaves, side: int, zoom: int = 1) -> Floats:
        """Each active block's confidence (12) at `side` by `side` displacements from its cell."""
        maps = np.empty((len(self.active), side, side), np.float32)
        corners = (self._grid.corners * zoom).tolist()
        for cell, out in zip(self.active.tolist(), maps, strict=True):
            self.learners[cell].ferns.confidence_map(leaves, tuple(corners[cell]), out)
        return maps

    def fit(self, crop: Floats, leaves: Leaves, seen: Mask) -> None:
        """Train every cell on a box that the user gave, and select the blocks.

        `crop` is a fine picture of the box, `leaves` the scan of a search around it, and `seen`
        says which cells are inside the frame.
        """
        warps = self._warped(crop, _FIRST_WARPS, self._options.first_warps)
        self._last_descriptors, self._frames_unused[:] = self._describe(crop), 0
        self._occlusion = OcclusionDetector(
            self._last_descriptors, 2 * self._options.features * self._options.ferns
        )
        ambiguity = np.empty(self._grid.count)
        for cell, learner in enumerate(self.learners):
            background = self._background(leaves, cell, np.zeros(2))
            descriptors = self._last_descriptors[:, cell, None]
            ambiguity[cell] = self._patterns[1].similarity(descriptors, background).max()
            if seen[cell]:
                learner.learn(warps[:, cell], background[:, :0], self._rng)
                learner.learn(warps[:, cell, :_REPLAYED_WARPS], background, self._rng)
        self.active = select(ambiguity, self.contrast(crop), seen, self._options.blocks)

    def learn(self, crop: Floats, scan: Scan, valid: Mask, seen: Mask, worst: int) -> None:
        """Retrain the valid blocks on `crop`, then try to replace block `worst` if it is not."""
        descriptors = self._describe(crop)
        unoccluded = seen & self._occlusion.observe(descriptors)
        warps = self._warped(crop, _LATER_WARPS, self._options.warps)
        training = valid & unoccluded[self.active]
        self._retrain(training, warps, scan)
        self._last_descriptors[:, self.active[training]] = descriptors[:, self.active[training]]
        self._frames_unused += 1
        self._frames_unused[self.active] = 0
        if self._options.replacement and not valid[worst]:
            self._replace(worst, descriptors, unoccluded, warps, scan)

    def own_confidence(self, crop: Floats) -> Doubles:
        """The active blocks' confidence in their own cells."""
        descriptors = self._describe(crop)
        return np.array(
            [self.learners[i].ferns.confidence(descriptors[:, i]) for i in self.active], float
        )

    def contrast(self, crop: Floats) -> Doubles:
        """The standard deviation of each block's window, in grey levels."""
        side = FINE * BLOCK
        corners = FINE * (self._grid.corners + WARP_MARGIN)
        return np.array([crop[y : y + side, x : x + side].std() for y, x in corners], float)

    def _retrain(self, training: Mask, warps: Leaves, scan: Scan) -> None:
        """The P-expert calls a block's warps positive; the N-expert, far responses negative."""
        maps = scan.maps
        responds = (maps >= _SURE_NEGATIVE) & _far_from(scan.shift, maps.shape[1])
        responds[~training] = False
        found = np.flatnonzero(responds)
        thinned = found[:: len(found) // _MOST_NEGATIVES + 1]
        block, row, column = np.unravel_index(thinned, maps.shape)
        top, left = self._grid.corners[self.active[block]].T
        negatives = scan.leaves[:, top + row, left + column]
        ends = np.searchsorted(block, np.arange(len(maps) + 1)).tolist()
        for i in np.flatnonzero(training).tolist():
            cell = self.active[i]
            self.learners[cell].learn(
                warps[:, cell], negatives[:, ends[i] : ends[i + 1]], self._rng
            )

    def _replace(
        self, block: int, descriptors: Leaves, eligible: Mask, warps: Leaves, scan: Scan
    ) -> None:
        """Swap a block for the spare that looks most as it did when last used (17), if any does."""
        similarity = (
            self._patterns[1].similarity(self._last_descriptors, descriptors)
            + _SIMILARITY_DECAY * self._frames_unused
        )
        similarity[self.active] = similarity[~eligible] = 0
        spare = int(similarity.argmax())
        if similarity[spare] >= _SPARE_SIMILARITY:
            self.active[block], self._last_descriptors[:, spare] = spare, descriptors[:, spare]
            background = self._background(scan.leaves, spare, scan.shift)
            self.learners[spare].learn(warps[:, spare], background, self._rng)

    def _new_learner(self) -> PNLearner:
        ferns = Ferns(
            self._patterns[1].fern_count,
            self._patterns[1].leaf_count,
            sure_positive=_SURE_POSITIVE,
            sure_negative=_SURE_NEGATIVE,
            prior_negatives=_PRIOR_NEGATIVES,
        )
        return PNLearner(ferns, weighted=self._options.weighted)

    def _describe(self, crop: Floats) -> Leaves:
        corners = FINE * (self._grid.corners + WARP_MARGIN)
        return self._patterns[FINE].at(integral_image(crop), corners)

    def _warped(self, crop: Floats, warps: Warps, count: int) -> Leaves:
        """Leaves by fern, cell and copy. The whole object is warped, as it would really turn."""
        rows, columns = crop.shape
        shape = rows - 2 * FINE * WARP_MARGIN, columns - 2 * FINE * WARP_MARGIN
        copies = warps.draw(self._rng, crop, (columns / 2, rows / 2), shape, count)
        leaves = self._patterns[FINE].of_patches(copies, FINE * self._grid.corners)
        return leaves.reshape(len(leaves), self._grid.count, count)

    def _background(self, leaves: Leaves, cell: int, shift: Doubles) -> Leaves:
        """Every window in a cell's part of the scan that is far from the cell."""
        side = leaves.shape[1] - self._grid.corners[-1, 0]
        top, left = self._grid.corners[cell]
        return leaves[:, top : top + side, left : left + side][:, _far_from(shift, side)]


def select(ambiguity: Doubles, contrast: Doubles, seen: Mask, count: int) -> Integers:
    """The `count` cells that are least like any other window.

    Noise alone makes a flat cell unlike the rest, so those come late, and unseen cells last.
    """
    flat = contrast**2 < np.median(contrast**2) / 2
    return np.sort(np.lexsort((ambiguity, flat, ~seen))[:count])


def _far_from(shift: Doubles, side: int) -> Mask:
    far_x, far_y = np.abs(np.arange(side) - side // 2 - shift[:, None]) >= _FAR
    return np.asarray(far_y[:, None] | far_x)
