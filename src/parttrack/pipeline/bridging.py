"""Straight lines over the short gaps that neither pass covers."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile

from parttrack.analysis.edges import TRAIL_LENGTH, Size, Trail, frames_to_leave
from parttrack.geometry import Box
from parttrack.io.rows import Row
from parttrack.trackers.result import State

MAX_BRIDGED_FRAMES = 30
BRIDGED_CONFIDENCE = 0.1


def bridged(
    rows: Iterable[Row], start: tuple[int, Box], end: tuple[int, Box], size: Size
) -> Iterator[Row]:
    """The `rows` between two keyframes, with boxes in their short gaps inside the picture."""
    source = iter(rows)
    coming = deque(islice(source, MAX_BRIDGED_FRAMES + TRAIL_LENGTH))
    before = deque([start], TRAIL_LENGTH)
    after: tuple[int, Box] | None = None
    """The far end of the gap that is being bridged."""
    while coming:
        row = coming[0]
        if row.box is not None:
            before.append((row.frame, row.box))
            after = None
        elif row.frame == before[-1][0] + 1:
            after = _far_end(before, coming, end, size)
        yield _between(row, before[-1], after) if after else row
        coming.popleft()
        coming.extend(islice(source, 1))


def _far_end(
    before: Trail, coming: deque[Row], end: tuple[int, Box], size: Size
) -> tuple[int, Box] | None:
    """The box after the gap that `coming` begins with, if that gap is to be bridged."""
    length = sum(1 for _ in takewhile(lambda row: row.box is None, coming))
    later = chain(((row.frame, row.box) for row in coming if row.box), [end])
    frame, box = next(later)
    if length > MAX_BRIDGED_FRAMES or frame != coming[0].frame + length:
        return None
    near = (each for each in later if each[0] < frame + TRAIL_LENGTH)
    after = [(frame, box), *near][::-1]
    crossings = [frames_to_leave(trail, size) for trail in (before, after)]
    if crossings != [None, None] and sum(filter(None, crossings)) < length:
        return None  # it had time to leave the picture
    return frame, box


def _between(row: Row, start: tuple[int, Box], end: tuple[int, Box]) -> Row:
    share = (row.frame - start[0]) / (end[0] - start[0])
    box = Box(*(one + share * (other - one) for one, other in zip(start[1], end[1], strict=True)))
    return replace(row, box=box, confidence=BRIDGED_CONFIDENCE, state=State.OCCLUDED)
