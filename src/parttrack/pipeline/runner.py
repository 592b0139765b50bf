"""A whole job: keyframes in, rows out, ordered by frame and then id."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parttrack.io.rows import Keyframe, Row
from parttrack.io.track_files import read_keyframes
from parttrack.media.frames import BrokenSourceError, Source, SourceFrame, garbled_from
from parttrack.media.live import LiveSource, is_live
from parttrack.media.prefetch import prefetched
from parttrack.media.source import Location, open_source
from parttrack.pipeline.fed_back import check_fed_back
from parttrack.pipeline.row_buffer import RowBuffer
from parttrack.pipeline.scheduler import run_passes
from parttrack.pipeline.segments import Settings, overlapping, plan
from parttrack.trackers.boxes import as_box
from parttrack.trackers.contract import BoxLike
from parttrack.trackers.multi import MultiTracker
from parttrack.trackers.registry import DEFAULT_TRACKER, create
from parttrack.trackers.warm_up import warm_up

type Keyframes = str | os.PathLike[str] | Iterable[Keyframe]


def track(
    source: Location,
    box: BoxLike | Iterable[BoxLike] | Keyframes | None = None,
    *,
    keyframes: Keyframes | None = None,
    detections: str | os.PathLike[str] | None = None,
    label: str | Sequence[str] = (),
    tracker: str = DEFAULT_TRACKER,
    options: Mapping[str, Any] | None = None,
    start: int = 0,
    end: int | None = None,
    backward: bool = False,
    stop_after_lost: float | None = None,
    fps: float | None = None,
    cores: int | None = None,
) -> Generator[Row]:
    """Follow objects through a source, and stream their rows by frame, then id.

    Args:
        source: A video, a folder or list of images, or a stream or camera that FFmpeg opens.
        box: (x, y, w, h) on frame `start`, or several boxes, which get ids from 1.
        keyframes: In place of `box`: a keyframes file, a track file or `Keyframe`s.
        detections: In place of `box`: a file of a detector's boxes. This call groups them into
            objects, which takes one pass over the frames; each is then tracked both ways.
        label: One label for all the boxes, or one for each.
        tracker: "fusion", "guided", "wpm" or "wpn".
        options: The tracker's options, as for `create`.
        start: The frame that `box` is on; with keyframes, the first frame to give rows for,
            unless tracking `backward`.
        end: The last frame to track.
        backward: Also track back from each object's first box, and from each box that follows
            an absent mark. Between two boxes, a file is always tracked both ways.
        stop_after_lost: Give an object up once it has been lost for so many seconds.
        fps: Gives images their times, and replaces a video's own.
        cores: The most cores that share the objects. It never changes a row.

    Raises:
        ValueError: For bad input, at once and before any work.
        OSError: While iterating, after the good rows, if the source is damaged or stalls.
    """
    settings = Settings(
        tracker=tracker,
        options=options or {},
        start=start,
        end=end,
        backward=backward,
        stop_after_lost=stop_after_lost,
        cores=cores,
    )
    if detections is None:
        run = Run.open(source, *as_keyframes(box, keyframes, label, settings), fps=fps)
        if isinstance(given := box if keyframes is None else keyframes, str | os.PathLike):
            check_fed_back(Path(given), run.source)
        return run.rows()
    if box is not None or keyframes is not None:
        raise ValueError("Give detections in place of a box or keyframes, not with them.")
    from parttrack.pipeline.detected_keyframes import keyframes_from_detections  # loads SciPy

    keys, settings, _ = keyframes_from_detections(source, detections, settings, label, fps=fps)
    return Run.open(source, keys, settings, fps=fps).rows()


def as_keyframes(
    box: Any, keyframes: Keyframes | None, label: str | Sequence[str], settings: Settings
) -> tuple[list[Keyframe], Settings]:
    """The keyframes that the arguments of `track` stand for, and the settings to go with them."""
    if (box is None) == (keyframes is None):
        raise ValueError("Give either a box or keyframes.")
    given = box if keyframes is None else keyframes
    if isinstance(given, str | os.PathLike):
        items: list[Any] = read_keyframes(given)
        if not items:
            raise ValueError(f"{given} has no keyframes: no rows, or none with keyframe 1.")
    else:
        items = list(given) if isinstance(given, Iterable) else [given]
    if not items:
        raise ValueError("There is nothing to track: give a box or a keyframe.")
    if all(isinstance(item, Keyframe) for item in items):
        if label:
            raise ValueError("Labels go with boxes. Keyframes have their own label column.")
        return items, replace(settings, start=0) if settings.backward else settings
    if keyframes is not None:
        raise TypeError("keyframes must be the name of a file, or parttrack.Keyframe objects.")
    boxes = [as_box(each) for each in items] if np.ndim(items[0]) else [as_box(items)]
    labels = [label] if isinstance(label, str) else list(label) or [""]
    if len(labels) not in (1, len(boxes)):
        raise ValueError(
            f"There are {len(labels)} labels for {len(boxes)} boxes. Give one each, or one for all."
        )
    labels *= len(boxes) // len(labels)
    pairs = enumerate(zip(boxes, labels, strict=True), 1)
    keys = [Keyframe(settings.start, id, each, text) for id, (each, text) in pairs]
    # The start has placed the boxes, and must not also cut off the rows before them.
    return keys, replace(settings, start=0)


class FrameRows(NamedTuple):
    """One frame's rows, in order of id, and the frame itself if pictures were asked for."""

    rows: list[Row]
    frame: SourceFrame | None


class Run:
    """A job that has been checked and can be run once."""

    def __init__(self, source: Source, keyframes: Iterable[Keyframe], settings: Settings) -> None:
        self.source, self.settings = source, settings
        self.on_frame: Callable[[], None] = lambda: None
        """Called for each frame tracked, also while rows are held back to keep their order."""
        self.stopped = False
        MultiTracker(settings.tracker, cores=settings.cores, **settings.options)
        self._segments = plan(keyframes, source, settings)
        if not self._segments:
            raise ValueError(f"No keyframe lies at or before the end, frame {settings.end}.")
        self._garbled = math.inf
        """The first frame whose picture is damaged."""
        if isinstance(source, LiveSource):
            source.keep = {segment.keyframe.frame for segment in self._segments}

    @classmethod
    def open(
        cls,
        location: Location,
        keyframes: Iterable[Keyframe],
        settings: Settings,
        *,
        fps: float | None = None,
    ) -> Run:
        if isinstance(location, str | os.PathLike) and is_live(os.fspath(location)):
            warm_up(create(settings.tracker, **settings.options))  # a live source would not wait
        with ExitStack() as undo:
            run = cls(undo.enter_context(open_source(location, fps=fps)), keyframes, settings)
            undo.pop_all()
            return run

    def expected_frames(self) -> int | None:
        """About how often `on_frame` will be called."""
        count = self.source.estimated_count()
        if count is None:
            return None
        last = count - 1 if self.settings.end is None else min(count - 1, self.settings.end)
        starts = [segment.keyframe.frame for segment in self._segments if not segment.backward]
        groups = overlapping(segment for segment in self._segments if segment.backward)
        back = (max(s.keyframe.frame for s in group) + 1 - group[0].lowest for group in groups)
        return last + 1 - min(starts, default=last + 1) + sum(back)

    def stop(self) -> None:
        """From any thread or a signal handler: give the rows so far, and end."""
        self.stopped = True
        self.source.close()

    def rows(self) -> Generator[Row]:
        with closing(self.frames()) as frames:
            for tracked in frames:
                yield from tracked.rows

    def frames(self, *, pictures: bool = False) -> Generator[FrameRows]:
        """Each frame's rows, in order. Those that a backward pass covers come after that pass."""
        with self.source, closing(RowBuffer()) as buffer:

            def release(before: float) -> Iterator[FrameRows]:
                held = (rows for rows in buffer.take(before) if self._is_wanted(rows[0].frame))
                return self._with_frames(held) if pictures else (FrameRows(r, None) for r in held)

            steps = run_passes(self.source, self._segments, self.settings, buffer.avoided)
            open_from = 0.0
            try:
                with closing(steps):
                    while not self.stopped and (step := next(steps, None)):
                        self._note(step.frame)
                        if step.open_from > open_from:
                            yield from release(open_from := step.open_from)
                        if step.frame.index >= open_from:
                            buffer.add(step)
                            for segment in step.ended:
                                if segment.is_merged:
                                    buffer.merge(segment, (self.source.width, self.source.height))
                        elif self._is_wanted(step.frame.index):
                            yield FrameRows(step.rows, step.frame)
            except BrokenSourceError:
                yield from release(math.inf)
                raise
            yield from release(math.inf)
        if self._garbled < math.inf:
            raise garbled_from(self.source.name, int(self._garbled), "Check the rows there.")

    def _is_wanted(self, frame: int) -> bool:
        end = self.settings.end
        return self.settings.start <= frame and (end is None or frame <= end)

    def _with_frames(self, held: Iterator[list[Row]]) -> Iterator[FrameRows]:
        rows = next(held, None)
        if rows is None:
            return
        with closing(prefetched(self.source.frames(rows[0].frame))) as frames:
            for frame in frames:
                if frame.index < rows[0].frame:
                    yield FrameRows([], frame)
                    continue
                yield FrameRows(rows, frame)
                if (rows := next(held, None)) is None:
                    return

    def _note(self, frame: SourceFrame) -> None:
        if frame.garbled and not self.source.live:
            self._garbled = min(self._garbled, frame.index)
        self.on_frame()
