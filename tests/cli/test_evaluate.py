import json
import re
import sys

import pytest

from parttrack.cli import main
from parttrack.synthetic import Scene, glide
from tests.evaluation.layouts import write_sequence
from tests.pipeline.cluster import cluster

STILL, RAISES = "tests.evaluation.layouts:Still", "tests.evaluation.layouts:Raises"
ODD_NAME = "<b>R&D"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    for name, end in ((ODD_NAME, 98), ("slow", 44)):
        path = glide((40, 40, 40, 40), (end, 40, 40, 40), 30)
        write_sequence(folder / name, Scene([path], size=(160, 120)))
    return folder


def run(*arguments):
    return main(["evaluate", *map(str, arguments)])


def test_table_json_and_report(dataset, tmp_path, capsys):
    scores, page = tmp_path / "scores.json", tmp_path / "report.html"
    trackers = ["--tracker", STILL, "--tracker", "wpm", "--set", "wpm.seed=4", "--seeds", 2]
    assert run(dataset, *trackers, "--workers", 1, "--json", scores, "--report", page) == 0
    written = json.loads(scores.read_text())["trackers"]
    assert written[STILL]["sequences"][ODD_NAME]["cle"] == pytest.approx(29)
    assert written[STILL]["cle"] == pytest.approx((29 + 2) / 2)
    assert written["wpm"]["seeds"] == [4, 5]
    assert written["wpm"]["auc"] > 0.7
    assert {"auc", "precision", "cle", "cdr", "fps", "spread"} < written["wpm"].keys()
    best = capsys.readouterr().out.splitlines()[2]
    assert re.match(rf"wpm +\| {written['wpm']['auc']:.3f} ±", best)
    html = page.read_text("utf-8")
    assert "&lt;b&gt;R&amp;D" in html
    assert ODD_NAME not in html
    assert html.count("data:image/jpeg") == 1
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', html)
    )


def test_a_crash_and_a_missing_peer_are_reported_and_the_rest_is_scored(
    dataset, tmp_path, capsys, monkeypatch
):
    monkeypatch.setitem(sys.modules, "dlib", None)
    scores, page = tmp_path / "scores.json", tmp_path / "report.html"
    trackers = ["--tracker", "dlib", "--tracker", RAISES, "--tracker", STILL]
    assert run(dataset / "slow", *trackers, "--json", scores, "--report", page) == 1
    messages = capsys.readouterr().err
    assert "pip install dlib-bin" in messages
    assert f"{RAISES} on slow: Crashed on frame 5" in messages
    written = json.loads(scores.read_text())["trackers"]
    assert "out of <ideas>" in written[RAISES]["sequences"]["slow"]["error"]
    assert written[STILL]["cdr"] == 1
    assert "out of &lt;ideas&gt;" in page.read_text("utf-8")


def test_boxes_saved_from_a_cluster_score_the_same(dataset, tmp_path, capsys):
    with cluster(tmp_path, workers=1) as (address, _):
        assert (
            run(dataset, "--tracker", STILL, "--scheduler", address, "--save-boxes", tmp_path) == 0
        )
    live = capsys.readouterr().out.splitlines()[2].split("|")
    assert run(dataset, "--tracker", tmp_path / STILL.replace(":", "_")) == 0
    assert capsys.readouterr().out.splitlines()[2].split("|")[1:-1] == live[1:-1]


def test_boxes_that_are_being_scored_are_not_written_over(dataset, tmp_path, capsys):
    earlier = tmp_path / "wpm" / "slow.txt"
    earlier.parent.mkdir()
    earlier.write_text("41,41,40,40\n" * 30)
    trackers = ["--tracker", earlier.parent, "--tracker", "wpm"]
    assert run(dataset / "slow", *trackers, "--save-boxes", tmp_path) == 2
    assert "also being scored" in capsys.readouterr().err
    assert earlier.read_text() == "41,41,40,40\n" * 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tracker", "best"], "no tracker or folder called 'best'"),
        (["--tracker", "no_such_module:Tracker"], "Cannot load no_such_module:Tracker"),
        (["--tracker", "tests.evaluation.layouts:write_images"], "init and update"),
        (["--tracker", "wpm", "--set", "speed=11"], "wpm has no option 'speed'"),
        (["--tracker", STILL, "--set", "seed=1"], "fits none"),
        (["--tracker=wpm", "--tracker=wpn", "--set=wpm.seed=1", "--set=wpn.seed=2"], "same seeds"),
        (["--protocol", "all"], "ope, tre or sre"),
        (["--tracker", STILL, "--json", "{}/slow/groundtruth_rect.txt"], "also an input"),
        (["--tracker", STILL, "--report", "{}/missing/report.html"], "folder does not exist"),
    ],
)
def test_bad_usage_gets_one_line(dataset, capsys, arguments, message):
    assert run(dataset, *(argument.format(dataset) for argument in arguments)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
