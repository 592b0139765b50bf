from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from parttrack.geometry import Box
from parttrack.media.canvas import Canvas, ColourTags
from parttrack.media.drawing import colour_of, draw_lost, draw_object, draw_trail
from parttrack.media.rulers import with_rulers
from parttrack.media.source import open_source
from parttrack.media.writer import VideoWriter
from parttrack.trackers.result import Part, State
from tests.media.clips import COLON, number_of, numbered, read_plainly, write_clip

UNEVEN = (500 + np.cumsum([0] + [20, 40, 130, 33] * 10)[:38]).tolist()


def rewrite(path, output):
    source = open_source(path)
    with VideoWriter(output, source.rate, source.pixel_aspect) as writer:
        for frame in source:
            writer.write(Canvas.of(frame), frame.time)
    return output


def shown(canvas):
    return canvas.picture.to_ndarray(format="rgb24").astype(int)


def grey_canvas():
    return Canvas.of_rgb(np.full((120, 160, 3), 100, np.uint8))


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".webm"])
def test_every_frame_keeps_its_time(tmp_path, suffix):
    clip = write_clip(tmp_path / "in.mkv", len(UNEVEN), stamps=UNEVEN)
    output = rewrite(clip, tmp_path / f"out{COLON}%d{suffix}")
    times, pictures = zip(*read_plainly(output), strict=True)
    assert times == pytest.approx([(stamp - 500) / 1000 for stamp in UNEVEN])
    assert list(map(number_of, pictures)) == list(range(len(UNEVEN)))
    assert len(list(open_source(output))) == len(UNEVEN)


def tagged(colorspace, color_range):
    def prepare(stream):
        stream.cctx.colorspace, stream.cctx.color_range = colorspace, color_range

    return {"prepare": prepare}


@pytest.mark.parametrize(
    ("name", "making"),
    [
        ("untagged.mp4", {}),
        ("hd.mp4", tagged(1, 1)),
        ("full.mp4", tagged(1, 2)),
        ("deep-full.mp4", {"pixel_format": "yuv420p10le", **tagged(9, 2)}),
        ("jpeg.avi", {"codec": "mjpeg", "pixel_format": "yuvj422p"}),
        ("odd.mp4", {"size": (97, 65), "pixel_format": "yuv444p"}),
        ("grey.mkv", {"codec": "ffv1", "pixel_format": "gray"}),
        ("screen.mov", {"codec": "qtrle", "pixel_format": "rgb24"}),
        ("turned.mp4", {"prepare": lambda stream: stream.set_display_rotation(90)}),
    ],
)
def test_the_output_looks_like_the_source_and_suits_browsers(tmp_path, name, making):
    clip = write_clip(tmp_path / name, 3, **making)
    output = rewrite(clip, tmp_path / "out.mp4")
    before, after = open_source(clip).frame(0).rgb.astype(int), read_plainly(output)[0][1]
    height, width = before.shape[:2]
    assert after.shape[:2] == (height + height % 2, width + width % 2)
    error = np.abs(after[:height, :width] - before).max(axis=2)
    red = before[..., 0] > before[..., 1] + 60
    assert np.median(error) <= 3
    assert not red.any() or np.median(error[red]) <= 5
    with av.open(output) as container:
        decoder = container.streams.video[0].cctx
        assert (decoder.name, decoder.pix_fmt.replace("j", "")) == ("h264", "yuv420p")


def test_wide_pixels_stay_wide(tmp_path):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)

    output = rewrite(write_clip(tmp_path / "in.mp4", 3, prepare=widen), tmp_path / "out.mp4")
    assert open_source(output).pixel_aspect == Fraction(4, 3)


def test_times_that_jump_back_still_give_every_frame(tmp_path):
    with VideoWriter(tmp_path / "out.mp4") as writer:
        for n, time in enumerate([3.0, 3.1, 0.0, 0.1, 0.1]):
            writer.write(Canvas.of_rgb(numbered(n)), time)
    times = [time for time, _ in read_plainly(tmp_path / "out.mp4")]
    assert times == pytest.approx([0, 0.1, 0.14, 0.24, 0.28])


@pytest.mark.parametrize("tags", [ColourTags(), ColourTags(2, 0), ColourTags(9, 2)])
def test_paint_has_its_colour_under_every_matrix(tags):
    canvas = Canvas(32, 32, tags)
    canvas.fill(Box(-5, -5, 100, 100), (30, 200, 120))
    assert shown(canvas)[10, 10] == pytest.approx((30, 200, 120), abs=4)


@pytest.mark.parametrize(("left", "top"), [(11, 20), (-3, -5), (150, 113), (400, 0)])
def test_a_stencil_agrees_with_pillow(left, top):
    mask = np.random.default_rng(0).integers(0, 256, (13, 17), np.uint8)
    canvas = grey_canvas()
    expected = Image.fromarray(canvas.planes[0].copy())
    expected.paste(235, (left, top), Image.fromarray(mask))
    canvas.stencil(left, top, mask, (255, 255, 255))
    assert np.abs(canvas.planes[0] - np.asarray(expected).astype(int)).max() <= 1


def test_an_object_shows_its_box_and_which_part_is_hidden():
    canvas = grey_canvas()
    parts = [Part(Box(40, 40, 30, 40), 1.0), Part(Box(70, 40, 30, 40), 0.0)]
    draw_object(canvas, 2, "cup", Box(40, 40, 60, 40), State.TRACKING, parts)
    picture = shown(canvas)
    assert picture[60, 38] == pytest.approx(colour_of(2), abs=12)
    assert picture[60, 55] == pytest.approx((100, 100, 100), abs=3)
    assert picture[60, 85, 0] > picture[60, 85, 1] + 80
    assert np.ptp(picture[90:]) <= 3


def test_drawing_far_outside_the_picture_leaves_a_tag_at_most():
    canvas = grey_canvas()
    draw_object(canvas, 1, "x" * 5000, Box(-1e6, 500, 2e6, 40), State.OCCLUDED)
    draw_trail(canvas, 1, [(-50, -50), (-20, -90)])
    draw_lost(canvas, [])
    assert np.ptp(shown(canvas)[:100]) <= 3


def test_a_trail_passes_through_its_points():
    canvas = grey_canvas()
    draw_trail(canvas, 1, [(-20, 30), (80, 30), (80, 200)])
    picture = shown(canvas)
    assert min(picture[30, 10, 1], picture[100, 80, 1]) > 160
    assert picture[80, 30] == pytest.approx((100, 100, 100), abs=3)


def test_rulers_put_the_box_round_the_pixels_that_it_names():
    rgb = np.zeros((100, 200, 3), np.uint8)
    rgb[43:57, 61:79] = (255, 0, 0)
    sheet = np.asarray(with_rulers(rgb, [Box(61, 43, 18, 14)])).astype(int)
    rows, columns = np.nonzero((sheet[..., 0] > 250) & (sheet[..., 1] < 100))
    assert (np.ptp(columns) + 1, np.ptp(rows) + 1) == (18 * 4, 14 * 4)
    for row, column in [(rows.min() - 1, columns.min()), (rows.max(), columns.max() + 1)]:
        assert tuple(sheet[row, column]) == colour_of(1)


@pytest.mark.parametrize("count", range(5, 14))
def test_the_last_frame_plays_wherever_the_last_fragment_begins(tmp_path, count):
    with VideoWriter(tmp_path / "out.mp4", Fraction(5)) as writer:
        for _ in range(count):
            writer.write(Canvas.of_rgb(np.full((32, 32, 3), 90, np.uint8)))
    assert len(read_plainly(tmp_path / "out.mp4")) == count
