"""A training set for YOLO detectors: images, labels, a split and data.yaml."""

import io
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

from parttrack.analysis.stretches import StretchKind
from parttrack.arrays import Integers
from parttrack.exporting.job import ExportJob
from parttrack.io.outputs import atomic_folder, atomic_output, check_new_folder, check_outputs
from parttrack.io.track_table import LOST, boxes_of, centres_of, describe_frames, latest
from parttrack.media.frames import BrokenSourceError, Frames, Source
from parttrack.media.prefetch import prefetched
from parttrack.media.video import VideoSource

_JPEG_QUALITY = 95
_VALIDATION_SHARE = 0.2
_WORTH_SEEKING = 300  # frames; entering a video costs up to a group of pictures
_NOT_IN_YAML = re.compile("[\x7f-\x9f\ufffe\uffff]")


def check_destination(path: Path | None, inputs: Iterable[str | os.PathLike[str]]) -> None:
    if path is None:
        raise ValueError("The format yolo needs -o, with a new folder or a .zip file.")
    if _is_zip(path):
        check_outputs([path], inputs)
    else:
        check_new_folder(path)


def write(job: ExportJob, path: Path) -> None:
    track, source = job.track, job.track.source
    frames, rows = _chosen_frames(job), track.visible()
    if not np.isin(rows["frame"], frames).any():
        raise ValueError(
            f"{track.name} has no frame to train on: on each, an object is lost or none is in "
            "view. Correct the track, or choose objects with --id."
        )
    # Sorted, so that clips with the same labels agree on their numbers and can be merged.
    names = sorted({track.class_name(label) for label in np.unique(track.table["label"])})
    numbers = {name: number for number, name in enumerate(names)}
    shares = np.hstack([centres_of(rows), boxes_of(rows)[:, 2:]])
    shares /= [source.width, source.height] * 2
    row_frames = np.ascontiguousarray(rows["frame"])
    clip = re.sub(r"[^\w-]+", "_", Path(source.name).resolve().stem)[:100]
    images = []
    with _destination(path) as put, closing(prefetched(_frames(source, frames))) as pictures:
        for frame in pictures:
            if frame.garbled:
                raise BrokenSourceError(
                    f"{source.name} is damaged: frame {frame.index} is garbled."
                )
            own = slice(*np.searchsorted(row_frames, [frame.index, frame.index + 1]))
            labels = "".join(
                "{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(numbers[track.class_name(label)], *box)
                for label, box in zip(rows["label"][own], shares[own], strict=True)
            )
            jpeg, stem = io.BytesIO(), f"{clip}_{frame.index:06d}"
            Image.fromarray(frame.rgb).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
            put(f"images/{stem}.jpg", jpeg.getvalue())
            put(f"labels/{stem}.txt", labels.encode())
            images.append(f"./images/{stem}.jpg\n")
            job.progress(len(images), len(frames))
        # Neighbouring frames are nearly the same, so a random split would flatter the detector.
        held_out = max(1, round(len(images) * _VALIDATION_SHARE))
        training = images[:-held_out] or images
        put("train.txt", "".join(training).encode())
        put("val.txt", "".join(images[-held_out:]).encode())
        put("data.yaml", _description(names).encode())
    job.remarks.append(f"Images: {len(training):,} for training, {held_out:,} for validation.")


def _chosen_frames(job: ExportJob) -> Integers:
    """One in `every` of the track's frames, less those on which an object's place is unknown."""
    table = job.track.table
    frames = np.unique(table["frame"])
    frames = frames[(frames - frames[0]) % job.options.every == 0]
    unsure, outside = np.zeros(len(frames), bool), defaultdict(list)
    for stretch in job.stretches:
        if stretch.kind is StretchKind.OUTSIDE:
            outside[stretch.id].append(stretch)
    for indices in job.track.indices_by_object():
        rows = table[indices]
        # An object that was given up has no more rows, but is still lost.
        lost = rows["state"][latest(rows["frame"], frames)] == LOST
        unlabelled = frames < rows["frame"][0]
        for stretch in outside[rows["id"][0]]:
            away = slice(*np.searchsorted(frames, [stretch.first, stretch.last + 1]))
            lost[away] = unlabelled[away] = False
        unsure |= lost
        if unlabelled.any() and not np.isnan(rows["x"][0]):
            job.remarks.append(
                f"{job.track.title(rows)} has no label before frame {rows['frame'][0]}. "
                "If it is in view there, track with --backward."
            )
    if unsure.any():
        listed = describe_frames(frames[unsure], 8, every=job.options.every)
        job.remarks.append(f"Left out, since an object is lost: {listed}.")
    return np.asarray(frames[~unsure])


def _frames(source: Source, wanted: Integers) -> Frames:
    leap = _WORTH_SEEKING if isinstance(source, VideoSource) else 1
    for run in np.split(wanted, np.flatnonzero(np.diff(wanted) > leap) + 1):
        numbers = set(run.tolist())
        with closing(source.frames(min(numbers), max(numbers))) as frames:
            yield from (frame for frame in frames if frame.index in numbers)


def _description(names: list[str]) -> str:
    # JSON's strings are YAML's too, and keep a label such as "no" or "1" text.
    quoted = [json.dumps(_NOT_IN_YAML.sub("\ufffd", name), ensure_ascii=False) for name in names]
    listed = "".join(f"  {number}: {name}\n" for number, name in enumerate(quoted))
    return f"train: train.txt\nval: val.txt\nnc: {len(names)}\nnames:\n{listed}"


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


@contextmanager
def _destination(path: Path) -> Iterator[Callable[[str, bytes], object]]:
    """Gives the function that adds one file."""
    if _is_zip(path):
        with atomic_output(path) as scratch, ZipFile(scratch, "w") as archive:
            yield archive.writestr
    else:
        with atomic_folder(path) as folder:
            (folder / "images").mkdir()
            (folder / "labels").mkdir()
            yield lambda name, data: (folder / name).write_bytes(data)
