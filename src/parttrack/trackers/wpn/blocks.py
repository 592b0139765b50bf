"""The set of local feature blocks: their classifiers, selection, learning and replacement."""

from typing import TYPE_CHECKING

import numpy as np

from parttrack.learning.ferns import Ferns
from parttrack.learning.pn_learning import PNLearner
from parttrack.trackers.wpn.grid import BLOCK, FINE, Cells, Grid, Mask, Values
from parttrack.trackers.wpn.habit import Habit
from parttrack.vision.binary_patterns import BinaryPatterns, Leaves, integral_image
from parttrack.vision.resampling import Floats
from parttrack.vision.warps import Warps

if TYPE_CHECKING:
    from parttrack.trackers.wpn.detection import Search
    from parttrack.trackers.wpn.tracker import PNBlocksTracker

LESSON_MARGIN = 2
"""The margin, in units, that a picture to learn from needs for its warps."""

_FEATURE_SIDES = (0.15, 0.7)
_FIRST_WARPS = Warps(degrees=10, scale=0.01, shift=1, noise=5)
_LATER_WARPS = Warps(degrees=5, scale=0.01, shift=1, noise=5)
_SURE_POSITIVE, _SURE_NEGATIVE = 0.7, 0.3
_DOUBT = 2.0  # imagined negatives in each leaf, so that a look seen once is not yet trusted
_FAR = 3  # units from a block at which the N-expert calls a window background
_MOST_NEGATIVES = 400  # a frame, for all blocks together
_REHEARSED = 100  # first warps that are shown again among the first negatives
_FAMILIAR = 0.75  # the similarity that a spare needs, lest it be something in front
_LENIENCE = 0.002  # is taken off that for each frame of rest, so that a new look is accepted


class Blocks:
    """Every cell has a classifier. Those of the `active` cells are tracked and kept up to date."""

    def __init__(self, options: "PNBlocksTracker", grid: Grid) -> None:
        self._options, self._grid = options, grid
        self._rng = np.random.default_rng(options.seed)
        coarse = BinaryPatterns.random(
            self._rng, (BLOCK, BLOCK), options.ferns, options.features, _FEATURE_SIDES
        )
        # The same features at both resolutions, so that one classifier serves for both.
        fine = BinaryPatterns((FINE * BLOCK, FINE * BLOCK), FINE * coarse.rectangles)
        self._patterns = {1: coarse, FINE: fine}
        self.learners = [self._new_learner() for _ in range(grid.count)]
        self.active: Cells = np.arange(grid.count)
        self._last_look = np.zeros((options.ferns, grid.count), np.uint16)
        self._rest = np.zeros(grid.count)

    def scan(self, picture: Floats, zoom: int = 1) -> Leaves:
        return self._patterns[zoom].scan(integral_image(picture))

    def confidence_maps(self, scan: Leaves, side: int, zoom: int = 1) -> Floats:
        """Each active block's confidence (12) at `side` by `side` displacements from its cell."""
        maps = np.empty((len(self.active), side, side), np.float32)
        corners = (self._grid.corners * zoom).tolist()
        for cell, out in zip(self.active.tolist(), maps, strict=True):
            self.learners[cell].ferns.confidence_map(scan, tuple(corners[cell]), out)
        return maps

    def start(self, lesson: Floats, scan: Leaves, seen: Mask) -> None:
        """Teach every cell a box that the user gave, and select the blocks.

        `lesson` is a fine picture of the box, `scan` that of a search around it, and `seen` says
        which cells are inside the frame.
        """
        warps = self._warped(lesson, _FIRST_WARPS, self._options.first_warps)
        self._last_look, self._rest[:] = self._look(lesson), 0
        self._habit = Habit(self._last_look, 2 * self._options.features * self._options.ferns)
        rivalry = np.empty(self._grid.count)
        for cell, learner in enumerate(self.learners):
            background = self._background(scan, cell, np.zeros(2))
            look = self._last_look[:, cell, None]
            rivalry[cell] = self._patterns[1].similarity(look, background).max()
            if seen[cell]:
                learner.learn(warps[:, cell], background[:, :0], self._rng)
                learner.learn(warps[:, cell, :_REHEARSED], background, self._rng)
        self.active = select(rivalry, self.contrast(lesson), seen, self._options.blocks)

    def learn(self, lesson: Floats, search: "Search", valid: Mask, seen: Mask, worst: int) -> None:
        """Retrain the valid blocks on `lesson`, then try to replace block `worst` if it is not."""
        look = self._look(lesson)
        usual = seen & self._habit.observe(look)
        warps = self._warped(lesson, _LATER_WARPS, self._options.warps)
        taught = valid & usual[self.active]
        self._retrain(taught, warps, search)
        self._last_look[:, self.active[taught]] = look[:, self.active[taught]]
        self._rest += 1
        self._rest[self.active] = 0
        if self._options.replacement and not valid[worst]:
            self._replace(worst, look, usual, warps, search)

    def recognition(self, lesson: Floats) -> Values:
        """The active blocks' confidence in their own cells."""
        look = self._look(lesson)
        return np.array([self.learners[i].ferns.confidence(look[:, i]) for i in self.active], float)

    def contrast(self, lesson: Floats) -> Values:
        """The standard deviation of each block's window, in grey levels."""
        side = FINE * BLOCK
        corners = FINE * (self._grid.corners + LESSON_MARGIN)
        return np.array([lesson[y : y + side, x : x + side].std() for y, x in corners], float)

    def _retrain(self, taught: Mask, warps: Leaves, search: "Search") -> None:
        """The P-expert calls a block's warps positive; the N-expert, far responses negative."""
        maps = search.maps
        responds = (maps >= _SURE_NEGATIVE) & _far_from(search.shift, maps.shape[1])
        responds[~taught] = False
        found = np.flatnonzero(responds)
        thinned = found[:: len(found) // _MOST_NEGATIVES + 1]
        block, row, column = np.unravel_index(thinned, maps.shape)
        top, left = self._grid.corners[self.active[block]].T
        negatives = search.scan[:, top + row, left + column]
        ends = np.searchsorted(block, np.arange(len(maps) + 1)).tolist()
        for i in np.flatnonzero(taught).tolist():
            cell = self.active[i]
            self.learners[cell].learn(
                warps[:, cell], negatives[:, ends[i] : ends[i + 1]], self._rng
            )

    def _replace(
        self, block: int, look: Leaves, eligible: Mask, warps: Leaves, search: "Search"
    ) -> None:
        """Swap a block for the spare that looks most as it did when last used (17), if any does."""
        similarity = self._patterns[1].similarity(self._last_look, look) + _LENIENCE * self._rest
        similarity[self.active] = similarity[~eligible] = 0
        spare = int(similarity.argmax())
        if similarity[spare] >= _FAMILIAR:
            self.active[block], self._last_look[:, spare] = spare, look[:, spare]
            background = self._background(search.scan, spare, search.shift)
            self.learners[spare].learn(warps[:, spare], background, self._rng)

    def _new_learner(self) -> PNLearner:
        ferns = Ferns(
            self._patterns[1].fern_count,
            self._patterns[1].leaf_count,
            sure_positive=_SURE_POSITIVE,
            sure_negative=_SURE_NEGATIVE,
            doubt=_DOUBT,
        )
        return PNLearner(ferns, weighted=self._options.weighted)

    def _look(self, lesson: Floats) -> Leaves:
        corners = FINE * (self._grid.corners + LESSON_MARGIN)
        return self._patterns[FINE].at(integral_image(lesson), corners)

    def _warped(self, lesson: Floats, warps: Warps, count: int) -> Leaves:
        """Leaves by fern, cell and copy. The whole object is warped, as it would really turn."""
        rows, columns = lesson.shape
        shape = rows - 2 * FINE * LESSON_MARGIN, columns - 2 * FINE * LESSON_MARGIN
        copies = warps.draw(self._rng, lesson, (columns / 2, rows / 2), shape, count)
        leaves = self._patterns[FINE].of_patches(copies, FINE * self._grid.corners)
        return leaves.reshape(len(leaves), self._grid.count, count)

    def _background(self, scan: Leaves, cell: int, shift: Values) -> Leaves:
        """Every window in a cell's part of the scan that is far from the cell."""
        side = scan.shape[1] - self._grid.corners[-1, 0]
        top, left = self._grid.corners[cell]
        return scan[:, top : top + side, left : left + side][:, _far_from(shift, side)]


def select(rivalry: Values, contrast: Values, seen: Mask, count: int) -> Cells:
    """The `count` cells that are least like any other window.

    Noise alone makes a flat cell unlike the rest, so those come late, and unseen cells last.
    """
    flat = contrast**2 < np.median(contrast**2) / 2
    return np.sort(np.lexsort((rivalry, flat, ~seen))[:count])


def _far_from(shift: Values, side: int) -> Mask:
    far_x, far_y = np.abs(np.arange(side) - side // 2 - shift[:, None]) >= _FAR
    return np.asarray(far_y[:, None] | far_x)
