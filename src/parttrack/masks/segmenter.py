"""From boxes on one picture to masks that share no pixel."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from parttrack import sam2
from parttrack.arrays import Floats, Mask
from parttrack.geometry import Box
from parttrack.masks.object_mask import ObjectMask
from parttrack.media.frames import Bytes
from parttrack.sam2.weights import Folder

_SIZE = 448
_AGREEING_IOU = 0.5
_CLEAR_IOU = 0.7  # the network expects less where a box holds no one clear object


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
        # These load Numba, which an export without masks should not wait for.
        from parttrack.masks.look import look
        from parttrack.vision.frame import Frame

        frame = Frame(rgb)
        seen = [Box(*box).intersection(frame.bounds) for box in boxes]
        claims = [_Claim(box, *look(self._network, frame, box)) for box in seen]
        for smaller, larger in combinations(sorted(claims, key=lambda claim: claim.area), 2):
            _share_out(smaller, larger)
        return [claim.mask() for claim in claims]


@dataclass
class _Claim:
    """The pixels of a window that one object would take if it were alone."""

    box: Box
    window: Box
    logits: Floats
    expected_iou: float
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
        agrees = (
            mask.box.iou(self.box) >= _AGREEING_IOU
            and mask.area > self.area / 2
            and self.expected_iou >= _CLEAR_IOU
        )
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
