"""The stretches of a finished track, given as a file, as rows or as a table."""

from parttrack.analysis.stretches import DOUBTFUL_BELOW, Stretch, rank_doubtful, stretches_in
from parttrack.io.track_table import Rows, TrackTable, recorded_source
from parttrack.media.frames import Source
from parttrack.media.source import Location


def find_stretches(
    source: Location | Source, track: Rows, *, below: float = DOUBTFUL_BELOW
) -> list[Stretch]:
    """Where each object is lost, outside the picture, absent, without rows or doubtful.

    Args:
        source: The video or images that were tracked.
        track: A track file, or rows.
        below: The confidence under which a box is doubtful.

    Returns:
        The stretches, by id and first frame.

    Raises:
        ValueError: If the track cannot be read or does not fit the source.
    """
    if not 0 <= below <= 1:
        raise ValueError(f"below is a confidence, from 0 to 1, not {below!r}.")
    with recorded_source(source, None) as opened:
        table = TrackTable.load(track, opened, lambda done, total: None, uses_frames=False)
        return stretches_of(table, below=below)


def doubtful_stretches(
    source: Location | Source, track: Rows, *, below: float = DOUBTFUL_BELOW
) -> list[Stretch]:
    """Where to look next: the doubtful stretches, worst first. See `find_stretches`."""
    return rank_doubtful(find_stretches(source, track, below=below))


def stretches_of(track: TrackTable, *, below: float = DOUBTFUL_BELOW) -> list[Stretch]:
    source = track.source
    return stretches_in(track.rows(), (source.width, source.height), source.count(), below=below)
