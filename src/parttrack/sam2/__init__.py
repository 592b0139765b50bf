"""SAM 2.1 on ONNX Runtime. It outlines objects in square pictures, and knows nothing of tracking.

This package imports without the `guided` extra; `load_network` says how to get it.
"""

from parttrack.sam2.loading import load_network, require_weights
from parttrack.sam2.network import Features, Masks, Memory, Network, Recollection
from parttrack.sam2.weights import (
    WEIGHTS_BYTES,
    WEIGHTS_NOTICE,
    ModelUnavailableError,
    fetch_weights,
    is_installed,
    weights_are_cached,
)

__all__ = [
    "WEIGHTS_BYTES",
    "WEIGHTS_NOTICE",
    "Features",
    "Masks",
    "Memory",
    "ModelUnavailableError",
    "Network",
    "Recollection",
    "fetch_weights",
    "is_installed",
    "load_network",
    "require_weights",
    "weights_are_cached",
]
