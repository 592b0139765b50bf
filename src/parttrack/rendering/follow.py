"""A steady crop that keeps one object in view."""

import math

import numpy as np

from parttrack.arrays import Doubles, Integers, Mask
from parttrack.geometry import Box
from parttrack.io.track_table import TrackTable, describe_frames
from parttrack.media.canvas import Canvas
from parttrack.media.frames import MAX_PIXELS
from parttrack.media.writer import MAX_SIDE
from parttrack.rendering.series import running_max

_SMALLEST_SIDE = 16
_CALM_SECONDS = 0.8
"""Motion is averaged over this long to either side."""
_CALM_FRAMES = 8, 2000
_ROOM = 1.1
"""The crop is at least this many times as large as the box."""
_FASTEST_PAN = 0.1
"""Across a gap, in crops a frame."""


def crop_size(size: tuple[int, int]) -> tuple[int, int]:
    """`size`, checked, with the even sides that encoders need."""
    width, height = size
    if min(size) < _SMALLEST_SIDE or max(size) > MAX_SIDE or width * height > MAX_PIXELS:
        raise ValueError(
            f"--follow takes sides from {_SMALLEST_SIDE} to {MAX_SIDE} pixels, and at most "
            f"{MAX_PIXELS // 10**6} megapixels; not {width}x{height}."
        )
    return width + width % 2, height + height % 2


class Follow:
    def __init__(self, track: TrackTable, size: tuple[int, int], rate: float) -> None:
        self._size = width, height = size
        source, rows = track.source, track.single("--follow")
        seen = track.visible()
        rows = seen if len(seen) else rows
        needed = _ROOM * max(rows["w"].max() / width, rows["h"].max() / height)
        zoom = min(max(needed, 1), source.width / width, source.height / height)
        self._crop = crop = min(width * zoom, source.width), min(height * zoom, source.height)
        self.remarks: list[str] = []
        if zoom != 1:
            reason = "to hold the object" if zoom > 1 else "to fit the picture"
            self.remarks.append(
                f"The crop is {crop[0]:.0f}x{crop[1]:.0f} {reason}, scaled to {width}x{height}."
            )
        times = source.times()
        times = np.arange(source.count()) / rate if times is None else times
        radius = int(np.clip(_CALM_SECONDS * rate, *_CALM_FRAMES))
        frames, cut = rows["frame"], np.zeros(len(rows), bool)
        self._corners = np.empty((len(times), 2))
        for axis, (start, length) in enumerate(((rows["x"], rows["w"]), (rows["y"], rows["h"]))):
            room = (source.width, source.height)[axis] - crop[axis]
            path = steady_path(times, frames, start, length, crop[axis], room, radius)
            cut |= (start < path[frames] - 1) | (start + length > path[frames] + crop[axis] + 1)
            self._corners[:, axis] = path
        if cut.any():
            self.remarks.append(f"The crop cuts the object on {describe_frames(frames[cut], 8)}.")

    def apply(self, frame: int, canvas: Canvas) -> Canvas:
        left, top = self._corners[frame].tolist()
        return canvas.cropped(Box(left, top, *self._crop), *self._size)


def steady_path(
    times: Doubles,
    frames: Integers,
    starts: Doubles,
    lengths: Doubles,
    crop: float,
    room: float,
    radius: int,
) -> Doubles:
    """Along one axis, where the crop begins on every frame: smooth, and from 0 to `room`.

    The object begins at `starts` on `frames`. The crop follows its mean over `radius` frames to
    either side, and is then pushed, as gently as will do, wherever the object would leave it.
    """
    centred = starts + (lengths - crop) / 2
    # Some slack is always left, or the box's jitter would become the crop's.
    slack = np.maximum(np.abs(crop - lengths), crop * (1 - 1 / _ROOM)) / 2
    kept = _leaving_time_to_pan(frames, centred.clip(0, room), slack, crop * _FASTEST_PAN)
    frames, centred, slack = frames[kept], centred[kept], slack[kept]
    low, high = np.zeros(len(times)), np.full(len(times), float(room))
    low[frames], high[frames] = (centred - slack).clip(0, room), (centred + slack).clip(0, room)
    even = np.linspace(times[0], times[-1], len(times))
    wanted = np.interp(even, times[frames], centred.clip(0, room))
    path = np.interp(times, even, _mean(wanted, radius))
    while radius:
        path += _envelope(low - path, radius) - _envelope(path - high, radius)
        radius = radius * 2 // 3
    return np.clip(path, low, high)


def _leaving_time_to_pan(frames: Integers, wanted: Doubles, slack: Doubles, fastest: float) -> Mask:
    """Which boxes to keep in view. Those beside a gap too short for its distance give way."""
    kept = np.ones(len(frames), bool)
    for before in np.flatnonzero(np.diff(frames) > 1).tolist():
        after = before + 1
        while before > 0 or after < len(frames) - 1:
            distance = abs(wanted[after] - wanted[before]) - slack[after] - slack[before]
            if distance <= fastest * (frames[after] - frames[before]):
                break
            before, after = max(before - 1, 0), min(after + 1, len(frames) - 1)
        kept[before + 1 : after] = False
    return kept


def _mean(values: Doubles, radius: int) -> Doubles:
    weights = np.hanning(2 * radius + 3)[1:-1]
    return np.convolve(np.pad(values, radius, "edge"), weights / math.fsum(weights), "valid")


def _envelope(excess: Doubles, radius: int) -> Doubles:
    """A smooth curve that is nowhere below `excess` or 0: the mean of its running maximum."""
    return _mean(running_max(np.maximum(excess, 0), radius), radius)
