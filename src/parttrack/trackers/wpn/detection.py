"""Finding the blocks: first the shift on which they agree, then each one's own place and size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parttrack.arrays import Doubles, Floats
from parttrack.geometry import Box
from parttrack.trackers.wpn.blocks import Blocks, Scan
from parttrack.trackers.wpn.grid import CELL, FINE, BlockGrid
from parttrack.vision.frame import Frame

_SIZE_STEP = 1.06
_SIZE_GAIN = 0.5  # the share of a block's vote on size that one frame acts on
_FLOW_WEIGHT = 0.3  # the most confidence that a window loses by lying far from the flow's answer
_FLOW_WIDTH = 6.0  # units at which it has lost half of that
_SLACK = 1  # units by which a block may stray from the agreed shift
_OWN_SHARPNESS, _SHARED_SHARPNESS = 10.0, 16.0
_MOST_PEAKS_TRIED = 3


class BlockMatches(NamedTuple):
    """Where each active block was found."""

    shifts: Doubles
    """Displacements from its cell, in units."""
    sizes: Doubles
    """Its size, as a multiple of its cell's."""
    confidence: Doubles


def search(
    blocks: Blocks,
    grid: BlockGrid,
    picture: Floats,
    box: Box,
    flow: Doubles,
    is_avoided: Callable[[Box], bool],
) -> Scan:
    """Scan a `picture` around `box`, favouring for each block the windows near its `flow`."""
    scan = blocks.scan(picture)
    side = scan.shape[1] - CELL * (grid.rows - 1)
    maps = blocks.confidence_maps(scan, side)
    steps = np.arange(side) - side // 2
    near = (1 / (1 + ((steps - flow[:, :, None]) / _FLOW_WIDTH) ** 2)).astype(np.float32)
    total = maps.sum(axis=0)
    favoured = np.einsum("by,byx->yx", near[:, 1], maps * near[:, None, 0])
    score = (1 - _FLOW_WEIGHT) * total + _FLOW_WEIGHT * favoured
    for _ in range(_MOST_PEAKS_TRIED):
        row, column = divmod(int(score.argmax()), side)
        shift = np.array([steps[column], steps[row]], float)
        found = box.shifted(*shift * grid.unit(box))
        if not is_avoided(found):
            return Scan(scan, maps, shift, found, float(total[row, column]))
        score[max(row - CELL, 0) : row + CELL, max(column - CELL, 0) : column + CELL] = -1
    return Scan(scan, maps, shift, found, 0.0)


def match_blocks(
    blocks: Blocks, grid: BlockGrid, frame: Frame, box: Box, resize: bool
) -> BlockMatches:
    """Search finely for each block near its cell of `box`, at three sizes if `resize`.

    A block's answer is the mean of its windows, weighted steeply by its own confidence and by
    that of all the blocks: one that lies on a plain edge then slides no farther than the rest.
    """
    sizes = np.array([-1.0, 0.0, 1.0] if resize else [0.0])
    side = 2 * FINE * _SLACK + 1
    pictures = (grid.picture(frame, box.scaled(_SIZE_STEP**k), _SLACK, FINE) for k in sizes)
    maps = np.array([blocks.confidence_maps(blocks.scan(p, FINE), side, FINE) for p in pictures])
    maps = maps.transpose(1, 0, 2, 3).reshape(len(blocks.active), -1)
    confidence = maps.max(axis=1)
    reliability = confidence**2 + 1e-6
    shared = reliability @ maps / reliability.sum()
    weights = np.exp(_OWN_SHARPNESS * maps + _SHARED_SHARPNESS * shared, dtype=float)
    windows = np.indices((len(sizes), side, side)).reshape(3, -1).T[:, ::-1]
    means = weights @ windows / weights.sum(axis=1, keepdims=True)
    votes = _SIZE_STEP ** (_SIZE_GAIN * (means[:, 2] + sizes[0]))
    return BlockMatches(means[:, :2] / FINE - _SLACK, votes, confidence.astype(float))
