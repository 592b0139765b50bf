"""One look at one object: how likely each pixel round its box is to belong to it."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from parttrack.arrays import Floats
from parttrack.geometry import Box
from parttrack.sam2 import Network
from parttrack.vision.colour import BIN_COUNT, LEVELS, colour_bins
from parttrack.vision.frame import Frame

_CONTEXT = 1.45  # the crop's size, in boxes
_REACH = 1.2  # the size, in boxes, of the part in which the mask may lie
_PROMPT_SIZES = 1.0, 1.08  # a box that is slightly too tight makes the network outline a part
_WHOLE_ALTERNATIVES = [1, 3]  # the other alternative is usually a detail
_SURE_IOU = 0.85
_SPECK = 0.003  # of the mask's area
_COLOUR_WEIGHT = 0.5
_COLOUR_FLOOR = 0.2 / BIN_COUNT
_COLOUR_BLUR, _PLACE_BLUR = 0.5, 1.5  # in bins, and in the crop's pixels


class MaskEstimate(NamedTuple):
    window: Box
    """Whole pixels round the box."""
    logits: Floats
    """One for each of them, above 0 on the object."""
    expected_iou: float
    """The network's estimate of its overlap with the true mask."""


def look(network: Network, frame: Frame, box: Box) -> MaskEstimate:
    """Look at the object in `box`, which must lie within the picture."""
    if not box.area:
        return MaskEstimate(Box(0, 0, 0, 0), np.zeros((0, 0), np.float32), 0.0)
    left, top, right, bottom = box.scaled(_REACH).intersection(frame.bounds).corners
    left, top = math.floor(left), math.floor(top)
    window = Box(left, top, math.ceil(right) - left, math.ceil(bottom) - top)
    crop = _crop_round(box, frame)
    image = frame.colour(crop, (network.size, network.size))
    coarse, expected_iou = _ask(network, image, _within(box, crop, network.size))
    logits = _resampled(coarse, Box(0, 0, *coarse.shape), network.size, network.size)
    logits = _without_specks(logits + _COLOUR_WEIGHT * _colour_logits(image, logits))
    part = _within(window, crop, network.size)
    return MaskEstimate(
        window, _resampled(logits, part, int(window.w), int(window.h)), expected_iou
    )


def _crop_round(box: Box, frame: Frame) -> Box:
    """Halfway between a square, which wastes pixels, and the box's shape, which distorts."""
    sides = (_CONTEXT * math.sqrt(side * max(box.w, box.h)) + 2 for side in (box.w, box.h))
    # Past the picture's edge, an object would be smeared out beyond its box.
    return Box.around(*box.centre, *sides).intersection(frame.bounds)


def _ask(network: Network, image: Floats, box: Box) -> tuple[Floats, float]:
    """The mean of the network's answers to each prompt, and of the alternatives it is sure of."""
    features = network.encode(image)
    prompts = (box.scaled(size).clipped(network.size, network.size) for size in _PROMPT_SIZES)
    answers = [network.segment(features, box=prompt) for prompt in prompts]
    logits = [
        masks.logits[number]
        for masks in answers
        for number in (0, *_WHOLE_ALTERNATIVES)
        if number == 0 or masks.ious[number] > _SURE_IOU
    ]
    return np.mean(logits, axis=0), float(np.mean([masks.ious[0] for masks in answers]))


def _colour_logits(image: Floats, logits: Floats) -> Floats:
    """How much likelier each pixel's colour is in the mask than round it.

    The network's masks have a quarter of the crop's resolution, and this restores finer edges.
    """
    from scipy.ndimage import gaussian_filter
    from scipy.special import expit

    bins, inside = colour_bins(image), expit(logits).ravel()
    cube = (LEVELS,) * 3
    counts = [np.bincount(bins.ravel(), weights, BIN_COUNT) for weights in (inside, 1 - inside)]
    own, other = (
        gaussian_filter(each.reshape(cube), _COLOUR_BLUR) / max(each.sum(), 1) + _COLOUR_FLOOR
        for each in counts
    )
    ratios = np.log(own / other).astype(np.float32).ravel()
    return np.asarray(gaussian_filter(ratios[bins], _PLACE_BLUR))


def _without_specks(logits: Floats) -> Floats:
    """Drop stray pixels, which would widen a rotated box, and fill pinholes."""
    from scipy.ndimage import label

    least = _SPECK * np.count_nonzero(logits > 0)
    for sign in 1, -1:
        pieces = label(sign * logits > 0)[0]
        specks = (np.bincount(pieces.ravel()) < least)[pieces] & (pieces > 0)
        logits = np.where(specks, -logits, logits)
    return logits


def _resampled(values: Floats, part: Box, width: int, height: int) -> Floats:
    corners = part.clipped(*values.shape).corners
    return np.asarray(
        Image.fromarray(values).resize((width, height), Image.Resampling.BILINEAR, corners)
    )


def _within(box: Box, crop: Box, size: int) -> Box:
    """`box` in the pixels of `crop`, once that is resampled to a square of `size`."""
    across, down = size / crop.w, size / crop.h
    return Box((box.x - crop.x) * across, (box.y - crop.y) * down, box.w * across, box.h * down)
