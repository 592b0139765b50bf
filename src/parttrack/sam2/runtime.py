"""Graphs running on ONNX Runtime."""

from typing import Any

import onnxruntime

from parttrack.arrays import Floats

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
