import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import psutil
import pytest

from parttrack import batch
from parttrack.cli import main
from parttrack.io.batch_file import _below_common_folder, read_batch
from parttrack.pipeline.batch import ClipStatus, _ClipJob
from parttrack.synthetic import Scene, hidden, wander
from tests.evaluation.layouts import write_images, write_video
from tests.pipeline.cluster import cluster, wait_until

BOX = "60,40,36,36"


def make_clip(path, frames=8, seed=0):
    path_of_target = wander((60, 40, 36, 36), frames, reach=(30, 15))
    return write_video(path, Scene([path_of_target], size=(160, 120), seed=seed))


def write_jobs(folder, *sources, box=BOX):
    rows = "".join(f"{source},0,1,{box}\n" for source in sources)
    (folder / "jobs.csv").write_text(f"source,frame,id,x,y,w,h\n{rows}", "utf-8")
    return folder / "jobs.csv"


def command(folder, *more):
    arguments = ["batch", folder / "jobs.csv", "--out", folder / "out", "--tracker", "wpm", *more]
    return main([str(argument) for argument in arguments])


def statuses(folder, **options):
    results = batch(folder / "jobs.csv", folder / "out", tracker="wpm", options=options, workers=0)
    return {result.source.name: result.status for result in results}


def alone(clip):
    """What `parttrack track` writes for the clip."""
    output = clip.with_name("alone.txt")
    assert main(["track", str(clip), "--box", BOX, "--tracker", "wpm", "-o", str(output)]) == 0
    return output.read_bytes()


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != "receipt.json")
    return sorted(path.relative_to(folder).as_posix() for path in found)


def test_tracks_mirror_their_sources_and_broken_clips_stop_no_other(tmp_path, capsys):
    first = make_clip(tmp_path / "clips/día 1/mouse.mp4")
    second = make_clip(tmp_path / "clips/day2/mouse.mp4", seed=1)
    (tmp_path / "clips/broken.mp4").write_text("not a video")
    write_jobs(tmp_path, "clips/broken.mp4", "clips/día 1/mouse.mp4", "clips/gone.mp4", second)
    assert command(tmp_path, "--workers", 2) == 1
    messages = capsys.readouterr().err
    assert "broken.mp4" in messages
    assert "gone.mp4" in messages
    assert "4 clips: 2 tracked, 2 failed" in messages
    assert files(tmp_path / "out") == ["day2/mouse.csv", "día 1/mouse.csv"]
    assert (tmp_path / "out/día 1/mouse.csv").read_bytes() == alone(first)
    assert (tmp_path / "out/day2/mouse.csv").read_bytes() == alone(second)


def test_no_two_sources_share_a_track(tmp_path):
    sources = ["a.mp4", "a.avi", "a.mp4.mov", "B.mp4", "b.mp4", "c.mp4", "./c.mp4", "x/c.mp4"]
    names = [clip.track_name.as_posix() for clip in read_batch(write_jobs(tmp_path, *sources))]
    assert len({name.lower() for name in names}) == len(names) == 7
    assert (names[1], names[-2:]) == ("a.avi.csv", ["c.csv", "x/c.csv"])


def test_a_rerun_does_only_what_changed(tmp_path):
    make_clip(tmp_path / "a.mp4")
    make_clip(tmp_path / "b.mp4")
    jobs = write_jobs(tmp_path, "a.mp4", "b.mp4")

    def redone(**options):
        return sorted(
            name
            for name, status in statuses(tmp_path, **options).items()
            if status is not ClipStatus.SKIPPED
        )

    assert redone() == ["a.mp4", "b.mp4"]
    assert redone() == []
    make_clip(tmp_path / "a.mp4", seed=2)
    assert redone() == ["a.mp4"]
    jobs.write_text(jobs.read_text() + "b.mp4,4,1,,,,\n")
    assert redone() == ["b.mp4"]
    assert "absent" in (tmp_path / "out/b.csv").read_text()
    (tmp_path / "out/a.csv").unlink()
    assert redone() == ["a.mp4"]
    assert redone(seed=1) == ["a.mp4", "b.mp4"]
    assert files(tmp_path / "out") == ["a.csv", "b.csv"]


def test_a_project_can_move_and_a_new_image_is_a_change(tmp_path):
    write_images(tmp_path / "here/shots", 3)
    write_jobs(tmp_path / "here", "shots", box="4,4,16,16")
    statuses(tmp_path / "here")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert statuses(moved) == {"shots": ClipStatus.SKIPPED}
    shutil.copy(moved / "shots/0001.png", moved / "shots/0004.png")
    assert statuses(moved) == {"shots": ClipStatus.TRACKED}


def test_an_edited_track_is_never_lost(tmp_path):
    clip = make_clip(tmp_path / "a.mp4")
    write_jobs(tmp_path, "a.mp4")
    statuses(tmp_path, seed=1)
    (tmp_path / "out/a.csv").write_text("my corrections")
    assert statuses(tmp_path, seed=1) == {"a.mp4": ClipStatus.SKIPPED}
    assert statuses(tmp_path) == {"a.mp4": ClipStatus.TRACKED}
    assert (tmp_path / "out/a.csv.1.bak").read_text() == "my corrections"
    assert (tmp_path / "out/a.csv").read_bytes() == alone(clip)


def test_a_run_that_ends_between_receipt_and_track_is_not_taken_for_finished(tmp_path, monkeypatch):
    make_clip(tmp_path / "a.mp4")
    write_jobs(tmp_path, "a.mp4")
    statuses(tmp_path)
    replace = Path.replace

    def interrupted(draft, target):
        if target.suffix == ".csv":
            raise KeyboardInterrupt
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            statuses(tmp_path, seed=1)
    assert statuses(tmp_path, seed=1) == {"a.mp4": ClipStatus.TRACKED}


def test_a_damaged_clip_leaves_no_partial_track(tmp_path):
    clip = make_clip(tmp_path / "a.mkv", frames=60)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    write_jobs(tmp_path, "a.mkv")
    assert statuses(tmp_path) == {"a.mkv": ClipStatus.FAILED}
    assert files(tmp_path / "out") == []


def test_a_batch_file_from_a_spreadsheet(tmp_path):
    clean = read_batch(write_jobs(tmp_path, "a b.mp4", box="1.5,2,30,40"))
    saved = "\ufeffNight 3\r\nSource;Frame;ID;X;Y;W;H\r\n;;;;;;\r\na b.mp4;0;1;1,5;2;30;40\r\n"
    (tmp_path / "jobs.csv").write_bytes(saved.encode())
    assert read_batch(tmp_path / "jobs.csv") == clean


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.mp4,one,1,1,1,9,9", "line 3: frame must be a number"),
        (",0,1,1,1,9,9", "line 3: source is empty"),
        ("./a.mp4,0,1,1,1,9,9", "line 3: an earlier row has the same"),
        ("jobs.mp4,0,1,1,1,9,9", "also an input"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, capsys, row, message):
    make_clip(tmp_path / "a.mp4")
    jobs = write_jobs(tmp_path, "a.mp4")
    jobs.write_text(jobs.read_text() + row)
    assert main(["batch", str(jobs), "--out", str(tmp_path), "--tracker", "wpm"]) == 2
    assert message in capsys.readouterr().err
    assert files(tmp_path) == ["a.mp4", "jobs.csv"]


def test_killing_a_cluster_worker_in_mid_job_loses_and_repeats_nothing(tmp_path):
    clip = make_clip(tmp_path / "0.mp4", frames=300)
    for number in (1, 2):
        shutil.copy(clip, tmp_path / f"{number}.mp4")
    write_jobs(tmp_path, "0.mp4", "1.mp4", "2.mp4")
    expected = alone(clip)

    def reading(workers):
        for worker in workers:
            if any(file.path.endswith(".mp4") for file in psutil.Process(worker.pid).open_files()):
                return worker
        return None

    with ThreadPoolExecutor(1) as background, cluster(tmp_path, workers=2) as (address, started):
        status = background.submit(command, tmp_path, "--scheduler", address)
        wait_until(lambda: reading(started[1:]) or status.done()).kill()
        assert status.result(120) == 0
    assert files(tmp_path / "out") == ["0.csv", "1.csv", "2.csv"]
    assert {path.read_bytes() for path in (tmp_path / "out").glob("*.csv")} == {expected}
    assert set(statuses(tmp_path).values()) == {ClipStatus.SKIPPED}


def test_a_bad_rate_is_refused_once_and_before_any_work(tmp_path, capsys):
    write_jobs(tmp_path, "a.mp4", "b.mp4")
    assert command(tmp_path, "--fps", "0") == 2
    assert capsys.readouterr().err.count("fps must be") == 1
    assert not (tmp_path / "out").exists()


def test_what_a_track_lacks_is_named_also_when_it_is_up_to_date(tmp_path, capsys):
    path = hidden(wander((60, 40, 36, 36), 20, reach=(10, 5)), range(5, 20))
    write_video(tmp_path / "a.mp4", Scene([path], size=(160, 120)))
    write_jobs(tmp_path, "a.mp4")
    (first,) = batch(tmp_path / "jobs.csv", tmp_path / "out", tracker="wpm", workers=0)
    assert (first.remarks[0].endswith("-19."), first.doubts) == (True, 1)
    assert command(tmp_path) == 0
    messages = capsys.readouterr().err
    assert f"a.csv: {first.remarks[0]}" in messages
    assert "1 up to date" in messages
    assert "lost or doubtful stretches in 1 track" in messages


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("moment", ["_track_into", "_write_receipt"])
def test_a_second_batch_on_the_folder_fails_neither(tmp_path, monkeypatch, moment, seed):
    clip = make_clip(tmp_path / "a.mp4")
    write_jobs(tmp_path, "a.mp4")
    step, outcomes = getattr(_ClipJob, moment), []

    def overtaken(job, argument):
        answer = step(job, argument)
        monkeypatch.undo()
        outcomes.append(statuses(tmp_path, **({"seed": seed} if seed else {})))
        return answer

    monkeypatch.setattr(_ClipJob, moment, overtaken)
    assert [statuses(tmp_path)] == outcomes == [{"a.mp4": ClipStatus.TRACKED}]
    assert files(tmp_path / "out") == ["a.csv"]
    assert (tmp_path / "out/a.csv").read_bytes() == alone(clip)
    assert statuses(tmp_path) == {"a.mp4": ClipStatus.SKIPPED}


def test_sources_and_tracks_may_be_on_different_drives(tmp_path, monkeypatch):
    def below(*names):
        return [path.as_posix() for path in _below_common_folder([*map(PureWindowsPath, names)])]

    assert below("C:/Clips/a/1.mp4", "c:/clips/b/1.mp4") == ["a/1.mp4", "b/1.mp4"]
    several = below("C:/clips/1.mp4", "D:/clips/1.mp4", "//nas/lab/1.mp4")
    assert several == ["C/clips/1.mp4", "D/clips/1.mp4", "nas/lab/1.mp4"]

    def across_drives(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    make_clip(tmp_path / "a.mp4")
    write_jobs(tmp_path, "a.mp4")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", across_drives)
        twice = [statuses(tmp_path)["a.mp4"] for _ in range(2)]
    assert twice == [ClipStatus.TRACKED, ClipStatus.SKIPPED]


def test_a_track_is_made_in_its_own_folder_and_so_inherits_its_permissions(tmp_path, monkeypatch):
    """On Windows a file keeps the permissions of the folder in which it was created."""
    make_clip(tmp_path / "a.mp4")
    write_jobs(tmp_path, "a.mp4")
    replace, origins = Path.replace, {}

    def noted(draft, target):
        origins[target.name] = draft.parent
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", noted)
    statuses(tmp_path)
    assert origins["a.csv"] == (tmp_path / "out").resolve()
