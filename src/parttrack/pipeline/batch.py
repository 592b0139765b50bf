"""Track many clips, such that a run can be killed anywhere and taken up again."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from parttrack.io.batch_file import Clip, read_batch
from parttrack.io.outputs import atomic_output, check_outputs
from parttrack.io.track_files import TRACK_HEADER, format_rows
from parttrack.io.track_table import Progress
from parttrack.media.frames import given_rate
from parttrack.media.images import list_images
from parttrack.pipeline.executor import Executor, Failure
from parttrack.pipeline.runner import Run
from parttrack.pipeline.segments import Settings
from parttrack.pipeline.summary import RunSummary
from parttrack.trackers.registry import DEFAULT_TRACKER, create

_RECORDS = ".parttrack"


class ClipStatus(StrEnum):
    TRACKED = "tracked"
    SKIPPED = "up to date"
    FAILED = "failed"


class ClipResult(NamedTuple):
    """What became of one clip of a batch."""

    source: Path
    track: Path
    """Where its track is, or would have been written."""
    status: ClipStatus
    note: str = ""
    """Why it failed, or anything else that the user should know."""
    remarks: tuple[str, ...] = ()
    """Sentences that name its track's gaps and its most doubtful stretches."""
    doubts: int = 0
    """How many of its track's stretches are lost or doubtful."""


def batch(
    jobs: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    tracker: str = DEFAULT_TRACKER,
    options: Mapping[str, Any] | None = None,
    backward: bool = False,
    stop_after_lost: float | None = None,
    fps: float | None = None,
    on_result: Callable[[ClipResult], object] | None = None,
    progress: Progress | None = None,
) -> list[ClipResult]:
    """Track every clip of a batch file that is new, changed or unfinished.

    `tracker`, `options`, `backward`, `stop_after_lost` and `fps` are as for `track`.

    Args:
        jobs: A keyframes file with a `source` column.
        out: The folder for the tracks. It is made if need be.
        workers: Local processes: by default one for each core; 0 works in this process.
        scheduler: In place of `workers`: the address of a Dask scheduler.
        on_result: Called with each clip's result as soon as it is known.
        progress: Called with the clips done and their total. It may raise to cancel.

    Returns:
        A result for each clip, in the file's order. A clip that fails stops no other.

    Raises:
        ValueError: For bad input, before any work.
    """
    executor, folder = Executor(workers=workers, scheduler=scheduler), Path(out)
    settings = Settings(
        tracker=tracker,
        options=dict(options or {}),
        backward=backward,
        stop_after_lost=stop_after_lost,
    )
    create(tracker, **settings.options)
    if fps is not None:
        given_rate(fps)
    clips = read_batch(Path(jobs))
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, but the tracks need a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for clip in clips:
        if (folder / clip.track_name).parent.is_dir():
            check_outputs([folder / clip.track_name], [jobs, clip.source])
    progress = progress or (lambda done, total: None)
    progress(0, len(clips))
    results = {}
    with closing(_run_clips(clips, folder, settings, executor, fps)) as finished:
        for clip, result in finished:
            results[clip] = result._replace(track=folder / clip.track_name)
            if on_result:
                on_result(results[clip])
            progress(len(results), len(clips))
    return [results[clip] for clip in clips]


def _run_clips(
    clips: Sequence[Clip], folder: Path, settings: Settings, executor: Executor, fps: float | None
) -> Generator[tuple[Clip, ClipResult]]:
    """Yield each clip's result as it ends."""
    sized = []
    for clip in clips:
        job = _ClipJob(clip, folder.resolve(), replace(settings, cores=1), fps)
        try:
            finished = job.finished(job.fingerprint(), ClipStatus.SKIPPED)
            size = sum(size for _, size, _ in _inventory(clip.source))
        except OSError as error:
            yield clip, job.failed(f"{error.strerror}.")
            continue
        if finished:
            yield clip, finished
        else:
            sized.append((size, job))
    # The largest go first, so that no worker is left with a long one at the end.
    jobs = [job for _, job in sorted(sized, key=lambda pair: -pair[0])]
    with closing(executor.run(_ClipJob.run, jobs)) as outcomes:
        for index, outcome in outcomes:
            job = jobs[index]
            yield job.clip, job.failed(outcome.reason) if isinstance(outcome, Failure) else outcome


@dataclass(frozen=True)
class _ClipJob:
    """One clip. Its receipt says from what its track was made, and what was written."""

    clip: Clip
    folder: Path
    settings: Settings
    fps: float | None

    @property
    def _output(self) -> Path:
        return self.folder / self.clip.track_name

    @property
    def _receipt(self) -> Path:
        name = hashlib.sha256(os.fsencode(self.clip.track_name)).hexdigest()[:24]
        return self.folder / _RECORDS / name / "receipt.json"

    def fingerprint(self) -> str:
        """Changes with anything that could change the track."""
        keyframes = sorted(self.clip.keyframes, key=lambda key: (key.frame, key.id))
        made_from = [
            _version(),
            _relative(self.clip.source, self.folder),
            _inventory(self.clip.source),
            [(key.frame, key.id, key.box, key.label) for key in keyframes],
            asdict(self.settings),
            self.fps,
        ]
        return hashlib.sha256(json.dumps(made_from, sort_keys=True).encode()).hexdigest()

    def failed(self, reason: str) -> ClipResult:
        return ClipResult(self.clip.source, self._output, ClipStatus.FAILED, reason)

    def finished(self, fingerprint: str, status: ClipStatus) -> ClipResult | None:
        """The result on record, if the track was made from these inputs."""
        receipt = self._read_receipt()
        if not self._output.is_file() or receipt.get("inputs") != fingerprint:
            return None
        return self._result(receipt, status)

    def run(self) -> ClipResult:
        """Track the clip, unless an earlier attempt or another batch got to the end."""
        fingerprint = self.fingerprint()
        if result := self.finished(fingerprint, ClipStatus.TRACKED):
            return result
        self._receipt.parent.mkdir(parents=True, exist_ok=True)
        # This file vanishes with its process, so no batch ever has to clear up after another.
        with tempfile.TemporaryFile(dir=self._receipt.parent) as draft:
            receipt = {"inputs": fingerprint, **self._track_into(draft)}
            if result := self.finished(fingerprint, ClipStatus.TRACKED):
                return result
            note = self._publish(draft, receipt)
        return self._result(receipt, ClipStatus.TRACKED, note)

    def _track_into(self, draft: IO[bytes]) -> dict[str, Any]:
        run = Run.open(self.clip.source, self.clip.keyframes, self.settings, fps=self.fps)
        summary, digest = RunSummary(run.source), hashlib.sha256(TRACK_HEADER.encode())
        draft.write(TRACK_HEADER.encode())
        with closing(run.frames()) as frames:
            for rows, _ in frames:
                draft.write(lines := format_rows(rows).encode())
                digest.update(lines)
                summary.add(rows)
        return {"track": digest.hexdigest(), "remarks": summary.finish(), "doubts": summary.doubts}

    def _publish(self, draft: IO[bytes], receipt: dict[str, Any]) -> str:
        """Put the track in place. Wherever a kill falls, no track stands by another's receipt."""
        earlier, known = _digest(self._output), self._read_receipt()
        ours = earlier in (None, receipt["track"], known.get("track"), known.get("replacing"))
        self._output.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(self._output) as scratch:
            with scratch.open("wb") as copy:
                draft.seek(0)
                shutil.copyfileobj(draft, copy)
            self._write_receipt({"track": receipt["track"], "replacing": earlier if ours else None})
            note = "" if ours else self._set_earlier_aside()
        self._write_receipt(receipt)
        if _digest(self._output) != receipt["track"]:  # a batch with other settings came between
            self._write_receipt({"track": _digest(self._output)})
        return note

    def _set_earlier_aside(self) -> str:
        """Keep a file that someone edited, or put in the track's place."""
        output = self._output
        backups = (output.with_name(f"{output.name}.{number}.bak") for number in count(1))
        try:
            backup = output.rename(next(name for name in backups if not name.exists()))
        except FileNotFoundError:  # another batch has just done so
            return ""
        return f"The earlier file was not as a batch left it, and is kept as {backup}."

    def _result(self, receipt: dict[str, Any], status: ClipStatus, note: str = "") -> ClipResult:
        remarks, doubts = tuple(receipt.get("remarks", ())), receipt.get("doubts", 0)
        return ClipResult(self.clip.source, self._output, status, note, remarks, doubts)

    def _read_receipt(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._receipt.read_bytes()))
        except OSError, ValueError, TypeError:
            return {}

    def _write_receipt(self, receipt: dict[str, Any]) -> None:
        with atomic_output(self._receipt) as scratch:
            scratch.write_text(json.dumps(receipt))


@cache
def _version() -> str:
    return version("parttrack")


def _relative(path: Path, folder: Path) -> str:
    """The way from `folder` to `path`, which stays the same when both are moved."""
    try:
        return os.path.relpath(path, folder)
    except ValueError:  # they are on different drives
        return str(path)


def _inventory(source: Path) -> list[tuple[str, int, int]]:
    """The name, size and time of change of a video, or of each image in a folder."""
    files = list_images(source) if source.is_dir() else [source]
    return [(file.name, (state := file.stat()).st_size, state.st_mtime_ns) for file in files]


def _digest(path: Path) -> str | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None
