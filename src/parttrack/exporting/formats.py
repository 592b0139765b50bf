"""The list of formats, and the steps that every export takes."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from parttrack import sam2
from parttrack.analysis.remarks import GapRemarks
from parttrack.analysis.tracks import stretches_of
from parttrack.exporting import coco, cvat, davis, image_sets, lines, motion, yolo
from parttrack.exporting.job import ExportJob, ExportOptions
from parttrack.io.outputs import atomic_output, check_outputs, check_text_output
from parttrack.io.track_table import Progress, Rows, TrackTable, inputs_of, recorded_source
from parttrack.media.frames import Source
from parttrack.media.source import Location

_LINES_AT_ONCE = 4096
_MASK_OPTIONS = "every", "model"
_MOTION_OPTIONS = "scale", "relative_to", "landmarks", "angles", "smooth", "unit", "plot"
_FLAGS = {"landmarks": "landmark", "angles": "angle"}


class Format(NamedTuple):
    """Either one text, or a set of files."""

    suffix: str
    """What a single file in this format ends in."""
    summary: str
    lines: Callable[[ExportJob], Iterator[str]] | None = None
    """Gives the text; whatever it refuses, it refuses before the first line."""
    files: Callable[[ExportJob, image_sets.AddFile], None] | None = None
    options: tuple[str, ...] = ()
    uses_frames: bool = True
    """Whether the result is laid over the source's frames, so that they must be the right ones."""

    @property
    def needs_masks(self) -> bool:
        return "model" in self.options


FORMATS = {
    "cvat": Format(".xml", "CVAT for video", cvat.lines),
    "mot": Format(".txt", "MOTChallenge results", lines.mot),
    "mot-gt": Format(".txt", "MOTChallenge ground truth", lines.mot_ground_truth),
    "yolo": Format(".zip", "YOLO training set", files=yolo.write_boxes, options=("every",)),
    "yolo-seg": Format(
        ".zip", "YOLO set with polygons", files=yolo.write_polygons, options=_MASK_OPTIONS
    ),
    "yolo-obb": Format(
        ".zip", "YOLO set with rotated boxes", files=yolo.write_rotated_boxes, options=_MASK_OPTIONS
    ),
    "coco": Format(
        ".zip", "COCO training set", files=coco.write, options=(*_MASK_OPTIONS, "boxes_only")
    ),
    "masks": Format(".zip", "Masks as palette images", files=davis.write, options=_MASK_OPTIONS),
    "otb": Format(".txt", "OTB, one box a frame", lines.otb),
    "jsonl": Format(".jsonl", "JSON Lines", lines.jsonl),
    "motion": Format(
        ".csv", "Position and speed", motion.lines, options=_MOTION_OPTIONS, uses_frames=False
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
    boxes_only: bool = False,
    model: str | PathLike[str] | None = None,
    scale: float | None = None,
    relative_to: int | None = None,
    landmarks: Mapping[int, Sequence[float]] | None = None,
    angles: Sequence[Sequence[int]] | None = None,
    smooth: int | None = None,
    unit: str | None = None,
    plot: str | PathLike[str] | None = None,
    fps: float | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write `track` in another tool's format, and return remarks for the user.

    Args:
        source: The video or images that were tracked.
        track: A track file, or its rows.
        format: A text: "cvat", "mot", "mot-gt", "otb", "jsonl" or "motion". Or a set of images:
            "yolo" or, with the `guided` extra, "yolo-seg", "yolo-obb", "coco" or "masks".
        output: It appears only when complete. For a text, a file, or None for standard output.
            For a set of images, a new folder or a .zip file.
        ids: The objects to export; by default all.
        every: For a set of images: take one frame in so many.
        boxes_only: For "coco": leave the masks out, so that no extra is needed.
        model: For masks: a folder that holds the network's weights, in place of the download.
        scale: For "motion", as are the following: the real length of one pixel.
        relative_to: The id of a fixed object to measure from.
        landmarks: In place of those two: the real (x, y) of fixed objects, by id. Four or more
            cancel perspective, shake and zoom; two or three fix scale, shift and roll.
        angles: Triples of ids (A, B, C). The angle at B is given on B's rows.
        smooth: The odd number of frames that each velocity and acceleration is fitted to.
        unit: What to call the unit of `scale` or `landmarks`, such as "m".
        plot: A .png, .jpg, .svg or .pdf file for graphs of the motion.
        fps: Frames a second, in place of the track's times.
        progress: Called with the work done and its total. It may raise to cancel.

    Raises:
        ValueError: For bad input, such as a track that does not fit. Nothing is written.
    """
    chosen, options = _choose(
        format,
        every=every,
        boxes_only=boxes_only or None,
        model=model,
        scale=scale,
        relative_to=relative_to,
        landmarks=landmarks or None,
        angles=angles or None,
        smooth=smooth,
        unit=unit or None,
        plot=Path(plot) if plot else None,
    )
    path = None if output is None else Path(output)
    if chosen.files and path is None:
        raise ValueError(f"The format {format} needs -o, with a new folder or a .zip file.")
    progress = progress or (lambda done, total: None)
    with recorded_source(source, fps) as opened:
        _check_outputs(chosen, path, options.plot, inputs_of(opened, track))
        whole = TrackTable.load(track, opened, progress, uses_frames=chosen.uses_frames)
        whole = whole.at_rate(fps)
        titles = whole.only([*(ids or whole.ids), *options.named_ids]).titles()
        job = ExportJob(whole.only(ids), whole, stretches_of(whole), options, progress)
        if chosen.needs_masks and not boxes_only:
            _fetch_model(chosen, options)
        _write(chosen, job, path)
    return job.remarks + GapRemarks(job.stretches).sentences(titles)


def _choose(name: str, **options: Any) -> tuple[Format, ExportOptions]:
    if name not in FORMATS:
        raise ValueError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if option not in FORMATS[name].options:
            owners = " or ".join(other for other in FORMATS if option in FORMATS[other].options)
            flag = _FLAGS.get(option, option).replace("_", "-")
            raise ValueError(f"--{flag} is for the format {owners}, not {name}.")
    return FORMATS[name], ExportOptions(**given)


def _check_outputs(
    chosen: Format, path: Path | None, plot: Path | None, inputs: Iterable[str | PathLike[str]]
) -> None:
    if chosen.files and path:
        image_sets.check_destination(path, inputs)
    else:
        check_outputs([path, plot], inputs)
        check_text_output(path)


def _fetch_model(chosen: Format, options: ExportOptions) -> None:
    try:
        sam2.fetch_weights(options.model)
    except sam2.ModelUnavailableError as error:
        cure = "--boxes-only" if "boxes_only" in chosen.options else "--format yolo"
        raise sam2.ModelUnavailableError(f"{error} (For boxes alone, use {cure}.)") from None


def _write(chosen: Format, job: ExportJob, path: Path | None) -> None:
    if chosen.lines is None:
        assert chosen.files
        assert path
        with image_sets.destination(path) as add_file:
            chosen.files(job, add_file)
    elif path is None:
        _write_text(job, chosen.lines(job), sys.stdout.buffer)
    else:
        with atomic_output(path) as draft, draft.open("wb") as file:
            _write_text(job, chosen.lines(job), file)


def _write_text(job: ExportJob, text: Iterator[str], file: BinaryIO) -> None:
    done, total = 0, len(job.track.table)
    while batch := list(islice(text, _LINES_AT_ONCE)):
        file.write("".join(batch).encode())
        done += len(batch)
        job.progress(min(done, total), total)
    file.flush()
    job.progress(total, total)
