"""Shifting, turning and zooming a whole canvas, by cubic interpolation."""

import math

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index

from parttrack.arrays import Doubles
from parttrack.compiled import kernel, subkernel
from parttrack.media.canvas import Canvas
from parttrack.media.frames import Bytes

_BLOCK = 8  # rows that are transposed together


def warped(canvas: Canvas, matrix: Doubles, width: int, height: int, *, black: bool) -> Canvas:
    """A canvas of this size, whose point (x, y) shows the point `matrix` @ (x, y, 1) of `canvas`.

    What lies outside `canvas` is `black`, or else repeats its border.
    """
    result = Canvas(width, height, canvas.tags)
    planes = zip(result.planes, canvas.planes, (1, 2, 2), canvas.black, strict=True)
    for target, plane, step, blank in planes:
        # Measured from the centres of the first pixels, in this plane's own pixels.
        across, down = np.column_stack(
            [matrix[:, :2], matrix[:, 2] / step + matrix[:, :2].sum(1) / 2 - 0.5]
        )
        source = plane
        if abs(down[0]) > abs(across[0]):
            source, across, down = plane.T, down, across
        pixels = np.empty(target.shape, np.uint8)
        _warp(np.ascontiguousarray(source), across, down, blank if black else -1, pixels)
        target[...] = pixels
    return result


@kernel
def _warp(source: Bytes, across: Doubles, down: Doubles, blank: int, out: Bytes) -> None:
    """Two passes, as in Catmull and Smith, "3-D Transformations of Images in Scanline Order".

    Both run down the columns, with a transposition between, since only that vectorises.
    """
    height, width = source.shape
    slope = down[0] / across[0]
    between, turned = np.empty((len(out), width), np.uint8), np.empty(out.T.shape, np.uint8)
    for row in range(len(out)):
        x, y = across[1] * row + across[2], down[1] * row + down[2]
        _sample_line(source, y - slope * x, slope, between[row])
    between = _transpose(between, np.empty(between.T.shape, np.uint8))
    for column in range(len(turned)):
        _sample_line(between, across[0] * column + across[2], across[1], turned[column])
    _transpose(turned, out)
    if blank < 0:
        return
    for row in range(len(out)):
        x, y = across[1] * row + across[2], down[1] * row + down[2]
        for start, step, size in ((x, across[0], width), (y, down[0], height)):
            _blank_outside(start - (size - 1) / 2, step, size / 2, blank, out[row])


@subkernel
def _cubic(a: real, b: real, c: real, d: real, t: real) -> real:
    """The Catmull-Rom spline through four values, at `t` between the middle two."""
    bend = real(2) * a - real(5) * b + real(4) * c - d + t * (real(3) * (b - c) + d - a)
    return b + real(0.5) * t * (c - a + t * bend)


@subkernel
def _sample_line(source: Bytes, y: float, slope: float, line: Bytes) -> None:
    """For each column, the value at the height `y` + `slope` · column."""
    height, width = source.shape
    start = 0
    while start < width:
        # A run of columns between the same two rows is a loop that vectorises.
        top = math.floor(y + slope * start)
        share = y + slope * start - top
        room = (1 - share if slope > 0 else share) / max(abs(slope), 1e-9)
        count = min(int(room) + 1, width - start)
        above, upper = min(max(top - 1, 0), height - 1), min(max(top, 0), height - 1)
        lower, below = min(max(top + 1, 0), height - 1), min(max(top + 2, 0), height - 1)
        for column in range(count):
            i = index(start + column)
            value = _cubic(
                real(source[index(above), i]),
                real(source[index(upper), i]),
                real(source[index(lower), i]),
                real(source[index(below), i]),
                real(share) + real(slope) * real(np.int32(column)),
            )
            line[i] = np.int32(min(max(value + real(0.5), real(0)), real(255)))
        start += count


@subkernel
def _transpose(source: Bytes, out: Bytes) -> Bytes:
    height, width = source.shape
    whole = height - height % _BLOCK
    for top in range(0, whole, _BLOCK):
        for x in range(width):
            for y in range(_BLOCK):
                out[index(x), index(top + y)] = source[index(top + y), index(x)]
    for y in range(whole, height):
        for x in range(width):
            out[index(x), index(y)] = source[index(y), index(x)]
    return out


@subkernel
def _blank_outside(start: float, step: float, limit: float, black: int, out: Bytes) -> None:
    """Blacken each column at which `start` + `step` · column is further than `limit` from 0."""
    left, right = 0, len(out) - 1
    while left <= right and abs(start + step * left) > limit:
        out[left] = black
        left += 1
    while left <= right and abs(start + step * right) > limit:
        out[right] = black
        right -= 1
