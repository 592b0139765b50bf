"""The 2-bit binary patterns of Kalal, Matas and Mikolajczyk, "Online Learning of Robust Object
Detectors During Unstable Tracking".

A feature is a rectangle in a window. Its high bit says whether the left half is brighter than the
right, its low bit whether the top is brighter than the bottom. The features of one fern are joined
into a leaf index. Arrays of leaves have the ferns on their first axis and the windows on the rest.
"""

from dataclasses import dataclass

import numpy as np
from numpy import int32
from numpy import subtract as minus
from numpy import uint64 as index
from numpy.typing import ArrayLike, NDArray

from parttrack.arrays import Doubles, Floats, Integers
from parttrack.compiled import kernel, subkernel

Integral = NDArray[int32]
Leaves = NDArray[np.uint16]

MOST_FEATURES = 8
_STEPS_PER_LEVEL = np.float32(16)


@kernel
def integral_image(grey: Floats) -> Integral:
    """Sums above and to the left of each pixel corner, in sixteenths of a grey level.

    Whole numbers make ties exact. They may wrap around, which the differences undo.
    """
    rows, columns = grey.shape
    sums = np.zeros((rows + 1, columns + 1), int32)
    for y in range(rows):
        line = 0
        for x in range(columns):
            line += int(np.rint(grey[index(y), index(x)] * _STEPS_PER_LEVEL))
            sums[index(y + 1), index(x + 1)] = sums[index(y), index(x + 1)] + line
    return sums


@dataclass(frozen=True, eq=False)
class BinaryPatterns:
    """A fixed set of features for windows of one size. For another size, resample the picture."""

    shape: tuple[int, int]
    """The window's rows and columns."""
    rectangles: Integers
    """By fern and feature: top, left, half the height and half the width."""

    @classmethod
    def random(
        cls,
        rng: np.random.Generator,
        shape: tuple[int, int],
        ferns: int = 10,
        features: int = 5,
        sides: tuple[float, float] = (0.2, 0.8),
    ) -> BinaryPatterns:
        """Draw `features` rectangles for each fern, with `sides` as shares of the window's."""
        if not 1 <= features <= MOST_FEATURES:
            raise ValueError(f"A fern has 1 to {MOST_FEATURES} features, not {features}.")
        size = np.array(shape)
        halves = np.rint(rng.uniform(*sides, (ferns, features, 2)) * size / 2).astype(np.int64)
        halves = np.clip(halves, 1, size // 2)
        corners = rng.integers(0, size - 2 * halves, endpoint=True)
        return cls(shape, np.concatenate((corners, halves), axis=2))

    @property
    def fern_count(self) -> int:
        return int(self.rectangles.shape[0])

    @property
    def leaf_count(self) -> int:
        return 1 << 2 * int(self.rectangles.shape[1])

    def scan(self, integral: Integral) -> Leaves:
        """The leaves of every window that fits, by fern, top row and left column."""
        rows = max(integral.shape[0] - self.shape[0], 0)
        columns = max(integral.shape[1] - self.shape[1], 0)
        leaves = np.empty((self.fern_count, rows, columns), np.uint16)
        if leaves.size:
            _scan(integral.reshape(-1), integral.shape[1], self.rectangles, leaves)
        return leaves

    def at(self, integral: Integral, corners: ArrayLike) -> Leaves:
        """The leaves, by fern and window, of the windows whose (top, left) are `corners`."""
        places = np.ascontiguousarray(corners, np.int64).reshape(-1, 2)
        leaves = np.empty((self.fern_count, len(places)), np.uint16)
        if not _describe(integral, places, self.shape, self.rectangles, leaves):
            raise ValueError("A window reaches outside the picture.")
        return leaves

    def of_patches(self, patches: Floats, corners: ArrayLike = (0, 0)) -> Leaves:
        """As `at`, in each of a stack of pictures: by fern, then corner, then picture."""
        count, rows, columns = patches.shape
        places = np.repeat(np.reshape(corners, (-1, 1, 2)), count, axis=1)
        places[:, :, 0] += np.arange(count) * rows
        return self.at(integral_image(patches.reshape(-1, columns)), places)

    def similarity(self, leaves: Leaves, others: Leaves) -> Doubles:
        """The share of equal bits; the arrays broadcast against each other."""
        different = np.bitwise_count(leaves ^ others).sum(axis=0, dtype=np.uint16)
        bits = 2 * self.rectangles.shape[0] * self.rectangles.shape[1]
        return np.asarray(1 - different / bits)


@kernel
def _scan(sums: Integral, pitch: int, rectangles: Integers, leaves: Leaves) -> None:
    ferns, rows, columns = leaves.shape
    # Rows are taken in bands that stay in the cache, each as one flat run that vectorises.
    band = max(2048 // pitch, 1)
    codes = np.empty(band * pitch, int32)
    for first in range(0, rows, band):
        lines = min(band, rows - first)
        run = (lines - 1) * pitch + columns
        for fern in range(ferns):
            for i in range(run):
                codes[index(i)] = 0
            for feature in range(rectangles.shape[1]):
                top = (first + rectangles[fern, feature, 0]) * pitch + rectangles[fern, feature, 1]
                down, across = rectangles[fern, feature, 2] * pitch, rectangles[fern, feature, 3]
                for i in range(run):
                    codes[index(i)] = 4 * codes[index(i)] + _bits(sums, top + i, down, across)
            for y in range(lines):
                for x in range(columns):
                    leaves[index(fern), index(first + y), index(x)] = codes[index(y * pitch + x)]


@kernel
def _describe(
    integral: Integral,
    corners: Integers,
    shape: tuple[int, int],
    rectangles: Integers,
    leaves: Leaves,
) -> bool:
    rows, pitch = integral.shape
    sums = integral.reshape(-1)
    for window in range(len(corners)):
        y, x = corners[window, 0], corners[window, 1]
        if not (0 <= y < rows - shape[0] and 0 <= x < pitch - shape[1]):
            return False
        for fern in range(rectangles.shape[0]):
            code = 0
            for feature in range(rectangles.shape[1]):
                f, k = index(fern), index(feature)
                top = (y + rectangles[f, k, 0]) * pitch + x + rectangles[f, k, 1]
                code = 4 * code + _bits(sums, top, rectangles[f, k, 2] * pitch, rectangles[f, k, 3])
            leaves[index(fern), index(window)] = code
    return True


@subkernel
def _bits(sums: Integral, top: int, down: int, across: int) -> int:
    middle, bottom = top + down, top + 2 * down
    top_left, top_right = sums[index(top)], sums[index(top + 2 * across)]
    bottom_left, bottom_right = sums[index(bottom)], sums[index(bottom + 2 * across)]
    # `minus` keeps to 32 bits, where Numba's operator would widen to 64 and be half as fast.
    left_edge, top_edge = minus(bottom_left, top_left), minus(top_right, top_left)
    whole = minus(minus(bottom_right, top_right), left_edge)
    left = minus(minus(sums[index(bottom + across)], sums[index(top + across)]), left_edge)
    upper = minus(minus(sums[index(middle + 2 * across)], sums[index(middle)]), top_edge)
    return 2 * int(left > minus(whole, left)) + int(upper > minus(whole, upper))
