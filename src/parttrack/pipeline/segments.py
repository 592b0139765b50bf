"""From keyframes to segments: which tracker follows which object over which frames."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

from parttrack.io.rows import Keyframe, whole_number
from parttrack.media.frames import Source
from parttrack.trackers.boxes import checked_box
from parttrack.trackers.multi import MOST_OBJECTS
from parttrack.trackers.registry import DEFAULT_TRACKER


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The choices that a run has beside its source and keyframes."""

    tracker: str = DEFAULT_TRACKER
    options: Mapping[str, Any] = field(default_factory=dict)
    """The tracker's options, as for `create`."""
    start: int = 0
    """The first frame to give rows for."""
    end: int | None = None
    """The last frame to give rows for."""
    backward: bool = False
    """Also track back from each first keyframe, and from each box after an absent mark."""
    stop_after_lost: float | None = None
    """Give an object up, until its next keyframe, once it has been lost for so many seconds."""
    cores: int | None = None
    """The most cores that share the objects. It never changes a row."""

    def __post_init__(self) -> None:
        whole_number("start", self.start)
        if self.end is not None and whole_number("end", self.end) < self.start:
            raise ValueError(f"The end, frame {self.end}, is before the start, frame {self.start}.")
        if self.stop_after_lost is not None and not 0 <= self.stop_after_lost < math.inf:
            raise ValueError(
                f"stop-after-lost must be 0 seconds or more, not {self.stop_after_lost:g}."
            )


class Segment(NamedTuple):
    """One object from one keyframe on, or, if `backward`, from it back."""

    keyframe: Keyframe
    label: str
    last: int | None
    """The frame on which it ends; None for the source's last."""
    backward: bool = False
    toward: Keyframe | None = None
    """The object's earlier keyframe, if any, just after which a backward segment ends."""

    @property
    def is_merged(self) -> bool:
        """Whether it runs back to a box, and so is merged with the forward pass from there."""
        return self.toward is not None and self.toward.box is not None

    @property
    def is_toward_absence(self) -> bool:
        """Whether it runs back to an absent mark, whose rows it replaces as far as it gets."""
        return self.toward is not None and self.toward.box is None

    @property
    def lowest(self) -> int:
        """The lowest frame that it has a row on."""
        return (self.last or 0) if self.backward else self.keyframe.frame

    @property
    def frames(self) -> range:
        """Its rows' frames, in the order of tracking. The keyframe's row is the forward one."""
        assert self.last is not None
        if self.backward:
            return range(self.keyframe.frame - 1, self.last - 1, -1)
        return range(self.keyframe.frame, self.last + 1)


class SegmentIndex:
    """Finds the segments on a frame without going through them all."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._lanes: dict[tuple[int, bool], list[Segment]] = {}
        for segment in sorted(segments, key=lambda s: (s.keyframe.id, s.backward, s.lowest)):
            self._lanes.setdefault((segment.keyframe.id, segment.backward), []).append(segment)

    def on(self, frame: int, id: int | None = None) -> Iterator[tuple[Segment, int]]:
        """In order of id, forward first, each with the index of the frame's row in it."""
        names = self._lanes if id is None else [(id, False), (id, True)]
        for lane in filter(None, map(self._lanes.get, names)):
            segment = lane[bisect_right(lane, frame, key=lambda s: s.lowest) - 1]
            if frame in (frames := segment.frames):
                yield segment, frames.index(frame)


def plan(keyframes: Iterable[Keyframe], source: Source, settings: Settings) -> list[Segment]:
    """The segments that give the rows asked for; `ValueError` if anything does not fit."""
    ordered = _checked(keyframes, source)
    if settings.backward and source.live:
        raise ValueError(f"{source.name} is live, so it cannot be tracked backward.")
    if settings.stop_after_lost is not None and source.rate is None:
        raise ValueError("Images have no times, so stop-after-lost needs their fps as well.")
    if settings.start and not source.live and settings.start >= source.count():
        raise ValueError(source.lacks(settings.start))
    end = math.inf if settings.end is None else settings.end
    segments = []
    for _, group in groupby(ordered, lambda key: key.id):
        keys = list(group)
        label = next((key.label for key in keys if key.label), "")
        if settings.backward and keys[0].frame > settings.start:
            segments.append(Segment(keys[0], label, settings.start, backward=True))
        for key, following in zip_longest(keys, keys[1:]):
            label = key.label or label
            last = end if following is None else min(end, following.frame - 1)
            if last >= max(key.frame, settings.start):
                segments.append(Segment(key, label, None if last == math.inf else int(last)))
                if following and following.frame <= end and not source.live:
                    segments += _backward_between(key, following, label, settings)
    return segments


def _backward_between(
    key: Keyframe, following: Keyframe, label: str, settings: Settings
) -> list[Segment]:
    wanted = following.box is not None and (key.box is not None or settings.backward)
    if not wanted or following.frame == key.frame + 1:
        return []
    return [Segment(following, label, key.frame + 1, backward=True, toward=key)]


def overlapping(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Segments of one direction in groups, by rising frame, that are each read in one go.

    Forward segments are grouped if they touch, since decoding on is cheaper than seeking. Backward
    ones must share a frame, so that their rows are complete as early as can be.
    """
    group: list[Segment] = []
    reach = -math.inf
    for segment in sorted(segments, key=lambda segment: segment.lowest):
        if group and segment.lowest > reach:
            yield group
            group = []
        group.append(segment)
        onward = math.inf if segment.last is None else segment.last + 1
        reach = max(reach, segment.keyframe.frame if segment.backward else onward)
    if group:
        yield group


def _checked(keyframes: Iterable[Keyframe], source: Source) -> list[Keyframe]:
    seen: dict[tuple[int, int], Keyframe] = {}
    for key in keyframes:
        try:
            twin = seen.setdefault((key.id, key.frame), key)
            if twin != key:
                raise ValueError(f"Object {key.id} has two keyframes on frame {key.frame}.")
            if key.box is not None:
                checked_box(key.box, source.width, source.height)
            if key.frame and not source.live and key.frame >= source.count():
                raise ValueError(source.lacks(key.frame))
        except ValueError as error:
            raise ValueError(f"{key.place}: {error}" if key.place else str(error)) from None
    objects = len({id for id, _ in seen})
    if objects > MOST_OBJECTS:
        raise ValueError(f"There are {objects} objects, and the limit is {MOST_OBJECTS}.")
    return [seen[name] for name in sorted(seen)]
