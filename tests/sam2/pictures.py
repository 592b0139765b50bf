"""A ball on a mottled ground, whose mask is known."""

import numpy as np
from scipy import ndimage

from parttrack.geometry import Box


def ball(size, x=0.45, y=0.55):
    """The picture, the ball's box, and its mask at a quarter of the size."""
    noise = np.random.default_rng(0).normal(size=(3, size, size))
    image = 110 + 300 * ndimage.gaussian_filter(noise, (0, 4, 4))
    rows, columns = (np.mgrid[:size, :size] + 0.5) / size
    reach = np.hypot((columns - x) / 0.2, (rows - y) / 0.13)
    image = np.where(reach < 1, np.reshape([230, 70, 40], (3, 1, 1)) * (1 - reach**2 / 3), image)
    mask = (reach < 1).reshape(size // 4, 4, size // 4, 4).mean(axis=(1, 3)) > 0.5
    box = Box.around(x * size, y * size, 0.4 * size, 0.26 * size)
    return image.clip(0, 255).astype(np.float32), box, mask


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()
