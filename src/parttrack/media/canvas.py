"""Painting straight onto the YUV planes that an encoder takes, touching only what is painted."""

import math
from functools import lru_cache
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc
from numpy.typing import NDArray
from PIL import Image

from parttrack.geometry import Box
from parttrack.media.decoding import DecodedFrame, converter
from parttrack.media.frames import Bytes, SourceFrame

type Colour = tuple[int, int, int]

_BT709, _BT2020 = 1, 9  # FFmpeg's tags for matrices, which differ from its scaler's `Colorspace`
_LUMA_COEFFICIENTS = {_BT709: (0.2126, 0.0722), _BT2020: (0.2627, 0.0593)}
_BT601_COEFFICIENTS = (0.299, 0.114)
_FILTER_RADIUS = 4
_YUV_FORMATS = "yuv", "nv", "p01"


class ColourTags(NamedTuple):
    """How a player is to read the planes, in FFmpeg's numbers."""

    colorspace: int = _BT709
    color_range: int = ColorRange.MPEG
    color_primaries: int = ColorPrimaries.BT709
    color_trc: int = ColorTrc.IEC61966_2_1


class Canvas:
    """An upright copy of a frame in YUV 4:2:0. Opaque SDR video in YUV keeps its exact values.

    Encoders need even sides, so an odd picture repeats its last row or column.
    """

    def __init__(self, width: int, height: int, tags: ColourTags) -> None:
        self.width, self.height, self.tags = width + width % 2, height + height % 2, tags
        self.picture = av.VideoFrame(self.width, self.height, "yuv420p")
        for tag, value in tags._asdict().items():
            setattr(self.picture, tag, value)
        self.planes = _planes(self.picture)
        """Y at full size, then U and V at half size; writable."""

    @classmethod
    def of(cls, frame: SourceFrame) -> Canvas:
        if not isinstance(frame, DecodedFrame):
            return cls.of_rgb(frame.rgb)
        stored = frame.picture
        if frame.is_hdr or frame.has_alpha or not stored.format.name.startswith(_YUV_FORMATS):
            return cls.of_rgb(frame.rgb)
        tags = ColourTags(*(getattr(stored, tag) for tag in ColourTags._fields))
        planar = frame.converted("yuvj420p" if stored.format.name[3] == "j" else "yuv420p")
        canvas = cls(*frame.transform.size, tags)
        canvas._copy([frame.transform.upright(plane) for plane in _planes(planar)])
        return canvas

    @classmethod
    def of_rgb(cls, rgb: Bytes) -> Canvas:
        planar = converter("canvas").reformat(
            av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        canvas = cls(planar.width, planar.height, ColourTags())
        canvas._copy(_planes(planar))
        return canvas

    @property
    def black(self) -> tuple[int, int, int]:
        """Black's value in each plane."""
        return _as_yuv((0, 0, 0), self.tags)

    def fill(self, box: Box, colour: Colour, opacity: float = 1.0) -> None:
        """Paint the pixels in `box`, which may reach outside the picture."""
        x, y, w, h = box
        left, right = max(round(x), 0), min(round(x + w), self.width)
        top, bottom = max(round(y), 0), min(round(y + h), self.height)
        if left >= right or top >= bottom:
            return
        luma = np.s_[top:bottom, left:right]
        chroma = np.s_[top // 2 : (bottom + 1) // 2, left // 2 : (right + 1) // 2]
        values = _as_yuv(colour, self.tags)
        for plane, where, value in zip(self.planes, (luma, chroma, chroma), values, strict=True):
            if opacity >= 1:
                plane[where] = value
            else:
                _blend(plane[where], value, np.uint16(opacity * 255))

    def stencil(self, left: int, top: int, mask: Bytes, colour: Colour) -> None:
        """Paint through `mask`, whose values from 0 to 255 are opacities."""
        height, width = mask.shape
        x0, y0 = max(left, 0) & ~1, max(top, 0) & ~1
        x1, y1 = min(left + width + 1, self.width) & ~1, min(top + height + 1, self.height) & ~1
        if x0 >= x1 or y0 >= y1:
            return
        padded = np.zeros((height + 2, width + 2), np.uint16)
        padded[1:-1, 1:-1] = mask
        full = padded[y0 - top + 1 : y1 - top + 1, x0 - left + 1 : x1 - left + 1]
        half = (full[::2, ::2] + full[1::2, ::2] + full[::2, 1::2] + full[1::2, 1::2]) >> 2
        y, u, v = _as_yuv(colour, self.tags)
        _blend(self.planes[0][y0:y1, x0:x1], y, full)
        _blend(self.planes[1][y0 // 2 : y1 // 2, x0 // 2 : x1 // 2], u, half)
        _blend(self.planes[2][y0 // 2 : y1 // 2, x0 // 2 : x1 // 2], v, half)

    def smear(self, box: Box, cell: float) -> None:
        """Replace all that `box` touches with a blend of its means over cells of about this size.

        Unlike a Gaussian blur, this keeps only a handful of numbers, so it cannot be undone.
        """
        visible = box.clipped(self.width, self.height)
        if not visible.area:
            return
        left, top = int(visible.x // 2), int(visible.y // 2)
        right, bottom = (math.ceil(edge / 2) for edge in visible.corners[2:])
        cells = max(1, round(visible.w / cell)), max(1, round(visible.h / cell))
        for plane, step in zip(self.planes, (2, 1, 1), strict=True):
            region = plane[top * step : bottom * step, left * step : right * step]
            if region.size:
                means = Image.fromarray(region).resize(cells, Image.Resampling.BOX)
                blend = means.resize(region.shape[::-1], Image.Resampling.BILINEAR)
                region[...] = np.asarray(blend)

    def cropped(self, box: Box, width: int, height: int) -> Canvas:
        """`box`, which lies in the picture, scaled to this size. Fractions of a pixel count."""
        crop = Canvas(width, height, self.tags)
        for target, plane, step in zip(crop.planes, self.planes, (1, 2, 2), strict=True):
            left, top, right, bottom = (edge / step for edge in box.corners)
            x, y = max(int(left) - _FILTER_RADIUS, 0), max(int(top) - _FILTER_RADIUS, 0)
            near = plane[y : int(bottom) + _FILTER_RADIUS, x : int(right) + _FILTER_RADIUS]
            part = left - x, top - y, min(right - x, near.shape[1]), min(bottom - y, len(near))
            size = target.shape[::-1]
            target[...] = np.asarray(
                Image.fromarray(near).resize(size, Image.Resampling.BICUBIC, part)
            )
        return crop

    def _copy(self, planes: list[Bytes]) -> None:
        for target, plane in zip(self.planes, planes, strict=True):
            rows, columns = plane.shape
            target[:rows, :columns] = plane
            target[rows:, :columns] = plane[-1:]
            target[:, columns:] = target[:, columns - 1 : columns]


def _planes(picture: av.VideoFrame) -> list[Bytes]:
    return [
        np.asarray(plane).reshape(-1, plane.line_size)[: plane.height, : plane.width]
        for plane in picture.planes
    ]


def _blend(region: Bytes, value: int, opacity: np.uint16 | NDArray[np.uint16]) -> None:
    region[...] = (region * (255 - opacity) + (opacity * value + 127)) // 255


@lru_cache(256)
def _as_yuv(colour: Colour, tags: ColourTags) -> tuple[int, int, int]:
    red, green, blue = (channel / 255 for channel in colour)
    kr, kb = _LUMA_COEFFICIENTS.get(tags.colorspace, _BT601_COEFFICIENTS)
    luma = kr * red + (1 - kr - kb) * green + kb * blue
    u, v = (blue - luma) / (1 - kb) / 2, (red - luma) / (1 - kr) / 2
    black, white, span = (0, 255, 254) if tags.color_range == ColorRange.JPEG else (16, 235, 224)
    return round(black + luma * (white - black)), round(128 + u * span), round(128 + v * span)
