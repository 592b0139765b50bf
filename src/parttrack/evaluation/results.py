"""The traces of an evaluation, and the scores that follow from them."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parttrack.evaluation.metrics import MEASURES, Scores, Values, average, score
from parttrack.evaluation.protocols import Protocol
from parttrack.evaluation.runs import Trace
from parttrack.evaluation.sequences import LabelledSequence


@dataclass(frozen=True, eq=False)
class Summary:
    """One tracker's results on one sequence, or on all of them."""

    by_seed: tuple[Scores, ...]
    update_seconds: Values
    errors: tuple[str, ...]

    @property
    def scores(self) -> Scores:
        """The mean over the seeds."""
        return average(self.by_seed)

    @property
    def fps(self) -> float:
        """Calls of `update` a second; NaN for saved boxes."""
        total = float(self.update_seconds.sum())
        return len(self.update_seconds) / total if total else math.nan

    def spread(self, measure: str) -> float:
        """The sample standard deviation of a measure over the seeds; NaN with only one."""
        values = [getattr(scores, measure) for scores in self.by_seed]
        return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan

    def as_json(self) -> dict[str, Any]:
        scores = self.scores
        data: dict[str, Any] = {name: _number(getattr(scores, name)) for name in MEASURES}
        data["fps"] = _number(self.fps)
        if len(self.by_seed) > 1:
            data["spread"] = {name: _number(self.spread(name)) for name in MEASURES}
        return data


@dataclass(eq=False)
class TrackerResults:
    options: dict[str, Any]
    seeds: tuple[int, ...]
    """The seeds that it ran with: only the first, if it takes none."""
    traces: dict[str, list[list[Trace]]] = field(default_factory=dict)
    """By sequence name, then seed, then start of the protocol."""
    sequences: dict[str, Summary] = field(default_factory=dict)

    def add(self, sequence: LabelledSequence, traces: list[list[Trace]]) -> None:
        every = [trace for group in traces for trace in group]
        seconds = np.concatenate([trace.seconds[1:] for trace in every])
        self.traces[sequence.name] = traces
        self.sequences[sequence.name] = Summary(
            tuple(_pooled(sequence, group) for group in traces),
            seconds[~np.isnan(seconds)],
            tuple(dict.fromkeys(trace.error for trace in every if trace.error)),
        )

    @property
    def overall(self) -> Summary:
        """Every sequence counts equally, whatever its length."""
        parts = self.sequences
        return Summary(
            tuple(map(average, zip(*(part.by_seed for part in parts.values()), strict=True))),
            np.concatenate([part.update_seconds for part in parts.values()]),
            tuple(f"{name}: {error}" for name, part in parts.items() for error in part.errors),
        )

    def as_json(self) -> dict[str, Any]:
        overall = self.overall
        return overall.as_json() | {
            "options": self.options,
            "seeds": list(self.seeds),
            "success_curve": overall.scores.success_curve.tolist(),
            "precision_curve": overall.scores.precision_curve.tolist(),
            "sequences": {
                name: part.as_json() | ({"error": " ".join(part.errors)} if part.errors else {})
                for name, part in self.sequences.items()
            },
        }


@dataclass(frozen=True, eq=False)
class Evaluation:
    protocol: Protocol
    sequences: list[LabelledSequence]
    trackers: dict[str, TrackerResults]

    @property
    def errors(self) -> list[str]:
        """A line for each sequence that a tracker did not finish."""
        return [
            f"{title} on {error}"
            for title, results in self.trackers.items()
            for error in results.overall.errors
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "protocol": str(self.protocol),
            "sequences": {
                sequence.name: {
                    "frames": len(sequence),
                    "skipped": sequence.skipped,
                    "unscored": sequence.unscored,
                }
                for sequence in self.sequences
            },
            "trackers": {title: results.as_json() for title, results in self.trackers.items()},
        }


def _pooled(sequence: LabelledSequence, traces: list[Trace]) -> Scores:
    """The frames of all the protocol's runs, scored together."""
    numbers = np.concatenate([np.arange(trace.start, len(sequence)) for trace in traces])
    boxes = np.concatenate([trace.boxes for trace in traces])
    found = np.concatenate([trace.found for trace in traces])
    known = ~np.isin(numbers, sequence.unlabelled)
    return score(boxes[known], sequence.truth[numbers[known]], found[known])


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return value if math.isfinite(value) else None
