"""Driving Firefox through WebDriver BiDi, since Playwright needs a build of its own."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.ui.serving import PATIENCE, until

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER = "\ue007"
_OFFLINE = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # With no names resolved and no proxy, only an address in digits can be reached.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count(1)
        self.faults = []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]

    def open(self, address):
        self._call("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def evaluate(self, expression):
        answer = self._call(
            "script.evaluate",
            expression=f"JSON.stringify({expression})",
            target={"context": self._tab},
            awaitPromise=False,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"].get("value", "null"))

    def read(self, selector, attribute):
        return self.evaluate(f"document.querySelector({selector!r})?.{attribute}")

    def wait_for(self, selector, attribute, value):
        until(lambda: self.read(selector, attribute) == value)

    def drag(self, start, end):
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (start, end)]
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._perform("pointer", [moves[0], down, moves[1], up])

    def click(self, selector):
        place = self.read(selector, "getBoundingClientRect()")
        middle = place["x"] + place["width"] / 2, place["y"] + place["height"] / 2
        self.drag(middle, middle)

    def type(self, text):
        strokes = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self._perform("key", strokes)

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._tab, actions=[source])

    def _call(self, method, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(PATIENCE))).get("id") != number:
            if message["params"].get("type") == "javascript":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def running_firefox(profile, downloads):
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    profile.mkdir()
    (profile / "user.js").write_text(
        "".join(f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in (_OFFLINE | saving).items())
    )
    command = [PROGRAM, "--headless", "--no-remote", "--profile", profile]
    command += ["--remote-debugging-port", "0"]
    log = profile / "log.txt"
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            address = until(lambda: re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text()))[0]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
