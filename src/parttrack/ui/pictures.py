"""Frames as image files for the browser, whose own video player cannot promise exact frames."""

import io

from PIL import Image

from parttrack.media.frames import SourceFrame

_JPEG_QUALITY = 85
_LONGEST_JPEG_SIDE = 65_500


def encode(frame: SourceFrame, *, shrink: int = 1, lossless: bool = False) -> tuple[bytes, str]:
    """The picture and its media type. Each of its pixels covers `shrink` by `shrink` of `frame`."""
    image = Image.fromarray(frame.rgb)
    if shrink > 1:
        image = image.reduce(shrink)
    file = io.BytesIO()
    if lossless or max(image.size) > _LONGEST_JPEG_SIDE:
        image.save(file, "PNG", compress_level=1)
        return file.getvalue(), "image/png"
    image.save(file, "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue(), "image/jpeg"
