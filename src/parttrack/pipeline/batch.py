"""Track many clips, such that a run can be killed anywhere and taken up again."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from parttrack.io.batch_file import Clip, read_batch
from parttrack.io.outputs import atomic_output, check_outputs
from parttrack.io.track_files import write_track
from parttrack.io.track_table import Progress
from parttrack.media.frames import given_rate
from parttrack.media.images import list_images
from parttrack.pipeline.executor import Executor, Failure
from parttrack.pipeline.runner import Run
from parttrack.pipeline.segments import Settings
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
        for clip, status, note in finished:
            results[clip] = ClipResult(clip.source, folder / clip.track_name, status, note)
            if on_result:
                on_result(results[clip])
            progress(len(results), len(clips))
    return [results[clip] for clip in clips]


def _run_clips(
    clips: Sequence[Clip], folder: Path, settings: Settings, executor: Executor, fps: float | None
) -> Generator[tuple[Clip, ClipStatus, str]]:
    """Yield each clip's status and note as it ends."""
    sized = []
    for clip in clips:
        job = _ClipJob(clip, folder.resolve(), replace(settings, cores=1), fps)
        try:
            finished = job.is_finished(job.fingerprint())
            size = sum(size for _, size, _ in _inventory(clip.source))
        except OSError as error:
            yield clip, ClipStatus.FAILED, f"{error.strerror}."
            continue
        if finished:
            yield clip, ClipStatus.SKIPPED, ""
        else:
            sized.append((size, job))
    # The largest go first, so that no worker is left with a long one at the end.
    jobs = [job for _, job in sorted(sized, key=lambda pair: -pair[0])]
    with closing(executor.run(_ClipJob.run, jobs)) as outcomes:
        for index, outcome in outcomes:
            if isinstance(outcome, Failure):
                yield jobs[index].clip, ClipStatus.FAILED, outcome.reason
            else:
                yield jobs[index].clip, ClipStatus.TRACKED, outcome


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
            os.path.relpath(self.clip.source, self.folder),
            _inventory(self.clip.source),
            [(key.frame, key.id, key.box, key.label) for key in keyframes],
            asdict(self.settings),
            self.fps,
        ]
        return hashlib.sha256(json.dumps(made_from, sort_keys=True).encode()).hexdigest()

    def is_finished(self, fingerprint: str) -> bool:
        return self._output.is_file() and self._recorded("inputs") == fingerprint

    def run(self) -> str:
        """Track the clip, unless an earlier attempt got to the end. Returns a note, if any."""
        fingerprint = self.fingerprint()
        if self.is_finished(fingerprint):
            return ""
        records = self._receipt.parent
        records.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=records, ignore_cleanup_errors=True) as attempt:
            draft = Path(attempt, "track.part")
            run = Run.open(self.clip.source, self.clip.keyframes, self.settings, fps=self.fps)
            with closing(run.rows()) as rows:
                write_track(draft, rows)
            note = "" if self.is_finished(fingerprint) else self._publish(draft, fingerprint)
        for abandoned in filter(Path.is_dir, records.iterdir()):
            shutil.rmtree(abandoned, ignore_errors=True)
        return note

    def _publish(self, draft: Path, fingerprint: str) -> str:
        # In this order, a track never stands beside another's receipt, wherever a kill falls.
        note = self._remove_earlier_track()
        with atomic_output(self._receipt) as scratch:
            scratch.write_text(json.dumps({"inputs": fingerprint, "track": _digest(draft)}))
        self._output.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(self._output)
        return note

    def _remove_earlier_track(self) -> str:
        """Remove our own earlier track, but keep a file that someone edited or put there."""
        output = self._output
        if not output.is_file() or _digest(output) == self._recorded("track"):
            output.unlink(missing_ok=True)
            return ""
        backups = (output.with_name(f"{output.name}.{number}.bak") for number in count(1))
        backup = output.rename(next(name for name in backups if not name.exists()))
        return f"The earlier file was not as a batch left it, and is kept as {backup}."

    def _recorded(self, field: str) -> object:
        try:
            return json.loads(self._receipt.read_bytes()).get(field)
        except (OSError, ValueError):
            return None


@cache
def _version() -> str:
    return version("parttrack")


def _inventory(source: Path) -> list[tuple[str, int, int]]:
    """The name, size and time of change of a video, or of each image in a folder."""
    files = list_images(source) if source.is_dir() else [source]
    return [(file.name, (state := file.stat()).st_size, state.st_mtime_ns) for file in files]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
