"""What the formats with a file for each frame share: their frames, their labels, their folder."""

import io
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np
from PIL import Image

from parttrack.arrays import Integers
from parttrack.exporting.frame_choice import note_left_out, training_frames
from parttrack.exporting.job import ExportJob
from parttrack.geometry import Box
from parttrack.io.outputs import atomic_folder, atomic_output, check_new_folder, check_outputs
from parttrack.io.track_table import TrackTable, tuples
from parttrack.masks import ObjectMask, TrackMasks
from parttrack.media.frames import BrokenSourceError, Frames, Source, SourceFrame
from parttrack.media.prefetch import prefetched
from parttrack.media.video import VideoSource

type AddFile = Callable[[str, bytes], object]
"""Adds a file to the set, by its path within it."""

_JPEG_QUALITY = 95
_WORTH_SEEKING = 300  # frames; entering a video costs up to a group of pictures


class Label(NamedTuple):
    id: int
    class_name: str
    box: Box
    """Cut to the picture."""
    mask: ObjectMask | None


class LabelledFrame(NamedTuple):
    name: str
    """For its files, without a suffix."""
    frame: SourceFrame
    labels: list[Label]

    def jpeg(self) -> bytes:
        file = io.BytesIO()
        Image.fromarray(self.frame.rgb).save(file, "JPEG", quality=_JPEG_QUALITY)
        return file.getvalue()


def check_destination(path: Path, inputs: Iterable[str | os.PathLike[str]]) -> None:
    if _is_zip(path):
        check_outputs([path], inputs)
    else:
        check_new_folder(path)


@contextmanager
def destination(path: Path) -> Iterator[AddFile]:
    """A new folder or a .zip file, which appears when it is complete."""

    def add_file(name: str, data: bytes) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)

    if _is_zip(path):
        with atomic_output(path) as draft, ZipFile(draft, "w") as archive:
            yield archive.writestr
    else:
        with atomic_folder(path) as folder:
            yield add_file


def class_names(track: TrackTable) -> list[str]:
    """Sorted, so that clips with the same labels agree on their numbers and can be merged."""
    return sorted({track.class_name(label) for label in np.unique(track.table["label"])})


def samples(job: ExportJob, frames: Integers, *, masks: bool) -> Generator[LabelledFrame]:
    """These frames, each with a label for every object in view. Close it."""
    track, source = job.track, job.track.source
    outliner = TrackMasks(track, job.options.model) if masks else None
    rows = track.visible()
    row_frames = np.ascontiguousarray(rows["frame"])
    place = Path(source.name).resolve()
    clip = re.sub(r"[^\w-]+", "_", place.name if place.is_dir() else place.stem)[:100]
    with ExitStack() as stack:
        pictures = stack.enter_context(closing(prefetched(_read(source, frames))))
        outlined = outliner.over(pictures) if outliner else ((frame, {}) for frame in pictures)
        job.progress(0, len(frames))
        for done, (frame, found) in enumerate(stack.enter_context(closing(outlined)), 1):
            own = rows[slice(*np.searchsorted(row_frames, [frame.index, frame.index + 1]))]
            labels = [
                Label(id, track.class_name(label), Box(*box), found.get(id))
                for id, label, *box in tuples(own, "id label x y w h")
            ]
            yield LabelledFrame(f"{clip}_{frame.index:06d}", frame, labels)
            job.progress(done, len(frames))
    if outliner:
        job.remarks.extend(outliner.remarks(job.options.every))


def training_samples(job: ExportJob, *, masks: bool) -> Generator[LabelledFrame]:
    """The `samples` that would not teach a network that an object is background. Close it."""
    frames, bare, labelled = training_frames(job), [], False
    if np.isin(job.track.visible()["frame"], frames).any():
        with closing(samples(job, frames, masks=masks)) as candidates:
            for sample in candidates:
                if all(label.mask is None or label.mask.area for label in sample.labels):
                    labelled |= bool(sample.labels)
                    yield sample
                else:
                    bare.append(sample.frame.index)
    if not labelled:
        cause = "an object has no mask" if bare else "an object is lost or none is in view"
        raise ValueError(
            f"{job.track.name} has no frame to train on: on each, {cause}. "
            "Correct the track, or choose objects with --id."
        )
    note_left_out(job, np.array(bare), "an object has no mask")


def _read(source: Source, wanted: Integers) -> Frames:
    leap = _WORTH_SEEKING if isinstance(source, VideoSource) else 1
    for run in np.split(wanted, np.flatnonzero(np.diff(wanted) > leap) + 1):
        numbers = set(run.tolist())
        with closing(source.frames(min(numbers), max(numbers))) as frames:
            for frame in (frame for frame in frames if frame.index in numbers):
                if frame.garbled:
                    raise BrokenSourceError(
                        f"{source.name} is damaged: frame {frame.index} is garbled."
                    )
                yield frame


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"
