"""Sparse optical flow: Lucas and Kanade's method on a pyramid, checked as in Kalal, Mikolajczyk
and Matas, "Forward-Backward Error: Automatic Detection of Tracking Failures".

Points are (x, y) with the picture's top-left corner at (0, 0), so a pixel's centre is at +0.5.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import ArrayLike

from parttrack.arrays import Doubles, Floats, Integers
from parttrack.compiled import kernel, subkernel

Points = Doubles

WINDOW = 10
"""The side of the patch that follows a point. Each level reaches about half of it."""

# A patch is copied, with a rim for interpolation and gradients, into rows of _PITCH values. Every
# sum over it is then one flat loop of _RUN values, which vectorises; _INSIDE blanks the rim.
_PITCH = WINDOW + 3
_RUN = 128
_ROOM = 192
_INSIDE = (np.arange(_RUN) % _PITCH < WINDOW).astype(real)
_MOST_STEPS = 10
_SETTLED_FINE, _SETTLED_COARSE = 0.02, 0.1
_LEAST_TEXTURE = 0.01 * WINDOW**2  # squared gradients: less than this is a flat patch
_DAMPING = 1e-3  # keeps a point from sliding along a straight edge


class Pyramid:
    """A float32 grey picture from 0 to 255, and copies of half the size: `levels` in all."""

    def __init__(self, grey: Floats, levels: int = 3) -> None:
        layout: list[tuple[int, int, int]] = []
        size = 0
        rows, columns = grey.shape
        while len(layout) < levels and min(rows, columns) >= 2:
            layout.append((size, rows, columns))
            size += rows * columns
            rows, columns = rows // 2, columns // 2
        self.layout = np.array(layout, np.int64)
        self.pixels = np.empty(size, real)
        self.level(0)[:] = grey
        for level in range(1, len(layout)):
            _halve(self.level(level - 1), self.level(level))

    def level(self, level: int) -> Floats:
        start, rows, columns = self.layout[level].tolist()
        return self.pixels[start : start + rows * columns].reshape(rows, columns)


class Flow(NamedTuple):
    """Where points went. One that is flat or left the picture has an infinite `error`."""

    start: Points
    end: Points
    error: Doubles
    """How far from its start, in pixels, a point lands when it is tracked back again."""
    similarity: Doubles
    """The correlation, from -1 to 1, of the patches at `start` and `end`."""


def track_points(
    before: Pyramid, after: Pyramid, points: ArrayLike, guess: ArrayLike | None = None
) -> Flow:
    """Follow `points`, of shape (n, 2), into `after`, starting the search at `guess` if given.

    The pictures may differ in size and by a constant brightness.
    """
    start = np.array(points, np.float64, order="C").reshape(-1, 2)
    end = start.copy()
    if guess is not None:
        end[:] = guess
    expected = end - start
    similarity, returned = np.zeros(len(start)), np.zeros(len(start))
    _track(before.pixels, before.layout, after.pixels, after.layout, start, end, similarity)
    back = end - expected
    returned[:] = similarity
    _track(after.pixels, after.layout, before.pixels, before.layout, end, back, returned)
    back -= start
    error = np.hypot(back[:, 0], back[:, 1])
    error[returned == -1] = np.inf
    return Flow(start, end, error, similarity)


@kernel
def _halve(fine: Floats, coarse: Floats) -> None:
    """Blur by (1, 3, 3, 1) / 8 and decimate, which halves coordinates exactly."""
    height, width = fine.shape
    line = np.empty(width + 2, real)
    for y in range(coarse.shape[0]):
        above, below = index(max(2 * y - 1, 0)), index(min(2 * y + 2, height - 1))
        for x in range(width):
            inner = fine[index(2 * y), index(x)] + fine[index(2 * y + 1), index(x)]
            line[index(x + 1)] = real(3) * inner + fine[above, index(x)] + fine[below, index(x)]
        line[0], line[width + 1] = line[1], line[width]
        for x in range(coarse.shape[1]):
            inner = line[index(2 * x + 1)] + line[index(2 * x + 2)]
            outer = line[index(2 * x)] + line[index(2 * x + 3)]
            coarse[index(y), index(x)] = (real(3) * inner + outer) * real(1 / 64)


@subkernel
def _patch(
    pixels: Floats,
    level: tuple[int, int, int],
    x: float,
    y: float,
    raw: Floats,
    out: Floats,
) -> None:
    """Interpolate into `out` the window around (x, y) with a rim of one, repeating the border."""
    start, rows, columns = level
    x, y = x - (WINDOW / 2 + 1), y - (WINDOW / 2 + 1)
    left, top = math.floor(x), math.floor(y)
    if 0 <= left <= columns - _PITCH and 0 <= top <= rows - _PITCH:
        for row in range(_PITCH):
            source = start + (top + row) * columns + left
            for column in range(_PITCH):
                raw[index(row * _PITCH + column)] = pixels[index(source + column)]
    else:
        for row in range(_PITCH):
            source = start + min(max(top + row, 0), rows - 1) * columns
            for column in range(_PITCH):
                place = source + min(max(left + column, 0), columns - 1)
                raw[index(row * _PITCH + column)] = pixels[index(place)]
    across, down = real(x - left), real(y - top)
    for i in range(_RUN + 32):
        upper = raw[index(i)] + across * (raw[index(i + 1)] - raw[index(i)])
        lower = raw[index(i + _PITCH)]
        lower += across * (raw[index(i + _PITCH + 1)] - lower)
        out[index(i)] = upper + down * (lower - upper)


@kernel
def _track(
    before: Floats,
    before_layout: Integers,
    after: Floats,
    after_layout: Integers,
    start: Points,
    end: Points,
    similarity: Doubles,
) -> None:
    """Refine `end` in place. A similarity of -1 marks a failure, on the way in and out."""
    raw = np.zeros(_ROOM, real)
    template, moved = np.zeros(_ROOM, real), np.zeros(_ROOM, real)
    slope_x, slope_y = np.zeros(_ROOM, real), np.zeros(_ROOM, real)
    rim, share = _PITCH + 1, real(1 / WINDOW**2)
    for point in range(len(start)):
        x, y = start[point, 0], start[point, 1]
        u, v = end[point, 0], end[point, 1]
        inside = 0 <= x <= before_layout[0, 2] and 0 <= y <= before_layout[0, 1]
        if similarity[point] == -1 or not inside or not abs(u) + abs(v) < 1e9:
            similarity[point] = -1
            continue
        textured = False
        for level in range(min(len(before_layout), len(after_layout)) - 1, -1, -1):
            size = float(1 << level)
            old = before_layout[level, 0], before_layout[level, 1], before_layout[level, 2]
            new = after_layout[level, 0], after_layout[level, 1], after_layout[level, 2]
            _patch(before, old, x / size, y / size, raw, template)
            sum_x = sum_y = xx = xy = yy = real(0)
            for i in range(_RUN):
                half = _INSIDE[index(i)] * real(0.5)
                gx = (template[index(i + rim + 1)] - template[index(i + rim - 1)]) * half
                gy = (template[index(i + rim + _PITCH)] - template[index(i + 1)]) * half
                slope_x[index(i)], slope_y[index(i)] = gx, gy
                sum_x += gx
                sum_y += gy
                xx += gx * gx
                xy += gx * gy
                yy += gy * gy
            # Centring the gradients solves for a change of brightness along with the shift.
            mean_x, mean_y = sum_x * share, sum_y * share
            a, b, c = xx - sum_x * mean_x, xy - sum_x * mean_y, yy - sum_y * mean_y
            textured = bool(a + c > _LEAST_TEXTURE)
            if not textured:
                continue
            damping = _DAMPING * (xx + yy)
            inverse = 1 / ((a + damping) * (c + damping) - b * b)
            settled = _SETTLED_COARSE if level else _SETTLED_FINE
            last_x = last_y = 0.0
            for _ in range(_MOST_STEPS):
                _patch(after, new, u / size, v / size, raw, moved)
                pull_x = pull_y = total = real(0)
                for i in range(_RUN):
                    change = template[index(i + rim)] - moved[index(i + rim)]
                    pull_x += change * slope_x[index(i)]
                    pull_y += change * slope_y[index(i)]
                    total += change * _INSIDE[index(i)]
                pull_x, pull_y = pull_x - total * mean_x, pull_y - total * mean_y
                step_x = ((c + damping) * pull_x - b * pull_y) * inverse
                step_y = ((a + damping) * pull_y - b * pull_x) * inverse
                if step_x * last_x + step_y * last_y < 0:  # overshot: the answer lies between
                    step_x, step_y = step_x / 2, step_y / 2
                last_x = min(max(float(step_x), -WINDOW / 4), WINDOW / 4)
                last_y = min(max(float(step_y), -WINDOW / 4), WINDOW / 4)
                u, v = u + last_x * size, v + last_y * size
                if last_x * last_x + last_y * last_y < settled * settled:
                    break
        end[point, 0], end[point, 1] = u, v
        if textured and 0 <= u <= after_layout[0, 2] and 0 <= v <= after_layout[0, 1]:
            similarity[point] = _correlation(template, moved)
        else:
            similarity[point] = -1


@subkernel
def _correlation(first: Floats, second: Floats) -> float:
    rim = _PITCH + 1
    base_a, base_b = first[rim], second[rim]  # keeps the squares within float32's precision
    sum_a = sum_b = aa = ab = bb = real(0)
    for i in range(_RUN):
        a = (first[index(i + rim)] - base_a) * _INSIDE[index(i)]
        b = (second[index(i + rim)] - base_b) * _INSIDE[index(i)]
        sum_a += a
        sum_b += b
        aa += a * a
        ab += a * b
        bb += b * b
    count = float(WINDOW**2)
    spread = (aa - sum_a * sum_a / count) * (bb - sum_b * sum_b / count)
    if spread <= 0:
        return -1.0
    return min(max(float(ab - sum_a * sum_b / count) / math.sqrt(spread), -1.0), 1.0)
