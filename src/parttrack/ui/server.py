"""Serving the page on this machine's loopback address."""

import os
import socket

import uvicorn

from parttrack.ui.access import Keys
from parttrack.ui.routes import build_app
from parttrack.ui.workspace import Workspace

_HOST = "127.0.0.1"
_CLOSING_SECONDS = 2
# Loading the network can stall the server past the usual 5, which would drop a waiting request.
_KEEP_ALIVE_SECONDS = 3600


def listen(port: int = 0) -> socket.socket:
    """A socket on `port` of the loopback address, or on any free port."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ValueError(f"Port {port} cannot be used: {cause}. Choose another.") from None
    # Connections inherit this. Without it, a small answer can wait for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class PageServer(uvicorn.Server):
    def __init__(self, workspace: Workspace, listener: socket.socket) -> None:
        self._listener = listener
        self.keys = Keys()
        self.origin = f"http://{_HOST}:{listener.getsockname()[1]}"
        super().__init__(
            uvicorn.Config(
                build_app(workspace, self.keys),
                ws="none",
                log_config=None,
                log_level="error",
                access_log=False,
                proxy_headers=False,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=_CLOSING_SECONDS,
            )
        )

    @property
    def address(self) -> str:
        return f"{self.origin}/?token={self.keys.token}"

    @property
    def single_use_address(self) -> str:
        return f"{self.origin}/?token={self.keys.ticket}"

    def answer(self) -> None:
        """Serve until Ctrl-C, `kill` or `should_exit`."""
        with self._listener:
            self.run([self._listener])
