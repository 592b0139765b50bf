"""Frames as image files for the browser, whose own video player cannot promise exact frames."""

import io
import math

from PIL import Image, ImageDraw, ImageOps

from parttrack.geometry import Box
from parttrack.media.canvas import Colour
from parttrack.media.frames import Bytes

_JPEG_QUALITY = 85
_LONGEST_JPEG_SIDE = 65_500
_THUMBNAIL_SIZE = 160, 104
_THUMBNAIL_REACH = 2.5  # in box sizes


def encode(image: Image.Image, *, lossless: bool = False) -> tuple[bytes, str]:
    """The file and its media type."""
    file = io.BytesIO()
    if lossless or max(image.size) > _LONGEST_JPEG_SIDE:
        image.save(file, "PNG", compress_level=1)
        return file.getvalue(), "image/png"
    image.save(file, "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue(), "image/jpeg"


def shrunk(rgb: Bytes, factor: int) -> Image.Image:
    """Each of its pixels covers `factor` by `factor` of `rgb`."""
    image = Image.fromarray(rgb)
    return image.reduce(factor) if factor > 1 else image


def at_most(rgb: Bytes, side: int) -> Image.Image:
    return shrunk(rgb, math.ceil(max(rgb.shape[:2]) / side))


def thumbnail(rgb: Bytes, box: Box | None, colour: Colour) -> Image.Image:
    """The surroundings of `box`, with the box drawn; without one, the whole picture."""
    image = Image.fromarray(rgb)
    if box is None:
        return ImageOps.pad(image, _THUMBNAIL_SIZE)
    width, height = _THUMBNAIL_SIZE
    zoom = min(width / box.w, height / box.h) / _THUMBNAIL_REACH
    (x, y), across, down = box.centre, width / zoom / 2, height / zoom / 2
    region = x - across, y - down, x + across, y + down
    small = image.transform(
        _THUMBNAIL_SIZE, Image.Transform.EXTENT, region, Image.Resampling.BILINEAR
    )
    left, top = (width - box.w * zoom) / 2, (height - box.h * zoom) / 2
    ImageDraw.Draw(small).rectangle((left, top, width - left, height - top), None, colour, 2)
    return small
