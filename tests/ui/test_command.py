import re
import signal
import socket
import sys

import pytest

from parttrack.cli import main
from tests.ui.serving import PATIENCE, Client, running_command


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT")
def test_it_prints_its_address_writes_nothing_unasked_and_ends_on_ctrl_c(folder):
    with running_command(folder) as (process, address), Client(address) as client:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=\w{32,}", address)
        assert client.get(address).status_code == 200
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert list(folder.parent.iterdir()) == [folder]


def test_without_the_extra_it_says_how_to_install_it(folder, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["ui", str(folder)]) == 2
    assert 'pip install ".[ui]"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("missing.mp4", "does not exist"),
        ("-", "is live"),
        ("squares --keyframes nowhere/keys.csv", "folder does not exist"),
        ("squares --keyframes squares", "is a folder"),
        ("squares --keyframes late.csv", "late.csv, line 2"),
        ("squares --port {taken}", "cannot be used"),
    ],
)
def test_bad_input_is_one_line(folder, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(folder.parent)
    folder.with_name("late.csv").write_text("frame,id,x,y,w,h\n99,1,0,0,9,9\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["ui", *arguments.format(taken=taken.getsockname()[1]).split()]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n"), words in printed.err) == ("", 1, True)
