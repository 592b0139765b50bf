"""The check of a box that a user gives."""

import math
from typing import Any

from parttrack.geometry import Box

SMALLEST_SIDE = 2.0
LARGEST_IN_FRAMES = 4


def as_box(value: Any) -> Box:
    """Four numbers in any container, as a `Box` of floats."""
    message = "A box is four numbers, (x, y, w, h), not {!r}."
    if isinstance(value, str | bytes):
        raise TypeError(message.format(value))
    try:
        x, y, w, h = map(float, value)
    except TypeError:
        raise TypeError(message.format(value)) from None
    except ValueError, OverflowError:
        raise ValueError(message.format(value)) from None
    return Box(x, y, w, h)


def is_finite(box: Box) -> bool:
    return all(map(math.isfinite, box))


def checked_box(value: Any, width: int, height: int) -> Box:
    """`value` as a `Box`, unchanged, if it can be tracked in a frame of this size."""
    box = as_box(value)
    if not is_finite(box):
        fault = "all four numbers must be finite"
    elif min(box.w, box.h) < SMALLEST_SIDE:
        fault = f"its width and height must be at least {SMALLEST_SIDE:g} pixels"
    elif box.clipped(width, height).area == 0:
        fault = "it lies wholly outside; x and y are its top-left corner, in pixels"
    elif box.w > LARGEST_IN_FRAMES * width or box.h > LARGEST_IN_FRAMES * height:
        fault = f"it is more than {LARGEST_IN_FRAMES} times the frame's size"
    else:
        return box
    numbers = ", ".join(f"{number:g}" for number in box)
    raise ValueError(f"The box ({numbers}) does not fit the {width}x{height} frame: {fault}.")
