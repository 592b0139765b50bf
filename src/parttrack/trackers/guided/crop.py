"""The part of the frame that the network sees, and the way back from its masks to boxes."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from parttrack.arrays import Floats, Mask
from parttrack.geometry import Box
from parttrack.vision.frame import Frame

_CONTEXT = 3.5  # sides of a square of the object's area
_THINNEST = 4.0  # the long side over the short
_SPECK = 0.15  # of the largest blob
_GROUND = -10.0  # a logit


class Outline(NamedTuple):
    box: Box
    """The mask's bounds in the frame."""
    fill: float
    """The share of `box` that the mask covers."""


def region_around(box: Box) -> Box:
    """A square, unless the box is so thin that it must be stretched to show in the crop."""
    across, down = max(box.w / box.h / _THINNEST, 1), max(box.h / box.w / _THINNEST, 1)
    side = _CONTEXT * math.sqrt(box.area / across / down)
    return Box.around(*box.centre, side * across, side * down)


def picture(frame: Frame, region: Box, size: int) -> Floats:
    """`region` as the network's input. Beyond the frame it is plain, so no edge is drawn out."""
    planes = frame.colour(region, (size, size), taps=4)
    inside = coverage(frame.bounds, region, size)
    if not inside.all():
        np.copyto(planes, planes.mean(axis=(1, 2), keepdims=True), where=~inside)
    return planes.clip(0, 255, out=planes)


def coverage(box: Box, region: Box, side: int) -> Mask:
    """Which cells of a grid over `region` have their centres in `box`."""
    return box_logits(box, region, side) > 0


def box_logits(box: Box, region: Box, side: int) -> Floats:
    """A mask of `box` on a grid over `region`: each cell's distance inside it, in cells."""
    left, top, right, bottom = to_grid(box, region, side).corners
    centres = np.arange(side, dtype=np.float32) + 0.5
    across = np.minimum(centres - left, right - centres)
    down = np.minimum(centres - top, bottom - centres)
    return np.minimum.outer(down, across).astype(np.float32)


def to_grid(box: Box, region: Box, side: int) -> Box:
    across, down = side / region.w, side / region.h
    return Box((box.x - region.x) * across, (box.y - region.y) * down, box.w * across, box.h * down)


def outline(logits: Floats, region: Box) -> Outline | None:
    """The bounds of a mask over `region`, to a fraction of a cell, ignoring specks."""
    blobs, count = ndimage.label(logits > 0)
    if not count:
        return None
    areas = np.bincount(blobs.ravel())
    areas[0] = 0
    is_speck = (areas > 0) & (areas < _SPECK * areas.max())
    if is_speck.any():
        logits = np.where(is_speck[blobs], np.float32(_GROUND), logits)
    (left, right), (top, bottom) = _extent(logits.max(axis=0)), _extent(logits.max(axis=1))
    across, down = region.w / len(logits), region.h / len(logits)
    w, h = right - left, bottom - top
    box = Box(region.x + left * across, region.y + top * down, w * across, h * down)
    return Outline(box, min(float(areas[~is_speck].sum()) / (w * h), 1.0))


def _extent(profile: Floats) -> tuple[float, float]:
    """Where a row of logits first rises above 0, and where it last falls."""
    inside = np.flatnonzero(profile > 0)

    def crossing(cell: int, step: int) -> float:
        if not 0 <= cell + step < len(profile):
            return cell + 0.5 + step / 2
        return cell + 0.5 + step * float(profile[cell] / (profile[cell] - profile[cell + step]))

    return crossing(int(inside[0]), -1), crossing(int(inside[-1]), 1)
