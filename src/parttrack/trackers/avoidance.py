"""Other objects' boxes as a tracker is given them, with a record of where it looked.

After an edit, an object is tracked again only if a changed box lies where it looked.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from parttrack.geometry import Box, is_taken

EVERYWHERE = Box(-1e12, -1e12, 2e12, 2e12)


class AvoidedBoxes(Sequence[Box]):
    """Reading the boxes directly counts as looking `EVERYWHERE`; `boxes_in` looks at less."""

    def __init__(self, boxes: Iterable[Box]) -> None:
        self.unrecorded = list(boxes)
        self.regions: list[Box] = []

    def __iter__(self) -> Iterator[Box]:
        self.regions = [EVERYWHERE]
        return iter(self.unrecorded)

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __len__(self) -> int:
        return len(self.unrecorded)


def boxes_in(region: Box, avoid: Sequence[Box]) -> list[Box]:
    """Those of `avoid` that overlap `region`. Use it wherever a tracker looks on every frame."""
    if isinstance(avoid, AvoidedBoxes):
        avoid.regions.append(region)
        avoid = avoid.unrecorded
    return [box for box in avoid if region.intersection(box).area]


def is_anothers(box: Box, avoid: Sequence[Box]) -> bool:
    return is_taken(box, boxes_in(box, avoid))
