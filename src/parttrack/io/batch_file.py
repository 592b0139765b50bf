"""The batch file: keyframes with a `source` column, and the name of each source's track."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from parttrack.io.rows import Keyframe
from parttrack.io.tables import read_table
from parttrack.io.track_files import KEYFRAME_COLUMNS, keyframe_from
from parttrack.media.live import is_live


class Clip(NamedTuple):
    source: Path
    """Absolute, so that it means the same to every worker."""
    keyframes: tuple[Keyframe, ...]
    track_name: Path
    """Where its track goes, below the output folder."""


def read_batch(path: Path) -> list[Clip]:
    """The clips in a batch file. A bad row raises `ValueError` with its line."""
    keyframes: defaultdict[Path, dict[tuple[int, int], Keyframe]] = defaultdict(dict)
    folder = path.absolute().parent.resolve()
    for record in read_table(path, ("source", *KEYFRAME_COLUMNS)):
        if (keyframe := keyframe_from(record)) is None:
            continue
        source = record.text("source")
        if not source:
            raise record.error("source is empty. Every row names its clip.")
        if is_live(source):
            raise record.error(f"{source} is live, but a batch takes files and folders.")
        known = keyframes[Path(os.path.normpath(folder / source))]
        if known.setdefault((keyframe.frame, keyframe.id), keyframe) != keyframe:
            raise record.error("an earlier row has the same source, frame and id.")
    if not keyframes:
        raise ValueError(f"{path} has no keyframes.")
    names = _track_names(list(keyframes))
    return [Clip(source, tuple(keys.values()), names[source]) for source, keys in keyframes.items()]


def _track_names(sources: list[Path]) -> dict[Path, Path]:
    """day1/clip.mp4 gives day1/clip.csv, or a longer name if another source would share that."""
    below = dict(zip(sources, _below_common_folder(sources), strict=True))
    names = {
        source: f"{path if source.is_dir() else path.with_suffix('')}.csv"
        for source, path in below.items()
    }
    for source in _sharing(names):
        names[source] = f"{below[source]}.csv"
    for source in _sharing(names):
        mark = hashlib.sha256(os.fsencode(below[source])).hexdigest()[:8]
        names[source] = f"{below[source]}.{mark}.csv"
    return {source: Path(name) for source, name in names.items()}


def _below_common_folder(paths: Sequence[PurePath]) -> list[PurePath]:
    """If absolute `paths` are on several drives, each begins with its drive's name."""
    if len({path.anchor.casefold() for path in paths}) > 1:
        return [
            type(path)(*re.findall(r"[\w.$-]+", path.anchor), *path.parts[1:]) for path in paths
        ]
    folders = zip(*(path.parents[::-1] for path in paths), strict=False)
    shared = sum(len(set(level)) == 1 for level in folders)
    return [type(path)(*path.parts[shared:]) for path in paths]


def _sharing(names: dict[Path, str]) -> list[Path]:
    """Case is ignored, as it is on the disks of most laptops."""
    uses = Counter(name.casefold() for name in names.values())
    return [source for source, name in names.items() if uses[name.casefold()] > 1]
