"""One frame of a video that is yet to be made."""

from contextlib import closing

import numpy as np

from parttrack.io.track_table import TrackTable
from parttrack.media.frames import Bytes, Source, SourceFrame
from parttrack.rendering.effects import Effects, Request
from parttrack.ui.export_request import ExportRequest
from parttrack.ui.tracking import Snapshot


def preview(
    request: ExportRequest, source: Source, track: Snapshot, frame: SourceFrame, model: str | None
) -> Bytes:
    """`frame` as the render will have it, but not stabilised, which takes the frames before it."""
    is_blur, masked = request.product == "blur", request.needs_masks
    if request.product == "stabilise" and not request.hide:
        return frame.rgb
    effects = Request(
        blur=is_blur,
        hide=request.hide or (),
        follow=request.render_arguments().get("follow"),
        stabilise=False,
        outline=masked,
        ids=() if request.product == "stabilise" else request.chosen,
        margin=request.margin if is_blur or request.hide else None,
        model=model if masked else None,
    )
    table = TrackTable.load(track.rows, source, lambda done, total: None)
    with closing(Effects(table, effects).over([frame])) as rendered:
        _, canvas = next(rendered)
    return np.asarray(canvas.picture.to_ndarray(format="rgb24"), np.uint8)
