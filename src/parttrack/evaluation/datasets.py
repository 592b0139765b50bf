"""Finding labelled sequences in the layouts of OTB, VOT, GOT-10k, LaSOT, UAV123 and TLD."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePath

import numpy as np

from parttrack.evaluation.labels import has_frame_column, read_flags, read_regions
from parttrack.evaluation.metrics import Values
from parttrack.evaluation.published_ranges import OTB_RANGES, uav_range
from parttrack.evaluation.sequences import LabelledSequence
from parttrack.geometry import Box
from parttrack.io.outputs import VIDEO_SUFFIXES
from parttrack.io.track_files import read_track
from parttrack.media.images import list_images
from parttrack.media.source import open_source

_LABEL_SUFFIXES = (".txt", ".csv")
_LABEL_NAME = re.compile(r"groundtruth(?P<otb>_rect)?(?:[._-](?P<part>.+))?\.txt|gt\.txt")
# Files of flags beside the boxes, and the value in each that means "not visible".
_ABSENCE = {"absence.label": 1, "cover.label": 0, "full_occlusion.txt": 1, "out_of_view.txt": 1}


def find_sequences(paths: Iterable[str | os.PathLike[str]]) -> list[LabelledSequence]:
    """Every sequence at or below `paths`, under names that differ. Nothing is downloaded.

    Labels that cannot be read, or that do not match their frames, raise `ValueError`.
    """
    found: dict[tuple[Path | None, str], LabelledSequence] = {}
    for given in paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100 - a link keeps its own name
        if not path.exists():
            raise ValueError(f"{given} does not exist.")
        sequences = list(_in_folder(path, set()) if path.is_dir() else _of_file(path))
        if not sequences:
            raise ValueError(
                f"{given} holds no labelled sequence. Give a dataset in its published layout, or "
                "a video such as clip.mp4 with its boxes in clip.txt or clip.csv."
            )
        found |= {(sequence.labels, sequence.name): sequence for sequence in sequences}
    return _named_apart(list(found.values()))


def _in_folder(folder: Path, visited: set[Path]) -> Iterator[LabelledSequence]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    if (folder / "anno").is_dir() and (folder / "data_seq").is_dir():
        lists = sorted((folder / "anno").glob("UAV*"))
        yield from _uav(lists[0] if lists else folder / "anno")
    elif folder.parent.name == "anno" and (folder.parents[1] / "data_seq").is_dir():
        yield from _uav(folder)
    elif label_files := _label_files(folder):
        yield from _of_benchmark(folder, label_files)
    else:
        for entry in _entries(folder):
            if entry.is_dir():
                yield from _in_folder(entry, visited)
            elif entry.suffix.lower() in VIDEO_SUFFIXES:
                yield from _of_video(entry)


def _of_file(path: Path) -> Iterable[LabelledSequence]:
    if _LABEL_NAME.fullmatch(path.name):
        return [one for one in _in_folder(path.parent, set()) if one.labels == path]
    if path.suffix.lower() in _LABEL_SUFFIXES:
        videos = [video for video in _videos(path.parent) if video.stem == path.stem]
        return _of_video(videos[0], path) if videos else []
    beside = _label_files(path.parent)
    return _of_video(path) or _of_benchmark(path.parent, beside, path)


def _of_video(video: Path, labels: Path | None = None) -> list[LabelledSequence]:
    """A video with a label file of the same name, in our own coordinates."""
    named = video.parent.glob(f"{glob.escape(video.stem)}.???")
    beside = sorted(file for file in named if file.suffix.lower() in _LABEL_SUFFIXES)
    if labels is None and len(beside) > 1:
        raise ValueError(f"Both {beside[0]} and {beside[1]} could be labels. Name the one to use.")
    if labels is None and not beside:
        return []
    labels = labels or beside[0]
    count = open_source(video).count()
    if not has_frame_column(labels):
        return [_matched(video.stem, video, count, labels, read_regions(labels), origin=0)]
    objects: defaultdict[int, dict[int, Box | None]] = defaultdict(dict)
    for row in read_track(labels):
        if row.frame >= count:
            raise ValueError(f"{labels} labels frame {row.frame}, but {video} ends at {count - 1}.")
        if row.frame in objects[row.id]:
            raise ValueError(f"{labels} has two rows for id {row.id} on frame {row.frame}.")
        objects[row.id][row.frame] = row.box
    sequences = []
    for identity, boxes in sorted(objects.items()):
        frames = range(max(boxes) + 1)
        truth = np.array([boxes.get(frame) or (np.nan,) * 4 for frame in frames], float)
        name = f"{video.stem}.{identity}" if len(objects) > 1 else video.stem
        gaps = tuple(frame for frame in frames if frame not in boxes)
        sequences.append(LabelledSequence(name, video, truth, unlabelled=gaps, labels=labels))
    return sequences


def _of_benchmark(
    folder: Path, label_files: list[Path], footage: Path | None = None
) -> Iterator[LabelledSequence]:
    """A folder that is one piece of footage, with a label file for each object."""
    # OTB's Human4 has two label files, of which the first is empty.
    label_files = [file for file in label_files if file.read_bytes().strip()] or label_files[:1]
    for labels in label_files:
        kind = _LABEL_NAME.fullmatch(labels.name)
        assert kind
        name = folder.name + (f".{kind['part']}" if kind["part"] and label_files[1:] else "")
        truth, origin = _benchmark_truth(labels, is_otb=bool(kind["otb"]))
        footage = footage or _footage(folder)
        count, wanted = open_source(footage).count(), OTB_RANGES.get(folder.name.lower())
        if not (kind["otb"] and wanted and count >= wanted.stop):
            wanted = None
        elif len(truth) == count:  # Tiger1 has rows for the frames that are left out, too
            truth = truth[wanted.start : wanted.stop]
        yield _matched(name, footage, count, labels, truth, origin, wanted)


def _benchmark_truth(labels: Path, *, is_otb: bool) -> tuple[Values, int]:
    """The boxes, and what the dataset calls its first pixel."""
    folder = labels.parent
    if labels.name == "gt.txt":
        if not (folder / "init.txt").exists():
            raise ValueError(
                f"{labels} is named like TLD's corners, but TLD's init.txt is not beside it. "
                "If it holds x,y,w,h, call it groundtruth.txt."
            )
        corners = read_regions(labels)
        return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2] + 1]), 1
    truth = read_regions(labels, shapes=not is_otb)
    for name, absent in _ABSENCE.items():
        if (folder / name).exists():
            truth[read_flags(folder / name, len(truth)) == absent] = np.nan
    is_lasot = (folder / "out_of_view.txt").exists()
    return truth, int(is_otb or is_lasot)


def _uav(annotations: Path) -> Iterator[LabelledSequence]:
    release = annotations.name.replace("UAV20L", "UAV123")
    pictures = annotations.parents[1] / "data_seq" / release
    for labels in _entries(annotations):
        if labels.suffix == ".txt":
            name = labels.stem
            cut = None if (pictures / name).is_dir() else uav_range(name, release)
            footage = pictures / (name.rpartition("_")[0] if cut else name)
            count = open_source(footage).count()
            yield _matched(name, footage, count, labels, read_regions(labels), 1, cut)


def _matched(
    name: str,
    footage: Path,
    count: int,
    labels: Path,
    truth: Values,
    origin: int,
    wanted: range | None = None,
) -> LabelledSequence:
    """The sequence, if there is exactly one box for each frame that is `wanted`."""
    frames = range(count)[wanted.start : wanted.stop] if wanted else range(count)
    if len(truth) != len(frames):
        cure = (
            "Its labels seem to be withheld, as a test set's are."
            if len(truth) == 1
            else "Each frame needs a line; write NaN where there is no box."
        )
        raise ValueError(
            f"{name} has {len(frames)} frames, but {labels} has {len(truth)} boxes. {cure}"
        )
    shifted = truth - (origin, origin, 0, 0)
    return LabelledSequence(name, footage, shifted, frames.start, origin, labels=labels)


def _footage(folder: Path) -> Path:
    for images in (folder / "img", folder / "color"):
        if images.is_dir():
            return images
    videos = _videos(folder)
    # One picture beside a video is a thumbnail; a series is the footage itself.
    if len(list_images(folder)) > 1 or not videos:
        return folder
    if len(videos) > 1:
        raise ValueError(f"{folder} holds several videos. Name the one that the labels are for.")
    return videos[0]


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def _videos(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.suffix.lower() in VIDEO_SUFFIXES]


def _label_files(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if _LABEL_NAME.fullmatch(entry.name)]


def _named_apart(sequences: list[LabelledSequence]) -> list[LabelledSequence]:
    """Sequences that share a name get the folders in which they differ in front of it."""
    uses = Counter(sequence.name for sequence in sequences)
    renamed = []
    for sequence in sequences:
        if uses[sequence.name] > 1 and sequence.labels:
            namesakes = [
                one.labels for one in sequences if one.name == sequence.name and one.labels
            ]
            folders = _own_folders(sequence.labels, namesakes)
            if folders[-1:] == [sequence.name]:
                folders.pop()
            sequence = replace(sequence, name="/".join([*folders, sequence.name]))
        renamed.append(sequence)
    return renamed


def _own_folders(file: PurePath, files: Sequence[PurePath]) -> list[str]:
    """The folders of `file` below those that all `files` share, if they even share a drive."""
    levels = zip(*(other.parent.parts for other in files), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    folders = list(file.parent.parts[shared:])
    if not shared:  # names become file names, which can hold no "D:\\"
        folders[0] = re.sub(r"\W+", "_", folders[0]).strip("_")
    return folders
