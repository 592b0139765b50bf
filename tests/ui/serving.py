"""A real server on a thread or in a process, and a client that does what the page does."""

import asyncio
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx

from parttrack.io.track_files import read_keyframes
from parttrack.media.source import open_source
from parttrack.ui.server import PageServer, listen
from parttrack.ui.storage import KeyframesFile
from parttrack.ui.workspace import Workspace

PATIENCE = 180
"""Seconds. Only a failing test waits so long, or one that compiles on a busy machine."""


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return answer


class Client(httpx.Client):
    def __init__(self, address):
        self.address = address
        self.origin, self.token = address.split("/?token=")
        super().__init__(base_url=f"{self.origin}/{self.token}/", timeout=PATIENCE, trust_env=False)

    def status(self, **known):
        return self.get("status", params=known).json()

    def edit(self, action, **details):
        body = {"revision": self.status()["revision"], "action": action, **details}
        return self.post("edit", json=body)

    def place(self, id, frame, box):
        self.edit("place", id=id, frame=frame, box=box).raise_for_status()

    def track(self):
        self.post("start", json={})
        until(lambda: not self.status()["tracking"]["busy"])
        return self.status()["tracking"]

    def finished_job(self):
        until(lambda: self.status()["jobs"][-1]["stage"] in ("ready", "failed", "cancelled"))
        return self.status()["jobs"][-1]

    def saved(self):
        """The boxes in the keyframes file, by id and frame."""
        keys = read_keyframes(self.file) if self.file.exists() else []
        return {(key.id, key.frame): key.box for key in keys}

    def export(self, product, **options):
        number = self.post("export", json={"product": product, **options}).json()
        job = self.finished_job()
        assert job["stage"] == "ready", job
        return self.get(f"downloads/{number}")


class SlowNetwork:
    """Delays each answer to a browser by `lag` seconds, and holds those whose path is `held`."""

    def __init__(self, app):
        self._app, self.lag, self.held = app, 0, None

    async def __call__(self, scope, receive, send):
        async def send_late(message):
            if message["type"] == "http.response.start":
                await asyncio.sleep(self.lag)
                while self.held and re.search(self.held, scope["path"]):
                    await asyncio.sleep(0.02)
            await send(message)

        from_browser = b"Mozilla" in dict(scope.get("headers", ())).get(b"user-agent", b"")
        await self._app(scope, receive, send_late if from_browser else send)


@contextmanager
def serving(source, keyframes=None, tracker=None):
    workspace = Workspace(open_source(source), KeyframesFile(source, keyframes), tracker)
    server = PageServer(workspace, listen())
    network = server.config.app = SlowNetwork(server.config.app)
    thread = threading.Thread(target=server.answer)
    thread.start()
    try:
        with Client(server.address) as client:
            client.server, client.network, client.file = server, network, workspace.file.path
            client.status()
            yield client
    finally:
        network.held, server.should_exit = None, True
        thread.join()


@contextmanager
def running_command(*arguments):
    """`parttrack ui` in a process of its own, and the first line that it prints."""
    command = [sys.executable, "-m", "parttrack", "ui", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()
