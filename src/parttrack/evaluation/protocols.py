"""Where and from which box each run starts, after Wu, Lim and Yang, "Object Tracking Benchmark"."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.geometry import Box

_TEMPORAL_RUNS = 20
_SHORTEST_RUN = 20
_SCALES = (0.8, 0.9, 1.1, 1.2)


class Protocol(StrEnum):
    OPE = "ope"
    """One pass from the first labelled frame."""
    TRE = "tre"
    """Temporal robustness: 20 runs from evenly spaced frames."""
    SRE = "sre"
    """Spatial robustness: 12 runs from shifted and rescaled first boxes."""


class Start(NamedTuple):
    frame: int
    box: Box


def starts(protocol: Protocol, truth: NDArray[np.float64], size: tuple[int, int]) -> list[Start]:
    """The runs that `protocol` makes on a sequence whose frames are `size` (width, height)."""
    boxes = {frame: Box(*row) for frame, row in enumerate(truth.tolist()) if not math.isnan(row[0])}
    first = min(boxes)
    if protocol is Protocol.OPE:
        return [Start(first, boxes[first])]
    if protocol is Protocol.SRE:
        return [Start(first, _on_pixels(box).clipped(*size)) for box in _perturbed(boxes[first])]
    eligible = [frame for frame in boxes if frame <= len(truth) - _SHORTEST_RUN] or [first]
    picks = np.unique(np.linspace(0, len(eligible) - 1, _TEMPORAL_RUNS).astype(int))
    return [Start(eligible[pick], boxes[eligible[pick]]) for pick in picks]


def _perturbed(box: Box) -> list[Box]:
    x, y, w, h = box
    dx, dy = math.ceil(w / 10), math.ceil(h / 10)
    shifted = [box.shifted(*step) for step in ((-dx, 0), (dx, 0), (0, -dy), (0, dy))]
    stretched = [
        Box(x - left * w / 10, y - up * h / 10, w + w / 10, h + h / 10)
        for up in (1, 0)
        for left in (1, 0)
    ]
    return shifted + stretched + [box.scaled(scale) for scale in _SCALES]


def _on_pixels(box: Box) -> Box:
    """Halves round up, as the benchmark's 1-based boxes do in MATLAB; `round` goes to even."""
    return Box(*(float(math.floor(number + 0.5)) for number in box))
