"""`parttrack track`: boxes or keyframes in, a track out."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parttrack.cli.common import (
    FpsOption,
    SetOption,
    SourceArgument,
    TrackerOption,
    compile_notice,
    counted,
    parse_box,
    progress,
    say,
)
from parttrack.text import frame_ranges
from parttrack.trackers.registry import DEFAULT_TRACKER, parse_options

if TYPE_CHECKING:
    from parttrack.io.rows import Keyframe
    from parttrack.pipeline.segments import Settings

_FRAMES_NAMED = 8


def track(
    source: SourceArgument,
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,W,H",
            help="An object's left, top, width and height on frame --start, in pixels. Repeatable.",
        ),
    ] = None,
    keyframes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A CSV with frame,id,x,y,w,h, or an edited track."),
    ] = None,
    detections: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A detector's boxes: MOT lines, or a CSV with frame,x,y,w,h."
        ),
    ] = None,
    tracker: TrackerOption = DEFAULT_TRACKER,
    settings: SetOption = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A label for each --box in turn, or one for all."),
    ] = None,
    start: Annotated[int, typer.Option(metavar="N", help="The first frame, counted from 0.")] = 0,
    end: Annotated[int | None, typer.Option(metavar="N", help="The last frame to track.")] = None,
    backward: Annotated[
        bool,
        typer.Option("--backward", help="Also track back from each box that has none before it."),
    ] = False,
    stop_after_lost: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Give an object up once it is lost for this long."),
    ] = None,
    fps: FpsOption = None,
    cores: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most cores to share the objects between."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="The track; else standard output."),
    ] = None,
    video: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a video with the boxes and parts drawn."),
    ] = None,
) -> None:
    """Follow objects through a video, and write their boxes as CSV."""
    if bool(box) + bool(keyframes) + bool(detections) != 1:
        raise ValueError(
            "Give one of --box X,Y,W,H, --keyframes FILE and --detections FILE. "
            "To find a box, run parttrack ui or parttrack frames."
        )
    boxes = [parse_box(text) for text in box] if box else None
    output = None if output == Path("-") else output

    from parttrack.cli.track_output import record
    from parttrack.io.outputs import check_outputs, check_text_output
    from parttrack.pipeline.fed_back import check_fed_back
    from parttrack.pipeline.runner import Run, as_keyframes
    from parttrack.pipeline.segments import Settings

    check_outputs([output, video], [source, keyframes, detections])
    check_text_output(output)
    if video:
        from parttrack.media.writer import check_video_name

        check_video_name(video)
    choices = Settings(
        tracker=tracker,
        options=parse_options(tracker, settings or ()),
        start=start,
        end=end,
        backward=backward,
        stop_after_lost=stop_after_lost,
        cores=cores,
    )
    with compile_notice():
        if detections:
            keys, choices = _group_detections(source, detections, choices, label or (), fps)
        else:
            keys, choices = as_keyframes(boxes, keyframes, label or (), choices)
        run = Run.open(source, keys, choices, fps=fps)
        if keyframes:
            _say_what_is_kept(keyframes, len(keys), check_fed_back(keyframes, run.source))
        record(run, output, video)


def _group_detections(
    source: str, path: Path, settings: Settings, labels: Sequence[str], fps: float | None
) -> tuple[list[Keyframe], Settings]:
    from parttrack.pipeline.detected_keyframes import keyframes_from_detections

    with progress("Matching detections") as report:
        found = keyframes_from_detections(source, path, settings, labels, fps=fps, progress=report)
    if found.left_out:
        frames = [(frame, frame) for frame in sorted(set(found.left_out))]
        say(
            f"Left out {counted(len(found.left_out), 'detection')} as unconfirmed, repeated or "
            f"unusable, on {frame_ranges(frames[:_FRAMES_NAMED], len(frames[_FRAMES_NAMED:]))}."
        )
    return found.keyframes, found.settings


def _say_what_is_kept(path: Path, keyframes: int, rows: int) -> None:
    if rows > keyframes:
        say(
            f"{path} has {counted(keyframes, 'keyframe')} among its {rows:,} rows. The rest are "
            "tracked again, so set keyframe to 1 on each row that you have edited."
        )
