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
        str,
        typer.Option(
            metavar="NAME",
            help="A text: cvat, mot, mot-gt, otb, jsonl or motion. "
            "A set of images: yolo, yolo-seg, yolo-obb, coco or masks.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="PATH",
            help="The file; else standard output. For a set, a new folder or a .zip file.",
        ),
    ] = None,
    ids: IdOption = None,
    every: Annotated[
        int | None, typer.Option(metavar="N", help="A set: take one frame in N.")
    ] = None,
    boxes_only: Annotated[
        bool, typer.Option("--boxes-only", help="coco: leave the masks out.")
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Masks: the weights, in place of a download."),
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
        typer.Option(metavar="ID", help="motion: a fixed object to measure from."),
    ] = None,
    landmark: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID=X,Y",
            help="motion: the real coordinates of a fixed object. Give four or more to cancel "
            "perspective, shake and zoom, or two if the camera is square on.",
        ),
    ] = None,
    angle: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,C", help="motion: the angle at object B, and its rate. Repeatable."
        ),
    ] = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="motion: what to call the unit, such as m.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="motion: draw graphs in a .png, .svg or .pdf."),
    ] = None,
    smooth: Annotated[
        int | None,
        typer.Option(metavar="FRAMES", help="motion: fit each velocity to so many.  [default: 9]"),
    ] = None,
    fps: FpsOption = None,
) -> None:
    """Turn a track into labels, masks, a training set, or measurements of motion."""
    length = None if scale is None else _parse_scale(scale)
    landmarks, angles = _parse_landmarks(landmark or []), [*map(_parse_angle, angle or [])]
    output = None if output == Path("-") else output

    with reporting("Exporting", bar=output is not None) as progress:
        remarks = parttrack.export(
            source,
            track,
            format.lower(),
            output,
            ids=ids or (),
            every=every,
            boxes_only=boxes_only,
            model=model,
            scale=length,
            landmarks=landmarks,
            angles=angles,
            unit=unit,
            plot=plot,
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
    except ValueError, ZeroDivisionError:
        raise ValueError(
            f"--scale is the length of one pixel, such as 0.025 or 4.5/180; not {text!r}."
        ) from None


def _parse_landmarks(texts: list[str]) -> dict[int, tuple[float, float]]:
    landmarks = {}
    for text in texts:
        try:
            name, place = text.split("=")
            id, (x, y) = int(name), map(float, place.strip("() ").replace("−", "-").split(","))
        except ValueError:
            raise ValueError(
                "--landmark takes an id and two coordinates with decimal points, such as "
                f"2=-1.5,0.8; not {text!r}."
            ) from None
        if id in landmarks:
            raise ValueError(f"--landmark is given twice for object {id}.")
        landmarks[id] = x, y
    return landmarks


def _parse_angle(text: str) -> tuple[int, int, int]:
    try:
        first, vertex, last = map(int, text.split(","))
    except ValueError:
        raise ValueError(f"--angle takes three ids, such as 1,2,3; not {text!r}.") from None
    return first, vertex, last
