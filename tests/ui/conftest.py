import os
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pipeline.scenes import _SquareEngine, save_images, square, squares, use_square_tracker
from tests.ui.browsers import Tab, launch_chromium
from tests.ui.serving import PATIENCE, serving


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Forty frames for the square tracker: one square at (10 + 2n, 20), but not on frames 20 to
    24, and one that stays at (150, 70)."""
    use_square_tracker(monkeypatch)
    pictures = [squares(None if 20 <= n < 25 else (10 + 2 * n, 20), (150, 70)) for n in range(40)]
    return save_images(tmp_path / "squares", pictures)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(serving(*arguments))


@pytest.fixture
def client(serve, folder):
    return serve(folder)


@pytest.fixture
def allowance(client, monkeypatch):
    """A semaphore from which every update of the square tracker must take one."""
    allowed, update = threading.Semaphore(0), _SquareEngine.update

    def wait_and_update(*arguments):
        assert allowed.acquire(timeout=PATIENCE)
        update(*arguments)

    monkeypatch.setattr(_SquareEngine, "update", wait_and_update)
    yield allowed
    allowed.release(1000)


# Not for the whole session: Playwright keeps an event loop running, which other tests would meet.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        if browser is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("There is no chromium on the PATH, and Playwright has none of its own.")
        expect.set_options(timeout=PATIENCE * 1000)
        yield browser
        browser.close()


@pytest.fixture
def tab(open_tab, client):
    """The page on the squares, both tracked from frame 0. Object 1 is lost on frames 20 to 24."""
    client.place(1, 0, square(10, 20))
    client.place(2, 0, square(150, 70))
    client.track()
    tab = open_tab(client.address)
    tab.has_tracked_all()
    tab.find_squares()
    return tab


@pytest.fixture
def open_tab(chromium):
    tabs = []

    def open_tab(address, **window):
        tabs.append(Tab(chromium, address, **window))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
