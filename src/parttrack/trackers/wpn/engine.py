"""The paper's Algorithm 1."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from parttrack.geometry import Box, is_taken
from parttrack.trackers.boxes import LARGEST_IN_FRAMES
from parttrack.trackers.result import Part, Result, State
from parttrack.trackers.wpn.blocks import LESSON_MARGIN, Blocks
from parttrack.trackers.wpn.detection import Search, Sightings, search, sight
from parttrack.trackers.wpn.grid import (
    CELL,
    FINE,
    Grid,
    Mask,
    Values,
    in_view,
    locate_object,
    offsets,
)
from parttrack.trackers.wpn.motion import Motion, View, follow_blocks
from parttrack.vision.frame import Frame

if TYPE_CHECKING:
    from parttrack.trackers.wpn.tracker import PNBlocksTracker

_LEAST_SIDE = 8.0  # pixels: a thinner object is tracked with some of its surroundings
_MOMENTUM = 0.5  # the share of the last step that the next is expected to repeat
_FULL_CONFIDENCE = 0.7  # what a block's classifier gives a view that it knows well
_FULL_CONTRAST = 4.0  # grey levels: a given box with less is reported with less confidence
_AGREEMENT = 1.0  # units between a block's flow and its detection
_VOUCHED = 0.6  # the share of the threshold that is asked of a block on which the two agree

# Shares of the blocks that must be valid.
_TO_STAY_FOUND, _TO_LEAP, _TO_BE_CLEAR = 0.2, 0.35, 0.7
# The blocks' mean confidence in a search.
_LEAST, _WEAK, _CONVINCING = 0.15, 0.22, 0.3
# Less of both is asked of an object that is slipping behind something than of one that vanishes.
_EASE = 0.7
# Overlaps of two boxes.
_NEAR, _SAME = 0.4, 0.9


class BlockEngine:
    """All sampling comes before any change of state, so a bad frame leaves no trace."""

    result: Result

    def __init__(self, options: "PNBlocksTracker", frame: Frame, box: Box) -> None:
        self._options = options
        self.grid = Grid(_padded(box), options.cells)
        self.blocks = Blocks(options, self.grid)
        self._reach = math.ceil(options.reach * CELL * math.sqrt(self.grid.count))
        self.correct(frame, box)

    def correct(self, frame: Frame, box: Box) -> None:
        grid, padded = self.grid, _padded(box)
        picture = grid.picture(frame, padded, self._reach)
        lesson = grid.picture(frame, padded, LESSON_MARGIN, FINE)
        cells = grid.cells(padded)
        seen = in_view(cells, frame)
        self.blocks.start(lesson, self.blocks.scan(picture), seen)
        # Blocks that began outside the frame know nothing, and must not count against the rest.
        self._voters = max(int(seen[self.blocks.active].sum()), 1)
        self._box, self._padding = padded, (padded.w / box.w, padded.h / box.h)
        self._view, self._velocity = View(picture, grid.region(padded, self._reach)), np.zeros(2)
        clarity = min(float(self.blocks.contrast(lesson).max()) / _FULL_CONTRAST, 1.0) ** 2
        confidence = clarity * self.blocks.recognition(lesson)
        self.result = _result(box, State.TRACKING, cells[self.blocks.active], confidence)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        expected = self._expect(hint)
        view, motion = self._flow(frame, expected)
        found = self._search(frame, view, expected, motion, avoid)
        sightings = sight(self.blocks, self.grid, frame, found.box, self._options.resize)
        valid = self._validate(frame, found, sightings, motion)
        state = self._judge(found, valid)
        if state is State.LOST:
            box, places = self._box, self.grid.cells(self._box)[self.blocks.active]
        else:
            box, places = self._locate(frame, found, sightings, valid)
            if motion.is_still and box.iou(self._box) > _SAME:
                # The votes would shake a box at rest. Keeping its view lets slow change add up.
                box, view = self._box, self._view
            self._learn(frame, box, found, sightings, valid)
        self._advance(box, view, state, places, sightings.confidence * valid)
        if hint is not None:  # a jump to a hint is no velocity
            self._velocity = np.zeros(2)

    def _expect(self, hint: Box | None) -> Box:
        if hint is not None:
            return Box.around(*hint.centre, self._box.w, self._box.h)
        return self._box.shifted(*_MOMENTUM * self._velocity)

    def _flow(self, frame: Frame, expected: Box) -> tuple[View, Motion]:
        grid, active = self.grid, self.blocks.active
        view = View(grid.picture(frame, expected, self._reach), grid.region(expected, self._reach))
        if not self.result.found:  # flow would follow whatever took the object's place
            nothing = np.zeros(len(active), bool)
            return view, Motion(np.zeros((len(active), 2)), nothing, is_still=False)
        centres = grid.cells(self._box)[active, :2]
        ahead = centres + np.subtract(expected.centre, self._box.centre)
        return view, follow_blocks(self._view, view, centres, ahead)

    def _search(
        self, frame: Frame, view: View, expected: Box, motion: Motion, avoid: Sequence[Box]
    ) -> Search:
        def is_barred(box: Box) -> bool:
            if not avoid or (self.result.found and is_taken(box, [self._box])):
                return False
            return is_taken(box, avoid)

        blocks, grid = self.blocks, self.grid
        near = search(blocks, grid, view.pyramid.level(0), expected, motion.shifts, is_barred)
        if near.support >= _WEAK * self._voters:
            return near
        picture = grid.picture(frame, expected, 2 * self._reach)
        far = search(blocks, grid, picture, expected, motion.shifts, is_barred)
        return far if far.support >= _CONVINCING * self._voters else near

    def _validate(self, frame: Frame, found: Search, sightings: Sightings, motion: Motion) -> Mask:
        disagreement = np.abs(found.shift + sightings.shifts - motion.shifts).max(axis=1)
        vouched = motion.followed & (disagreement < _AGREEMENT)
        needed = self._options.threshold * np.where(vouched, _VOUCHED, 1)
        seen = in_view(self.grid.cells(found.box)[self.blocks.active], frame)
        return seen & (sightings.confidence > needed)

    def _judge(self, found: Search, valid: Mask) -> State:
        share = np.count_nonzero(valid) / self._voters
        is_near = found.box.iou(self._box) > _NEAR
        ease = _EASE if is_near and self.result.state is State.OCCLUDED else 1.0
        needed = _TO_STAY_FOUND if is_near else _TO_LEAP
        if share < ease * needed or found.support < ease * _LEAST * self._voters:
            return State.LOST
        return State.TRACKING if share >= _TO_BE_CLEAR else State.OCCLUDED

    def _locate(
        self, frame: Frame, found: Search, sightings: Sightings, valid: Mask
    ) -> tuple[Box, Values]:
        """The object's box from the valid blocks, and the blocks' own boxes."""
        weights = sightings.confidence * valid
        # The offsets grow with the object, or a block at its edge would pull the centre aside.
        layout = found.box.scaled(float(weights @ sightings.sizes / weights.sum()))
        places = self.grid.cells(layout)[self.blocks.active]
        to_object = offsets(layout, places)  # (14)
        places[:, :2] += sightings.shifts * self.grid.unit(layout)
        places[:, 2:] *= sightings.sizes[:, None] * (found.box.w / layout.w)
        box = locate_object(places, to_object, weights)  # (15), (16)
        too_small = min(box.w, box.h) < _LEAST_SIDE / 2
        too_large = max(box.w / frame.width, box.h / frame.height) > LARGEST_IN_FRAMES
        if too_small or too_large or not self._options.resize:
            box = Box.around(*box.centre, self._box.w, self._box.h)
        return box, places

    def _learn(
        self, frame: Frame, box: Box, found: Search, sightings: Sightings, valid: Mask
    ) -> None:
        """Snap the blocks to their cells of the new box, retrain them and replace at most one."""
        lesson = self.grid.picture(frame, box, LESSON_MARGIN, FINE)
        worst = int(np.argmin(sightings.confidence + valid))
        self.blocks.learn(lesson, found, valid, in_view(self.grid.cells(box), frame), worst)
        self._voters = max(self._voters, int(valid.sum()))

    def _advance(
        self, box: Box, view: View, state: State, places: Values, confidence: Values
    ) -> None:
        moved = np.subtract(box.centre, self._box.centre)
        self._velocity = moved if self.result.found else np.zeros(2)
        self._box, self._view = box, view
        shown = box.scaled(1 / self._padding[0], 1 / self._padding[1])
        self.result = _result(shown, state, places, confidence)


def _padded(box: Box) -> Box:
    return Box.around(*box.centre, max(box.w, _LEAST_SIDE), max(box.h, _LEAST_SIDE))


def _result(box: Box, state: State, places: Values, confidence: Values) -> Result:
    weights = np.minimum(confidence / _FULL_CONFIDENCE, 1).tolist()
    boxes = (Box(x - w / 2, y - h / 2, w, h) for x, y, w, h in places.tolist())
    return Result(box, state, sum(weights) / len(weights), tuple(map(Part, boxes, weights)))
