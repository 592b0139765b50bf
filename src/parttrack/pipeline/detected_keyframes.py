"""From a detector's boxes to keyframes, which are then tracked like any others."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from os import PathLike
from statistics import mode
from typing import NamedTuple

from parttrack.geometry import Box
from parttrack.io.detections_file import DetectorBox, read_detections
from parttrack.io.rows import Keyframe
from parttrack.io.track_table import recorded_source
from parttrack.media.frames import BrokenSourceError, Source
from parttrack.media.prefetch import prefetched
from parttrack.media.source import Location
from parttrack.pipeline.association import Associator, DetectedObject
from parttrack.pipeline.segments import Settings
from parttrack.trackers.multi import MultiTracker

_FRAMES_BEFORE_DETECTION = 30  # a detector is slow to see an object that is coming into view


class DetectedKeyframes(NamedTuple):
    keyframes: list[Keyframe]
    settings: Settings
    """Those with which to track them."""
    left_out: list[int]
    """The frame of each detection that became no keyframe."""


@dataclass
class _History:
    boxes: list[tuple[int, Box]] = field(default_factory=list)
    gone_from: int | None = None


def keyframes_from_detections(
    location: Location,
    path: str | PathLike[str],
    settings: Settings,
    label: str | Sequence[str],
    *,
    fps: float | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> DetectedKeyframes:
    """Each confirmed object's detections, between marks that say it is absent before and after.

    This takes one pass over the frames. `label` is for detections that have none.
    """
    default, *more = [label] if isinstance(label, str) else label or [""]
    if more:
        raise ValueError("Detections take one label. For several, give their table a label column.")
    trackers = MultiTracker(settings.tracker, cores=settings.cores, **settings.options)
    found = read_detections(path)
    with recorded_source(location, fps) as source:
        if max(found) >= source.count():
            raise ValueError(f"{path} does not fit: {source.lacks(max(found))}")
        last = min(source.count() - 1, source.count() if settings.end is None else settings.end)
        runs = {frame: found[frame] for frame in sorted(found) if settings.start <= frame <= last}
        if not any(runs.values()):
            raise ValueError(f"{path} has no detections on frames {settings.start} to {last}.")
        interval = mode([b - a for a, b in pairwise(runs)] or [source.count()])
        # A face that turns away is no longer detected, and must not be marked absent and left bare.
        associator = Associator(trackers, trust_tracker=True)
        histories = _follow(source, runs, interval, last, associator, progress)
    confirmed = [pair for pair in histories.items() if len(pair[1].boxes) >= min(len(runs), 2)]
    if not confirmed:
        raise ValueError(
            f"No object is detected twice in {path}. Are its boxes left, top, width and height, "
            f"in pixels of the {source.width}x{source.height} picture?"
        )
    lead = max(interval, _FRAMES_BEFORE_DETECTION)
    keyframes = [
        key
        for id, (known, history) in enumerate(confirmed, 1)
        for key in _keyframes(id, str(known.kind) or default, history, settings.start, lead)
    ]
    unused = Counter({frame: len(detections) for frame, detections in runs.items()})
    unused.subtract(key.frame for key in keyframes if key.box)
    return DetectedKeyframes(keyframes, replace(settings, backward=True), list(unused.elements()))


def _follow(
    source: Source,
    runs: Mapping[int, Sequence[DetectorBox]],
    interval: int,
    last: int,
    associator: Associator,
    progress: Callable[[int, int], object],
) -> dict[DetectedObject, _History]:
    """A file cannot list a run that found nothing, so one is assumed at each usual `interval`."""
    histories: dict[DetectedObject, _History] = {}
    first, latest_run, last_run = min(runs), min(runs), max(runs)
    # The tracking that follows meets the same damage, and reports it after the good rows.
    with suppress(BrokenSourceError), closing(prefetched(source.frames(first, last))) as frames:
        for frame in frames:
            index, before = frame.index, list(associator.objects)
            ran = index in runs or index - latest_run >= interval
            latest_run = index if ran else latest_run
            if before or runs.get(index):
                associator.update(frame.pixels, runs.get(index, ()) if ran else None)
            for known in associator.objects:
                if known.detection:
                    histories.setdefault(known, _History()).boxes.append((index, known.detection))
            for known in before:
                if known.dropped:
                    unseen = 0 if known.exit.has_left else max(known.frames_lost - 1, 0)
                    histories[known].gone_from = index - unseen
            progress(index + 1 - first, last + 1 - first)
            if index >= last_run and not associator.objects:
                break
    return histories


def _keyframes(id: int, label: str, history: _History, start: int, lead: int) -> list[Keyframe]:
    first = history.boxes[0][0]
    marks = {start, max(first - lead, start), history.gone_from} - {first}
    absent = [(frame, None) for frame in marks if frame is not None]
    return [Keyframe(frame, id, box, label) for frame, box in (*absent, *history.boxes)]
