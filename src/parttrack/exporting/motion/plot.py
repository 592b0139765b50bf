"""The path, and position, speed and acceleration against time."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from parttrack.arrays import Doubles
from parttrack.exporting.motion.measurement import Measurement
from parttrack.io.outputs import atomic_output

_MAX_IN_LEGEND = 10
_MAX_DOTTED_ROWS = 300
_LONGEST_TITLE = 40
_DASHES = "-", "--"


def save_plot(measured: Measurement, path: Path) -> None:
    figure = draw_plot(measured)
    with atomic_output(path) as draft:
        figure.savefig(draft, dpi=130)


def draw_plot(measured: Measurement) -> Figure:
    unit = _literal(measured.unit)
    panels = {
        f"Position ({unit})": ("cx", "cy"),
        f"Speed ({unit}/s)": ("speed",),
        f"Acceleration ({unit}/s²)": ("ax", "ay"),
    }
    if "angle" in measured.columns:
        panels |= {"Angle (°)": ("angle",), "Angular velocity (°/s)": ("angular_velocity",)}
    height = (len(panels) + 1) // 2
    figure = Figure(figsize=(11, 3.8 * height), layout="constrained")
    path, *others = figure.subplots(height, 2).flat
    _draw_path(path, measured, unit)
    for axes, (title, names) in zip(others, panels.items(), strict=True):
        _draw_series(axes, measured, names)
        axes.set(xlabel="Time (s)", ylabel=title)
        axes.sharex(others[0])
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    return figure


def _draw_path(axes: Axes, measured: Measurement, unit: str) -> None:
    for number, (title, (x, y)) in enumerate(_by_object(measured, "cx", "cy")):
        dots = "." if len(x) <= _MAX_DOTTED_ROWS else ""
        axes.plot(x, y, color=f"C{number}", marker=dots, label=_literal(title[:_LONGEST_TITLE]))
    axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})")
    axes.set_aspect("equal", adjustable="datalim")
    axes.yaxis.set_inverted(not measured.y_is_up)
    axes.legend(
        handles=axes.lines[:_MAX_IN_LEGEND],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=2,
        frameon=False,
    )


def _draw_series(axes: Axes, measured: Measurement, names: tuple[str, ...]) -> None:
    for number, (_, (times, *series)) in enumerate(_by_object(measured, "time", *names)):
        dots = "." if len(times) <= _MAX_DOTTED_ROWS else ""
        for values, dashes in zip(series, _DASHES, strict=False):
            axes.plot(times, values, dashes, color=f"C{number}", marker=dots, markersize=3)
    if len(names) > 1:
        axes.legend(
            axes.lines[:2], "xy", loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False
        )


def _by_object(measured: Measurement, *names: str) -> list[tuple[str, list[Doubles]]]:
    """Each object's title and columns, with NaN where rows are missing, so that lines break."""
    track = measured.track
    columns, found = measured.columns | {"time": track.table["time"]}, []
    for indices in track.indices_by_object():
        gaps = np.flatnonzero(np.diff(track.table["frame"][indices]) > 1) + 1
        broken = [np.insert(columns[name][indices], gaps, np.nan) for name in names]
        found.append((track.title(track.table[indices[:1]]), broken))
    return found


def _literal(text: str) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")
