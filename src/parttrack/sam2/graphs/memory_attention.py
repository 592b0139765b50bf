"""Memory attention, in two graphs: the memory's keys change less often than the picture does."""

import numpy as np
from onnx import TensorProto

from parttrack.sam2.graphs.builder import Graph, Value
from parttrack.sam2.graphs.positions import (
    CHANNELS,
    MEMORY_CHANNELS,
    STRIDE,
    frequencies,
    rotary_angles,
    sine_code,
)

_LAYERS = [f"memory_attention.layers.{index}" for index in range(4)]
_EPSILON = 1e-5
_POINTER_AGES = 16


def memory_keys(graph: Graph, size: int) -> None:
    """From remembered `tokens` and `pointers`, and their ages, to `values` and each layer's keys.

    Age 1 is the latest picture, and the tokens of a prompted one have age 0.
    """
    side, tensors = size // STRIDE, graph.tensors
    tokens = graph.input("tokens", "pictures", side * side, MEMORY_CHANNELS)
    ages = graph.input("ages", "pictures", kind=TensorProto.INT64)
    age_codes = np.roll(tensors["memory_temporal_positional_encoding"][:, 0], 1, axis=0)
    codes = age_codes + sine_code(side, MEMORY_CHANNELS)
    placed = graph.add(tokens, graph.op("Gather", codes, ages))

    pointers = graph.input("pointers", "objects", CHANNELS)
    pointer_ages = graph.input("pointer_ages", "objects", kind=TensorProto.INT64)
    pieces = graph.reshape(pointers, -1, CHANNELS // MEMORY_CHANNELS, MEMORY_CHANNELS)
    angles = np.linspace(0, 1, _POINTER_AGES)[:, None, None] * frequencies(CHANNELS // 4).repeat(2)
    matrix, bias = graph.affine("temporal_positional_encoding_projection_layer")
    pointer_codes = np.concatenate([np.sin(angles), np.cos(angles)], axis=-1) @ matrix + bias
    placed_pieces = graph.add(pieces, graph.op("Gather", pointer_codes, pointer_ages))

    def joined(first: Value, second: Value, channels: int) -> Value:
        runs = [graph.reshape(run, -1, channels) for run in (first, second)]
        return graph.op("Concat", *runs, axis=0)

    graph.output("values", joined(tokens, pieces, MEMORY_CHANNELS))
    for index, layer in enumerate(_LAYERS):
        projection = f"{layer}.cross_attn_image.k_proj"
        keys = _rotate(graph, graph.linear(placed, projection), side)
        pointer_keys = graph.linear(placed_pieces, projection, exact=True)
        graph.output_keys(f"keys_{index}", joined(keys, pointer_keys, CHANNELS))


def memory_attention(graph: Graph, size: int) -> None:
    """From `coarse` features and the outputs of `memory_keys` to `conditioned` features."""
    side = size // STRIDE
    coarse = graph.input("coarse", side * side, CHANNELS)
    values = graph.input("values", "keys", MEMORY_CHANNELS)
    tokens = graph.add(coarse, 0.1 * sine_code(side, CHANNELS)[None])
    for index, layer in enumerate(_LAYERS):
        normed = graph.layer_norm(tokens, f"{layer}.layer_norm1", _EPSILON)
        queries = _queries(graph, normed, side, f"{layer}.self_attn")
        keys = _rotate(graph, graph.linear(normed, f"{layer}.self_attn.k_proj"), side)
        matches = graph.op("FusedMatMul", queries, keys, transB=1)
        tokens = graph.add(tokens, _mix(graph, matches, normed, f"{layer}.self_attn"))

        normed = graph.layer_norm(tokens, f"{layer}.layer_norm2", _EPSILON)
        queries = _queries(graph, normed, side, f"{layer}.cross_attn_image")
        matches = graph.match_keys(queries, f"keys_{index}", CHANNELS)
        tokens = graph.add(tokens, _mix(graph, matches, values, f"{layer}.cross_attn_image"))

        normed = graph.layer_norm(tokens, f"{layer}.layer_norm3", _EPSILON)
        hidden = graph.op("Relu", graph.linear(normed, f"{layer}.linear1"))
        tokens = graph.add(tokens, graph.linear(hidden, f"{layer}.linear2"))
    normed = graph.layer_norm(tokens, "memory_attention.layer_norm", _EPSILON)
    graph.output("conditioned", graph.reshape(normed, -1, CHANNELS))


def _queries(graph: Graph, tokens: Value, side: int, layer: str) -> Value:
    projection = graph.affine(f"{layer}.q_proj").scaled(CHANNELS**-0.5)
    return _rotate(graph, graph.linear(tokens, projection), side)


def _mix(graph: Graph, matches: Value, values: Value, layer: str) -> Value:
    """With one head, whose weights sum to 1, the values can be projected after they are mixed.

    That joins two projections into one, and mixes 64 channels of memory rather than 256.
    """
    mixed = graph.op("MatMul", graph.op("Softmax", matches), values)
    projection = graph.affine(f"{layer}.v_proj").then(graph.affine(f"{layer}.o_proj"))
    return graph.linear(mixed, projection)


def _rotate(graph: Graph, tokens: Value, side: int) -> Value:
    angles = rotary_angles(side)
    return graph.op("RotaryEmbedding", tokens, [0], np.cos(angles), np.sin(angles), interleaved=1)
