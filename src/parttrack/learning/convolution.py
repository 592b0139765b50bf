"""Convolution layers for small networks, in float32 with the channels last.

Numba does not keep a tile of sums in vector registers, which a matrix product needs to be fast, and
BLAS would start threads. So the innermost loop is written with LLVM's portable vector type.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.compiled import kernel, subkernel

LANES, TILE = 16, 8
"""Output channels come in multiples of `LANES`, and output columns in multiples of `TILE`."""


@intrinsic  # type: ignore[untyped-decorator]
def _tile(_context: Any, source: Any, weights: Any, biases: Any, out: Any, layout: Any) -> Any:
    """`LANES` channels of `TILE` neighbouring outputs. `layout` holds offsets and steps."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        source, weights, biases, out = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:4], arguments, strict=False)
        )
        start, pixel_step, row_step, rows, run, lane, channels, target = cgutils.unpack_tuple(
            builder, arguments[4]
        )

        def advanced(pointer: Any, count: Any, step: Any) -> Any:
            return builder.gep(pointer, [builder.mul(step, count)])

        def as_vector(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        bias = builder.load(as_vector(builder.gep(biases, [lane])), align=4)
        sums = [cgutils.alloca_once_value(builder, bias) for _ in range(TILE)]
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        with cgutils.for_range(builder, rows) as row, cgutils.for_range(builder, run) as along:
            tap = builder.add(builder.mul(row.index, run), along.index)
            weight = advanced(builder.gep(weights, [lane]), tap, channels)
            weight = builder.load(as_vector(weight), align=4)
            line = advanced(
                builder.gep(source, [builder.add(start, along.index)]), row.index, row_step
            )
            for pixel, total in enumerate(sums):
                value = builder.load(advanced(line, start.type(pixel), pixel_step))
                spread = builder.insert_element(vector(None), value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(spread, spread, first_lane)
                product = builder.fmul(spread, weight, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for pixel, total in enumerate(sums):
            place = advanced(builder.gep(out, [target]), start.type(pixel), channels)
            builder.store(builder.load(total), as_vector(place), align=4)

    return types.void(source, weights, biases, out, layout), generate


@subkernel
def _padded(maps: NDArray[real], pad: int) -> NDArray[real]:
    height, width, channels = maps.shape
    padded = np.zeros((height + 2 * pad, width + 2 * pad, channels), real)
    for y in range(height):
        line, into = maps[y].reshape(-1), padded[y + pad].reshape(-1)
        for i in range(len(line)):
            into[index(pad * channels + i)] = line[index(i)]
    return padded


@kernel
def convolve(
    source: NDArray[real], weights: NDArray[real], biases: NDArray[real], stride: int
) -> NDArray[real]:
    """`source` (rows, columns, inputs), padded with zeros, by `weights` (k, k, inputs, outputs)."""
    height, width, inputs = source.shape
    size, outputs = len(weights), len(biases)
    pad = (size - 1) // 2
    padded = _padded(source, pad) if pad else source
    rows, columns, row_step = height // stride, width // stride, (width + 2 * pad) * inputs
    if columns % TILE or outputs % LANES or weights.shape[2:] != (inputs, outputs):
        raise ValueError("The layer's shape does not fit its input, or is not whole tiles.")
    out, step = np.empty((rows, columns, outputs), real), stride * inputs
    for lane in range(0, outputs, LANES):
        for y in range(rows):
            for x in range(0, columns, TILE):
                start, target = stride * (y * row_step + x * inputs), (y * columns + x) * outputs
                layout = start, step, row_step, size, size * inputs, lane, outputs, target + lane
                _tile(padded, weights, biases, out, layout)
    return out


@kernel
def rectify(maps: NDArray[real]) -> NDArray[real]:
    """ReLU, in place."""
    values = maps.reshape(-1)
    for i in range(len(values)):
        values[index(i)] = max(values[index(i)], real(0))
    return maps


@kernel
def exponentiate(maps: NDArray[real]) -> NDArray[real]:
    """exp of values up to 0, in place. Unlike the library's it vectorises; the least is 1e-14."""
    values = maps.reshape(-1)
    for i in range(len(values)):
        x = max(values[index(i)], real(-32)) * real(1 / 64)
        power = real(1) + x * (real(1) + x * (real(1 / 2) + x * (real(1 / 6) + x * real(1 / 24))))
        for _ in range(6):
            power *= power
        values[index(i)] = power
    return maps
