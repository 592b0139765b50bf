"""Graphs running on ONNX Runtime."""

from typing import Any

import numpy as np
import onnxruntime

from parttrack.arrays import Floats
from parttrack.sam2.graphs import Graph, Precision
from parttrack.sam2.graphs.builder import Affine

_ERRORS_ONLY = 3


class Session:
    """One graph. It runs on the caller's thread, without the GIL, for any number of callers."""

    def __init__(self, model: bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(
            model,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel is the slower
        )
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, **inputs: Any) -> dict[str, Floats]:
        return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))


def quickest_exact_precision() -> Precision:
    """Signed weights, unless this CPU's products with them saturate, as on x86 without VNNI."""
    return "int8" if multiplies_exactly("int8") else "uint8"


def multiplies_exactly(precision: Precision) -> bool:
    """Whether the largest weights times the largest inputs give their true sum."""
    ones = np.ones((64, 64), np.float32)
    graph = Graph({}, precision)
    graph.output("sums", graph.linear(graph.input("rows", 64, 64), Affine(ones, 0 * ones[0])))
    return np.allclose(Session(graph.serialised())(rows=ones)["sums"], 64, rtol=1e-3)
