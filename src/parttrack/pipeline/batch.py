"""Track many clips, such that a run can be killed anywhere and taken up again."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import NamedTuple

from parttrack.io.batch_file import Clip
from parttrack.io.outputs import atomic_output
from parttrack.io.track_files import write_track
from parttrack.media.images import list_images
from parttrack.pipeline.executor import Executor, Failure
from parttrack.pipeline.runner import Run
from parttrack.pipeline.segments import Settings

_RECORDS = ".parttrack"


class Status(StrEnum):
    TRACKED = "tracked"
    SKIPPED = "up to date"
    FAILED = "failed"


class Outcome(NamedTuple):
    clip: Clip
    status: Status
    note: str = ""


def run_batch(
    clips: Sequence[Clip],
    folder: Path,
    settings: Settings,
    executor: Executor,
    fps: float | None = None,
) -> Generator[Outcome]:
    """Yield each clip's outcome as it ends."""
    sized = []
    for clip in clips:
        job = _Job(clip, folder.resolve(), replace(settings, cores=1), fps)
        try:
            finished = job.is_finished(job.fingerprint())
            size = sum(size for _, size, _ in _inventory(clip.source))
        except OSError as error:
            yield Outcome(clip, Status.FAILED, f"{error.strerror}.")
            continue
        if finished:
            yield Outcome(clip, Status.SKIPPED)
        else:
            sized.append((size, job))
    # The largest go first, so that no worker is left with a long one at the end.
    jobs = [job for _, job in sorted(sized, key=lambda pair: -pair[0])]
    with closing(executor.run(_Job.run, jobs)) as outcomes:
        for index, outcome in outcomes:
            if isinstance(outcome, Failure):
                yield Outcome(jobs[index].clip, Status.FAILED, outcome.reason)
            else:
                yield Outcome(jobs[index].clip, Status.TRACKED, outcome)


@dataclass(frozen=True)
class _Job:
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
        note = self._clear_the_way()
        with atomic_output(self._receipt) as scratch:
            scratch.write_text(json.dumps({"inputs": fingerprint, "track": _digest(draft)}))
        self._output.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(self._output)
        return note

    def _clear_the_way(self) -> str:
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
