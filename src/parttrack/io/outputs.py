"""Writing files without harm to inputs or to earlier results.

Work in progress has a visible name beside its output, such as out.partial.mp4, that nothing else
has. So whatever a kill leaves behind explains itself, and is in no later run's way.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import Self

from parttrack.io.tables import is_binary

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .dv .flv .gif .h264 .hevc .m2ts .m4v .mjpeg .mkv .mov .mp4 .mpeg .mpg "  # noqa: SIM905
    ".mts .mxf .ogv .ts .vob .webm .wmv .y4m".split()
)
_LONGEST_STEM = 200  # in bytes, which leaves room for a tag in a file name's 255
_DRAFT_IN_FOLDER = re.compile(r"parttrack\.partial(-\d+)?|\.parttrack-[0-9a-f]{12}")


class NotPlacedError(OSError):
    """A result is complete, but could not take its name. It is at `kept`."""

    kept: Path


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


def check_text_output(path: Path | None) -> None:
    """Raise `ValueError` if text at `path` would pass for a video or picture, or replace one."""
    if path is None or _is_special(path):
        return
    if any(
        name.suffix.lower() in VIDEO_SUFFIXES or _is_image(name) for name in (path, path.resolve())
    ):
        raise ValueError(
            f"{path} is the name of a video or picture, but this output is text. "
            "Choose another name for it."
        )
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            if is_binary(file):
                raise ValueError(
                    f"{path} is not a text file, so it is not replaced by one. Choose another name."
                )


@contextmanager
def atomic_output(
    path: Path, *, keep_if: Callable[[BaseException, Path], bool] | None = None
) -> Iterator[Path]:
    """A draft to write, with the same suffix, that replaces `path` only on success.

    After an exception the draft is deleted, unless `keep_if(exception, draft)`. A kept draft takes
    the name `path` if that replaces nothing. Otherwise a note on the exception says where it is.

    Raises:
        NotPlacedError: If the finished draft cannot be renamed. It is kept.
    """
    if _is_special(path):
        yield path
        return
    draft = _new_draft(path)
    try:
        yield draft
    except BaseException as error:
        if isinstance(error, OSError) and error.filename in (draft, str(draft)):
            error.filename = str(path)
        if keep_if and keep_if(error, draft):
            _keep(draft, path, error)
        else:
            draft.unlink(missing_ok=True)
        raise
    try:
        draft.replace(path.resolve())
    except OSError as error:
        raise _not_placed(path, _marked_as_finished(draft, path), error) from error


def check_new_folder(path: Path) -> None:
    """Raise `ValueError` unless `path` can become a folder without replacing anything."""
    if not path.exists():
        check_outputs([path])
    elif not path.is_dir():
        raise ValueError(f"{path} is a file. Name a new folder.")
    elif not all(map(_is_draft, path.iterdir())):
        raise ValueError(f"{path} is not empty. Name a new folder, or delete this one.")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A draft folder to fill, which becomes the new or empty folder `path` only on success.

    Raises:
        NotPlacedError: If the finished draft cannot be renamed. It is kept.
    """
    # An existing folder may be a mount point or someone's working folder, so it stays in place.
    existing = path.is_dir()
    draft = _reserve(path / "parttrack" if existing else path, "partial", Path.mkdir)
    try:
        yield draft
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    try:
        if existing:
            _move_up(draft)
        else:
            draft.rename(path.resolve())
    except OSError as error:
        with suppress(OSError):  # so that no later run takes it for an abandoned draft
            if existing:
                draft = draft.rename(draft.with_name(draft.name.replace("partial", "new")))
        raise _not_placed(path, draft, error) from error


class GrowingFile:
    """Text that can be read while it is written, and that never ends in half a `write`.

    It grows at `path` if that replaces nothing, and otherwise as a draft, which replaces the
    earlier file when the `with` block ends. If an exception ends the block, both stay, and a note
    on the exception says so. Nothing is made before the first `write`.
    """

    def __init__(self, path: Path) -> None:
        check_text_output(path)
        self.location = path
        """Where the text is growing, once something has been written."""
        self._path = path
        self._stack = ExitStack()
        self._file: FileIO | None = None
        self._length = 0

    def write(self, text: str) -> None:
        file = self._file = self._file or self._open()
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

    def _open(self) -> FileIO:
        if _holds_something(self._path):
            draft = atomic_output(self._path, keep_if=lambda *_: self._length > 0)
            self.location = self._stack.enter_context(draft)
        return self._stack.enter_context(FileIO(self.location, "w"))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._stack.__exit__(kind, error, traceback)


def _new_draft(path: Path) -> Path:
    draft = _reserve(path, "partial")
    with suppress(OSError):  # there may be no earlier file, or no modes on this drive
        shutil.copymode(path, draft)
    return draft


def _create_file(path: Path) -> None:
    path.touch(exist_ok=False)


def _reserve(path: Path, tag: str, create: Callable[[Path], None] = _create_file) -> Path:
    """Create NAME.tag.SUFFIX beside `path` or, if that is taken, NAME.tag-2.SUFFIX and so on."""
    beside = path.resolve() if path.is_symlink() else path
    stem = path.stem.encode(errors="replace")[:_LONGEST_STEM].decode(errors="ignore")
    for number in count(1):
        name = beside.with_name(f"{stem}.{tag}{f'-{number}' * (number > 1)}{path.suffix}")
        try:
            create(name)
        except FileExistsError:
            continue
        except OSError as error:
            error.filename = str(path)
            raise
        break
    return name


def _keep(draft: Path, path: Path, error: BaseException) -> None:
    if _holds_something(path):
        error.add_note(f"{path} is as it was. The unfinished result is in {draft}.")
        return
    try:
        draft.replace(path.resolve())
    except OSError:
        error.add_note(f"The unfinished result is in {draft}.")


def _marked_as_finished(draft: Path, path: Path) -> Path:
    """Rename `draft` so that it is not called partial, if that can be done."""
    with suppress(OSError):
        name = _reserve(path, "new")
        try:
            return draft.replace(name)
        except OSError:
            name.unlink()
    return draft


def _not_placed(path: Path, kept: Path, error: OSError) -> NotPlacedError:
    fault = NotPlacedError(
        f"{path} could not be replaced: {error.strerror or error}. It may be open in another "
        f"program. The finished result is in {kept}."
    )
    fault.kept = kept
    return fault


def _move_up(draft: Path) -> None:
    """Move all or none of what is in `draft` into its parent, and delete the drafts there."""
    folder = draft.parent
    if not all(map(_is_draft, folder.iterdir())):
        raise FileExistsError("it is no longer empty")
    with ExitStack() as undo:
        for entry in list(draft.iterdir()):
            undo.callback(entry.rename(folder / entry.name).rename, entry)
        undo.pop_all()
    for abandoned in filter(_is_draft, list(folder.iterdir())):
        shutil.rmtree(abandoned, ignore_errors=True)


def _is_draft(entry: Path) -> bool:
    return bool(_DRAFT_IN_FOLDER.fullmatch(entry.name)) and entry.is_dir()


def _holds_something(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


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
