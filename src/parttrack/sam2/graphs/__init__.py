"""The parts of SAM 2.1 Hiera-Tiny as ONNX graphs, written from the checkpoint's tensors.

The architecture is that of Ravi et al., "SAM 2: Segment Anything in Images and Videos". Each
graph is for one input size, so that every position code is a constant. Features are rows of
tokens, (tokens, channels), and cross from one graph to the next in raster order.
"""

from parttrack.sam2.graphs.builder import Graph, Precision, Tensors
from parttrack.sam2.graphs.image_encoder import image_encoder
from parttrack.sam2.graphs.mask_decoder import mask_decoder
from parttrack.sam2.graphs.memory_attention import memory_attention, memory_keys
from parttrack.sam2.graphs.memory_encoder import memory_encoder

_PARTS = (image_encoder, mask_decoder, memory_encoder, memory_keys, memory_attention)
PART_NAMES = tuple(part.__name__ for part in _PARTS)

__all__ = ["PART_NAMES", "Precision", "build_graphs"]


def build_graphs(tensors: Tensors, size: int, precision: Precision) -> dict[str, bytes]:
    """Each part's serialised model, by name, for pictures of `size` pixels a side."""
    models = {}
    for part in _PARTS:
        graph = Graph(tensors, precision)
        part(graph, size)
        models[part.__name__] = graph.serialised()
    return models
