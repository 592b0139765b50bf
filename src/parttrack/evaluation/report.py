"""One self-contained HTML page: curves, tables, overlap over time, and where trackers failed."""

import base64
import io
from importlib.resources import files
from itertools import cycle
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure
from PIL import Image

from parttrack.evaluation import table
from parttrack.evaluation.metrics import (
    ERROR_THRESHOLDS,
    OVERLAP_THRESHOLDS,
    Values,
    is_box,
    overlaps,
)
from parttrack.evaluation.results import Evaluation
from parttrack.evaluation.runs import Trace
from parttrack.evaluation.sequences import LabelledSequence, Pixels
from parttrack.geometry import Box

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a4fb5", "#777777")
_DASHES = ("solid", "dashed", "dotted")
_FAILED_OVERLAP = 0.2
_TIMELINE_POINTS = 600
_PICTURE_SIZE = (288, 216)


def render_report(evaluation: Evaluation) -> str:
    """The page. Sequences on which a tracker failed are read again, for the pictures."""
    ranked = table.ranking(evaluation)
    styles = cycle([(colour, dash) for dash in _DASHES for colour in _COLOURS])
    pens = {title: next(styles) for title in ranked}
    scores = {pens[title]: summary.scores for title, summary in ranked.items()}
    success = [(pen, one.success_curve) for pen, one in scores.items()]
    precision = [(pen, one.precision_curve) for pen, one in scores.items()]
    template = files("parttrack.evaluation").joinpath("report.html").read_text("utf-8")
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return pages.from_string(template).render(
        evaluation=evaluation,
        table=table,
        ranked=ranked,
        pens=pens,
        success=_plot(OVERLAP_THRESHOLDS, success, "Overlap threshold", "Success rate"),
        precision=_plot(ERROR_THRESHOLDS, precision, "Centre error threshold (px)", "Precision"),
        details=[_details(evaluation, sequence, list(ranked)) for sequence in evaluation.sequences],
        failed_overlap=_FAILED_OVERLAP,
        picture_size=_PICTURE_SIZE,
    )


def failure_frame(trace: Trace, truth: Values) -> int | None:
    """The first frame of the longest stretch on which the run is off a visible target."""
    scored = np.flatnonzero(is_box(truth[trace.start :]) & is_box(trace.boxes))
    off = overlaps(trace.boxes, truth[trace.start :])[scored] < _FAILED_OVERLAP
    edges = np.flatnonzero(np.diff(off, prepend=False, append=False))
    if not edges.size:
        return None
    begins, ends = edges[::2], edges[1::2]
    return trace.start + int(scored[begins[np.argmax(ends - begins)]])


def _details(evaluation: Evaluation, sequence: LabelledSequence, titles: list[str]) -> Any:
    """What the page shows of one sequence, from each tracker's first run."""
    traces = {title: evaluation.trackers[title].traces[sequence.name][0][0] for title in titles}
    failures = {title: failure_frame(trace, sequence.truth) for title, trace in traces.items()}
    wanted = {number for number in failures.values() if number is not None}
    frames = sequence.frames_at(wanted)
    pictures = []
    for title, number in failures.items():
        if number is not None:
            index = number - traces[title].start
            boxes = Box(*sequence.truth[number]), Box(*traces[title].boxes[index])
            lost = not traces[title].found[index]
            caption = {"title": title, "frame": number, "lost": lost}
            pictures.append(caption | _picture(frames[number], *boxes))
    return {
        "sequence": sequence,
        "summaries": {
            title: evaluation.trackers[title].sequences[sequence.name] for title in titles
        },
        "lines": {title: _timeline(trace, sequence.truth) for title, trace in traces.items()},
        "pictures": pictures,
    }


def _timeline(trace: Trace, truth: Values) -> str:
    """Overlap over time as an SVG path, 1000 by 100, broken where the target is absent."""
    numbers = trace.start + np.flatnonzero(is_box(truth[trace.start :]))
    overlap = overlaps(trace.boxes[numbers - trace.start], truth[numbers])
    steps, last = [], -np.inf
    for group in np.array_split(np.arange(len(numbers)), min(len(numbers), _TIMELINE_POINTS)):
        x = 1000 * numbers[group].mean() / max(len(truth) - 1, 1)
        point = f"{x:.1f} {100 - 100 * overlap[group].mean():.0f}"
        steps.append(f"L{point}" if numbers[group[0]] == last + 1 else f"M{point}h.5")
        last = numbers[group[-1]]
    return "".join(steps)


def _picture(pixels: Pixels, truth: Box, answer: Box) -> dict[str, Any]:
    """A close view of both boxes, and where they lie in it."""
    corners = np.array([truth.corners, answer.corners]).reshape(-1, 2)
    low, high = corners.min(axis=0), corners.max(axis=0)
    whole, shown = np.array(pixels.shape[1::-1]), np.array(_PICTURE_SIZE)
    scale = min(max(1.6 * ((high - low) / shown).max(), 0.5), (whole / shown).max())
    size = shown * scale
    slack = whole - size
    corner = np.where(slack < 0, slack / 2, np.clip((low + high - size) / 2, 0, np.abs(slack)))
    view = Image.fromarray(pixels).crop((*corner.tolist(), *(corner + size).tolist()))
    encoded = io.BytesIO()
    view.resize(_PICTURE_SIZE).save(encoded, "JPEG", quality=80)
    placed = [np.round(np.array(box.shifted(*-corner)) / scale, 1) for box in (truth, answer)]
    return {"uri": _data_uri("image/jpeg", encoded), "truth": placed[0], "answer": placed[1]}


def _plot(
    thresholds: Any, curves: list[tuple[tuple[str, str], Values]], across: str, up: str
) -> str:
    figure = Figure(figsize=(5, 3.6), layout="constrained")
    axes = figure.subplots()
    for (colour, dash), curve in reversed(curves):
        axes.plot(thresholds, curve, color=colour, linestyle=dash, linewidth=2, clip_on=False)
    axes.set(xlabel=across, ylabel=up, xlim=(0, thresholds[-1]), ylim=(0, 1))
    axes.grid(color="#e4e6ea")
    axes.spines[["top", "right"]].set_visible(False)
    encoded = io.BytesIO()
    figure.savefig(encoded, format="svg")
    return _data_uri("image/svg+xml", encoded)


def _data_uri(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
