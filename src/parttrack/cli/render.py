"""`parttrack render`: a track drawn, hidden, followed or held still on its video."""

import re
from pathlib import Path
from typing import Annotated

import typer

import parttrack
from parttrack.cli.common import FpsOption, say
from parttrack.cli.postprocessing import IdOption, RecordingArgument, TrackArgument, reporting


def render(
    source: RecordingArgument,
    track: TrackArgument,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="VIDEO", help="A .mp4, .mov, .mkv or .webm file."),
    ],
    blur: Annotated[
        bool,
        typer.Option(
            "--blur",
            help="Hide the objects, also while they are lost. If --id chooses objects for another "
            "effect, hide all the others.",
        ),
    ] = False,
    hide: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", help="Hide this object, whatever else is done. Repeatable."),
    ] = None,
    follow: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="Make a steady crop of this size round one object."),
    ] = None,
    stabilise: Annotated[
        bool,
        typer.Option(
            "--stabilise",
            "--stabilize",
            help="Hold the objects still. One cancels shift; more also cancel roll and zoom.",
        ),
    ] = False,
    outline: Annotated[
        bool, typer.Option("--outline", help="Draw the objects' masks. Needs the guided extra.")
    ] = False,
    ids: IdOption = None,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="How far a cover reaches past a box, as a share of its size.  [default: 0.5]",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The weights for --outline, in place of a download."),
    ] = None,
    mute: Annotated[bool, typer.Option("--mute", help="Leave the sound out.")] = False,
    fps: FpsOption = None,
) -> None:
    """Make a video with a track's objects marked, hidden, followed or held still."""
    size = None if follow is None else _parse_size(follow)

    with reporting("Rendering") as progress:
        remarks = parttrack.render(
            source,
            track,
            output,
            blur=blur,
            hide=hide or (),
            follow=size,
            stabilise=stabilise,
            outline=outline,
            ids=ids or (),
            margin=margin,
            model=model,
            mute=mute,
            fps=fps,
            progress=progress,
        )
    for line in [f"Wrote {output}.", *remarks]:
        say(line)


def _parse_size(text: str) -> tuple[int, int]:
    size = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if size is None:
        raise ValueError(f"--follow takes a width and height, such as 640x360; not {text!r}.")
    return int(size[1]), int(size[2])
