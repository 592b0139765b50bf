"""One object's pixels on one frame, and the shapes that stand for them."""

from dataclasses import dataclass

import numpy as np

from parttrack.arrays import Doubles, Mask
from parttrack.geometry import Box


@dataclass(frozen=True, eq=False)
class ObjectMask:
    """Shapes are (n, 2) arrays of x and y, in the coordinates that boxes have."""

    left: int
    top: int
    pixels: Mask
    """The smallest part of the picture that holds the object. It has no size if none was found."""
    disagrees: bool = False
    """Whether the mask is unlike the box that it was made from, so that one of them is wrong."""

    @classmethod
    def cropped(cls, left: int, top: int, pixels: Mask) -> ObjectMask:
        """The mask of `pixels`, whose corner is at `left` and `top`, without its empty margins."""
        columns, rows = np.flatnonzero(pixels.any(axis=0)), np.flatnonzero(pixels.any(axis=1))
        if not len(rows):
            return cls(0, 0, np.zeros((0, 0), bool))
        inner = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return cls(left + int(columns[0]), top + int(rows[0]), inner.copy())

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.pixels))

    @property
    def box(self) -> Box:
        height, width = self.pixels.shape
        return Box(self.left, self.top, width, height)

    @property
    def window(self) -> tuple[slice, slice]:
        """Where `pixels` lie in the picture: `picture[mask.window][mask.pixels]` is the object."""
        height, width = self.pixels.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    def outlines(self) -> list[Doubles]:
        """A polygon round each piece and each hole. Its last corner joins its first."""
        from contourpy import contour_generator

        # A line at one half runs between the centres of the pixels inside and those outside.
        padded = np.pad(self.pixels, 1).astype(float)
        lines = contour_generator(z=padded, line_type="Separate").lines(0.5)
        corner = np.array([self.left, self.top]) - 0.5
        return [_corners_of(np.asarray(line)[:-1]) + corner for line in lines]

    def polygon(self) -> Doubles:
        """All the outlines as one, joined by bridges of no width. The mask must not be empty."""
        from scipy.spatial import KDTree

        whole, *others = sorted(self.outlines(), key=len, reverse=True)
        for other in others:
            distances, nearest = KDTree(whole).query(other)
            entry = int(np.argmin(distances))
            exit = nearest[entry]
            whole = np.vstack([whole[: exit + 1], other[entry:], other[: entry + 1], whole[exit:]])
        return whole

    def rotated_box(self) -> Doubles:
        """The corners, clockwise, of the least rectangle round the mask. It must not be empty."""
        from scipy.spatial import ConvexHull

        points = np.vstack(self.outlines())
        hull = points[ConvexHull(points).vertices]
        # The least rectangle has a side along one of the hull's.
        along = np.roll(hull, -1, axis=0) - hull
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        axes = np.stack([along, along[:, ::-1] * (-1, 1)], axis=1)
        turned = axes @ hull.T
        low, high = turned.min(axis=2), turned.max(axis=2)
        best = np.argmin((high - low).prod(axis=1))
        (left, top), (right, bottom) = low[best], high[best]
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        return np.asarray(corners @ axes[best])


def _corners_of(ring: Doubles) -> Doubles:
    """`ring` without the points at which it goes straight on."""
    arriving = ring - np.roll(ring, 1, axis=0)
    leaving = np.roll(arriving, -1, axis=0)
    return np.asarray(ring[arriving[:, 0] * leaving[:, 1] != arriving[:, 1] * leaving[:, 0]])
