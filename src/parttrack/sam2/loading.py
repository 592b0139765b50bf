"""One network of each size for the whole process."""

import threading
from pathlib import Path

from parttrack.sam2.network import Network
from parttrack.sam2.weights import DownloadListener, Folder, fetch_weights

_lock = threading.Lock()
_checkpoints: dict[Folder | None, Path] = {}
_networks: dict[int, Network] = {}


def load_network(
    size: int, model: Folder | None = None, progress: DownloadListener | None = None
) -> Network:
    """The network for pictures of `size` pixels a side, a multiple of 224.

    `model` and `progress` are as for `fetch_weights`. Later calls return the same object at once.
    Raises `ModelUnavailableError` if the extra or the weights cannot be had.
    """
    if size <= 0 or size % 224:
        raise ValueError(f"The network's size must be a multiple of 224, not {size}.")
    weights = require_weights(model, progress)
    with _lock:
        if size not in _networks:
            _networks[size] = _start(weights, size)
        return _networks[size]


def require_weights(model: Folder | None = None, progress: DownloadListener | None = None) -> Path:
    """As `fetch_weights`, but only the first call in a process reads the file."""
    with _lock:
        if model not in _checkpoints:
            _checkpoints[model] = fetch_weights(model, progress)
        return _checkpoints[model]


def _start(weights: Path, size: int) -> Network:
    from parttrack.sam2.cache import cached_graphs
    from parttrack.sam2.runtime import Session

    graphs = cached_graphs(weights, size, "int8")
    return Network(size, {name: Session(graph) for name, graph in graphs.items()})
