"""Boxes and their overlap."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    """The rectangle [x, x + w) × [y, y + h), in pixels from the picture's top-left corner."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, w: float, h: float) -> Box:
        """The box of size `w` by `h` with the given centre."""
        return cls(float(centre_x - w / 2), float(centre_y - h / 2), float(w), float(h))

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def corners(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        return self.x, self.y, self.x + self.w, self.y + self.h

    def shifted(self, dx: float, dy: float) -> Box:
        return Box(float(self.x + dx), float(self.y + dy), self.w, self.h)

    def centred_on(self, other: Box) -> Box:
        return Box.around(*other.centre, self.w, self.h)

    def scaled(self, factor: float, factor_y: float | None = None) -> Box:
        """This box resized about its centre; `factor_y` treats the height separately."""
        height = self.h * (factor if factor_y is None else factor_y)
        return Box.around(*self.centre, self.w * factor, height)

    def intersection(self, other: Box) -> Box:
        """The part shared with `other`; its area is 0 when there is none."""
        left, top = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.w, other.x + other.w)
        bottom = min(self.y + self.h, other.y + other.h)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def clipped(self, width: float, height: float) -> Box:
        """The part inside a picture of this size."""
        return self.intersection(Box(0.0, 0.0, float(width), float(height)))

    def iou(self, other: Box) -> float:
        """Intersection over union, from 0 to 1."""
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0


def is_taken(box: Box, others: Iterable[Box]) -> bool:
    """Whether `box` lies on one of `others`: they share a third of the smaller one."""
    return any(box.intersection(other).area > min(box.area, other.area) / 3 for other in others)
