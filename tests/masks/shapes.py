"""Pictures of ellipses, whose masks are known."""

import numpy as np

from parttrack import Box

X, Y = np.meshgrid(np.arange(192) + 0.5, np.arange(128) + 0.5)
COLOURS = (220, 50, 40), (40, 70, 220), (240, 220, 60)


def ellipse(x, y, a, b, degrees=0):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.hypot(((X - x) * cos + (Y - y) * sin) / a, ((Y - y) * cos - (X - x) * sin) / b) < 1


def box_of(pixels):
    return Box(
        X[pixels].min() - 0.5, Y[pixels].min() - 0.5, np.ptp(X[pixels]) + 1, np.ptp(Y[pixels]) + 1
    )


def picture_of(shapes):
    """Later shapes are in front."""
    picture = np.random.default_rng(0).normal((90, 120, 90), 5, (*X.shape, 3))
    for pixels, colour in zip(shapes, COLOURS, strict=False):
        picture[pixels] = colour
    return picture.astype(np.uint8)


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()
