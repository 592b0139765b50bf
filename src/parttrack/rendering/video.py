"""The steps that every render takes."""

from collections.abc import Collection
from contextlib import ExitStack, closing
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np

from parttrack.io.outputs import check_outputs
from parttrack.io.track_table import Progress, Rows, TrackTable, inputs_of, recorded_source
from parttrack.media.canvas import Canvas
from parttrack.media.decoding import DEFAULT_RATE
from parttrack.media.frames import Source, garbled_from
from parttrack.media.prefetch import prefetched
from parttrack.media.sound import Sound
from parttrack.media.source import Location
from parttrack.media.video import VideoSource
from parttrack.media.writer import check_video_name
from parttrack.rendering.blur import MARGIN, Blur
from parttrack.rendering.boxes import Boxes
from parttrack.rendering.follow import Follow
from parttrack.rendering.overlay import video_output

_INTERRUPTIONS = KeyboardInterrupt, SystemExit, OSError


class Effect(Protocol):
    remarks: list[str]
    """What the user should know of the result."""

    def apply(self, frame: int, canvas: Canvas) -> Canvas:
        """The picture to write, which may be `canvas` painted over. Frames come in order."""


def render(
    source: Location | Source,
    track: Rows,
    output: str | PathLike[str],
    *,
    blur: bool = False,
    follow: tuple[int, int] | None = None,
    ids: Collection[int] = (),
    margin: float | None = None,
    mute: bool = False,
    fps: float | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write all of `source` with boxes and trails drawn on it, and return remarks for the user.

    Args:
        source: The video or images that were tracked.
        track: A track file, or its rows.
        output: A .mp4, .m4v, .mov, .mkv or .webm file.
        blur: Hide the objects instead. The remarks list the frames to review.
        follow: Instead, the width and height of a crop that keeps one object in view.
        ids: The objects to draw, hide or follow; by default all.
        margin: How far `blur` reaches past each side of a box, as a share of the box's size.
        mute: Leave the sound out.
        fps: Gives images their times, and replaces a video's own.
        progress: Called with the frames done and their total. It may raise to cancel, which
            leaves no output.

    Raises:
        ValueError: For bad input, such as a track that does not fit. Nothing is written.
        OSError: If the source is damaged or the disk is full. As after Ctrl-C, the video so far
            is kept, and the exception has the remarks as its notes.
    """
    if blur and follow is not None:
        raise ValueError("Give --blur or --follow, not both.")
    if margin is not None and not blur:
        raise ValueError("--margin goes with --blur.")
    path = Path(output)
    check_video_name(path)
    progress = progress or (lambda done, total: None)
    with recorded_source(source, fps) as opened:
        check_outputs([path], inputs_of(opened, track))
        chosen = TrackTable.load(track, opened, progress).at_rate(fps).only(ids)
        rate = opened.rate or _rate_of(chosen)
        effect: Effect
        if blur:
            effect = Blur(chosen, MARGIN if margin is None else margin)
        elif follow is not None:
            effect = Follow(chosen, follow, float(rate))
        else:
            effect = Boxes(chosen, float(rate))
        try:
            _write(opened, effect, path, rate, mute, progress)
        except _INTERRUPTIONS as error:
            for remark in effect.remarks:
                error.add_note(remark)
            raise
    return effect.remarks


def _write(
    source: Source, effect: Effect, path: Path, rate: Fraction, mute: bool, progress: Progress
) -> None:
    garbled = None
    with ExitStack() as stack:
        writer = stack.enter_context(video_output(path, source, rate, survives=_INTERRUPTIONS))
        sound = None
        if isinstance(source, VideoSource) and not mute:
            sound = stack.enter_context(closing(Sound(source, writer, effect.remarks.append)))
        for frame in stack.enter_context(closing(prefetched(source.frames()))):
            writer.write(effect.apply(frame.index, Canvas.of(frame)), frame.time)
            if sound:
                sound.copy_until(frame.time)
            if frame.garbled and garbled is None:
                garbled = frame.index
            progress(frame.index + 1, source.count())
        if sound:
            sound.copy_until(None)
    if garbled is not None:
        raise garbled_from(source.name, garbled, f"Check {path} there.")


def _rate_of(track: TrackTable) -> Fraction:
    """The rate at which images were tracked."""
    timed = track.table[(track.table["time"] > 0) & (track.table["frame"] > 0)]
    rate = np.median(timed["frame"] / timed["time"]) if len(timed) else 0
    return Fraction(min(rate, 100_000)).limit_denominator(1001) or DEFAULT_RATE
