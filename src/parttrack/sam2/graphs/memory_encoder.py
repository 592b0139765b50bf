"""The memory encoder, which joins a picture's features to the object's mask in it."""

from parttrack.sam2.graphs.builder import Graph, Value
from parttrack.sam2.graphs.positions import CHANNELS, STRIDE

_ENCODER = "memory_encoder"
_EPSILON = 1e-6


def memory_encoder(graph: Graph, size: int) -> None:
    """From `coarse` features and a mask's `logits`, a quarter of `size` a side, to `tokens`."""
    side = size // STRIDE
    coarse = graph.input("coarse", side * side, CHANNELS)
    logits = graph.reshape(graph.input("logits", 4 * side, 4 * side), 1, 1, 4 * side, 4 * side)
    enlarged = graph.op("Resize", logits, "", "", (1, 1, size, size), mode="linear")
    planes = graph.add(graph.op("Mul", graph.op("Sigmoid", enlarged), 20.0), -10.0)
    for index in range(4):
        planes = _halve(graph, planes, f"{_ENCODER}.mask_downsampler.layers.{index}")

    mask = graph.linear(_rows(graph, planes), f"{_ENCODER}.mask_downsampler.final_conv")
    tokens = graph.add(graph.linear(coarse, f"{_ENCODER}.feature_projection"), mask)
    for index in range(2):
        tokens = _fuse(graph, tokens, side, f"{_ENCODER}.memory_fuser.layers.{index}")
    graph.output("tokens", graph.linear(tokens, f"{_ENCODER}.projection", exact=True))


def _halve(graph: Graph, planes: Value, layer: str) -> Value:
    """A strided convolution, a layer norm across its planes, and a GELU."""
    weight, bias, gain, shift = (
        graph.tensors[f"{layer}.{step}.{name}"]
        for step in ("conv", "layer_norm")
        for name in ("weight", "bias")
    )
    # Centring the filters centres their outputs, which leaves the norm only its division.
    weight, bias = weight - weight.mean(axis=0), bias - bias.mean()
    centred = graph.op("Conv", planes, weight, bias, strides=(2, 2), pads=(1, 1, 1, 1))
    variance = graph.op("ReduceMean", graph.op("Mul", centred, centred), [1])
    normed = graph.op("Div", centred, graph.op("Sqrt", graph.add(variance, _EPSILON)))
    scaled = graph.op("Mul", normed, gain.reshape(-1, 1, 1))
    return graph.op("Gelu", graph.add(scaled, shift.reshape(-1, 1, 1)))


def _fuse(graph: Graph, tokens: Value, side: int, layer: str) -> Value:
    """A ConvNeXt block."""
    weight, bias = (graph.tensors[f"{layer}.depthwise_conv.{name}"] for name in ("weight", "bias"))
    planes = graph.transpose(graph.reshape(tokens, 1, side, side, CHANNELS), 0, 3, 1, 2)
    planes = graph.op("Conv", planes, weight, bias, group=CHANNELS, pads=(3, 3, 3, 3))
    normed = graph.layer_norm(_rows(graph, planes), f"{layer}.layer_norm", _EPSILON)
    hidden = graph.op("Gelu", graph.linear(normed, f"{layer}.pointwise_conv1"))
    narrowing = graph.affine(f"{layer}.pointwise_conv2").scaled(graph.tensors[f"{layer}.scale"])
    return graph.add(tokens, graph.linear(hidden, narrowing))


def _rows(graph: Graph, planes: Value) -> Value:
    return graph.reshape(graph.transpose(planes, 0, 2, 3, 1), -1, CHANNELS)
