"""The paper's Algorithm 1."""

import math
from collections.abc import Sequence

import numpy as np

from parttrack.arrays import Doubles, Mask
from parttrack.geometry import Box, is_taken
from parttrack.trackers.boxes import LARGEST_IN_FRAMES
from parttrack.trackers.result import Part, Result, State
from parttrack.trackers.wpn.blocks import WARP_MARGIN, Blocks, Scan
from parttrack.trackers.wpn.detection import BlockMatches, match_blocks, search
from parttrack.trackers.wpn.grid import (
    CELL,
    FINE,
    BlockGrid,
    in_view,
    locate_object,
    offsets,
)
from parttrack.trackers.wpn.motion import BlockFlow, FlowImage, follow_blocks
from parttrack.trackers.wpn.options import PNBlocksOptions
from parttrack.vision.frame import Frame

_LEAST_SIDE = 8.0  # pixels: a thinner object is tracked with some of its surroundings
_MOMENTUM = 0.5  # the share of the last step that the next is expected to repeat
_FULL_CONFIDENCE = 0.7  # what a block's classifier gives a view that it knows well
_FULL_CONTRAST = 4.0  # grey levels: a given box with less is reported with less confidence
_FLOW_TOLERANCE = 1.0  # units between a block's flow and its detection
_CONFIRMED_THRESHOLD = 0.6  # scales the threshold of a block on which the two agree

# The share of valid blocks that is needed near the last box, elsewhere, and for `tracking`.
_VALID_NEARBY, _VALID_ELSEWHERE, _VALID_UNOCCLUDED = 0.2, 0.35, 0.7
# Thresholds on the blocks' mean confidence at the best shift.
_LOST_BELOW, _WIDEN_BELOW, _WIDE_ACCEPTED_ABOVE = 0.15, 0.22, 0.3
# Both limits are lowered by this factor while the object is partly occluded.
_OCCLUDED_FACTOR = 0.7
_NEARBY_IOU, _STILL_IOU = 0.4, 0.9


class BlockEngine:
    """All sampling comes before any change of state, so a bad frame leaves no trace."""

    result: Result

    def __init__(self, options: PNBlocksOptions, frame: Frame, box: Box) -> None:
        self._options = options
        self.grid = BlockGrid(_padded(box), options.cells)
        self.blocks = Blocks(options, self.grid)
        self._reach = math.ceil(options.reach * CELL * math.sqrt(self.grid.count))
        self.correct(frame, box)

    def correct(self, frame: Frame, box: Box) -> None:
        grid, padded = self.grid, _padded(box)
        picture = grid.picture(frame, padded, self._reach)
        crop = grid.picture(frame, padded, WARP_MARGIN, FINE)
        cells = grid.cells(padded)
        seen = in_view(cells, frame)
        self.blocks.fit(crop, self.blocks.scan(picture), seen)
        # Blocks that began outside the frame know nothing, and must not count against the rest.
        self._trained_blocks = max(int(seen[self.blocks.active].sum()), 1)
        self._box, self._padding = padded, (padded.w / box.w, padded.h / box.h)
        self._view, self._velocity = (
            FlowImage(picture, grid.region(padded, self._reach)),
            np.zeros(2),
        )
        contrast = min(float(self.blocks.contrast(crop).max()) / _FULL_CONTRAST, 1.0) ** 2
        confidence = contrast * self.blocks.own_confidence(crop)
        self.result = _result(box, State.TRACKING, cells[self.blocks.active], confidence)

    def update(self, frame: Frame, hint: Box | None, avoid: Sequence[Box]) -> None:
        expected = self._expect(hint)
        view, motion = self._flow(frame, expected)
        found = self._search(frame, view, expected, motion, avoid)
        matches = match_blocks(self.blocks, self.grid, frame, found.box, self._options.resize)
        valid = self._validate(frame, found, matches, motion)
        state = self._state(found, valid)
        if state is State.LOST:
            box, places = self._box, self.grid.cells(self._box)[self.blocks.active]
        else:
            box, places = self._locate(frame, found, matches, valid)
            if motion.is_still and box.iou(self._box) > _STILL_IOU:
                # The votes would shake a box at rest. Keeping its view lets slow change add up.
                box, view = self._box, self._view
            self._learn(frame, box, found, matches, valid)
        self._advance(box, view, state, places, matches.confidence * valid)
        if hint is not None:  # a jump to a hint is no velocity
            self._velocity = np.zeros(2)

    def _expect(self, hint: Box | None) -> Box:
        if hint is not None:
            return self._box.centred_on(hint)
        return self._box.shifted(*_MOMENTUM * self._velocity)

    def _flow(self, frame: Frame, expected: Box) -> tuple[FlowImage, BlockFlow]:
        grid, active = self.grid, self.blocks.active
        view = FlowImage(
            grid.picture(frame, expected, self._reach), grid.region(expected, self._reach)
        )
        if not self.result.found:  # flow would follow whatever took the object's place
            nothing = np.zeros(len(active), bool)
            return view, BlockFlow(np.zeros((len(active), 2)), nothing, is_still=False)
        centres = grid.cells(self._box)[active, :2]
        ahead = centres + np.subtract(expected.centre, self._box.centre)
        return view, follow_blocks(self._view, view, centres, ahead)

    def _search(
        self, frame: Frame, view: FlowImage, expected: Box, motion: BlockFlow, avoid: Sequence[Box]
    ) -> Scan:
        def is_avoided(box: Box) -> bool:
            if not avoid or (self.result.found and is_taken(box, [self._box])):
                return False
            return is_taken(box, avoid)

        blocks, grid = self.blocks, self.grid
        near = search(blocks, grid, view.pyramid.level(0), expected, motion.shifts, is_avoided)
        if near.support >= _WIDEN_BELOW * self._trained_blocks:
            return near
        picture = grid.picture(frame, expected, 2 * self._reach)
        far = search(blocks, grid, picture, expected, motion.shifts, is_avoided)
        return far if far.support >= _WIDE_ACCEPTED_ABOVE * self._trained_blocks else near

    def _validate(
        self, frame: Frame, found: Scan, matches: BlockMatches, motion: BlockFlow
    ) -> Mask:
        disagreement = np.abs(found.shift + matches.shifts - motion.shifts).max(axis=1)
        confirmed = motion.followed & (disagreement < _FLOW_TOLERANCE)
        needed = self._options.threshold * np.where(confirmed, _CONFIRMED_THRESHOLD, 1)
        seen = in_view(self.grid.cells(found.box)[self.blocks.active], frame)
        return seen & (matches.confidence > needed)

    def _state(self, found: Scan, valid: Mask) -> State:
        share = np.count_nonzero(valid) / self._trained_blocks
        is_near = found.box.iou(self._box) > _NEARBY_IOU
        factor = _OCCLUDED_FACTOR if is_near and self.result.state is State.OCCLUDED else 1.0
        needed = _VALID_NEARBY if is_near else _VALID_ELSEWHERE
        if share < factor * needed or found.support < factor * _LOST_BELOW * self._trained_blocks:
            return State.LOST
        return State.TRACKING if share >= _VALID_UNOCCLUDED else State.OCCLUDED

    def _locate(
        self, frame: Frame, found: Scan, matches: BlockMatches, valid: Mask
    ) -> tuple[Box, Doubles]:
        """The object's box from the valid blocks, and the blocks' own boxes."""
        weights = matches.confidence * valid
        # The offsets grow with the object, or a block at its edge would pull the centre aside.
        layout = found.box.scaled(float(weights @ matches.sizes / weights.sum()))
        places = self.grid.cells(layout)[self.blocks.active]
        to_object = offsets(layout, places)  # (14)
        places[:, :2] += matches.shifts * self.grid.unit(layout)
        places[:, 2:] *= matches.sizes[:, None] * (found.box.w / layout.w)
        box = locate_object(places, to_object, weights)  # (15), (16)
        too_small = min(box.w, box.h) < _LEAST_SIDE / 2
        too_large = max(box.w / frame.width, box.h / frame.height) > LARGEST_IN_FRAMES
        if too_small or too_large or not self._options.resize:
            box = self._box.centred_on(box)
        return box, places

    def _learn(
        self, frame: Frame, box: Box, found: Scan, matches: BlockMatches, valid: Mask
    ) -> None:
        """Snap the blocks to their cells of the new box, retrain them and replace at most one."""
        crop = self.grid.picture(frame, box, WARP_MARGIN, FINE)
        worst = int(np.argmin(matches.confidence + valid))
        self.blocks.learn(crop, found, valid, in_view(self.grid.cells(box), frame), worst)
        self._trained_blocks = max(self._trained_blocks, int(valid.sum()))

    def _advance(
        self, box: Box, view: FlowImage, state: State, places: Doubles, confidence: Doubles
    ) -> None:
        moved = np.subtract(box.centre, self._box.centre)
        self._velocity = moved if self.result.found else np.zeros(2)
        self._box, self._view = box, view
        shown = box.scaled(1 / self._padding[0], 1 / self._padding[1])
        self.result = _result(shown, state, places, confidence)


def _padded(box: Box) -> Box:
    return Box.around(*box.centre, max(box.w, _LEAST_SIDE), max(box.h, _LEAST_SIDE))


def _result(box: Box, state: State, places: Doubles, confidence: Doubles) -> Result:
    weights = np.minimum(confidence / _FULL_CONFIDENCE, 1).tolist()
    boxes = (Box(x - w / 2, y - h / 2, w, h) for x, y, w, h in places.tolist())
    return Result(
        box, state, sum(weights) / len(weights), tuple(map(Part, boxes, weights, strict=True))
    )
