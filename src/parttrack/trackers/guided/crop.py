"""The part of the frame that the network sees, and the way back from its masks to boxes."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from parttrack.arrays import Floats, Mask
from parttrack.geometry import Box
from parttrack.vision.frame import Frame

# The crop's side, in object sizes, at two sizes in pixels. A large object has detail to show.
_SIZES, _CONTEXTS = (50, 130), (3.5, 2.4)
_LEAST_CONTEXT = 1.6  # long sides
_THINNEST = 4.0  # the long side over the short
_SPECK = 0.15  # of the largest blob
_MOST_BLOBS, _CLEARLY_BETTER = 3, 1.5
_GROUND = -10.0  # a logit


class Outline(NamedTuple):
    box: Box
    """The mask's bounds in the frame."""
    logits: Floats
    """The mask, without the blobs that were left out."""


def region_around(box: Box) -> Box:
    """A square, unless the box is so thin that it must be stretched to show in the crop."""
    across, down = max(box.w / box.h / _THINNEST, 1), max(box.h / box.w / _THINNEST, 1)
    context = float(np.interp(math.sqrt(box.area), _SIZES, _CONTEXTS))
    w, h = box.w / across, box.h / down
    side = max(context * math.sqrt(w * h), _LEAST_CONTEXT * max(w, h))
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


def outline(logits: Floats, region: Box, expected: Box) -> Outline | None:
    """A mask over `region` with its bounds, to a fraction of a cell, or None if it is empty.

    Blobs may be pieces of one object, or the object and a look-alike. So it takes all of them but
    the specks, unless one alone fits `expected` clearly better.
    """
    blobs, count = ndimage.label(logits > 0)
    if not count:
        return None
    areas = np.bincount(blobs.ravel())[1:]
    large = [1 + int(blob) for blob in np.argsort(-areas) if areas[blob] >= _SPECK * areas.max()]

    def of(kept: list[int]) -> Outline:
        return _bounded(np.where(np.isin(blobs, [0, *kept]), logits, np.float32(_GROUND)), region)

    whole = of(large)
    if len(large) == 1:
        return whole
    piece = max((of([blob]) for blob in large[:_MOST_BLOBS]), key=lambda one: one.box.iou(expected))
    is_better = piece.box.iou(expected) >= _CLEARLY_BETTER * whole.box.iou(expected)
    return piece if is_better else whole


def _bounded(logits: Floats, region: Box) -> Outline:
    (left, right), (top, bottom) = _extent(logits.max(axis=0)), _extent(logits.max(axis=1))
    across, down = region.w / len(logits), region.h / len(logits)
    w, h = max(right - left, 1.0), max(bottom - top, 1.0)
    box = Box(region.x + left * across, region.y + top * down, w * across, h * down)
    return Outline(box, logits)


def _extent(profile: Floats) -> tuple[float, float]:
    """Where a row of logits first rises above 0, and where it last falls."""
    inside = np.flatnonzero(profile > 0)

    def crossing(cell: int, step: int) -> float:
        if not 0 <= cell + step < len(profile):
            return cell + 0.5 + step / 2
        return cell + 0.5 + step * float(profile[cell] / (profile[cell] - profile[cell + step]))

    return crossing(int(inside[0]), -1), crossing(int(inside[-1]), 1)
