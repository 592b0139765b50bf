"""How tracked objects look on a video."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from parttrack.arrays import Mask
from parttrack.geometry import Box
from parttrack.media.canvas import Canvas, Colour
from parttrack.media.frames import Bytes
from parttrack.trackers.result import Part, State

PALETTE: tuple[Colour, ...] = (
    (60, 230, 110),
    (70, 190, 255),
    (255, 215, 50),
    (255, 130, 235),
    (70, 240, 225),
    (255, 160, 70),
    (185, 160, 255),
    (205, 245, 90),
)
"""Light enough for black text, and never the red that marks what is hidden or lost."""
_RED, _BLACK, _WHITE = (235, 45, 45), (0, 0, 0), (255, 255, 255)
_HIDDEN_OPACITY, _MASK_OPACITY = 0.65, 0.3
_MAX_LABEL_LENGTH = 48


def colour_of(id: int) -> Colour:
    return PALETTE[(id - 1) % len(PALETTE)]


def draw_object(
    canvas: Canvas, id: int, label: str, box: Box, state: State, parts: Iterable[Part] = ()
) -> None:
    """A located object: its box, dashed if occluded, and its parts, the redder the more hidden."""
    colour, line = colour_of(id), _line_width(canvas)
    for part in parts:
        canvas.fill(part.box, _RED, _HIDDEN_OPACITY * (1 - min(max(part.weight, 0), 1)))
        for edge in _edges(part.box, line / 2):
            canvas.fill(edge, _WHITE, 0.35)
    border = Box(box.x - line, box.y - line, box.w + 2 * line, box.h + 2 * line)
    pieces = _edges(border, line)
    if state is State.OCCLUDED:
        seen = [edge.clipped(canvas.width, canvas.height) for edge in pieces]
        pieces = [dash for edge in seen for dash in _dashes(edge, 4 * line)]
    for piece in pieces:
        canvas.fill(piece, colour)
    draw_caption(canvas, id, label, border, state)


def draw_caption(canvas: Canvas, id: int, label: str, box: Box, state: State) -> None:
    """An object's id and label, above `box` or else below it."""
    text = _caption(canvas, id, label, state)
    height, width = text.shape
    left = min(max(box.x, 0), max(canvas.width - width, 0))
    top = box.y - height if box.y >= height else box.y + box.h
    _tag(canvas, left, min(max(top, 0), canvas.height - height), text, colour_of(id), _BLACK)


def draw_mask(canvas: Canvas, id: int, left: int, top: int, pixels: Mask) -> None:
    """Tint `pixels`, whose corner is at `left` and `top`, with a line inside their edge."""
    core = pixels
    for _ in range(_line_width(canvas)):
        padded = np.pad(core, 1)
        core = core & padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    opacities = np.where(core, _MASK_OPACITY, pixels) * 255
    canvas.stencil(left, top, opacities.astype(np.uint8), colour_of(id))


def draw_lost(canvas: Canvas, objects: Iterable[tuple[int, str]]) -> None:
    """List lost objects, by id and label, in the corner: a box would be a guess."""
    margin = top = 2 * _line_width(canvas)
    for id, label in objects:
        text = _caption(canvas, id, label, State.LOST)
        _tag(canvas, margin, top, text, _RED, _WHITE)
        top += len(text) + margin // 2


def draw_trail(canvas: Canvas, id: int, points: Sequence[tuple[float, float]]) -> None:
    """A line through `points`, such as an object's latest centres."""
    if len(points) < 2:
        return
    line = _line_width(canvas)
    path = np.array(points)
    low = np.maximum(path.min(axis=0) - line, 0).astype(int)
    high = np.minimum(path.max(axis=0) + line + 1, (canvas.width, canvas.height)).astype(int)
    if (high > low).all():
        mask = Image.new("L", tuple((high - low).tolist()))
        ImageDraw.Draw(mask).line([(x, y) for x, y in (path - low).tolist()], fill=220, width=line)
        canvas.stencil(int(low[0]), int(low[1]), np.asarray(mask), colour_of(id))


@lru_cache(8)
def font(size: int) -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accents. Matplotlib's is located without its slow import.
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(path), size)


def _line_width(canvas: Canvas) -> int:
    return max(2, round(min(canvas.width, canvas.height) / 360))


def _edges(box: Box, line: float) -> list[Box]:
    x, y, w, h = box
    sides = [Box(at, y + line, line, h - 2 * line) for at in (x, x + w - line)]
    return [Box(x, y, w, line), Box(x, y + h - line, w, line), *sides]


def _dashes(edge: Box, length: int) -> list[Box]:
    x, y, w, h = edge
    if w > h:
        return [Box(x + at, y, min(length, w - at), h) for at in range(0, int(w), 2 * length)]
    return [Box(x, y + at, w, min(length, h - at)) for at in range(0, int(h), 2 * length)]


def _caption(canvas: Canvas, id: int, label: str, state: State) -> Bytes:
    words = [str(id), *label[:_MAX_LABEL_LENGTH].split()]
    if state is not State.TRACKING:
        words.append(f"({state})")
    return _text_mask(" ".join(words), max(11, min(canvas.width, canvas.height) // 36))


@lru_cache(512)
def _text_mask(text: str, size: int) -> Bytes:
    margin = size // 4
    mask = Image.new("L", (round(font(size).getlength(text)) + 2 * margin, size + margin + 1))
    ImageDraw.Draw(mask).text((margin, 0), text, fill=255, font=font(size))
    return np.asarray(mask)


def _tag(
    canvas: Canvas, left: float, top: float, text: Bytes, background: Colour, foreground: Colour
) -> None:
    left, top = round(left), round(top)
    canvas.fill(Box(left, top, text.shape[1], text.shape[0]), background)
    canvas.stencil(left, top, text, foreground)
