"""A frame with pixel rulers, from which a box can be read off."""

from collections.abc import Iterable
from itertools import count

from PIL import Image, ImageDraw

from parttrack.geometry import Box
from parttrack.media.drawing import colour_of, font
from parttrack.media.frames import Bytes

_READABLE_SIDE = 900
_MAX_MAJOR_TICKS = 20
_TICKS_PER_MAJOR = 5
_BACKGROUND, _FOREGROUND, _GRID = (250, 250, 248), (30, 30, 30), (255, 255, 255, 70)


def with_rulers(rgb: Bytes, boxes: Iterable[Box] = ()) -> Image.Image:
    """The picture under a light grid, with rulers above and to the left, and `boxes` on it.

    A small picture is enlarged; the rulers always count its own pixels.
    """
    height, width = rgb.shape[:2]
    zoom = max(1, _READABLE_SIDE // max(width, height))
    picture = Image.fromarray(rgb).resize((width * zoom, height * zoom), Image.Resampling.NEAREST)
    size = max(13, max(picture.size) // 90)
    typeface, line = font(size), max(1, size // 13)
    left, top = 4 * size, 5 * size // 2
    sheet = Image.new(
        "RGB", (picture.width + left + 2 * size, picture.height + top + size), _BACKGROUND
    )
    sheet.paste(picture, (left, top))
    draw = ImageDraw.Draw(sheet, "RGBA")
    step = _round_step(max(width, height) / _MAX_MAJOR_TICKS)
    for value in range(0, max(width, height) + 1, step // _TICKS_PER_MAJOR):
        major = value % step == 0
        length = size * (2 if major else 1) // 3
        x, y = left + value * zoom, top + value * zoom
        if value <= width:
            draw.line((x, top - length, x, top - 1), _FOREGROUND, line)
        if value <= height:
            draw.line((left - length, y, left - 1, y), _FOREGROUND, line)
        if major and value <= width:
            draw.line((x, top, x, top + picture.height - 1), _GRID, line)
            draw.text((x, top - size), str(value), _FOREGROUND, typeface, "ms")
        if major and value <= height:
            draw.line((left, y, left + picture.width - 1, y), _GRID, line)
            draw.text((left - size, y), str(value), _FOREGROUND, typeface, "rm")
    for id, box in enumerate(boxes, 1):
        x0, y0, x1, y1 = (edge * zoom for edge in box.corners)
        x0, y0, x1, y1 = x0 + left, y0 + top, x1 + left, y1 + top
        border = 2 * line
        outside = (x0 - border, y0 - border, x1 + border - 1, y1 + border - 1)
        draw.rectangle(outside, outline=colour_of(id), width=border)
        text = ",".join(f"{number:g}" for number in box)
        at = (max(x0, left), y0 - 1.5 * size if y0 - 1.5 * size > top else y1 + size / 3)
        draw.text(at, text, colour_of(id), typeface, stroke_width=2 * line, stroke_fill=_FOREGROUND)
    return sheet


def _round_step(least: float) -> int:
    steps = (digit * 10**power for power in count() for digit in (5, 10, 20))
    return int(next(step for step in steps if step >= least))
