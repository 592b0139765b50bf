"""Pictures, tracking and downloads, through the server's requests."""

import io
import zipfile
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image

from parttrack import track
from parttrack.cli import main
from parttrack.exporting import FORMATS
from parttrack.io.track_files import TRACK_HEADER, format_rows
from parttrack.media.source import open_source
from parttrack.ui.export_options import PRODUCTS, page_remarks
from tests.media.clips import read_plainly, write_clip
from tests.pipeline.scenes import square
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
    allowance.release(38 - 9 + 29)  # exactly the updates that are left, forward and back
    assert client.track()["done"] == 40 + 29
    client.place(1, 34, square(78, 20))
    assert client.get("frames/36/rows").json() == {"pending": True, "rows": []}
    allowance.release(5 + 3)
    until(lambda: not client.status()["tracking"]["busy"])
    [row] = client.get("frames/36/rows?parts").json()["rows"]
    assert (row["box"], row["parts"]) == ([82, 20, 10, 10], [[[82, 20, 10, 10], 1]])


def test_a_download_finishes_the_tracking_first(client, folder):
    client.place(1, 9, square(28, 20))
    client.place(2, 30, square(150, 70))
    client.edit("direct", backward=True)
    answer = client.export("track")
    assert 'filename="squares.track.csv"' in answer.headers["content-disposition"]
    assert answer.text == TRACK_HEADER + format_rows(track(folder, client.file, backward=True))


def test_a_download_can_be_cancelled(client, allowance):
    client.place(1, 0, square(10, 20))
    numbers = [client.post("export", json={"product": "track"}).json() for _ in range(2)]
    assert numbers == [1, 1]
    client.post("cancel", json={"number": 1})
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


ORDERS = {
    "cvat": ({"ids": ["2"]}, "export --format cvat --id 2"),
    "mot": ({}, "export --format mot"),
    "mot-gt": ({}, "export --format mot-gt"),
    "jsonl": ({}, "export --format jsonl"),
    "otb": ({"id": "2"}, "export --format otb --id 2"),
    "yolo": ({"every": 5}, "export --format yolo --every 5"),
    "motion": ({"relative_to": "2"}, "export --format motion --scale 0.5 --relative-to 2"),
    "plot": ({"unit": "m"}, "export --format motion --scale 0.5 --unit m --plot"),
    "masks": ({"every": 5}, "export --format masks --every 5"),
    "coco": ({"boxes_only": True}, "export --format coco --boxes-only"),
    "yolo-seg": ({"every": 9}, "export --format yolo-seg --every 9"),
    "yolo-obb": ({"every": 9}, "export --format yolo-obb --every 9"),
    "boxes": ({}, "render"),
    "blur": ({"blur": ["1"], "margin": 0.2}, "render --blur --id 1 --margin 0.2"),
    "follow": (
        {"follow": "1", "size": [64, 48], "hide": ["2"]},
        "render --follow 64x48 --id 1 --hide 2",
    ),
    "stabilise": ({"still": ["2"]}, "render --stabilise --id 2"),
    "outline": ({"ids": ["1"]}, "render --outline --id 1"),
}


def test_the_page_offers_every_format():
    assert PRODUCTS.keys() == {"track", "partial", *ORDERS} >= FORMATS.keys()


@pytest.mark.parametrize("product", ORDERS)
def test_each_export_and_render_is_the_commands_own(serve, folder, tmp_path, request, product):
    if PRODUCTS[product].needs_masks:
        request.getfixturevalue("weights")
    clip = write_clip(tmp_path / "clip.mp4", [f.rgb for f in open_source(folder).frames(0, 5)])
    client, saved = serve(clip), tmp_path / "track.csv"
    client.place(1, 0, square(10, 20))
    client.place(2, 0, square(150, 70))
    client.edit("calibrate", scale=0.5)
    saved.write_bytes(client.export("track").content)
    options, words = ORDERS[product]
    ours, theirs = (tmp_path / f"{name}{PRODUCTS[product].suffix}" for name in ("page", "command"))
    ours.write_bytes(client.export(product, **options).content)
    assert "--" not in "".join(client.finished_job()["notes"])
    command, *flags = words.split()
    flags += [] if product == "plot" else ["-o"]
    assert main([command, str(clip), str(saved), *flags, str(theirs)]) == 0
    assert contents(ours) == contents(theirs)


def test_remarks_name_controls_and_leave_out_flags_that_have_none():
    remarks = ["Use --follow WxH, or --backward.", "Give no --end.", "a--b.mp4 is short."]
    assert page_remarks(remarks) == ["Use “Following crop”, or “Backward too”.", remarks[2]]


def test_a_folder_keeps_its_whole_name(serve, folder):
    client = serve(folder.rename(folder.with_name("run 1.5")))
    client.place(1, 0, square(10, 20))
    answer = client.export("yolo", every=10)
    assert "run%201.5.yolo.zip" in answer.headers["content-disposition"]
    images = [n for n in zipfile.ZipFile(io.BytesIO(answer.content)).namelist() if "images/" in n]
    assert {"run_1_5_" in name for name in images} == {True}


def contents(path):
    if path.suffix == ".mp4":
        return [(time, pixels.tobytes()) for time, pixels in read_plainly(path)]
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist() if "yaml" not in name}
    if path.suffix == ".png":
        return path.read_bytes()
    return [line for line in path.read_text().splitlines() if "<created>" not in line]
