"""Every run on one sequence, from a single pass of decoding."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.evaluation.metrics import Values
from parttrack.evaluation.protocols import Protocol, Start, starts
from parttrack.evaluation.sequences import LabelledSequence, Pixels
from parttrack.evaluation.trackers import Driver, TrackerSpec
from parttrack.pipeline.executor import explain
from parttrack.trackers.registry import create
from parttrack.trackers.warm_up import warm_up

# Trackers take turns on a few frames: few enough to bound memory and to spread changes in the
# machine's load evenly, and enough that each is timed with its own data in the cache.
_CHUNK_FRAMES = 32
_CHUNK_BYTES = 64 << 20


@dataclass(eq=False)
class Trace:
    """What one run answered on each frame from `start` on."""

    start: int
    boxes: Values
    """NaN from a crash onward."""
    found: NDArray[np.bool_]
    confidence: Values
    seconds: Values
    """The time of each call, `init` first; NaN where there was none."""
    error: str | None = None

    @classmethod
    def blank(cls, start: int, end: int, error: str | None = None) -> Trace:
        count = end - start
        boxes, seconds = np.full((count, 4), np.nan), np.full(count, np.nan)
        return cls(start, boxes, np.zeros(count, bool), np.zeros(count), seconds, error)


class SequenceJob(NamedTuple):
    """The work on one sequence: each entry is a tracker and a seed."""

    sequence: LabelledSequence
    entries: tuple[tuple[TrackerSpec, int], ...]
    protocol: Protocol
    clock: Callable[[], float] = time.perf_counter


def run_sequence(job: SequenceJob) -> list[list[Trace]]:
    """The traces of each entry, one for each start of the protocol."""
    for spec, _ in job.entries:
        if spec.is_ours:
            _warm_up(spec.name, tuple(spec.options.items()))
    runs: list[list[_TrackerRun]] = []
    for first, frames in _chunks(job.sequence.frames()):
        if not runs:
            height, width = frames[0].shape[:2]
            planned = starts(job.protocol, job.sequence.truth, (width, height))
            runs = [[_TrackerRun(job, entry, start) for start in planned] for entry in job.entries]
        for group in runs:
            for run in group:
                run.advance(first, frames)
    return [[run.trace for run in group] for group in runs]


class _TrackerRun:
    def __init__(self, job: SequenceJob, entry: tuple[TrackerSpec, int], start: Start) -> None:
        self._spec, self._seed = entry
        self._start, self._clock = start, job.clock
        self._truth = job.sequence.truth[start.frame]
        self._driver: Driver | None = None
        self.trace = Trace.blank(start.frame, len(job.sequence))

    def advance(self, first: int, frames: list[Pixels]) -> None:
        for number, pixels in enumerate(frames, first):
            if number >= self._start.frame and self.trace.error is None:
                try:
                    self._step(number - self._start.frame, pixels)
                except Exception as error:
                    self.trace.error = f"Crashed on frame {number}: {explain(error)}"

    def _step(self, index: int, pixels: Pixels) -> None:
        trace = self.trace
        driver = self._driver = self._driver or self._spec.driver(self._seed)
        image = driver.prepare(pixels)
        began = self._clock()
        output = driver.update(image) if index else driver.init(image, self._start.box)
        trace.seconds[index] = self._clock() - began
        if not index:
            trace.boxes[0], trace.found[0], trace.confidence[0] = self._truth, True, 1.0
            return
        box, found, trace.confidence[index] = driver.read(output)
        if box is None or not math.isfinite(sum(box)) or min(box.w, box.h) <= 0:
            trace.boxes[index] = trace.boxes[index - 1] if index > 1 else self._start.box
        else:
            trace.boxes[index], trace.found[index] = box, found


def _chunks(frames: Iterable[Pixels]) -> Iterator[tuple[int, list[Pixels]]]:
    """Short chunks of frames, each with the number of its first."""
    first = 0
    held: list[Pixels] = []
    for pixels in frames:
        held.append(pixels)
        if len(held) == _CHUNK_FRAMES or len(held) * pixels.nbytes >= _CHUNK_BYTES:
            yield first, held
            first += len(held)
            held.clear()
    if held:
        yield first, held


@cache
def _warm_up(name: str, options: tuple[tuple[str, Any], ...]) -> None:
    """Compile or load a tracker's kernels, its search for a lost target too, off the clock."""
    with suppress(Exception):  # the real run will report it
        warm_up(create(name, **dict(options)))
