"""Writing files without harm to inputs or to earlier results."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Self


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[str | os.PathLike[str] | None] = ()
) -> None:
    """Raise `ValueError` unless each output file can be written and is no other file of the job.

    An input that is a folder stands for the images in it, which no new image may join.
    """
    taken = [(Path(name), "an input") for name in inputs if name and os.path.exists(name)]  # noqa: PTH110
    for output in filter(None, outputs):
        if _is_special(output):
            continue
        folder = output.resolve().parent
        if output.is_dir():
            raise ValueError(f"{output} is a folder. Name a file to write.")
        if not folder.is_dir():
            raise ValueError(f"{output} cannot be written: its folder does not exist.")
        if not os.access(folder, os.W_OK) or (output.exists() and not os.access(output, os.W_OK)):
            raise ValueError(f"{output} cannot be written: permission denied.")
        for other, role in taken:
            if _is_same(output, other):
                raise ValueError(f"{output} is also {role}. Choose another name for the output.")
            if _is_same(folder, other) and _is_image(output):
                raise ValueError(f"{output} would be a frame of {other}. Choose another folder.")
        taken.append((output, "another output"))


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """A scratch file to write, with the same suffix, that becomes `path` only on success."""
    if _is_special(path):
        yield path
        return
    scratch = _scratch_for(path)
    try:
        yield scratch
        _publish(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def check_new_folder(path: Path) -> None:
    """Raise `ValueError` unless `path` can become a folder without replacing anything."""
    if not path.exists():
        check_outputs([path])
    elif not path.is_dir():
        raise ValueError(f"{path} is a file. Name a new folder.")
    elif any(path.iterdir()):
        raise ValueError(f"{path} is not empty. Name a new folder, or delete this one.")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A scratch folder to fill, which becomes the new or empty folder `path` only on success."""
    # An existing folder may be a mount point or someone's working folder, so it stays in place.
    existing = path.is_dir()
    scratch = _scratch_for(path / "new" if existing else path)
    scratch.mkdir()
    try:
        yield scratch
        if existing:
            for entry in list(scratch.iterdir()):
                entry.rename(path / entry.name)
        else:
            scratch.rename(path.resolve())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


class GrowingFile:
    """Text that can be read while it is written, and that never ends in half a `write`.

    An earlier file at `path` is replaced only once the first `write` has succeeded.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: FileIO | None = None
        self._length = 0

    def write(self, text: str) -> None:
        if self._file is None:
            with atomic_output(self._path) as scratch, FileIO(scratch, "w") as first:
                if scratch != self._path:
                    self._append(first, text)
                    text = ""
                else:  # closing a pipe would end it for its reader
                    self._file = FileIO(os.dup(first.fileno()), "w")
            self._file = self._file or FileIO(self._path, "a")
        self._append(self._file, text)

    def _append(self, file: FileIO, text: str) -> None:
        rest = data = text.encode()
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError as error:
            with suppress(OSError):
                file.truncate(self._length)
            error.filename = str(self._path)
            raise
        self._length += len(data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            self._file.close()


def _scratch_for(path: Path) -> Path:
    return path.resolve().with_name(f".parttrack-{secrets.token_hex(6)}{path.suffix}")


def _publish(scratch: Path, path: Path) -> None:
    if path.exists():
        shutil.copymode(path, scratch)
    scratch.replace(path.resolve())


def _is_special(path: Path) -> bool:
    """Devices and pipes, such as /dev/stdout, are written in place."""
    standard = path.as_posix().startswith(("/dev/std", "/dev/fd/"))
    return standard or path.is_char_device() or path.is_fifo()


def _is_same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()


def _is_image(path: Path) -> bool:
    from parttrack.media.images import IMAGE_SUFFIXES

    return path.suffix.lower() in IMAGE_SUFFIXES
