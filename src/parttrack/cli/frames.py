"""`parttrack frames`: find coordinates without a screen."""

from pathlib import Path
from typing import Annotated

import typer

from parttrack.cli.common import SourceArgument, parse_box, say


def frames(
    source: SourceArgument,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="PICTURE", help="A .png or .jpg to write.")
    ],
    at: Annotated[int, typer.Option(metavar="N", help="The frame, counted from 0.")] = 0,
    box: Annotated[
        list[str] | None, typer.Option(metavar="X,Y,W,H", help="A box to draw. Repeatable.")
    ] = None,
) -> None:
    """Save a frame with pixel rulers, to read off or check a box."""
    from parttrack.io.outputs import atomic_output, check_outputs
    from parttrack.media.images import IMAGE_SUFFIXES
    from parttrack.media.rulers import with_rulers
    from parttrack.media.source import open_source
    from parttrack.trackers.boxes import checked_box

    boxes = [parse_box(text) for text in box or ()]
    if output.suffix.lower() not in IMAGE_SUFFIXES:
        raise ValueError(f"{output} is not the name of a picture. End it in .png or .jpg.")
    check_outputs([output], [source])
    with open_source(source) as opened:
        boxes = [checked_box(each, opened.width, opened.height) for each in boxes]
        picture = with_rulers(opened.frame(at).rgb, boxes)
    with atomic_output(output) as scratch:
        picture.save(scratch)
    say(f"Wrote {output}: frame {at} of {opened.name}, {opened.width}x{opened.height} pixels.")
