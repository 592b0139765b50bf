"""Starting Chromium, and using the page as a person does."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.ui.serving import PATIENCE, until

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch_chromium(playwright):
    """The Chromium on the PATH, or else Playwright's own; None if there is neither."""
    program = shutil.which("chromium") or playwright.chromium.executable_path
    if not Path(program).exists():
        return None
    return playwright.chromium.launch(executable_path=program, args=_OFFLINE)


class Tab:
    """Knows where things are only from screenshots, never from the page's own arithmetic."""

    def __init__(self, browser, address, size=(1280, 800), density=1):
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.page = browser.new_context(viewport=viewport, device_scale_factor=density).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.density, self.faults = density, []
        origin = address.split("?")[0]
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on(
            "request", lambda sent: sent.url.startswith(origin) or self.faults.append(sent.url)
        )
        self.page.goto(address)
        self.shows(0)

    def expect(self, selector):
        return expect(self.page.locator(selector))

    def shows(self, frame):
        self.expect("#stage").to_have_attribute("data-frame", str(frame))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def enter(self, selector, text):
        self.page.fill(selector, str(text))
        self.press("Enter")

    def go_to(self, frame):
        self.enter("#frame", frame)
        self.shows(frame)

    def has_tracked_all(self):
        self.expect("#activity").to_have_text("All tracked.")

    def has_saved(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.expect("#saved").to_contain_text(re.compile("^Saved to|^Edits are saved"))

    def until(self, condition):
        """Playwright delivers events only while it is being called."""
        until(lambda: self.page.evaluate("true") and condition())

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def find_squares(self):
        """Learn where the squares' picture is, from its black ground."""
        pixels, corner = self.picture()
        black = np.argwhere((pixels == 0).all(axis=2))[:, ::-1]
        self._corner, self._scale = corner + black.min(axis=0), (np.ptp(black[:, 0]) + 1) / 200

    def at(self, x, y):
        """Where a point of the squares' picture is in the window."""
        return self._corner + self._scale * np.array([x, y])

    def draw(self, x, y, w, h):
        self.drag(self.at(x, y), self.at(x + w, y + h))

    def drag(self, start, end, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up(button=button)

    def picture(self):
        """The stage's pixels, and where its corner is in the window."""
        self.page.mouse.move(0, 0)  # or the words at the pointer would be in it
        self.page.evaluate("new Promise(requestAnimationFrame)")
        place = self.page.locator("#stage").bounding_box()
        shot = Image.open(io.BytesIO(self.page.screenshot(clip=place)))
        return np.asarray(shot.convert("RGB"), int), np.array([place["x"], place["y"]])

    def find(self, colour, tolerance=60):
        """The top-left and bottom-right corners, in the window, of what has this colour."""
        pixels, corner = self.picture()
        found = np.argwhere(np.abs(pixels - colour).max(axis=2) < tolerance)[:, ::-1]
        ends = found.min(axis=0), found.max(axis=0) + 1
        return [corner + end / self.density for end in ends]

    def download(self, selector):
        with self.page.expect_download() as download:
            self.page.click(selector)
        return download.value.suggested_filename, download.value.path().read_bytes()
