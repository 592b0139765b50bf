"""The list of formats, and the steps that every export takes."""

import sys
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple

from parttrack.analysis.remarks import GapRemarks
from parttrack.analysis.tracks import stretches_of
from parttrack.exporting import cvat, lines, motion, yolo
from parttrack.exporting.job import ExportJob, ExportOptions
from parttrack.io.outputs import atomic_output, check_outputs, check_text_output
from parttrack.io.track_table import Progress, Rows, TrackTable, inputs_of, recorded_source
from parttrack.media.frames import Source
from parttrack.media.source import Location

_LINES_AT_ONCE = 4096


class Format(NamedTuple):
    suffix: str
    """What a single file in this format ends in."""
    summary: str
    lines: Callable[[ExportJob], Iterator[str]] | None
    """Gives the text; whatever it refuses, it refuses before the first line. None for YOLO."""
    options: tuple[str, ...] = ()
    uses_frames: bool = True
    """Whether the result is laid over the source's frames, so that they must be the right ones."""


FORMATS = {
    "cvat": Format(".xml", "CVAT for video", cvat.lines),
    "mot": Format(".txt", "MOTChallenge results", lines.mot),
    "mot-gt": Format(".txt", "MOTChallenge ground truth", lines.mot_ground_truth),
    "yolo": Format(".zip", "YOLO training set", None, ("every",)),
    "otb": Format(".txt", "OTB, one box a frame", lines.otb),
    "jsonl": Format(".jsonl", "JSON Lines", lines.jsonl),
    "motion": Format(
        ".csv",
        "Position and speed",
        motion.lines,
        ("scale", "relative_to", "smooth"),
        uses_frames=False,
    ),
}


def export(
    source: Location | Source,
    track: Rows,
    format: str,
    output: str | PathLike[str] | None,
    *,
    ids: Collection[int] = (),
    every: int | None = None,
    scale: float | None = None,
    relative_to: int | None = None,
    smooth: int | None = None,
    fps: float | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write `track` in another tool's format, and return remarks for the user.

    Args:
        source: The video or images that were tracked.
        track: A track file, or its rows.
        format: "cvat", "mot", "mot-gt", "yolo", "otb", "jsonl" or "motion".
        output: A file, which appears only when complete; None for standard output. For "yolo",
            a new folder or a .zip file.
        ids: The objects to export; by default all.
        every: For "yolo": take one frame in so many.
        scale: For "motion": the real length of one pixel.
        relative_to: For "motion": the id of a fixed landmark to measure from.
        smooth: For "motion": the odd number of frames that each velocity is fitted to.
        fps: Frames a second, in index of the track's times.
        progress: Called with the work done and its total. It may raise to cancel.

    Raises:
        ValueError: For bad input, such as a track that does not fit. Nothing is written.
    """
    given = {"every": every, "scale": scale, "relative_to": relative_to, "smooth": smooth}
    chosen = _chosen(format, [name for name, value in given.items() if value is not None])
    options = ExportOptions(**{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]
    path = None if output is None else Path(output)
    progress = progress or (lambda done, total: None)
    with recorded_source(source, fps) as opened:
        if chosen.lines is None:
            yolo.check_destination(path, inputs_of(opened, track))
        else:
            check_outputs([path], inputs_of(opened, track))
            check_text_output(path)
        whole = TrackTable.load(track, opened, progress, uses_frames=chosen.uses_frames)
        whole = whole.at_rate(fps)
        landmark = None if relative_to is None else whole.only([relative_to])
        job = ExportJob(whole.only(ids), landmark, stretches_of(whole), options, progress)
        if chosen.lines is None:
            assert path is not None
            yolo.write(job, path)
        elif path is None:
            _write(job, chosen.lines(job), sys.stdout.buffer)
        else:
            with atomic_output(path) as scratch, scratch.open("wb") as file:
                _write(job, chosen.lines(job), file)
    titles = job.track.titles() | (landmark.titles() if landmark else {})
    return job.remarks + GapRemarks(job.stretches).sentences(titles)


def _chosen(name: str, options: list[str]) -> Format:
    if name not in FORMATS:
        raise ValueError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    for option in options:
        if option not in FORMATS[name].options:
            owner = next(other for other, format in FORMATS.items() if option in format.options)
            raise ValueError(f"--{option.replace('_', '-')} is for the format {owner}, not {name}.")
    return FORMATS[name]


def _write(job: ExportJob, text: Iterator[str], file: BinaryIO) -> None:
    done, total = 0, len(job.track.table)
    while batch := list(islice(text, _LINES_AT_ONCE)):
        file.write("".join(batch).encode())
        done += len(batch)
        job.progress(min(done, total), total)
    file.flush()
    job.progress(total, total)
