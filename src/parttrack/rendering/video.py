"""The steps that every render takes."""

from collections.abc import Collection
from contextlib import ExitStack, closing
from fractions import Fraction
from os import PathLike
from pathlib import Path

from parttrack.io.outputs import check_outputs
from parttrack.io.track_table import Progress, Rows, TrackTable, inputs_of, recorded_source
from parttrack.media.frames import Source, garbled_from
from parttrack.media.prefetch import prefetched
from parttrack.media.sound import Sound
from parttrack.media.source import Location
from parttrack.media.video import VideoSource
from parttrack.media.writer import check_video_name
from parttrack.rendering.effects import Effects, Request
from parttrack.rendering.overlay import video_output
from parttrack.rendering.timing import rate_of

_INTERRUPTIONS = KeyboardInterrupt, SystemExit, OSError


def render(
    source: Location | Source,
    track: Rows,
    output: str | PathLike[str],
    *,
    blur: bool = False,
    hide: Collection[int] = (),
    follow: tuple[int, int] | None = None,
    stabilise: bool = False,
    outline: bool = False,
    ids: Collection[int] = (),
    margin: float | None = None,
    model: str | PathLike[str] | None = None,
    mute: bool = False,
    fps: float | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write all of `source` with a track's objects marked, hidden, followed or held still.

    Boxes and trails are drawn if nothing else is asked for. The other effects combine.

    Args:
        source: The video or images that were tracked.
        track: A track file, or its rows.
        output: A .mp4, .m4v, .mov, .mkv or .webm file.
        blur: Hide the objects of `ids` or, if those are for another effect, all the others.
        hide: Hide these objects, whatever else is done.
        follow: The width and height of a crop that keeps one object in view.
        stabilise: Hold the objects still. One cancels shift; more also cancel roll and zoom.
        outline: Draw the objects' masks. This needs the `guided` extra.
        ids: The objects to work on; by default all.
        margin: How far a cover reaches past each side of a box, as a share of the box's size.
        model: A folder with the weights for `outline`, which are otherwise downloaded once.
        mute: Leave the sound out.
        fps: Gives images their times, and replaces a video's own.
        progress: Called with the frames done and their total. It may raise to cancel, which
            leaves no output.

    Returns:
        Remarks for the user. They name the frames without a box, and those to review.

    Raises:
        ValueError: For bad input, such as a track that does not fit. Nothing is written.
        OSError: If the source is damaged or the disk is full. As after Ctrl-C, the video so far
            is kept, beside any earlier one, and the exception has the remarks as its notes.
    """
    request = Request(blur, hide, follow, stabilise, outline, ids, margin, model)
    path = Path(output)
    check_video_name(path)
    progress = progress or (lambda done, total: None)
    with recorded_source(source, fps) as opened:
        check_outputs([path], inputs_of(opened, track))
        table = TrackTable.load(track, opened, progress).at_rate(fps)
        effects = Effects(table, request)
        try:
            _write(opened, effects, path, rate_of(table), mute, progress)
        except _INTERRUPTIONS as error:
            for remark in effects.remarks():
                error.add_note(remark)
            raise
    return effects.remarks()


def _write(
    source: Source, effects: Effects, path: Path, rate: Fraction, mute: bool, progress: Progress
) -> None:
    garbled = None
    with ExitStack() as stack:
        writer = stack.enter_context(video_output(path, source, rate, survives=_INTERRUPTIONS))
        sound = None
        if isinstance(source, VideoSource) and not mute:
            sound = stack.enter_context(closing(Sound(source, writer, effects.add_remark)))
        frames = stack.enter_context(closing(prefetched(source.frames())))
        for frame, canvas in stack.enter_context(closing(effects.over(frames))):
            writer.write(canvas, frame.time)
            if sound:
                sound.copy_until(frame.time)
            if frame.garbled and garbled is None:
                garbled = frame.index
            progress(frame.index + 1, source.count())
        if sound:
            sound.copy_until(None)
        if garbled is not None:
            raise garbled_from(source.name, garbled, "Check the new video there.")
