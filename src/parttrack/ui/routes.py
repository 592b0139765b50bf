"""The page's files and the requests that it makes."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, nullcontext
from importlib.resources import files
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from parttrack.io.rows import Row
from parttrack.media.browser import FrameBrowser
from parttrack.media.drawing import PALETTE
from parttrack.trackers.boxes import SMALLEST_SIDE
from parttrack.ui.access import Guard, Keys
from parttrack.ui.downloads import Downloads
from parttrack.ui.edits import LONGEST_LABEL
from parttrack.ui.export_options import ExportRequest, export_options
from parttrack.ui.failures import error_message
from parttrack.ui.pictures import encode
from parttrack.ui.workspace import ConflictError, Workspace

LARGEST_REQUEST = 64 * 1024
_MOST_SHRINK = 64
# Python's own table of types comes from the registry on Windows, where it is often wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = {ConflictError: 409, ValueError: 400, OSError: 500}


def build_app(workspace: Workspace, keys: Keys) -> ASGIApp:
    """The whole server. When it shuts down, it ends the workspace's tracking."""
    site = _Site(workspace, keys.token)
    private = [
        Route("/page/{name}", site.asset),
        Route("/source", site.source),
        Route("/status", site.status),
        Route("/products", site.products),
        Route("/frames/{index:int}/picture", site.picture),
        Route("/frames/{index:int}/rows", site.rows),
        Route("/downloads/{number:int}", site.download),
        _command("/edit", lambda revision, **edit: workspace.edit(revision, edit)),
        _command("/start", workspace.tracking.start),
        _command("/stop", workspace.tracking.stop),
        _command("/export", lambda **request: site.downloads.begin(ExportRequest(**request))),
        _command("/cancel", site.downloads.cancel),
    ]
    app = Starlette(
        routes=[Route("/", site.page), Mount(f"/{keys.token}", routes=private)],
        exception_handlers={kind: _refusal(status) for kind, status in _STATUSES.items()},
        lifespan=site.lifespan,
        max_body_size=LARGEST_REQUEST,
    )
    return Guard(app, keys)


class _Site:
    def __init__(self, workspace: Workspace, token: str) -> None:
        self._workspace = workspace
        self._frames = FrameBrowser(workspace.source)
        self.downloads = Downloads(workspace.source, workspace.tracking)
        self._assets = {file.name: file for file in (files(__package__) / "page").iterdir()}
        self._page = self._assets.pop("index.html").read_text("utf-8").replace("{token}", token)

    @asynccontextmanager
    async def lifespan(self, _: Starlette) -> AsyncIterator[None]:
        with self._frames, closing(self._workspace.tracking), closing(self.downloads):
            yield

    def page(self, _: Request) -> Response:
        return Response(self._page, media_type="text/html")

    def asset(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._assets:
            raise HTTPException(404)
        return Response(self._assets[name].read_bytes(), media_type=_TYPES[Path(name).suffix])

    def source(self, _: Request) -> Response:
        source = self._workspace.source
        return _json(
            {
                "name": Path(source.name).absolute().name,
                "width": source.width,
                "height": source.height,
                "pixelAspect": float(source.pixel_aspect),
                "frames": source.count(),
                "rate": source.rate and float(source.rate),
                "file": str(self._workspace.file.path),
                "palette": PALETTE,
                "smallestSide": SMALLEST_SIDE,
                "longestLabel": LONGEST_LABEL,
            }
        )

    def status(self, request: Request) -> Response:
        known = (int(request.query_params.get(name, -1)) for name in ("revision", "timeline"))
        return _json(self._workspace.status(*known) | {"job": self.downloads.status()})

    def products(self, _: Request) -> Response:
        return _json({name: product._asdict() for name, product in export_options().items()})

    def picture(self, request: Request) -> Response:
        index, query = request.path_params["index"], request.query_params
        shrink = min(int(query.get("shrink", 1)), _MOST_SHRINK)
        with self._workspace.tracking.paused() if "urgent" in query else nullcontext():
            frame = self._frames.frame(index)
            data, kind = encode(frame, shrink=shrink, lossless="lossless" in query)
        return Response(data, media_type=kind, headers={"Frame-Time": json.dumps(frame.time)})

    def rows(self, request: Request) -> Response:
        index, track = request.path_params["index"], self._workspace.tracking.track
        pending = track.is_pending(index)
        rows = track.rows_on(index, parts="parts" in request.query_params)
        return _json({"pending": pending, "rows": list(map(_described, rows))})

    def download(self, request: Request) -> Response:
        path, name = self.downloads.file(request.path_params["number"])
        return FileResponse(path, filename=name.encode(errors="replace").decode())


def _command(path: str, action: Callable[..., object]) -> Route:
    """A route that calls `action` with the members of the JSON object that is posted."""

    async def endpoint(request: Request) -> Response:
        try:
            arguments = {**await request.json()}
            # Ids are sent as text, to keep all their digits.
            for name in arguments.keys() & {"id", "relative_to"}:
                arguments[name] = int(arguments[name])
            return _json(await run_in_threadpool(lambda: action(**arguments)))
        except (TypeError, OverflowError, RecursionError, json.JSONDecodeError) as error:
            raise ValueError(f"The request is not one that the page makes: {error}") from None

    return Route(path, endpoint, methods=["POST"])


def _refusal(status: int) -> Callable[[Request, Exception], Awaitable[Response]]:
    async def refuse(_: Request, error: Exception) -> Response:
        return PlainTextResponse(error_message(error).encode(errors="replace"), status)

    return refuse


def _described(row: Row) -> dict[str, Any]:
    return {
        "id": str(row.id),
        "box": row.box,
        "state": row.state,
        "confidence": row.confidence,
        "parts": row.parts,
    }


def _json(value: object) -> Response:
    # Unlike JSONResponse, this escapes file names that are not valid Unicode.
    return Response(json.dumps(value), media_type="application/json")
