"""Seeded scenes whose truth is known by construction: painted tokens moving over pebbles.

path = glide((40, 60, 48, 40), (200, 90, 72, 60), frames=60)
scene = Scene([hidden(path, range(30, 35))], size=(320, 240), bar=(150, 0, 24, 240))
for frame, box in zip(scene, scene.paths[0]): ...
"""

import colorsys
import math
import os
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from parttrack.geometry import Box

__all__ = ["Scene", "glide", "hidden", "wander"]

Trajectory = list[Box | None]
"""A target's box on each frame, or None where it is absent."""

_SPRITE = 128
_LARGEST_GROUND = 1280
_NOISE_SHIFTS = 4096
_PEBBLES = ((132, 138, 130), (104, 118, 116), (150, 144, 128), (92, 110, 92), (118, 124, 138))


def glide(start: Sequence[float], end: Sequence[float], frames: int) -> Trajectory:
    """A straight path at steady speed; the box grows or shrinks if the ends differ in size."""
    return [Box(*row) for row in np.linspace(start, end, frames, dtype=float).tolist()]


def wander(
    box: Sequence[float],
    frames: int,
    *,
    reach: tuple[float, float] = (60.0, 30.0),
    period: float = 120.0,
    growth: float = 1.0,
) -> Trajectory:
    """A figure of eight from `box`, `reach` pixels to each side, ending `growth` times as large."""
    path: Trajectory = []
    for index in range(frames):
        angle = 2 * math.pi * index / period
        moved = Box(*box).shifted(reach[0] * math.sin(angle), reach[1] * math.sin(2 * angle))
        path.append(moved.scaled(growth ** (index / max(frames - 1, 1))))
    return path


def hidden(path: Trajectory, frames: Container[int]) -> Trajectory:
    """`path` with its target absent on `frames`."""
    return [None if index in frames else box for index, box in enumerate(path)]


class Scene:
    """RGB frames, each drawn when it is asked for: `scene[n]`, or iterate.

    `paths` holds one path for each target; later targets pass in front of earlier ones. `bar` is a
    plank in front of them all: one box, or a list of boxes for a plank that moves. `pan` slides the
    ground by so many pixels a frame, and `noise` is the sensor's standard deviation.
    """

    def __init__(
        self,
        paths: Iterable[Iterable[Sequence[float] | None]],
        *,
        size: tuple[int, int] = (320, 240),
        seed: int = 0,
        bar: Box | tuple[float, float, float, float] | Trajectory | None = None,
        pan: tuple[float, float] = (0.0, 0.0),
        noise: float = 0.0,
    ) -> None:
        self.paths = [[None if box is None else Box(*box) for box in path] for path in paths]
        if len({len(path) for path in self.paths}) != 1:
            raise ValueError("A scene needs at least one path, and all of the same length.")
        self.size, self._seed, self._pan = size, seed, pan
        self._layers = [
            (_token(np.random.default_rng([seed, 2, number]), seed + number), path)
            for number, path in enumerate(self.paths)
        ]
        rng = np.random.default_rng([seed, 0])
        self._ground = _ground(rng, size)
        if bar is not None:
            bars: Trajectory = bar if isinstance(bar, list) else [Box(*bar)] * len(self)
            self._layers.append((_plank(rng), bars))
        grains = 3 * size[0] * size[1] + _NOISE_SHIFTS if noise else 0
        self._noise = np.rint(rng.standard_normal(grains, np.float32) * noise).astype(np.int16)

    def __len__(self) -> int:
        return len(self.paths[0])

    def __iter__(self) -> Iterator[NDArray[np.uint8]]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> NDArray[np.uint8]:
        index = range(len(self))[index]
        frame = self._slid_ground(self._pan[0] * index, self._pan[1] * index)
        for sprite, path in self._layers:
            if (box := path[index]) is not None:
                _paint(frame, sprite, Box(*box))
        if not self._noise.size:
            return frame
        shift = np.random.default_rng([self._seed, 1, index]).integers(_NOISE_SHIFTS)
        grain = self._noise[shift : shift + frame.size].reshape(frame.shape)
        noisy: NDArray[np.uint8] = np.clip(frame + grain, 0, 255).astype(np.uint8)
        return noisy

    def truth(self, target: int = 0) -> NDArray[np.float64]:
        """The target's x, y, w, h on each frame, with NaN where it is absent."""
        return np.array([box or (np.nan,) * 4 for box in self.paths[target]], float)

    def save(self, path: str | os.PathLike[str], fps: float = 30) -> None:
        """Write a video such as clip.mp4 or, for a name with no suffix, a folder of PNG files."""
        from parttrack.io.outputs import (
            atomic_folder,
            atomic_output,
            check_new_folder,
            check_outputs,
        )
        from parttrack.media.canvas import Canvas
        from parttrack.media.frames import given_rate
        from parttrack.media.writer import VideoWriter, check_video_name

        path = Path(path)
        if path.suffix and not path.is_dir():
            check_video_name(path)
            check_outputs([path])
            with atomic_output(path) as scratch, VideoWriter(scratch, given_rate(fps)) as writer:
                for picture in self:
                    writer.write(Canvas.of_rgb(picture))
        else:
            check_new_folder(path)
            with atomic_folder(path) as folder:
                for index, picture in enumerate(self):
                    Image.fromarray(picture).save(folder / f"{index:06d}.png", compress_level=1)

    def _slid_ground(self, dx: float, dy: float) -> NDArray[np.uint8]:
        if not dx and not dy:
            return self._ground.copy()
        width, height = self.size
        left, top = math.floor(-dx), math.floor(-dy)
        rows = self._ground.take(_mirrored(top - 1, height + 3, height), axis=0)
        patch = Image.fromarray(rows.take(_mirrored(left - 1, width + 3, width), axis=1))
        x, y = 1 - dx - left, 1 - dy - top
        view = (x, y, x + width, y + height)
        return np.array(patch.resize(self.size, Image.Resampling.BILINEAR, view))


def _mirrored(start: int, count: int, length: int) -> NDArray[np.int64]:
    """Indices into an endless row of alternately mirrored copies."""
    indices = np.arange(start, start + count) % (2 * length)
    return np.minimum(indices, 2 * length - 1 - indices)


def _paint(frame: NDArray[np.uint8], sprite: Image.Image, box: Box) -> None:
    """Stretch the middle third of `sprite` over `box`, with fractions of a pixel kept."""
    seen = box.clipped(frame.shape[1], frame.shape[0])
    if not seen.area:
        return
    left, top = math.floor(seen.x), math.floor(seen.y)
    right, bottom = math.ceil(seen.x + seen.w), math.ceil(seen.y + seen.h)
    edges = (np.array([[left, top], [right, bottom]]) - box[:2]) / box[2:] + 1
    x0, y0, x1, y1 = (edges.clip(0, 3) * _SPRITE).ravel().tolist()
    drawn = sprite.resize((right - left, bottom - top), Image.Resampling.BILINEAR, (x0, y0, x1, y1))
    patch = np.asarray(drawn)
    under = frame[top:bottom, left:right]
    clear = 255 - patch[..., 3:].astype(np.uint16)
    under[...] = np.minimum(patch[..., :3] + (under * clear + 127) // 255, 255)


def _sprite(colour: NDArray[np.float64], opacity: NDArray[np.float64]) -> Image.Image:
    """Premultiplied pixels inside a clear margin, which gives `_paint` its soft edges."""
    alpha = opacity[..., None]
    pixels = np.rint(np.dstack([colour.clip(0, 255) * alpha, 255 * alpha])).astype(np.uint8)
    padded = np.pad(pixels, ((_SPRITE, _SPRITE), (_SPRITE, _SPRITE), (0, 0)))
    return Image.frombytes("RGBa", padded.shape[:2], padded.tobytes())


def _clouds(
    rng: np.random.Generator, size: tuple[int, int], cell: tuple[float, float]
) -> NDArray[np.float32]:
    """Smooth noise of about unit strength, with features `cell` pixels wide and high."""
    knots = rng.standard_normal((int(size[1] / cell[1]) + 2, int(size[0] / cell[0]) + 2))
    smooth = Image.fromarray(knots.astype(np.float32)).resize(size, Image.Resampling.BICUBIC)
    return np.asarray(smooth)[..., None]


def _token(rng: np.random.Generator, number: int) -> Image.Image:
    """A rounded tile of coloured panes that fills its box; each number has its own hue."""
    y, x = (np.indices((_SPRITE, _SPRITE)) + 0.5) * 2 / _SPRITE - 1
    grid = np.stack(np.meshgrid(*[np.linspace(-0.72, 0.72, 4)] * 2), axis=-1).reshape(-1, 2)
    centres = grid + rng.uniform(-0.24, 0.24, grid.shape)
    distances = np.hypot(x[..., None] - centres[:, 0], y[..., None] - centres[:, 1])
    nearest, second = np.moveaxis(np.sort(distances)[..., :2], -1, 0)
    hue = 0.04 + 0.57 * number
    shades = ((0, 0.9, 0.95), (0.07, 0.8, 1), (-0.04, 0.9, 0.68), (0.08, 0.2, 1), (-0.02, 0.8, 0.4))
    palette = np.array([colorsys.hsv_to_rgb((hue + turn) % 1, s, v) for turn, s, v in shades])
    panes = 255 * palette[rng.permutation(len(centres)) % len(shades)][distances.argmin(axis=-1)]
    radius = (x**4 + y**4) ** 0.25
    lit = np.clip((second - nearest) * 22, 0.3, 1) * np.clip((0.96 - radius) * 30, 0.22, 1)
    light = lit * (1.04 - 0.3 * nearest - 0.07 * (x + y))
    colour = panes * light[..., None] + 6 * _clouds(rng, (_SPRITE, _SPRITE), (6, 6))
    return _sprite(colour, np.clip((1 - radius) * _SPRITE / 2 + 0.5, 0, 1))


def _plank(rng: np.random.Generator) -> Image.Image:
    size = (_SPRITE, _SPRITE)
    grain = 1 + 0.09 * _clouds(rng, size, (7, 24)) + 0.04 * _clouds(rng, size, (10, 2))
    rounded = 1 - 0.3 * np.linspace(-0.9, 1, _SPRITE)[:, None] ** 4
    return _sprite(np.array([96.0, 78.0, 66.0]) * grain * rounded, np.ones(size))


def _ground(rng: np.random.Generator, size: tuple[int, int]) -> NDArray[np.uint8]:
    """Muted pebbles on moss. A large frame gets an enlarged drawing, which is quicker."""
    shrink = min(1.0, _LARGEST_GROUND / max(size))
    width, height = (math.ceil(side * shrink) for side in size)
    canvas = Image.new("RGB", (2 * width, 2 * height), (84, 100, 88))
    pen = ImageDraw.Draw(canvas)
    for _ in range(width * height // 420 + 1):
        x, y = rng.uniform(0, canvas.size)
        across, down = rng.uniform(5, 24) * rng.uniform(0.7, 1.3, 2)
        colour = np.array(_PEBBLES[rng.integers(len(_PEBBLES))]) * rng.uniform(0.82, 1.2)
        for offset, light in ((3, 0.58), (0, 1.0)):
            outline = (
                x - across + offset,
                y - down + offset,
                x + across + offset,
                y + down + offset,
            )
            pen.ellipse(outline, fill=tuple((colour * light).astype(int).tolist()))
    drawn = (width, height)
    shade = 9 * _clouds(rng, drawn, (70, 70)) + 4 * _clouds(rng, drawn, (3, 3))
    pixels = (np.asarray(canvas.reduce(2)) + shade).clip(0, 255).astype(np.uint8)
    return np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
