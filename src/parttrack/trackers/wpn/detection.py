"""Finding the blocks: first the shift on which they agree, then each one's own place and size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parttrack.geometry import Box
from parttrack.trackers.wpn.blocks import Blocks
from parttrack.trackers.wpn.grid import CELL, FINE, Grid, Values
from parttrack.vision.binary_patterns import Leaves
from parttrack.vision.frame import Frame
from parttrack.vision.resampling import Floats

_SIZE_STEP = 1.06
_SIZE_GAIN = 0.5  # the share of a block's vote on size that one frame acts on
_FLOW_WEIGHT = 0.3  # the most confidence that a window loses by lying far from the flow's answer
_FLOW_WIDTH = 6.0  # units at which it has lost half of that
_SLACK = 1  # units by which a block may stray from the agreed shift
_OWN_SHARPNESS, _SHARED_SHARPNESS = 10.0, 16.0
_MOST_VETOES = 3


class Search(NamedTuple):
    """The blocks' confidence around a box, and the best place for all of them together."""

    scan: Leaves
    maps: Floats
    shift: Values
    """The best displacement (x, y), in units."""
    box: Box
    support: float
    """The sum of the blocks' confidence there."""


class Sightings(NamedTuple):
    """Where each active block was found."""

    shifts: Values
    """Displacements from its cell, in units."""
    sizes: Values
    """Its size, as a multiple of its cell's."""
    confidence: Values


def search(
    blocks: Blocks,
    grid: Grid,
    picture: Floats,
    box: Box,
    flow: Values,
    is_barred: Callable[[Box], bool],
) -> Search:
    """Scan a `picture` around `box`, favouring for each block the windows near its `flow`."""
    scan = blocks.scan(picture)
    side = scan.shape[1] - CELL * (grid.rows - 1)
    maps = blocks.confidence_maps(scan, side)
    steps = np.arange(side) - side // 2
    near = (1 / (1 + ((steps - flow[:, :, None]) / _FLOW_WIDTH) ** 2)).astype(np.float32)
    total = maps.sum(axis=0)
    favoured = np.einsum("by,byx->yx", near[:, 1], maps * near[:, None, 0])
    score = (1 - _FLOW_WEIGHT) * total + _FLOW_WEIGHT * favoured
    for _ in range(_MOST_VETOES):
        row, column = divmod(int(score.argmax()), side)
        shift = np.array([steps[column], steps[row]], float)
        found = box.shifted(*shift * grid.unit(box))
        if not is_barred(found):
            return Search(scan, maps, shift, found, float(total[row, column]))
        score[max(row - CELL, 0) : row + CELL, max(column - CELL, 0) : column + CELL] = -1
    return Search(scan, maps, shift, found, 0.0)


def sight(blocks: Blocks, grid: Grid, frame: Frame, box: Box, resize: bool) -> Sightings:
    """Look closely for each block near its cell of `box`, at three sizes if `resize`.

    A block's answer is the mean of its windows, weighted steeply by its own confidence and by
    that of all the blocks: one that lies on a plain edge then slides no farther than the rest.
    """
    sizes = np.array([-1.0, 0.0, 1.0] if resize else [0.0])
    side = 2 * FINE * _SLACK + 1
    pictures = (grid.picture(frame, box.scaled(_SIZE_STEP**k), _SLACK, FINE) for k in sizes)
    maps = np.array([blocks.confidence_maps(blocks.scan(p, FINE), side, FINE) for p in pictures])
    maps = maps.transpose(1, 0, 2, 3).reshape(len(blocks.active), -1)
    confidence = maps.max(axis=1)
    trust = confidence**2 + 1e-6
    shared = trust @ maps / trust.sum()
    weights = np.exp(_OWN_SHARPNESS * maps + _SHARED_SHARPNESS * shared, dtype=float)
    windows = np.indices((len(sizes), side, side)).reshape(3, -1).T[:, ::-1]
    means = weights @ windows / weights.sum(axis=1, keepdims=True)
    votes = _SIZE_STEP ** (_SIZE_GAIN * (means[:, 2] + sizes[0]))
    return Sightings(means[:, :2] / FINE - _SLACK, votes, confidence.astype(float))
