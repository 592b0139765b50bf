"""Many short clips cut from labelled sequences, for tuning and for the accuracy gate.

One pass over a few dozen sequences is too noisy to choose by. So each sequence gives clips that
start at several frames, run forward and backward, at full and at a third of the frame rate, from a
first box that is a little off, as a user's is.
"""

import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from parttrack.evaluation.datasets import find_sequences

TUNING = ("papers", "otb", "wild", "longterm")
CONFIRMING = ("check", "davis")
FOLDER = Path(tempfile.gettempdir()) / "parttrack-clips"
CLIP_FRAMES, SEQUENCE_FRAMES = 100, 450
STEPS = (1, -3, -1, 3)
BOX_ERROR = 0.03  # of a side, for each edge


@dataclass(frozen=True, eq=False)
class Clip:
    sequence: str
    name: str
    frame: Callable[[int], np.ndarray]
    truth: np.ndarray
    """x, y, w, h on each frame; NaN where the object is absent."""
    first_box: np.ndarray

    def __iter__(self):
        return map(self.frame, range(len(self.truth)))


def sequences(data, folders=TUNING):
    return find_sequences(Path(data) / folder for folder in folders)


def decoded(sequence):
    """The sequence's frames, mapped from a file that is decoded once and kept for later runs."""
    path = FOLDER / f"{sequence.name}-{len(sequence)}.npy"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=FOLDER, delete=False) as scratch:
            np.save(scratch, np.array(list(sequence.frames())))
        Path(scratch.name).replace(path)
    return np.asarray(np.load(path, mmap_mode="r"))


def tuning_sequences(data):
    """The start of each, which is all that clips are cut from."""
    return [whole.head(SEQUENCE_FRAMES) for whole in sequences(data)]


def footage(chosen):
    """The frames and the truth of each sequence."""
    return [(decoded(sequence), sequence.truth) for sequence in chosen]


def cut(sequence, frames, number, length=CLIP_FRAMES):
    """Clip `number` of a sequence. It is the same on every run."""
    rng = np.random.default_rng([zlib.crc32(sequence.name.encode()), number])
    step = STEPS[number % len(STEPS)]
    order = np.arange(len(frames))[:: np.sign(step)]
    latest = max(len(order) - length * abs(step), len(order) // 4)
    start = rng.choice(np.flatnonzero(~np.isnan(sequence.truth[order[:latest], 0])))
    chosen = order[start :: abs(step)][:length]
    x, y, w, h = sequence.truth[chosen[0]]
    left, top, right, bottom = rng.normal(0, BOX_ERROR, 4) * (w, h, w, h)
    box = np.array([x + left, y + top, w + right - left, h + bottom - top])
    name = f"{sequence.name}/{chosen[0]}{step:+d}"
    return Clip(sequence.name, name, lambda at: frames[chosen[at]], sequence.truth[chosen], box)


def short_clips(data, count, length=CLIP_FRAMES):
    """`count` clips from each tuning sequence."""
    for number, sequence in enumerate(tuning_sequences(data)):
        frames = decoded(sequence)
        # Sequences begin on different kinds of clip, so that a small count still has all four.
        yield from (cut(sequence, frames, number % 4 + extra, length) for extra in range(count))


def whole_sequences(data, folders):
    """One pass over each sequence, from its true first box."""
    for sequence in sequences(data, folders):
        frames = list(sequence.frames())
        yield Clip(
            sequence.name, sequence.name, frames.__getitem__, sequence.truth, sequence.truth[0]
        )


def cut_away(clip, other):
    """The middle 30% is another video; the rest is shifted, with the edge repeated."""
    height, width, _ = clip.frame(0).shape
    begin, end = round(0.3 * len(clip.truth)), round(0.6 * len(clip.truth))
    truth = clip.truth.copy()
    centres = np.nan_to_num(truth[end:, 0] + truth[end:, 2] / 2, nan=width / 2)
    shift = width // 3 * (1 if centres.mean() < width / 2 else -1)
    truth[begin:end], truth[end:, 0] = np.nan, truth[end:, 0] + shift

    def frame(at):
        if at < begin:
            return clip.frame(at)
        if at < end:
            return cv2.resize(other.frame(at % len(other.truth)), (width, height))
        return shifted(clip.frame(at), shift)

    return replace(clip, frame=frame, truth=truth)


def leaving(clip, _):
    """The picture is shifted so that the object slides out by one side, and comes back."""
    height, width, _ = clip.frame(0).shape
    side = zlib.crc32(clip.name.encode()) % 4
    axis, times = side % 2, np.arange(len(clip.truth))
    known = ~np.isnan(clip.truth[:, 0])
    start, length = (np.interp(times, times[known], clip.truth[known, axis + k]) for k in (0, 2))
    outside = np.interp(times / len(times), (0, 0.4, 0.5, 0.8), (-0.4, 1.3, 1.3, -0.4))
    places = -outside * length if side < 2 else (width, height)[axis] - (1 - outside) * length
    shifts = np.outer((places - start).round(), np.eye(4)[axis])
    truth = np.where(outside[:, None] < 0.8, clip.truth + shifts, np.nan)

    def frame(at):
        return shifted(clip.frame(at), *shifts[at, :2])

    return replace(clip, frame=frame, truth=truth, first_box=clip.first_box + shifts[0])


def shifted(picture, dx, dy=0):
    """Moved by whole pixels, with the edge repeated."""
    height, width, _ = picture.shape
    dx, dy = (int(np.clip(by, 1 - side, side - 1)) for by, side in ((dx, width), (dy, height)))
    left, right, top, bottom = (max(by, 0) for by in (dx, -dx, dy, -dy))
    kept = picture[bottom : height - top, right : width - left]
    return cv2.copyMakeBorder(kept, top, bottom, left, right, cv2.BORDER_REPLICATE)


def relit(clip, _):
    """After the first 30% the light, or the camera's white balance, has another colour."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    gains, begin = np.exp(rng.normal(-0.1, 0.3, 4)), round(0.3 * len(clip.truth))

    def frame(at):
        return clip.frame(at) if at < begin else cv2.multiply(clip.frame(at), tuple(gains))

    return replace(clip, frame=frame)


def zoomed(clip, _):
    """After the first 30% the picture is up to twice or half as large, about the object."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    zoom = rng.uniform(1.4, 2) ** rng.choice([-1, 1])
    begin, truth = round(0.3 * len(clip.truth)), clip.truth.copy()
    centres = np.nan_to_num(truth[:, :2] + truth[:, 2:] / 2)
    truth[begin:] = np.hstack([centres - zoom / 2 * truth[:, 2:], zoom * truth[:, 2:]])[begin:]

    def frame(at):
        picture = clip.frame(at)
        if at < begin:
            return picture
        matrix = cv2.getRotationMatrix2D(centres[at], 0, zoom)
        size = picture.shape[1::-1]
        return cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    return replace(clip, frame=frame, truth=truth)


def partly_covered(clip, other):
    """On the middle 40%, a piece of another video slides over 30 to 60% of the box and stays."""
    return _covered(clip, other, 0.3, 0.6)


def wholly_covered(clip, other):
    """The same, but it hides the whole object, which then counts as absent."""
    return _covered(clip, other, 1.25, 1.25)


def _covered(clip, other, least, most):
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    depth, side = rng.uniform(least, most), rng.integers(4)
    times = np.arange(len(clip.truth))
    begin, end = round(0.3 * len(times)), round(0.7 * len(times))
    shares = depth * np.clip((times - begin + 1) / 5, 0, 1) * (times < end)
    source = other.frame(0)
    source = source[len(source) // 3 :, source.shape[1] // 3 :]

    def frame(at):
        (x, y, w, h), share = clip.truth[at], shares[at]
        if not share or np.isnan(x):
            return clip.frame(at)
        edges = np.array([x - w / 4, y - h / 4, x + 1.25 * w, y + 1.25 * h])
        edges[side] = (x, y)[side % 2] + (w, h)[side % 2] * (share if side > 1 else 1 - share)
        left, top, right, bottom = edges.round().clip(0).astype(int)
        picture = clip.frame(at).copy()
        covered = picture[top:bottom, left:right]
        rows, columns = (np.arange(n) for n in covered.shape[:2])
        covered[:] = source.take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")
        return picture

    return replace(clip, frame=frame, truth=np.where(shares[:, None] < 1, clip.truth, np.nan))


def disturbed(clips, disturb):
    """Each clip, disturbed with the pictures of one from another sequence."""
    groups = [list(group) for _, group in groupby(clips, lambda clip: clip.sequence)]
    for number, group in enumerate(groups):
        other = groups[(number + len(groups) // 3) % len(groups)][0]
        yield from (disturb(clip, other) for clip in group)
