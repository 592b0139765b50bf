"""SAM 2.1 on ONNX Runtime. It knows nothing of tracking."""
