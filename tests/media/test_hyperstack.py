import numpy as np
import pytest
from PIL import Image

from parttrack.media.frames import BrokenSourceError
from parttrack.media.source import open_source
from tests.media.clips import number_of, numbered

OME = '<OME><Pixels DimensionOrder="{}" SizeC="2" SizeT="4" SizeZ="1"/></OME>'


def write_stack(path, numbers, description, depth=np.uint16):
    """Pages numbered 100 or more are far brighter, if the depth allows it."""
    bright = 200 if depth == np.uint16 else 1
    pages = [numbered(n)[..., 1].astype(depth) * (bright if n >= 100 else 1) for n in numbers]
    first, *rest = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=rest, description=description)
    return path


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("description", "numbers"),
    [
        ("ImageJ=1.54f\nimages=8\nchannels=2\nframes=4\n", [0, 100, 1, 101, 2, 102, 3, 103]),
        ("ImageJ=1.54f\nimages=8\nchannels=2\nslices=4\n", [0, 100, 1, 101, 2, 102, 3, 103]),
        (OME.format("XYZCT"), [0, 100, 1, 101, 2, 102, 3, 103]),
        (OME.format("XYZTC"), [0, 1, 2, 3, 100, 101, 102, 103]),
    ],
)
def test_channels_become_the_colours_of_one_frame(tmp_path, description, numbers, depth):
    source = open_source(write_stack(tmp_path / "cells.tif", numbers, description, depth))
    assert source.count() == 4
    for frame in [*source, source.frame(2)]:
        red, green = number_of(frame.rgb[..., [0, 0]]), number_of(frame.rgb)
        assert (red, green) == (frame.index, 100 + frame.index)
        assert not frame.rgb[..., 2].any()


@pytest.mark.parametrize(
    ("axes", "cause"),
    [("channels=4\nframes=2", "4 channels"), ("slices=2\nframes=4", "2 z-slices at each of 4")],
)
def test_a_stack_that_is_no_series_of_pictures_is_refused(tmp_path, axes, cause):
    path = write_stack(tmp_path / "cells.tif", range(8), f"ImageJ=1.54f\nimages=8\n{axes}\n")
    with pytest.raises(ValueError, match=f"cells.tif.*{cause}"):
        open_source(path)


def test_a_stack_with_fewer_pages_than_it_declares_ends_in_an_error(tmp_path):
    path = write_stack(tmp_path / "cells.tif", range(5), "ImageJ=1.54f\nchannels=2\nframes=4\n")
    good = []
    with pytest.raises(BrokenSourceError, match=r"cells\.tif"):
        good.extend(open_source(path))
    assert len(good) == 2


@pytest.mark.filterwarnings("ignore:.*(Corrupt|corrupt|Truncated)")
def test_a_truncated_stack_keeps_its_channels(tmp_path):
    path = write_stack(tmp_path / "cells.tif", range(8), "ImageJ=1.54f\nchannels=2\nframes=4\n")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 16])
    good = []
    with pytest.raises(BrokenSourceError, match=r"cells\.tif"):
        good.extend(number_of(frame.rgb) for frame in open_source(path))
    assert good == [1, 3]


def test_an_ome_file_that_holds_one_channel_of_a_set_is_a_plain_stack(tmp_path):
    source = open_source(write_stack(tmp_path / "c1.ome.tif", range(4), OME.format("XYZCT")))
    assert [number_of(frame.rgb) for frame in source] == [0, 1, 2, 3]
