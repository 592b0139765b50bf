"""A track file that is given as keyframes."""

from array import array
from contextlib import suppress
from pathlib import Path

import numpy as np

from parttrack.io.tables import read_table
from parttrack.io.times import check_times
from parttrack.io.track_files import KEYFRAME_COLUMNS
from parttrack.media.frames import Source


def check_fed_back(path: Path, source: Source) -> int:
    """The file's number of rows, keyframes or not; `ValueError` if its times are another video's.

    A pipe cannot be read a second time, and gives 0.
    """
    rows, timed = 0, array("d")
    for record in read_table(path, KEYFRAME_COLUMNS) if path.is_file() else ():
        rows += 1
        with suppress(ValueError):  # a row needs no time
            timed.extend((record.integer("frame"), record.number("time")))
    if timed and not source.live:
        pairs = np.reshape(timed, (-1, 2))
        pairs = pairs[pairs[:, 0] < source.count()]
        frames, times = pairs[pairs[:, 0].argsort()].T
        check_times(str(path), frames.astype(np.int64), times, source, strict=False)
    return rows
