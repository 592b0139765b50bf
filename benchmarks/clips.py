"""Many short clips cut from labelled sequences, for tuning and for the accuracy gate.

One pass over a few dozen sequences is too noisy to choose by. So each sequence gives clips that
start at several frames, run forward and backward, at full and at a third of the frame rate, from a
first box that is a little off, as a user's is.
"""

import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parttrack.evaluation.datasets import find_sequences

TUNING = ("papers", "otb", "wild", "longterm")
CONFIRMING = ("check", "davis")
FOLDER = Path(tempfile.gettempdir()) / "parttrack-clips"
FURTHER = FOLDER / "further-objects"
CLIP_FRAMES, SEQUENCE_FRAMES = 100, 450
STEPS, FAST_STEPS = (1, -3, -1, 3), (6, -6, 5, -5)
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


def cut(sequence, frames, number, length=CLIP_FRAMES, steps=STEPS):
    """Clip `number` of a sequence. It is the same on every run."""
    rng = np.random.default_rng([zlib.crc32(sequence.name.encode()), number])
    step = steps[number % len(steps)]
    order = np.arange(len(frames))[:: np.sign(step)]
    latest = max(len(order) - length * abs(step), len(order) // 4)
    start = rng.choice(np.flatnonzero(~np.isnan(sequence.truth[order[:latest], 0])))
    chosen = order[start :: abs(step)][:length]
    x, y, w, h = sequence.truth[chosen[0]]
    left, top, right, bottom = rng.normal(0, BOX_ERROR, 4) * (w, h, w, h)
    box = np.array([x + left, y + top, w + right - left, h + bottom - top])
    name = f"{sequence.name}/{chosen[0]}{step:+d}"
    return Clip(sequence.name, name, lambda at: frames[chosen[at]], sequence.truth[chosen], box)


def short_clips(data, count, length=CLIP_FRAMES, steps=STEPS):
    """`count` clips from each tuning sequence."""
    for number, sequence in enumerate(tuning_sequences(data)):
        frames = decoded(sequence)
        # Sequences begin on different kinds of clip, so that a small count still has all four.
        for extra in range(count):
            yield cut(sequence, frames, number % 4 + extra, length, steps)


def further_objects(data):
    """The model-labelled clips of `training.label_objects`, forward and backward."""
    if not FURTHER.exists():
        raise SystemExit(f"There are no labels yet. Run: python -m training.label_objects {data}")
    for sequence in tuning_sequences(data):
        for path in sorted(FURTHER.glob(f"{sequence.name}-*.npz")):
            labels = np.load(path)
            forward = decoded(sequence)[labels["order"]], labels["truth"]
            for step in (1, -1):
                frames, truth = (one[::step] for one in forward)
                name = f"{sequence.name}/{path.stem}{step:+d}"
                yield Clip(sequence.name, name, frames.__getitem__, truth, truth[0])


def whole_sequences(data, folders):
    """One pass over each sequence, from its true first box."""
    for sequence in sequences(data, folders):
        frames = list(sequence.frames())
        yield Clip(
            sequence.name, sequence.name, frames.__getitem__, sequence.truth, sequence.truth[0]
        )
