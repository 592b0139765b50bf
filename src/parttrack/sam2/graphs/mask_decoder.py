"""The prompt encoder and the mask decoder."""

import numpy as np
from onnx import TensorProto

from parttrack.sam2.graphs.builder import Affine, Graph, Value
from parttrack.sam2.graphs.positions import CHANNELS, STRIDE, cell_centres, nested_order

_DECODER = "mask_decoder"
_TRANSFORMER = "mask_decoder.transformer"
_HEADS = 8
_MASKS = 4
_EPSILON = 1e-5


def mask_decoder(graph: Graph, size: int) -> None:
    """From features and a prompt to four masks' `logits`, `ious` and `pointers`, and `presence`.

    `points` run from 0 to 1. Their `labels` are 2 and 3 for a box's corners, and 4 for padding.
    `unconditioned` is 1 if `coarse` comes straight from the encoder, and 0 if through the memory.
    """
    side, tensors = size // STRIDE, graph.tensors
    coarse = graph.input("coarse", side * side, CHANNELS)
    mark = graph.op("Mul", graph.input("unconditioned", 1), tensors["no_memory_embedding"])
    image = graph.add(coarse, graph.add(mark, tensors["prompt_encoder.no_mask_embed.weight"]))
    tokens, image = _two_way_transformer(graph, _tokens(graph), image, side)

    tokens = graph.reshape(tokens, -1, CHANNELS)
    presence = _head(graph, graph.take(tokens, [0]), f"{_DECODER}.pred_obj_score_head")
    ious = _head(graph, graph.take(tokens, [1]), f"{_DECODER}.iou_prediction_head")
    filters = [
        _head(graph, graph.take(tokens, [2 + mask]), f"{_DECODER}.output_hypernetworks_mlps.{mask}")
        for mask in range(_MASKS)
    ]
    pixels = _upscale(graph, image, side)
    logits = graph.op("Gemm", graph.op("Concat", *filters, axis=0), pixels, transB=1)
    raster = np.argsort(nested_order(4 * side, 4, 2)).reshape(4 * side, 4 * side)
    graph.output("logits", graph.op("Gather", logits, raster, axis=1))
    graph.output("ious", graph.reshape(graph.op("Sigmoid", ious), _MASKS))
    mask_tokens = graph.take(tokens, range(2, 2 + _MASKS))
    graph.output("pointers", _head(graph, mask_tokens, "object_pointer_proj"))
    graph.output("presence", presence)


def _tokens(graph: Graph) -> Value:
    """The tokens that will hold the answers, followed by those of the prompt."""
    tensors = graph.tensors
    points = graph.input("points", "points", 2)
    labels = graph.input("labels", "points", kind=TensorProto.INT64)
    directions = tensors["prompt_encoder.shared_embedding.positional_embedding"]
    angles = graph.op("MatMul", graph.add(points, -0.5), 4 * np.pi * directions)
    code = graph.op("Concat", graph.op("Sin", angles), graph.op("Cos", angles), axis=1)
    is_placed = graph.op("Gather", [[1.0], [1.0], [1.0], [1.0], [0.0]], labels)
    meanings = np.concatenate(
        [tensors[f"prompt_encoder.{name}_embed.weight"] for name in ("point", "not_a_point")]
    )
    prompt = graph.add(graph.op("Mul", code, is_placed), graph.op("Gather", meanings, labels))
    answers = np.concatenate(
        [
            tensors[f"{_DECODER}.{name}.weight"]
            for name in ("obj_score_token", "iou_token", "mask_tokens")
        ]
    )
    return graph.reshape(graph.op("Concat", answers, prompt, axis=0), 1, -1, CHANNELS)


def _two_way_transformer(
    graph: Graph, prompt: Value, image: Value, side: int
) -> tuple[Value, Value]:
    directions = graph.tensors["shared_image_embedding.positional_embedding"]
    angles = 4 * np.pi * (cell_centres(side) - 0.5) @ directions
    image_code = graph.constant(np.concatenate([np.sin(angles), np.cos(angles)], axis=1))

    def norm(rows: Value, layer: str) -> Value:
        return graph.layer_norm(rows, layer, _EPSILON)

    tokens = prompt
    for index in range(2):
        layer = f"{_TRANSFORMER}.layers.{index}"
        placed = graph.add(tokens, prompt) if index else tokens
        mixed = _attend(graph, placed, placed, tokens, f"{layer}.self_attn")
        tokens = norm(graph.add(tokens, mixed) if index else mixed, f"{layer}.layer_norm1")

        placed, placed_image = graph.add(tokens, prompt), graph.add(image, image_code)
        seen = _attend(graph, placed, placed_image, image, f"{layer}.cross_attn_token_to_image")
        tokens = norm(graph.add(tokens, seen), f"{layer}.layer_norm2")
        hidden = graph.op("Relu", graph.linear(tokens, f"{layer}.mlp.proj_in"))
        change = graph.linear(hidden, f"{layer}.mlp.proj_out")
        tokens = norm(graph.add(tokens, change), f"{layer}.layer_norm3")

        placed = graph.add(tokens, prompt)
        told = _attend(graph, placed_image, placed, tokens, f"{layer}.cross_attn_image_to_token")
        image = norm(graph.add(image, told), f"{layer}.layer_norm4")

    placed, placed_image = graph.add(tokens, prompt), graph.add(image, image_code)
    seen = _attend(graph, placed, placed_image, image, f"{_TRANSFORMER}.final_attn_token_to_image")
    return norm(graph.add(tokens, seen), f"{_TRANSFORMER}.layer_norm_final_attn"), image


def _attend(graph: Graph, queries: Value, keys: Value, values: Value, layer: str) -> Value:
    attended = graph.attention(
        graph.linear(queries, f"{layer}.q_proj"),
        graph.linear(keys, f"{layer}.k_proj"),
        graph.linear(values, f"{layer}.v_proj"),
        _HEADS,
    )
    return graph.linear(attended, f"{layer}.o_proj")


def _head(graph: Graph, rows: Value, head: str) -> Value:
    for layer in ("proj_in", "layers.0"):
        rows = graph.op("Relu", graph.linear(rows, f"{head}.{layer}", exact=True))
    return graph.linear(rows, f"{head}.proj_out", exact=True)


def _upscale(graph: Graph, image: Value, side: int) -> Value:
    """Sixteen rows of 32 channels for each token."""
    count = side * side
    rows = _quadruple(graph, image, "upscale_conv1", graph.input("middle", count, 4 * 64))
    rows = graph.op("Gelu", graph.layer_norm(rows, f"{_DECODER}.upscale_layer_norm", 1e-6))
    rows = _quadruple(graph, rows, "upscale_conv2", graph.input("fine", count, 16 * 32))
    return graph.op("Gelu", rows)


def _quadruple(graph: Graph, rows: Value, layer: str, detail: Value) -> Value:
    """A transposed convolution of 2×2 with stride 2 is a linear map from one row onto four."""
    weight, bias = (graph.tensors[f"{_DECODER}.{layer}.{name}"] for name in ("weight", "bias"))
    spread = Affine(weight.transpose(0, 2, 3, 1).reshape(len(weight), -1), np.tile(bias, 4))
    finer = graph.reshape(graph.linear(rows, spread, exact=True), -1, len(bias))
    return graph.add(finer, graph.reshape(detail, -1, len(bias)))
