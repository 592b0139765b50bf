"""`parttrack export`: a track in another tool's format."""

from pathlib import Path
from typing import Annotated

import typer

import parttrack
from parttrack.cli.common import FpsOption, say
from parttrack.cli.postprocessing import IdOption, RecordingArgument, TrackArgument, reporting


def export(
    source: RecordingArgument,
    track: TrackArgument,
    format: Annotated[
        str, typer.Option(metavar="NAME", help="cvat, mot, mot-gt, yolo, otb, jsonl or motion.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="PATH",
            help="The file; else standard output. For yolo, a new folder or a .zip file.",
        ),
    ] = None,
    ids: IdOption = None,
    every: Annotated[
        int | None, typer.Option(metavar="N", help="yolo: take one frame in N.")
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(
            metavar="LENGTH",
            help="motion: the real length of one pixel, as 0.025, or as 4.5/180 for 4.5 units "
            "that span 180 pixels.",
        ),
    ] = None,
    relative_to: Annotated[
        int | None,
        typer.Option(metavar="ID", help="motion: a fixed landmark to measure from."),
    ] = None,
    smooth: Annotated[
        int | None,
        typer.Option(metavar="FRAMES", help="motion: fit each velocity to so many.  [default: 9]"),
    ] = None,
    fps: FpsOption = None,
) -> None:
    """Turn a track into labels, a training set, or positions and speeds."""
    length = None if scale is None else _parse_scale(scale)
    output = None if output == Path("-") else output

    with reporting("Exporting", bar=output is not None) as progress:
        remarks = parttrack.export(
            source,
            track,
            format.lower(),
            output,
            ids=ids or (),
            every=every,
            scale=length,
            relative_to=relative_to,
            smooth=smooth,
            fps=fps,
            progress=progress,
        )
    for line in [f"Wrote {output}."] * bool(output) + remarks:
        say(line)


def _parse_scale(text: str) -> float:
    length, slash, pixels = text.partition("/")
    try:
        return float(length) / float(pixels if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise ValueError(
            f"--scale is the length of one pixel, such as 0.025 or 4.5/180; not {text!r}."
        ) from None
