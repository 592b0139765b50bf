"""Built graphs on disk. They follow from the weights, so a cache that fails is only rebuilt."""

import hashlib
import zipfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import constants
from safetensors.numpy import load_file

from parttrack.sam2.graphs import PART_NAMES, Precision, build_graphs
from parttrack.sam2.weights import WEIGHTS_SHA256


def cached_graphs(weights: Path, size: int, precision: Precision) -> dict[str, bytes]:
    """The serialised graphs, built from the verified `weights` unless they are in the cache."""
    path = Path(constants.HF_ASSETS_CACHE, "parttrack", f"sam2-{size}-{precision}-{_recipe()}.zip")
    # A damaged archive raises any of half a dozen errors; its checksums let none pass unseen.
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in PART_NAMES}
    graphs = build_graphs(load_file(weights), size, precision)
    with suppress(OSError):
        _store(graphs, path)
    return graphs


def _store(graphs: dict[str, bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with zipfile.ZipFile(draft, "w") as archive:
            for name, graph in graphs.items():
                archive.writestr(name, graph)
        draft.replace(path)


def _recipe() -> str:
    """A digest of the weights and of the code that turns them into graphs."""
    digest = hashlib.sha256(WEIGHTS_SHA256.encode())
    for source in sorted(files("parttrack.sam2.graphs").iterdir(), key=lambda file: file.name):
        if source.is_file():
            digest.update(source.read_bytes())
    return digest.hexdigest()[:12]
