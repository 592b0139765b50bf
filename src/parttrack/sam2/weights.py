"""The checkpoint: where it comes from, and proof that it arrived whole."""

import hashlib
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

REPOSITORY = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
FILE_NAME = "model.safetensors"
WEIGHTS_BYTES = 155_908_064
WEIGHTS_SHA256 = "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"
WEIGHTS_NOTICE = f"SAM 2.1 by Meta ({WEIGHTS_BYTES / 1e6:.0f} MB, Apache-2.0 licence)"
_ADDRESS = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE_NAME}"
_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors")

Folder = str | os.PathLike[str]
DownloadListener = Callable[[int, int], None]
"""Hears of a download: the bytes so far, and the bytes in all."""


class ModelUnavailableError(ValueError):
    """The network cannot be had. The message is one line, and gives the cure."""


def is_installed() -> bool:
    """Whether the libraries of the `guided` extra are there."""
    return all(find_spec(library) for library in _LIBRARIES)


def weights_are_cached() -> bool:
    """Whether the network can be loaded with no download and no folder."""
    return is_installed() and _cached_weights() is not None


def fetch_weights(model: Folder | None = None, progress: DownloadListener | None = None) -> Path:
    """The verified checkpoint: from the folder `model`, or else downloaded once and cached.

    A download is reported to `progress` or, without it, by a line and a bar on standard error.
    """
    if not is_installed():
        raise ModelUnavailableError(
            'SAM 2.1 needs the guided extra. In parttrack\'s folder, run: pip install ".[guided]"'
        )
    if model is not None:
        return _from_folder(Path(model).expanduser())
    path = _cached_weights() or _download(progress)
    if not _is_whole(path):
        raise ModelUnavailableError(
            f"The cached weights of SAM 2.1 are damaged. Delete {path.resolve()} and try again."
        )
    return path


def _from_folder(folder: Path) -> Path:
    path = folder if folder.is_file() else folder / FILE_NAME
    if not path.is_file():
        raise ModelUnavailableError(f"There is no {FILE_NAME} in {folder}. Save {_ADDRESS} there.")
    if not _is_whole(path):
        raise ModelUnavailableError(
            f"{path} is damaged, or is not SAM 2.1 Hiera-Tiny. Replace it with {_ADDRESS}"
        )
    return path


def _is_whole(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == WEIGHTS_SHA256


def _cached_weights() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(REPOSITORY, FILE_NAME, revision=REVISION)
    return Path(found) if isinstance(found, str) else None


def _download(progress: DownloadListener | None) -> Path:
    from huggingface_hub import hf_hub_download

    if progress is None:
        print(f"Downloading {WEIGHTS_NOTICE} from huggingface.co, once.", file=sys.stderr)
    bar = None if progress is None else _reporting_bar(progress)
    try:
        with _without_retry_warnings():
            return Path(hf_hub_download(REPOSITORY, FILE_NAME, revision=REVISION, tqdm_class=bar))
    except Exception as error:  # the hub's transports share no narrower class
        is_local = isinstance(error, OSError) and error.errno and error.filename
        cure = (
            f"{error}. Set HF_HOME to a folder that can be written"
            if is_local
            else "Check the connection and the free disk space, and try again"
        )
        raise ModelUnavailableError(
            f"SAM 2.1 could not be downloaded. {cure}; or save {_ADDRESS} in a folder, and give "
            "that folder as the model."
        ) from error


def _reporting_bar(progress: DownloadListener) -> Any:
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **settings: Any) -> None:
            super().__init__(initial=settings.get("initial", 0), file=io.StringIO(), disable=False)

        def update(self, n: float = 1) -> None:
            super().update(n)
            progress(int(self.n), WEIGHTS_BYTES)

    return Bar


@contextmanager
def _without_retry_warnings() -> Iterator[None]:
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
