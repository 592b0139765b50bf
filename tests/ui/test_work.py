"""Pictures, tracking and downloads, through the server's requests."""

import io
import zipfile
from base64 import b64decode
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from parttrack import Keyframe, track
from parttrack.cli import main
from parttrack.io.track_files import TRACK_HEADER, format_rows
from parttrack.media.source import open_source
from parttrack.pipeline.incremental import EditableTrack
from parttrack.synthetic import Scene, glide, hidden
from parttrack.trackers.registry import TRACKER_NAMES
from tests.media.clips import read_plainly, write_clip
from tests.pipeline.scenes import save_images, square
from tests.ui.serving import until


def test_pictures_are_the_trackers_frames_in_turned_video_of_variable_rate(serve, tmp_path):
    stamps = np.cumsum(np.random.default_rng(0).integers(10, 90, 40)).tolist()
    turn = lambda stream: stream.set_display_rotation(90)  # noqa: E731
    clip = write_clip(tmp_path / "é [1].mp4", stamps=stamps, prepare=turn)
    client, plain = serve(clip), read_plainly(clip)
    for index in (31, 30, 0, 39, 12):
        answer = client.get(f"frames/{index}/picture?lossless")
        time, stored = plain[index]
        assert np.array_equal(Image.open(io.BytesIO(answer.content)), np.rot90(stored))
        assert float(answer.headers["frame-time"]) == pytest.approx(time - plain[0][0])
    assert Image.open(io.BytesIO(client.get("frames/3/picture?shrink=2").content)).size == (32, 48)
    assert "no frame 40" in client.get("frames/40/picture").text


def test_the_timeline_is_sent_once_and_then_only_as_it_grows(client, allowance):
    client.place(1, 0, square(10, 20))
    client.place(1, 35, None)
    client.post("start", json={})
    allowance.release(9)
    until(lambda: client.status()["tracking"]["frame"] == 9)
    first = client.status()["tracking"]["timeline"]
    allowance.release(99)
    client.track()
    rest = client.status(timeline=first["version"])["tracking"]["timeline"]
    tracked, lost, absent = 32 + 31, 3 * 32, 4 * 32
    assert list(b64decode(first["lanes"]["1"])) == [tracked] * 10 + [0] * 30
    assert (rest["anew"], rest["start"]) == (False, 10)
    lane = list(b64decode(rest["lanes"]["1"]))
    assert lane[:11] + lane[-5:] == [tracked] * 10 + [lost] + [absent] * 5


def test_tracking_resumes_where_it_stopped_and_a_correction_redoes_one_stretch(client, allowance):
    client.place(1, 0, square(150, 70))
    client.place(1, 30, square(150, 70))
    client.post("start", json={})
    allowance.release(9)
    until(lambda: client.status()["tracking"]["frame"] == 9)
    client.post("stop", json={})
    assert len(client.export("partial").text.splitlines()) == 1 + 10
    allowance.release(38 - 9)  # exactly the updates that are left
    assert client.track()["done"] == 40
    client.place(1, 26, square(62, 20))
    assert client.get("frames/28/rows").json() == {"pending": True, "rows": []}
    allowance.release(3)
    until(lambda: client.status()["tracking"]["done"] == 40)
    [row] = client.get("frames/28/rows?parts").json()["rows"]
    assert (row["box"], row["parts"]) == ([66, 20, 10, 10], [[[66, 20, 10, 10], 1]])


def test_the_backward_pass_does_not_wait_for_the_end_of_the_video(folder):
    editable = EditableTrack(open_source(folder))
    editable.set_keyframes([Keyframe(3, 1, square(150, 70))], backward=True)
    assert [step.frame.index for step in editable.compute()][:7] == [3, 3, 2, 1, 0, 4, 5]


def test_a_correction_is_tracked_before_unfinished_objects_start_over(folder):
    keys = [Keyframe(0, 1, square(10, 20)), Keyframe(0, 2, square(150, 70))]
    editable = EditableTrack(open_source(folder))
    editable.set_keyframes(keys)
    assert len(list(islice(editable.compute(), 15))) == 15
    keys.append(Keyframe(12, 1, square(34, 20)))
    editable.set_keyframes(keys)
    assert [step.frame.index for step in editable.compute()][:4] == [12, 13, 14, 0]
    assert list(editable.rows()) == list(track(folder, keys))


@pytest.mark.parametrize("tracker", TRACKER_NAMES)
def test_corrections_among_objects_that_meet_and_vanish_give_a_plain_runs_rows(tmp_path, tracker):
    one = hidden(glide((20, 40, 36, 32), (110, 50, 36, 32), 36), range(12, 20))
    other = glide((110, 60, 36, 32), (20, 40, 36, 32), 36)
    frames = save_images(tmp_path / "frames", Scene([one, other], size=(180, 120)))
    keys = [Keyframe(3, 1, one[3]), Keyframe(0, 2, other[0]), Keyframe(10, 2, one[10])]
    keys += [Keyframe(24, 1, one[24]), Keyframe(15, 2, None)]
    editable = EditableTrack(open_source(frames), tracker)
    for count in (1, 2, 3, 4, 5, 2):
        editable.set_keyframes(keys[:count], backward=True)
        list(editable.compute())
        plain = track(frames, keys[:count], tracker=tracker, backward=True, cores=1)
        assert list(editable.rows()) == list(plain)


def test_a_download_finishes_the_tracking_first(client, folder):
    client.place(1, 9, square(28, 20))
    client.place(2, 30, square(150, 70))
    client.edit("direct", backward=True)
    answer = client.export("track")
    assert 'filename="squares.track.csv"' in answer.headers["content-disposition"]
    assert answer.text == TRACK_HEADER + format_rows(track(folder, client.file, backward=True))


def test_a_download_can_be_cancelled(client, allowance):
    client.place(1, 0, square(10, 20))
    client.post("export", json={"product": "track"})
    assert "still being made" in client.post("export", json={"product": "mot"}).text
    client.post("cancel", json={})
    assert client.finished_job()["stage"] == "cancelled"
    assert client.get("downloads/1").status_code == 400


def test_damage_is_explained_and_the_rows_before_it_are_kept(client, folder):
    (folder / "12.bmp").write_bytes(b"not a picture")
    client.place(1, 0, square(10, 20))
    assert "12.bmp is not an image" in client.track()["error"]
    assert "12.bmp is not an image" in client.get("frames/12/picture").text
    client.post("export", json={"product": "blur"})
    job = client.finished_job()
    assert (job["stage"], "12.bmp" in job["notes"][0]) == ("failed", True)
    assert len(client.export("partial").text.splitlines()) == 1 + 12


def test_every_export_and_render_is_the_commands_own(serve, folder, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [f.rgb for f in open_source(folder).frames(0, 11)])
    client, saved = serve(clip), tmp_path / "track.csv"
    client.place(1, 0, square(10, 20))
    client.place(2, 0, square(150, 70))
    saved.write_bytes(client.export("track").content)
    orders = {
        "cvat": ({}, "export --format cvat"),
        "mot": ({}, "export --format mot"),
        "jsonl": ({}, "export --format jsonl"),
        "otb": ({"id": "2"}, "export --format otb --id 2"),
        "yolo": ({"every": 5}, "export --format yolo --every 5"),
        "motion": (
            {"scale": 0.5, "relative_to": "2"},
            "export --format motion --scale 0.5 --relative-to 2",
        ),
        "boxes": ({}, "render"),
        "blur": ({}, "render --blur"),
        "follow": ({"id": "1", "width": 64, "height": 48}, "render --follow 64x48 --id 1"),
    }
    products = client.get("products").json()
    assert products.keys() == {"track", "partial", *orders}
    for product, (options, words) in orders.items():
        suffix = products[product]["suffix"]
        ours, theirs = tmp_path / f"page{suffix}", tmp_path / f"{product}{suffix}"
        ours.write_bytes(client.export(product, **options).content)
        command, *flags = words.split()
        assert main([command, str(clip), str(saved), *flags, "-o", str(theirs)]) == 0
        assert contents(ours) == contents(theirs), product


def contents(path):
    if path.suffix == ".mp4":
        return [(time, pixels.tobytes()) for time, pixels in read_plainly(path)]
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return [archive.read(name) for name in archive.namelist() if name.endswith(".txt")]
    return [line for line in path.read_text().splitlines() if "<created>" not in line]
