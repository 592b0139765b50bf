"""A real server on a thread or in a process, and a client that does what the page does."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx

from parttrack.media.source import open_source
from parttrack.pipeline.segments import Settings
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
        until(lambda: self.status()["job"]["stage"] not in ("tracking", "writing"))
        return self.status()["job"]

    def export(self, product, **options):
        number = self.post("export", json={"product": product, **options}).json()
        job = self.finished_job()
        assert job["stage"] == "ready", job
        return self.get(f"downloads/{number}")


@contextmanager
def serving(source, keyframes=None):
    workspace = Workspace(open_source(source), KeyframesFile(source, keyframes), Settings())
    server = PageServer(workspace, listen())
    thread = threading.Thread(target=server.answer)
    thread.start()
    try:
        with Client(server.address) as client:
            client.server, client.file = server, workspace.file.path
            client.status()
            yield client
    finally:
        server.should_exit = True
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
