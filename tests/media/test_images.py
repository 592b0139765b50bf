import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from parttrack.media.frames import BrokenSourceError
from parttrack.media.source import open_source
from tests.media.clips import number_of, numbered


@pytest.fixture
def folder(tmp_path):
    for n in range(1, 13):
        suffix = ("png", "PNG", "jpg", "Bmp")[n % 4]
        Image.fromarray(numbered(n)).save(tmp_path / f"frame{n}.{suffix}")
    for stray in ("._frame1.png", "notes.txt", "Thumbs.db"):
        (tmp_path / stray).write_text("not a picture")
    (tmp_path / "older.png").mkdir()
    return tmp_path


def test_a_folder_is_read_in_numeric_order_without_strays(folder):
    frames = list(open_source(folder))
    assert [number_of(frame.rgb) for frame in frames] == list(range(1, 13))
    assert {frame.time for frame in frames} == {None}


def test_stretches_directions_and_times(folder):
    source = open_source(folder, fps=4)
    assert [(f.index, f.time) for f in source.frames(10, 99)] == [(10, 2.5), (11, 2.75)]
    assert [number_of(f.rgb) for f in source.frames_backward(3, 1)] == [4, 3, 2]


def test_a_list_of_files_keeps_its_order(folder):
    source = open_source([folder / "frame8.png", folder / "frame4.png"])
    assert [number_of(frame.rgb) for frame in source] == [8, 4]


def test_the_pages_of_a_tiff_are_frames(tmp_path):
    first, *rest = (Image.fromarray(numbered(n)) for n in range(5))
    first.save(tmp_path / "stack%d.tif", save_all=True, append_images=rest)
    source = open_source(tmp_path / "stack%d.tif")
    assert [number_of(frame.rgb) for frame in source.frames(2)] == [2, 3, 4]


def test_a_photo_is_turned_as_its_metadata_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(numbered(5)).save(tmp_path / "1.png", exif=exif)
    source = open_source(tmp_path)
    assert np.array_equal(source.frame(0).rgb, np.rot90(numbered(5), -1))
    assert (source.width, source.height) == (64, 96)


def test_sixteen_bits_reach_the_tracker_and_are_stretched_for_the_eye(tmp_path):
    deep = 3000 + numbered(3)[..., 0].astype(np.uint16)
    Image.fromarray(deep).save(tmp_path / "1.png")
    frame = open_source(tmp_path).frame(0)
    assert np.array_equal(frame.pixels, deep)
    assert (frame.rgb.min(), frame.rgb.max(), frame.rgb.shape) == (0, 255, (64, 96, 3))


@pytest.mark.parametrize("cause", ["not an image", "truncated", "is 10x10"])
def test_a_bad_image_ends_the_series_by_name(folder, cause):
    path = folder / "frame4.png"
    if cause == "is 10x10":
        Image.new("RGB", (10, 10)).save(path)
    else:
        path.write_bytes(path.read_bytes()[: 100 if cause == "truncated" else 0])
    good = []
    with pytest.raises(BrokenSourceError, match=f"frame4.png.*{cause}"):
        good.extend(open_source(folder))
    assert len(good) == 3


@pytest.mark.parametrize("side", [9000, 12000, 60000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "1.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(ValueError, match="80 megapixels"):
        open_source(tmp_path)


def test_a_folder_without_images_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no images"):
        open_source(tmp_path)
