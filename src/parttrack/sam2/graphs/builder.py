"""A small vocabulary for writing ONNX graphs, which quantises matrix products as it goes."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from parttrack.arrays import Floats

Tensors = Mapping[str, Floats]
Precision = Literal["float32", "int8"]
"""How weights are stored."""
Value = str
"""The name of a tensor in the graph."""

# An x86 CPU without VNNI adds the products of two neighbouring weights in 16 bits. With inputs of
# up to 255, that saturates unless the two add up to at most 128; rounding them may add 1.
_LARGEST_PAIR = 127
_ZERO = np.int8(0)
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {
    "DynamicQuantizeMatMul",
    "FusedMatMul",
    "Gelu",
    "MultiHeadAttention",
    "RotaryEmbedding",
}


class Affine(NamedTuple):
    """The map `rows @ matrix + bias`."""

    matrix: Floats
    bias: Floats

    def then(self, other: Affine) -> Affine:
        return Affine(self.matrix @ other.matrix, self.bias @ other.matrix + other.bias)

    def scaled(self, factor: float | Floats) -> Affine:
        return Affine(self.matrix * factor, self.bias * factor)

    def split(self, count: int) -> list[Affine]:
        """The maps onto `count` equal runs of the outputs."""
        pieces = zip(np.split(self.matrix, count, axis=1), np.split(self.bias, count), strict=True)
        return [Affine(*piece) for piece in pieces]


class Graph:
    """A graph being written. Layers are named as in the checkpoint."""

    def __init__(self, tensors: Tensors, precision: Precision) -> None:
        self.tensors = tensors
        self._precision = precision
        self._stored_kind = helper.np_dtype_to_tensor_dtype(np.dtype(precision))
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, *shape: int | str, kind: int = TensorProto.FLOAT) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: Value, kind: int = TensorProto.FLOAT) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, None))

    def serialised(self) -> bytes:
        graph = helper.make_graph(self._nodes, "sam2", self._inputs, self._outputs, self._constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return bytes(model.SerializeToString())

    def op(self, operator: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        """Add a node with one output. Inputs that are not values become constants."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        result = f"{operator}_{len(self._nodes)}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(
            helper.make_node(operator, names, [result], result, domain=domain, **attributes)
        )
        return result

    def constant(self, values: ArrayLike) -> Value:
        array: NDArray[Any] = np.asarray(values)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def add(self, first: Value, second: Value | ArrayLike) -> Value:
        return self.op("Add", first, second)

    def reshape(self, value: Value, *shape: int) -> Value:
        return self.op("Reshape", value, shape)

    def transpose(self, value: Value, *order: int) -> Value:
        return self.op("Transpose", value, perm=order)

    def take(self, value: Value, rows: int | Sequence[int] | NDArray[Any]) -> Value:
        return self.op("Gather", value, np.asarray(rows, np.int64))

    def affine(self, layer: str) -> Affine:
        """A linear layer, or a convolution of one pixel."""
        weight = self.tensors[f"{layer}.weight"]
        return Affine(weight.reshape(len(weight), -1).T, self.tensors[f"{layer}.bias"])

    def linear(self, rows: Value, layer: str | Affine, *, exact: bool = False) -> Value:
        """Apply a linear layer: in 8 bits, unless the graph is of floats or it must be `exact`."""
        matrix, bias = self.affine(layer) if isinstance(layer, str) else layer
        if exact or self._precision == "float32":
            return self.add(self.op("MatMul", rows, matrix), bias)
        extremes = np.abs(np.vstack([matrix, matrix[::2] + matrix[1::2]])).max(axis=0)
        steps = np.maximum(extremes, 1e-12) / np.float32(_LARGEST_PAIR)
        levels = np.rint(matrix / steps).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", rows, levels, steps, _ZERO, bias)

    def output_keys(self, name: str, keys: Value) -> None:
        """Hand rows to another graph's `match_keys`, as columns stored as weights are."""
        if self._precision != "float32":
            largest = self.op("ReduceMax", self.op("Abs", keys), [1])
            steps = self.op("Div", self.op("Max", largest, 1e-12), _LARGEST_PAIR / 2)
            self.output(f"{name}_steps", self.reshape(steps, -1))
            keys = self.op("QuantizeLinear", self.op("Div", keys, steps), 1.0, _ZERO)
        self.output(name, self.transpose(keys, 1, 0), self._stored_kind)

    def match_keys(self, queries: Value, name: str, channels: int) -> Value:
        """The product of each query with each key of another graph's `output_keys`."""
        keys = self.input(name, channels, "keys", kind=self._stored_kind)
        if self._precision == "float32":
            return self.op("MatMul", queries, keys)
        steps = self.input(f"{name}_steps", "keys")
        return self.op("DynamicQuantizeMatMul", queries, keys, steps, _ZERO)

    def layer_norm(self, rows: Value, layer: str, epsilon: float) -> Value:
        gain, bias = self.tensors[f"{layer}.weight"], self.tensors[f"{layer}.bias"]
        return self.op("LayerNormalization", rows, gain, bias, epsilon=epsilon)

    def attention(self, queries: Value, keys: Value, values: Value, heads: int) -> Value:
        """Scaled dot-product attention on (batch, tokens, channels)."""
        return self.op("MultiHeadAttention", queries, keys, values, num_heads=heads)
