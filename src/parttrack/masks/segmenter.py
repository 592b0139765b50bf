"""From boxes on one picture to masks that share no pixel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from PIL import Image

from parttrack import sam2
from parttrack.arrays import Floats, Mask
from parttrack.geometry import Box
from parttrack.masks.object_mask import ObjectMask
from parttrack.media.frames import Bytes
from parttrack.sam2.weights import Folder
from parttrack.vision.frame import Frame

_SIZE = 448
_CONTEXT = 1.6  # the crop's size, in boxes
_REACH = 1.2  # the size, in boxes, of the part in which the mask may lie
_AGREEING_IOU = 0.5


class Segmenter:
    """Outlines objects from their boxes. It holds no state, so threads can share it.

    Args:
        model: A folder that holds the weights. By default they are fetched once, and cached.

    Raises:
        ValueError: If the `guided` extra or the weights cannot be had. It says how to get them.
    """

    def __init__(self, model: Folder | None = None) -> None:
        self._network = sam2.load_network(_SIZE, model)

    def segment(self, rgb: Bytes, boxes: Sequence[Box]) -> list[ObjectMask]:
        """A mask for each of `boxes` on `rgb`, which is (height, width, 3) bytes, red first."""
        frame = Frame(rgb)
        claims = [self._claim(frame, Box(*box).intersection(frame.bounds)) for box in boxes]
        for smaller, larger in combinations(sorted(claims, key=lambda claim: claim.area), 2):
            _share_out(smaller, larger)
        return [claim.mask() for claim in claims]

    def _claim(self, frame: Frame, box: Box) -> "_Claim":
        if not box.area:
            return _Claim(box, Box(0, 0, 0, 0), np.zeros((0, 0), np.float32))
        left, top, right, bottom = box.scaled(_REACH).intersection(frame.bounds).corners
        left, top = math.floor(left), math.floor(top)
        window = Box(left, top, math.ceil(right) - left, math.ceil(bottom) - top)
        return _Claim(box, window, self._logits(frame, box, window))

    def _logits(self, frame: Frame, box: Box, window: Box) -> Floats:
        longest = max(window.w, window.h)
        sides = (_CONTEXT / _REACH * math.sqrt(side * longest) + 2 for side in window[2:])
        # Past the picture's edge, an object would be smeared out beyond its box.
        crop = Box.around(*window.centre, *sides).intersection(frame.bounds)
        features = self._network.encode(frame.colour(crop, (_SIZE, _SIZE)))
        logits = self._network.segment(features, box=_within(box, crop, _SIZE)).logits[0]
        shape, part = (int(window.w), int(window.h)), _within(window, crop, len(logits))
        part = part.clipped(*logits.shape)
        return np.asarray(
            Image.fromarray(logits).resize(shape, Image.Resampling.BILINEAR, part.corners)
        )


@dataclass
class _Claim:
    """The pixels of a window that one object would take if it were alone."""

    box: Box
    window: Box
    logits: Floats
    pixels: Mask = field(init=False)
    """Those that it still has."""
    area: int = field(init=False)

    def __post_init__(self) -> None:
        self.pixels = self.logits > 0
        self.area = int(np.count_nonzero(self.pixels))

    def part(self, region: Box) -> tuple[slice, slice]:
        left, top, right, bottom = map(int, region.shifted(-self.window.x, -self.window.y).corners)
        return slice(top, bottom), slice(left, right)

    def mask(self) -> ObjectMask:
        mask = ObjectMask.cropped(int(self.window.x), int(self.window.y), self.pixels)
        agrees = mask.box.iou(self.box) >= _AGREEING_IOU and mask.area > self.area / 2
        return replace(mask, disagrees=not agrees)


def _share_out(smaller: _Claim, larger: _Claim) -> None:
    """Give each pixel that both claim to one of them."""
    shared = smaller.window.intersection(larger.window)
    if not shared.area:
        return
    ours, theirs = smaller.part(shared), larger.part(shared)
    contested = smaller.pixels[ours] & larger.pixels[theirs]
    won = contested.copy()
    # An object that lies mostly within another, as a face in a person, can only be in front.
    if np.count_nonzero(contested) < smaller.area / 2:
        won &= smaller.logits[ours] >= larger.logits[theirs]
    smaller.pixels[ours] &= ~contested | won
    larger.pixels[theirs] &= ~won


def _within(box: Box, crop: Box, size: int) -> Box:
    """`box` in the pixels of `crop`, once that is resampled to a square of `size`."""
    across, down = size / crop.w, size / crop.h
    return Box((box.x - crop.x) * across, (box.y - crop.y) * down, box.w * across, box.h * down)
