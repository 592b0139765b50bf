"""The page's files and the requests that it makes."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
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
from parttrack.media.drawing import PALETTE
from parttrack.media.video import VideoSource
from parttrack.trackers.boxes import SMALLEST_SIDE
from parttrack.ui.access import Guard, Keys
from parttrack.ui.downloads import Downloads
from parttrack.ui.edits import LONGEST_LABEL
from parttrack.ui.export_options import CONTROLS, PRODUCTS
from parttrack.ui.export_request import ExportRequest
from parttrack.ui.failures import error_message
from parttrack.ui.measuring import motion_of
from parttrack.ui.picture_routes import PictureRoutes
from parttrack.ui.review import ReviewQueue
from parttrack.ui.workspace import ConflictError, Workspace

LARGEST_REQUEST = 64 * 1024
# Python's own table of types comes from the registry on Windows, where it is often wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = {ConflictError: 409, ValueError: 400, OSError: 500}
_ID_ARGUMENTS = {name for name, it in CONTROLS.items() if it.kind in ("object", "objects", "angle")}


def build_app(workspace: Workspace, keys: Keys) -> ASGIApp:
    """The whole server. When it shuts down, it ends the workspace's tracking."""
    site = _Site(workspace, keys.token)
    private = [
        Route("/page/{name}", site.asset),
        Route("/source", site.source),
        Route("/status", site.status),
        Route("/products", site.products),
        Route("/network", lambda _: _json(workspace.trackers.network_status())),
        Route("/frames/{index:int}/rows", site.rows),
        Route("/frames/{index:int}/picture", site.pictures.picture),
        Route("/frames/{index:int}/stand-in", site.pictures.stand_in),
        Route("/frames/{index:int}/thumbnail/{id:int}", site.pictures.thumbnail),
        Route("/motion/{id:int}", site.motion),
        Route("/downloads/{number:int}", site.download),
        _command("/edit", site.edit),
        _command("/start", workspace.tracking.start),
        _command("/stop", workspace.tracking.stop),
        _command("/preview", site.pictures.preview),
        _command("/export", site.export),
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
        self._review = ReviewQueue(workspace.tracking)
        self.pictures = PictureRoutes(workspace)
        self.downloads = Downloads(workspace)
        self._assets = {file.name: file for file in (files(__package__) / "page").iterdir()}
        self._page = self._assets.pop("index.html").read_text("utf-8").replace("{token}", token)

    @asynccontextmanager
    async def lifespan(self, _: Starlette) -> AsyncIterator[None]:
        with closing(self.pictures), closing(self.downloads), closing(self._workspace):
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
                "slowToSeek": isinstance(source, VideoSource),
                "trackers": self._workspace.trackers.titles,
                "file": str(self._workspace.file.path),
                "palette": PALETTE,
                "smallestSide": SMALLEST_SIDE,
                "longestLabel": LONGEST_LABEL,
            }
        )

    def status(self, request: Request) -> Response:
        revision, timeline, review = (
            int(request.query_params.get(name, -1)) for name in ("revision", "timeline", "review")
        )
        status = self._workspace.status(revision, timeline)
        stretches = self._review.since(review, status["tracking"])
        return _json(status | {"review": stretches, "jobs": self.downloads.status()})

    def edit(self, revision: int, **edit: Any) -> dict[str, Any] | None:
        change = self._workspace.edit(revision, edit)
        return change and change._asdict() | {"id": None if change.id is None else str(change.id)}

    def products(self, _: Request) -> Response:
        products = {name: product._asdict() for name, product in PRODUCTS.items()}
        controls = {name: control._asdict() for name, control in CONTROLS.items()}
        return _json({"products": products, "controls": controls})

    def export(self, owner: str = "", **request: Any) -> int:
        return self.downloads.begin(ExportRequest(**request), owner)

    def motion(self, request: Request) -> Response:
        track = self._workspace.tracking.snapshot()
        return _json(motion_of(request.path_params["id"], self._workspace.source, track))

    def rows(self, request: Request) -> Response:
        index, track = request.path_params["index"], self._workspace.tracking.track
        pending = track.is_pending(index)
        rows = track.rows_on(index, parts="parts" in request.query_params)
        return _json({"pending": pending, "rows": list(map(_described, rows))})

    def download(self, request: Request) -> Response:
        path, name = self.downloads.collect(request.path_params["number"])
        return FileResponse(path, filename=name.encode(errors="replace").decode())


def _command(path: str, action: Callable[..., object]) -> Route:
    """A route that calls `action` with the members of the JSON object that is posted."""

    async def endpoint(request: Request) -> Response:
        try:
            arguments = {**await request.json()}
            # Ids are sent as text, to keep all their digits.
            for name in arguments.keys() & _ID_ARGUMENTS:
                given = arguments[name]
                arguments[name] = list(map(int, given)) if isinstance(given, list) else int(given)
            answer = await run_in_threadpool(lambda: action(**arguments))
            return answer if isinstance(answer, Response) else _json(answer)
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
