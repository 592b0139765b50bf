"""HDR and transparency, in every picture that is made of a frame."""

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorTrc
from PIL import Image

from parttrack.media.canvas import Canvas
from parttrack.media.source import open_source
from tests.media.clips import number_of, numbered, write_clip

HLG, PQ = ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084
BT709_TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
LUMA = np.array([0.2627, 0.6780, 0.0593])


def hdr_signal(nits, transfer):
    """BT.2100's encoding of display light, with HLG's system gamma on each channel."""
    if transfer == PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)
    scene = (nits / 1000) ** (1 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


def write_hdr_bars(path, nits, transfer):
    """One frame, with a bar 16 pixels wide for each BT.709 colour."""
    signal = hdr_signal(nits @ np.transpose(BT709_TO_BT2020), transfer)
    luma = signal @ LUMA
    cb, cr = (signal[:, 2] - luma) / 1.8814, (signal[:, 0] - luma) / 1.4746
    frame = av.VideoFrame(16 * len(nits), 16, "yuv420p10le")
    codes = 64 + 876 * luma, 512 + 896 * cb, 512 + 896 * cr
    for plane, values in zip(frame.planes, codes, strict=True):
        rows = np.frombuffer(plane, np.uint16).reshape(-1, plane.line_size // 2)
        rows[:, : plane.width] = values.round().repeat(plane.width // len(nits))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0"})
        codec = stream.cctx
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "yuv420p10le"
        codec.colorspace, codec.color_range = 9, 1
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT2020, transfer
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def pictures_of(frame):
    """The picture for images and the page, and the one for written video."""
    return frame.rgb.astype(int), Canvas.of(frame).picture.to_ndarray(format="rgb24").astype(int)


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_hdr_shows_the_colours_that_it_was_made_from(tmp_path, transfer):
    colours = np.array([(190, 60, 60), (70, 180, 80), (60, 70, 200), (200, 150, 120), (20, 20, 20)])
    path = write_hdr_bars(tmp_path / "hdr.mov", 203 * (colours / 255) ** 2.4, transfer)
    frame = open_source(path).frame(0)
    for picture in pictures_of(frame):
        assert picture[8, 8::16] == pytest.approx(colours, abs=5)
    assert Canvas.of(frame).tags.color_trc not in (HLG, PQ)


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_hdr_highlights_are_compressed_and_not_clipped(tmp_path, transfer):
    nits = np.outer([100, 203, 400, 1000], np.ones(3))
    path = write_hdr_bars(tmp_path / "hdr.mov", nits, transfer)
    greys = open_source(path).frame(0).rgb[8, 8::16, 1].astype(int)
    assert (np.diff(greys) >= 4).all()
    assert greys[1] > 225


def half_transparent(index):
    """A numbered picture with a hidden lower right quarter, and a half hidden white one."""
    rgba = np.dstack([numbered(index), np.full((64, 96), 255, np.uint8)])
    rgba[32:, 48:, 3] = 0
    rgba[32:, :48] = 255, 255, 255, 128
    return rgba


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "tags"),
    [
        ("png.mov", "png", "rgba", {}),
        ("grey.mov", "png", "ya8", {}),
        ("prores.mov", "prores_ks", "yuva444p10le", {}),
        ("hdr.mkv", "ffv1", "yuva444p10le", {"color_trc": HLG}),
        ("raw.avi", "rawvideo", "bgra", {}),
        ("eight.webm", "libvpx", "yuva420p", {}),
        ("nine.webm", "libvpx-vp9", "yuva420p", {}),
    ],
)
def test_transparent_video_is_shown_over_black(tmp_path, name, codec, pixel_format, tags):
    def prepare(stream):
        for tag, value in tags.items():
            setattr(stream.cctx, tag, value)

    path = write_clip(
        tmp_path / name,
        [half_transparent(n) for n in range(9)],
        codec=codec,
        pixel_format=pixel_format,
        options={"g": "4", "auto-alt-ref": "0"} if "vpx" in codec else {},
        prepare=prepare,
    )
    source = open_source(path)
    frames = [*source, *source.frames_backward(8), source.frame(6)]
    assert [number_of(frame.rgb) for frame in frames] == [*range(9), *range(8, -1, -1), 6]
    for frame in frames:
        for picture in (*pictures_of(frame), frame.pixels.astype(int)):
            assert picture[36:, 52:].max() <= 3
            assert picture[48, 24] == pytest.approx([128] * 3, abs=4)


@pytest.mark.parametrize("name", ["a.png", "grey.png", "palette.png", "a.webp", "a.tif", "a.gif"])
def test_transparent_images_are_shown_over_black(tmp_path, name):
    image = Image.fromarray(half_transparent(5))
    image = {"grey.png": image.convert("LA"), "palette.png": image.quantize()}.get(name, image)
    image.save(tmp_path / name, lossless=True, exact=True)
    frame = open_source(tmp_path / name).frame(0)
    for picture in (*pictures_of(frame), frame.pixels.astype(int)):
        assert number_of(picture) == 5
        assert picture[34:, 50:].max() <= 1


def test_a_screen_recording_whose_fourth_byte_is_padding_is_not_black(tmp_path):
    padded = np.dstack([numbered(5), np.zeros((64, 96), np.uint8)])
    path = write_clip(tmp_path / "screen.avi", [padded], codec="rawvideo", pixel_format="bgra")
    assert np.array_equal(open_source(path).frame(0).rgb, numbered(5))
