"""A row's parts as bytes. As objects they are most of its memory."""

from array import array
from collections.abc import Iterable

from parttrack.geometry import Box
from parttrack.io.rows import Row
from parttrack.trackers.result import Part


def pack_parts(parts: Iterable[Part]) -> bytes:
    return array("f", [number for box, weight in parts for number in (*box, weight)]).tobytes()


def parts_for(box: Box | None, passes: Iterable[tuple[Row, bytes]]) -> tuple[Part, ...]:
    """The parts of whichever pass's row lies most on `box`, moved onto it."""
    if box is None:
        return ()
    near = [(box.iou(row.box), row.box, packed) for row, packed in passes if row.box and packed]
    overlap, old, packed = max(near, default=(0.0, box, b""))
    numbers = array("f", packed if overlap else b"")
    across, down = box.w / old.w, box.h / old.h
    left, top = box.x - old.x * across, box.y - old.y * down
    return tuple(
        Part(Box(left + x * across, top + y * down, w * across, h * down), weight)
        for x, y, w, h, weight in zip(*[iter(numbers)] * 5, strict=True)
    )
