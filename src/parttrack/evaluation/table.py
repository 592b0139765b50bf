"""The figures of an evaluation as text, for the terminal and the report alike."""

import math
from collections.abc import Mapping

from parttrack.evaluation.results import Evaluation, Summary

HEADINGS = {
    "auc": "AUC",
    "precision": "Prec.",
    "norm_precision": "Norm.",
    "cle": "CLE",
    "cdr": "CDR",
    "lt_precision": "LT P",
    "lt_recall": "LT R",
    "lt_f": "LT F",
    "fps": "FPS",
}
_DECIMALS = {"cle": 1, "fps": 0}


def figure(summary: Summary, measure: str) -> str:
    """One measure, with its spread if there were several seeds."""
    if measure == "fps":
        value, spread = summary.fps, math.nan
    else:
        value, spread = getattr(summary.scores, measure), summary.spread(measure)
    if math.isnan(value):
        return "-"
    decimals = _DECIMALS.get(measure, 3)
    return f"{value:.{decimals}f}" + ("" if math.isnan(spread) else f" ±{spread:.{decimals}f}")


def ranking(evaluation: Evaluation) -> dict[str, Summary]:
    """Each tracker's overall results, the best AUC first."""
    overall = {title: results.overall for title, results in evaluation.trackers.items()}
    return dict(sorted(overall.items(), key=lambda item: -item[1].scores.auc))


def caption(evaluation: Evaluation) -> str:
    sequences = evaluation.sequences
    seeds = max((results.seeds for results in evaluation.trackers.values()), key=len)
    unscored = sum(sequence.unscored for sequence in sequences)
    return (
        f"{evaluation.protocol.upper()} on {len(sequences)} sequence{'s' * (len(sequences) > 1)}, "
        f"{sum(map(len, sequences)):,} frames"
        + (f" ({unscored:,} without a true box)" if unscored else "")
        + f", seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"
    )


def markdown(heading: str, summaries: Mapping[str, Summary]) -> str:
    """A row for each summary, aligned to read well on a terminal too."""
    rows = [[heading, *HEADINGS.values()]]
    for name, summary in summaries.items():
        marked = f"{name} ({len(summary.errors)} failed)" if summary.errors else name
        rows.append([marked, *(figure(summary, measure) for measure in HEADINGS)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    return "\n".join(
        " | ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)])
        for name, *cells in rows
    )
