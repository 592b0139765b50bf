"""Convolution layers for small networks, with the channels last.

Numba does not keep a tile of sums in vector registers, which a matrix product needs to be fast, and
BLAS would start threads. So the innermost loop is written with LLVM's portable vector types.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic
from numpy import float32 as real
from numpy import uint64 as index
from numpy.typing import NDArray

from parttrack.arrays import Floats
from parttrack.compiled import kernel, subkernel

LANES, TILE = 16, 8
"""Output channels come in multiples of `LANES`, and output columns in multiples of `TILE`."""
_CPU = get_host_cpu_features().split(",")
# The sums of a whole tile fit only in AVX-512's registers. The results are the same either way.
_AT_ONCE = TILE if "+avx512f" in _CPU else TILE // 2
# One x86 instruction multiplies twice as many 16-bit integers as floats.
_IN_INTEGERS = "+avx2" in _CPU
_LARGEST_INPUT = 4095
_LARGEST_WEIGHT_SUM = 500_000  # so that no sum of products overflows 32 bits


class Layer:
    """A convolution by `weights` (k, k, inputs, outputs) whose source is padded with zeros."""

    def __init__(self, weights: Floats, biases: Floats, *, integers: bool = _IN_INTEGERS) -> None:
        self._weights: NDArray[Any] = weights
        self._biases = biases
        self._steps: Floats | None = None
        if integers and weights[0, ..., 0].size % 2 == 0:
            sizes = abs(weights).reshape(-1, len(biases))
            steps = np.maximum(sizes.sum(axis=0) / _LARGEST_WEIGHT_SUM, sizes.max(axis=0) / 32767)
            self._steps = steps = np.maximum(steps, real(1e-20))
            # Two successive weights of each output lie side by side, and all those of a tile's
            # lanes in one run, which stays in the cache.
            levels = np.rint(weights / steps).reshape(-1, 2, len(biases) // LANES, LANES)
            pairs = levels.transpose(2, 0, 3, 1)
            self._weights = pairs.astype(np.int16, order="C").reshape(weights.shape)

    def __call__(self, maps: Floats, stride: int = 1, *, relu: bool = True) -> Floats:
        floor = real(0 if relu else -np.inf)
        if self._steps is None:
            return convolve(maps, self._weights, self._biases, stride, floor)
        return _convolve_integers(maps, self._weights, self._steps, self._biases, stride, floor)


def named_layers(arrays: Mapping[str, Floats]) -> dict[str, Layer]:
    """The layers of a network whose arrays are called NAME.weights and NAME.biases."""
    names = [key.removesuffix(".biases") for key in arrays if key.endswith(".biases")]
    return {name: Layer(arrays[f"{name}.weights"], arrays[f"{name}.biases"]) for name in names}


def _products(builder: Any, weights: Any, source: Any) -> Any:
    """Each lane's weight times the number at `source`, or its two times the two there."""
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    is_float = weights.type.count == LANES
    item = ir.FloatType() if is_float else ir.IntType(32)
    value = builder.load(builder.bitcast(source, item.as_pointer()), align=2)
    spread = builder.insert_element(ir.VectorType(item, LANES)(None), value, ir.IntType(32)(0))
    spread = builder.shuffle_vector(spread, spread, first_lane)
    if is_float:
        return builder.fmul(spread, weights, flags=["contract"])
    wide = ir.VectorType(item, 2 * LANES)
    both = builder.mul(
        builder.sext(builder.bitcast(spread, weights.type), wide), builder.sext(weights, wide)
    )
    halves = (first_lane.type(list(range(first, 2 * LANES, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(both, both, half) for half in halves))


@intrinsic  # type: ignore[untyped-decorator]
def _tile(_context: Any, source: Any, weights: Any, out: Any, layout: Any) -> Any:
    """`LANES` channels of `_AT_ONCE` neighbouring outputs. `layout` holds offsets and steps."""
    is_float = source.dtype == types.float32
    together = 1 if is_float else 2

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        floats = ir.VectorType(ir.FloatType(), LANES)
        sum_type = floats if is_float else ir.VectorType(ir.IntType(32), LANES)
        weight_type = floats if is_float else ir.VectorType(ir.IntType(16), 2 * LANES)
        source, weights, out = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        start, pixel_step, row_step, rows, run, lane, channels, target = cgutils.unpack_tuple(
            builder, arguments[3]
        )
        number = start.type

        def advanced(pointer: Any, count: Any, step: Any) -> Any:
            return builder.gep(pointer, [builder.mul(step, count)])

        sums = [cgutils.alloca_once_value(builder, sum_type(None)) for _ in range(_AT_ONCE)]
        lane_step, tap_step = (
            (number(1), channels) if is_float else (builder.mul(rows, run), number(LANES))
        )
        weights, source = advanced(weights, lane, lane_step), builder.gep(source, [start])
        with (
            cgutils.for_range(builder, rows) as row,
            cgutils.for_range_slice(builder, number(0), run, number(together)) as (along, _),
        ):
            weight = advanced(weights, builder.add(builder.mul(row.index, run), along), tap_step)
            weight = builder.load(builder.bitcast(weight, weight_type.as_pointer()), align=2)
            line = advanced(builder.gep(source, [along]), row.index, row_step)
            for pixel, total in enumerate(sums):
                product = _products(builder, weight, advanced(line, number(pixel), pixel_step))
                terms = builder.load(total), product
                added = (
                    builder.fadd(*terms, flags=["contract"]) if is_float else builder.add(*terms)
                )
                builder.store(added, total)
        for pixel, total in enumerate(sums):
            place = advanced(builder.gep(out, [target]), number(pixel), channels)
            value = builder.load(total) if is_float else builder.sitofp(builder.load(total), floats)
            builder.store(value, builder.bitcast(place, floats.as_pointer()), align=4)

    return types.void(source, weights, out, layout), generate


@subkernel
def _sums(source: Floats, gain: real, rounding: real, weights: NDArray[Any], stride: int) -> Floats:
    """The convolution of `source` · `gain` + `rounding`, in the type of `weights`."""
    height, width, inputs = source.shape
    size, outputs = len(weights), weights.shape[3]
    pad = (size - 1) // 2
    rows, columns, row_step = height // stride, width // stride, (width + 2 * pad) * inputs
    if columns % TILE or outputs % LANES or weights.shape[2] != inputs:
        raise ValueError("The layer's shape does not fit its input, or is not whole tiles.")
    padded, values = np.zeros((height + 2 * pad) * row_step, weights.dtype), source.reshape(-1)
    for y in range(height):
        first, into = y * width * inputs, (y + pad) * row_step + pad * inputs
        for i in range(width * inputs):
            value = values[index(first + i)] * gain
            padded[index(into + i)] = value + np.copysign(rounding, value)
    out, step = np.empty((rows, columns, outputs), real), stride * inputs
    for lane in range(0, outputs, LANES):
        for y in range(rows):
            for x in range(0, columns, _AT_ONCE):
                start, target = stride * (y * row_step + x * inputs), (y * columns + x) * outputs
                layout = start, step, row_step, size, size * inputs, lane, outputs, target + lane
                _tile(padded, weights, out, layout)
    return out


@subkernel
def _finished(sums: Floats, steps: Floats, biases: Floats, floor: real) -> Floats:
    """Scale, shift and rectify in place. A run of several pixels is long enough to vectorise."""
    run, values = TILE * len(biases), sums.reshape(-1)
    gains, offsets = np.empty(run, real), np.empty(run, real)
    for pixel in range(TILE):
        for k in range(len(biases)):
            at = index(pixel * len(biases) + k)
            gains[at], offsets[at] = steps[index(k)], biases[index(k)]
    for first in range(0, len(values), run):
        for i in range(run):
            at = index(first + i)
            values[at] = max(values[at] * gains[index(i)] + offsets[index(i)], floor)
    return sums


@kernel
def convolve(source: Floats, weights: Floats, biases: Floats, stride: int, floor: real) -> Floats:
    """As a `Layer` in floats, for weights that change. No output is below `floor`."""
    sums = _sums(source, real(1), real(0), weights, stride)
    return _finished(sums, np.ones(len(biases), real), biases, floor)


@kernel
def _convolve_integers(
    source: Floats,
    weights: NDArray[np.int16],
    steps: Floats,
    biases: Floats,
    stride: int,
    floor: real,
) -> Floats:
    # The bits of floats of one sign are ordered as they are, and a maximum of integers vectorises.
    bits, largest = source.reshape(-1).view(np.int32), np.full(1, 1e-12, real)
    most = largest.view(np.int32)[0]
    for i in range(len(bits)):
        most = max(most, np.int32(bits[index(i)] & np.int32(0x7FFFFFFF)))
    largest.view(np.int32)[0] = most
    step = largest[0] / real(_LARGEST_INPUT)
    sums = _sums(source, real(1) / step, real(0.5), weights, stride)
    return _finished(sums, steps * step, biases, floor)


@kernel
def exponentiate(maps: Floats) -> Floats:
    """exp of values up to 0, in place. Unlike the library's it vectorises; the least is 1e-14."""
    values = maps.reshape(-1)
    for i in range(len(values)):
        x = max(values[index(i)], real(-32)) * real(1 / 64)
        power = real(1) + x * (real(1) + x * (real(1 / 2) + x * (real(1 / 6) + x * real(1 / 24))))
        for _ in range(6):
            power *= power
        values[index(i)] = power
    return maps
