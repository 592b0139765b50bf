"""The requests that are answered with a picture."""

import json
from contextlib import nullcontext
from typing import Any

from PIL import Image
from starlette.requests import Request
from starlette.responses import Response

from parttrack.media.browser import FrameBrowser
from parttrack.media.drawing import colour_of
from parttrack.media.frames import SourceFrame
from parttrack.ui import pictures
from parttrack.ui.export_options import with_controls
from parttrack.ui.export_request import ExportRequest
from parttrack.ui.previews import preview
from parttrack.ui.workspace import Workspace

_MOST_SHRINK = 64
_STAND_IN_SIDE = 480
_PREVIEW_SIDE = 960


class PictureRoutes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._source = workspace, workspace.source
        self._frames = FrameBrowser(workspace.source)

    def picture(self, request: Request) -> Response:
        query = request.query_params
        shrink = min(int(query.get("shrink", 1)), _MOST_SHRINK)
        with self._workspace.tracking.paused() if "urgent" in query else nullcontext():
            frame = self._frames.frame(request.path_params["index"])
            return _answer(frame, pictures.shrunk(frame.rgb, shrink), "lossless" in query)

    def stand_in(self, request: Request) -> Response:
        """A small picture of an earlier frame, which needs no other to be decoded first."""
        frame = self._source.frame(self._source.seek_point_before(request.path_params["index"]))
        return _answer(frame, pictures.at_most(frame.rgb, _STAND_IN_SIDE))

    def thumbnail(self, request: Request) -> Response:
        index, id = request.path_params["index"], request.path_params["id"]
        rows = self._workspace.tracking.track.rows_on(index)
        box = next((row.box for row in rows if row.id == id), None)
        frame = self._source.frame(index)  # the browser's cache stays with the playhead
        return _answer(frame, pictures.thumbnail(frame.rgb, box, colour_of(id)))

    def preview(self, frame: int, **options: Any) -> Response:
        request, trackers = ExportRequest(**options), self._workspace.trackers
        if request.needs_masks and not trackers.has_weights():
            raise ValueError("There is a preview once the network has been downloaded.")
        shown, track = self._frames.frame(frame), self._workspace.tracking.snapshot()
        try:
            rgb = preview(request, self._source, track, shown, trackers.model)
        except ValueError as error:
            raise ValueError(with_controls(str(error))) from None
        return _answer(shown, pictures.at_most(rgb, _PREVIEW_SIDE))

    def close(self) -> None:
        self._frames.close()


def _answer(frame: SourceFrame, image: Image.Image, lossless: bool = False) -> Response:
    data, kind = pictures.encode(image, lossless=lossless)
    headers = {"Frame": str(frame.index), "Frame-Time": json.dumps(frame.time)}
    return Response(data, media_type=kind, headers=headers)
