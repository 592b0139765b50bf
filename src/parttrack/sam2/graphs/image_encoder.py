"""The image encoder: a Hiera transformer and its feature pyramid.

Tokens are kept in an order in which every attention window, and every four tokens that are
pooled, lie side by side. Cutting windows is then a reshape, and copies nothing.
"""

import numpy as np

from parttrack.arrays import Integers
from parttrack.sam2.graphs.builder import Graph, Value
from parttrack.sam2.graphs.positions import STRIDE, bicubic, nested_order

_BACKBONE = "vision_encoder.backbone"
_NECK = "vision_encoder.neck.convs"
_MEAN = np.array([0.485, 0.456, 0.406]).reshape(3, 1, 1) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225]).reshape(3, 1, 1) * 255
_HEAD_CHANNELS = 96
_EPSILON = 1e-6
_WINDOW = 14
_GLOBAL_BLOCKS = (5, 7, 9)


def image_encoder(graph: Graph, size: int) -> None:
    """From `image`, RGB planes of 0 to 255, to `coarse`, `middle` and `fine` features.

    The finer two hold 4 and 16 tokens for each coarse one, in the order that the decoder makes.
    """
    side = size // STRIDE
    early, late = nested_order(side, 2), nested_order(side, _WINDOW, 2)

    patches = _embed_patches(graph, graph.input("image", 3, size, size), size)
    first = _block(graph, patches, 0, window=8)
    second = _block(graph, _block(graph, first, 1, window=8), 2, window=4)
    third = graph.take(_block(graph, second, 3, window=4), np.argsort(early)[late])
    for index in range(4, 10):
        third = _block(graph, third, index, side if index in _GLOBAL_BLOCKS else _WINDOW)
    fourth = _block(graph, _block(graph, third, 10, _WINDOW), 11, _WINDOW // 2)

    lateral = graph.take(graph.linear(third, f"{_NECK}.1"), np.argsort(late))
    from_above = graph.take(graph.linear(fourth, f"{_NECK}.0"), np.argsort(late) // 4)
    graph.output("coarse", graph.add(lateral, from_above))
    graph.output("middle", _detail(graph, second, 1, early))
    graph.output("fine", _detail(graph, first, 0, early))


def _embed_patches(graph: Graph, image: Value, size: int) -> Value:
    side, tensors = size // 4, graph.tensors
    standard = graph.op("Mul", graph.op("Sub", image, _MEAN), 1 / _DEVIATION)
    layer = f"{_BACKBONE}.patch_embed.projection"
    weight, bias = tensors[f"{layer}.weight"], tensors[f"{layer}.bias"]
    batch = graph.reshape(standard, 1, 3, size, size)
    planes = graph.op("Conv", batch, weight, bias, strides=(4, 4), pads=(3, 3, 3, 3))
    tokens = graph.reshape(graph.transpose(planes, 0, 2, 3, 1), side * side, -1)

    code = bicubic(tensors[f"{_BACKBONE}.pos_embed"][0], side)
    code += np.tile(tensors[f"{_BACKBONE}.pos_embed_window"][0], (side // 8, side // 8))
    order = nested_order(side, 8, 4, 2)
    return graph.add(graph.take(tokens, order), code.reshape(len(code), -1).T[order])


def _block(graph: Graph, tokens: Value, index: int, window: int) -> Value:
    """One transformer block. The first of a stage pools its queries and doubles the channels."""
    layer = f"{_BACKBONE}.blocks.{index}"
    channels = len(graph.tensors[f"{layer}.attn.proj.bias"])
    normed = graph.layer_norm(tokens, f"{layer}.layer_norm1", _EPSILON)
    queries, keys, values = (
        graph.linear(normed, piece) for piece in graph.affine(f"{layer}.attn.qkv").split(3)
    )
    count = asking = window * window
    if f"{layer}.proj.weight" in graph.tensors:
        tokens = _pool(graph, graph.linear(normed, f"{layer}.proj"), channels)
        queries, asking = _pool(graph, queries, channels), count // 4
    attended = graph.attention(
        graph.reshape(queries, -1, asking, channels),
        graph.reshape(keys, -1, count, channels),
        graph.reshape(values, -1, count, channels),
        channels // _HEAD_CHANNELS,
    )
    rows = graph.reshape(attended, -1, channels)
    tokens = graph.add(tokens, graph.linear(rows, f"{layer}.attn.proj"))

    normed = graph.layer_norm(tokens, f"{layer}.layer_norm2", _EPSILON)
    hidden = graph.op("Gelu", graph.linear(normed, f"{layer}.mlp.proj_in"))
    return graph.add(tokens, graph.linear(hidden, f"{layer}.mlp.proj_out"))


def _pool(graph: Graph, tokens: Value, channels: int) -> Value:
    return graph.op("ReduceMax", graph.reshape(tokens, -1, 4, channels), [1], keepdims=0)


def _detail(graph: Graph, tokens: Value, level: int, order: Integers) -> Value:
    """A fine level of the pyramid, with the decoder's narrowing of it folded in."""
    narrowed = graph.affine(f"{_NECK}.{3 - level}").then(
        graph.affine(f"mask_decoder.conv_s{level}")
    )
    rows = graph.reshape(graph.linear(tokens, narrowed, exact=True), len(order), -1)
    return graph.take(rows, np.argsort(order))
