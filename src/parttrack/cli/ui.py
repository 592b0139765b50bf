"""`parttrack ui`: draw, watch, correct and save in the browser."""

import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from parttrack.cli.common import FpsOption, SetOption, say


def ui(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A video or a folder of images.")],
    keyframes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where your edits are kept; else SOURCE.keyframes.csv."),
    ] = None,
    tracker: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The tracker to begin with; else the one last chosen."),
    ] = None,
    settings: SetOption = None,
    fps: FpsOption = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    port: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=65535, show_default=False, help="The port; else any free one."
        ),
    ] = 0,
) -> None:
    """Draw boxes, watch them follow and correct them, in the browser."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise ValueError(
            'The page needs the ui extra. In parttrack\'s folder, run: pip install ".[ui]"'
        )
    from parttrack.media.live import is_live
    from parttrack.media.source import open_source
    from parttrack.ui.server import PageServer, listen
    from parttrack.ui.storage import KeyframesFile
    from parttrack.ui.workspace import Workspace

    if is_live(source):
        raise ValueError(f"{source} is live, and the page needs a file. Record it first.")
    with open_source(source, fps=fps) as opened, listen(port) as listener:
        file = KeyframesFile(Path(source), keyframes)
        server = PageServer(Workspace(opened, file, tracker, settings or (), fps), listener)
        print(server.address, flush=True)
        if file.origin:
            say(
                f"The work starts from {file.origin}, which is left as it is. "
                f"Once {file.path} exists, the page opens that in its place."
            )
        say(f"Every edit is saved to {file.path}. Press Ctrl-C to stop.")
        if not no_browser and _has_screen():
            _open_browser(server.single_use_address)
        with suppress(KeyboardInterrupt):
            server.answer()


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, signs))


def _open_browser(address: str) -> None:
    import threading
    import webbrowser

    # Some launchers return only when the browser closes.
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
