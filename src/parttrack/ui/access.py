"""Who may talk to the server: this machine's browser, and only with the token."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Keys:
    """The token, and a ticket that buys it once.

    The token is never a cookie, which browsers also send to every other port of the same host. The
    ticket is for starting a browser, whose command line other users of the machine can read.
    """

    def __init__(self) -> None:
        self.token = secrets.token_hex(24)
        self.ticket = secrets.token_hex(24)

    def redeem(self, offered: str) -> bool:
        valid = _matches(offered, self.ticket)
        if valid:
            self.ticket = secrets.token_hex(24)
        return valid


class Guard:
    """Lets a request through if it has the token: as `?token=`, or as the path's first part."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        await (answer or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("Open this page as 127.0.0.1 or localhost.", 403)
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("Other sites may not use this server.", 403)
        asked = request.query_params.get("token", "")
        first_part = request.scope["path"].removeprefix("/").partition("/")[0]
        if _matches(asked, self._keys.token) or _matches(first_part, self._keys.token):
            return None
        if self._keys.redeem(asked):
            return RedirectResponse(f"/?token={self._keys.token}", 303)
        return PlainTextResponse(
            "Open the whole address that parttrack ui printed. Its token is new at each start.", 403
        )


def _matches(offered: str, secret: str) -> bool:
    return offered.isascii() and secrets.compare_digest(offered, secret)
