"""Area resampling of a region of raw pixels, at a cost that the output's size bounds.

The kernels address a flat buffer by strides, so that one compiled version serves every memory
layout without a copy. Indices are unsigned because Numba's test for negative ones stops loops
from vectorising.
"""

import math
from typing import Any

import numpy as np
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats, Integers
from parttrack.compiled import kernel, subkernel

Layout = tuple[int, int, int, int, int, int]
"""Height, width, the position of pixel (0, 0), and the strides of rows, columns and channels."""

_GOLDEN_RATIO = 0.6180339887
# With weights this coarse, sums of 8-bit pixels are exact, so their order cannot change a result.
_WEIGHT_STEPS = 8192


@subkernel
def _taps(
    start: float, length: float, count: int, limit: int, most: int
) -> tuple[Integers, Floats]:
    """Source positions and weights for `count` outputs along one axis, with the border repeated."""
    step = length / count
    width = max(step, 1.0)  # a footprint of one pixel is linear interpolation
    exact = math.ceil(width) + 1 <= most
    taps = math.ceil(width) + 1 if exact else most
    positions = np.empty((count, taps), np.int64)
    weights = np.empty((count, taps), np.float32)
    for output in range(count):
        low = start + (output + 0.5) * step - width / 2
        total = given = 0.0
        for tap in range(taps):
            if exact:
                source = math.floor(low) + tap
                total += max(min(source + 1.0, low + width) - max(float(source), low), 0.0) / width
            else:
                # Neighbouring pairs cancel the finest detail; uneven spacing avoids beats.
                pair = tap // 2
                place = (pair + (0.5 + pair * _GOLDEN_RATIO) % 1.0) / (taps // 2)
                between = low + place * (width - 1.0)
                source = math.floor(between) + tap % 2
                share = between - math.floor(between)
                total += (share if tap % 2 else 1.0 - share) / (taps // 2)
            rounded = math.floor(total * _WEIGHT_STEPS + 0.5) / _WEIGHT_STEPS
            weights[output, tap], given = rounded - given, rounded
            positions[output, tap] = min(max(source, 0), limit - 1)
    return positions, weights


@kernel
def resample(
    pixels: NDArray[Any],
    layout: Layout,
    channels: int,
    region: tuple[float, float, float, float],
    most_taps: int,
    out: Floats,
) -> None:
    """Fill `out` (planes, rows, columns) from `region`; one plane gets the channels' mean."""
    height, width, origin, row_stride, column_stride, channel_stride = layout
    planes, rows, columns = out.shape
    source_y, weight_y = _taps(region[1], region[3], rows, height, most_taps)
    source_x, weight_x = _taps(region[0], region[2], columns, width, most_taps)
    taps_x, taps_y = source_x.shape[1], source_y.shape[1]

    first = source_x[0, 0]
    span = source_x[columns - 1, taps_x - 1] - first + 1
    # Where pixels lie side by side, blending whole runs of them beats picking out the needed ones.
    packed = channels <= column_stride <= 4 and (channels == 1 or abs(channel_stride) == 1)
    dense = packed and span <= 3 * columns * taps_x
    count, pitch = (span, column_stride) if dense else (columns * taps_x, channels)
    backward = 2 if dense and channels == 3 and channel_stride < 0 else 0
    values = (count - 1) * pitch + channels
    offsets = np.empty(columns * taps_x, np.int64)
    slots = np.empty((columns, taps_x), np.uint32)
    for x in range(columns):
        for tap in range(taps_x):
            offsets[x * taps_x + tap] = source_x[x, tap] * column_stride
            slots[x, tap] = source_x[x, tap] - first if dense else x * taps_x + tap

    blended = np.empty(values, np.float32)
    stack = np.zeros((planes, 4, count), np.float32)
    for top in range(0, rows, 4):
        for line in range(min(4, rows - top)):
            for i in range(values):
                blended[index(i)] = 0.0
            for tap in range(taps_y):
                weight = weight_y[top + line, tap]
                if weight == 0:
                    continue
                row = origin + source_y[top + line, tap] * row_stride
                if dense:
                    begin = index(row + first * column_stride - backward)
                    for i in range(values):
                        blended[index(i)] += weight * np.float32(pixels[begin + index(i)])
                else:
                    for i in range(count):
                        for c in range(channels):
                            value = pixels[index(row + offsets[index(i)] + c * channel_stride)]
                            blended[index(i * channels + c)] += weight * np.float32(value)
            if channels == 3 and planes == 1:
                grey = stack[0, line]
                if pitch == 3:  # a constant step vectorises
                    for i in range(count):
                        total = blended[index(3 * i)] + blended[index(3 * i + 1)]
                        grey[index(i)] = (total + blended[index(3 * i + 2)]) * np.float32(1 / 3)
                else:
                    for i in range(count):
                        total = blended[index(4 * i)] + blended[index(4 * i + 1)]
                        grey[index(i)] = (total + blended[index(4 * i + 2)]) * np.float32(1 / 3)
            elif channels == pitch == 3:
                for i in range(count):
                    stack[index(backward), line, index(i)] = blended[index(3 * i)]
                    stack[1, line, index(i)] = blended[index(3 * i + 1)]
                    stack[index(2 - backward), line, index(i)] = blended[index(3 * i + 2)]
            else:
                for plane in range(planes):
                    channel = abs(plane - backward) % channels
                    for i in range(count):
                        stack[index(plane), line, index(i)] = blended[index(pitch * i + channel)]

        # Four lines at a time share the loads of each tap's position and weight.
        y0, y1 = index(top), index(min(top + 1, rows - 1))
        y2, y3 = index(min(top + 2, rows - 1)), index(min(top + 3, rows - 1))
        for plane in range(planes):
            for x in range(columns):
                sum0 = sum1 = sum2 = sum3 = np.float32(0)
                for tap in range(taps_x):
                    slot, weight = slots[index(x), index(tap)], weight_x[index(x), index(tap)]
                    sum0 += weight * stack[index(plane), 0, slot]
                    sum1 += weight * stack[index(plane), 1, slot]
                    sum2 += weight * stack[index(plane), 2, slot]
                    sum3 += weight * stack[index(plane), 3, slot]
                # Last to first, so that lines past the end are overwritten by the real one.
                out[plane, y3, index(x)] = sum3
                out[plane, y2, index(x)] = sum2
                out[plane, y1, index(x)] = sum1
                out[plane, y0, index(x)] = sum0
