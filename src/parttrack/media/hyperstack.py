"""Which pages of an image stack are frames: ImageJ and OME-TIFF also use pages for channels."""

import math
import re
from typing import NamedTuple

from PIL import ExifTags, Image

PILLOW_ERRORS = OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError
"""What Pillow raises for a damaged file."""
_MAX_CHANNELS = 3


class StackLayout(NamedTuple):
    """Which pages of a file make up each frame."""

    frames: int = 1
    channels: int = 1
    interleaved: bool = True
    """Whether each frame's channels are adjacent pages, rather than each channel's frames."""

    def pages(self, frame: int) -> range:
        if self.interleaved:
            return range(frame * self.channels, (frame + 1) * self.channels)
        return range(frame, self.frames * self.channels, self.frames)


def stack_layout(image: Image.Image) -> StackLayout:
    """The layout that the file declares; `ValueError` if it is no series of 2D pictures."""
    text = str(image.getexif().get(ExifTags.Base.ImageDescription, ""))
    pages, interleaved = _count_pages(image), True
    if text.startswith("ImageJ="):
        channels, slices, times = (_size(text, name) for name in ("channels", "slices", "frames"))
    elif "<OME" in text:
        channels, slices, times = (_size(text, name) for name in ("SizeC", "SizeZ", "SizeT"))
        channels = math.ceil(channels / len(image.getbands()))  # OME counts RGB as three
        is_one_of_several_files = channels * slices * times > pages
        if is_one_of_several_files and (channels == 1 or pages == slices * times):
            return StackLayout(pages)
        series = "T" if times > 1 else "Z"
        interleaved = not re.search(rf'DimensionOrder="\w*{series}\w*C', text)
    else:
        return StackLayout(pages)
    if slices > 1 and times > 1:
        raise ValueError(
            f"it has {slices} z-slices at each of {times} time points. "
            "Save one slice or a projection (in ImageJ: Image > Stacks > Z Project)"
        )
    if channels > _MAX_CHANNELS:
        raise ValueError(
            f"it has {channels} channels, and at most {_MAX_CHANNELS} can be shown as colours. "
            "Save those that show the object (in ImageJ: Image > Color > Arrange Channels)"
        )
    # Declared pages count even if they are missing, so that reading ends with an error.
    return StackLayout(max(slices * times, math.ceil(pages / channels)), channels, interleaved)


def _count_pages(image: Image.Image) -> int:
    """In a truncated stack the broken page counts, so that reading ends with its error."""
    try:
        return getattr(image, "n_frames", 1)
    except PILLOW_ERRORS:
        return image.tell() + 1


def _size(description: str, axis: str) -> int:
    found = re.search(rf'\s{axis}="?(\d+)', description)
    return max(int(found[1]), 1) if found else 1
