"""The public names, and the Python call for each command."""

import inspect
import json
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import parttrack
from parttrack.cli import main
from parttrack.synthetic import Scene, glide

PATH = glide((30, 40, 44, 40), (50, 50, 44, 40), 12)


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = Scene([PATH], size=(160, 120))
    scene.save("clip.mp4", fps=20)
    np.savetxt("clip.txt", scene.truth(), delimiter=",")
    return "clip.mp4"


def test_no_module_can_shadow_a_public_function():
    modules = {module.name for module in pkgutil.iter_modules(parttrack.__path__)}
    assert modules & set(parttrack.__all__) == {"adapters", "synthetic"}
    for name in modules - {"__main__"}:
        import_module(f"parttrack.{name}")
    for name in ("track", "export", "render", "evaluate", "batch", "read_track"):
        assert callable(getattr(parttrack, name))


def test_every_public_name_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs/library.md").read_text("utf-8")
    for name in (*parttrack.__all__, *parttrack.synthetic.__all__):
        assert f"`{name}" in manual or f"parttrack.{name}" in manual, name


def test_a_track_is_written_read_and_exported_as_by_the_commands(clip):
    rows = list(parttrack.track(clip, PATH[0]))
    parttrack.write_track("ours.csv", rows)
    assert main(["track", clip, "--box", "30,40,44,40", "-o", "theirs.csv"]) == 0
    assert Path("ours.csv").read_bytes() == Path("theirs.csv").read_bytes()
    read = list(parttrack.read_track("ours.csv"))
    assert [row.time for row in read] == pytest.approx(np.arange(12) / 20)
    np.testing.assert_allclose([row.box for row in read], [row.box for row in rows], atol=1e-4)
    parttrack.export(clip, read, "mot", "ours.txt")
    assert main(["export", clip, "ours.csv", "--format", "mot", "-o", "theirs.txt"]) == 0
    assert Path("ours.txt").read_bytes() == Path("theirs.txt").read_bytes()


def test_evaluate_scores_a_video_and_writes_its_files(clip):
    told = []
    scores = parttrack.evaluate(
        Path(clip), json="s.json", save_boxes="boxes", workers=0, progress=lambda *n: told.append(n)
    )
    assert json.loads(Path("s.json").read_text()) == scores.as_json()
    auc = scores.as_json()["trackers"]["fusion"]["auc"]
    assert (auc > 0.8, scores.errors, told) == (True, [], [(0, 1), (1, 1)])
    saved = parttrack.evaluate([clip], Path("boxes/fusion"), workers=0).as_json()["trackers"]
    assert [one["auc"] for one in saved.values()] == [pytest.approx(auc, abs=0.01)]
    with pytest.raises(ValueError, match="options for 'wpm'"):
        parttrack.evaluate(clip, options={"wpm": {}})


def test_a_script_needs_no_main_guard_to_run_a_batch(clip):
    Path("jobs.csv").write_text(
        f"source,frame,id,x,y,w,h\n{clip},0,1,30,40,44,40\ngone,0,1,1,1,9,9"
    )
    Path("script.py").write_text(
        "import parttrack\n"
        "for clip in parttrack.batch('jobs.csv', 'out', workers=1):\n"
        "    print(clip.track.name, clip.status, clip.track.exists())\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("clip.csv tracked True\ngone.csv failed False\n", "")


def test_a_scene_saved_as_images_keeps_its_pixels_and_replaces_nothing(tmp_path):
    scene = Scene([PATH[:3]], size=(160, 120))
    scene.save(tmp_path / "frames")
    saved = [np.asarray(Image.open(file)) for file in sorted((tmp_path / "frames").iterdir())]
    np.testing.assert_array_equal(saved, list(scene))
    with pytest.raises(ValueError, match="not empty"):
        scene.save(tmp_path / "frames")


def test_every_public_signature_can_be_inspected():
    public = (getattr(parttrack, name) for name in parttrack.__all__)
    signatures = [inspect.signature(one) for one in public if inspect.isfunction(one)]
    assert inspect.signature(parttrack.create) in signatures
