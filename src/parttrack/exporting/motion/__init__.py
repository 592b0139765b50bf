"""Positions, speeds, accelerations and angles, as a table and as a plot."""

import math
from collections.abc import Iterator

import numpy as np

from parttrack.exporting.job import ExportJob
from parttrack.exporting.motion.measurement import measure
from parttrack.io.tables import spreadsheet_text
from parttrack.io.track_files import as_csv
from parttrack.io.track_table import STATES, tuples

_BEFORE_STATE = ("cx", "cy", "vx", "vy", "speed")


def lines(job: ExportJob) -> Iterator[str]:
    measured = measure(job)
    later = [name for name in measured.columns if name not in _BEFORE_STATE]
    values = np.column_stack([measured.columns[name] for name in (*_BEFORE_STATE, *later)])
    labels = [as_csv([(spreadsheet_text(label), "")])[:-2] for label in job.track.labels]
    digits = 4 + max(0, -math.floor(math.log10(measured.pixel)))  # as fine as the track's pixels
    cells = ",".join(
        [f"%.{digits}f"] * len(_BEFORE_STATE) + ["%s,%s"] + [f"%.{digits}f"] * len(later)
    )
    yield ",".join(["frame,time,id,label", *_BEFORE_STATE, "at_edge,state", *later]) + "\n"
    for (frame, time, id, label, state), at_edge, numbers in zip(
        tuples(measured.track.table, "frame time id label state"),
        tuples(measured.at_edge),
        tuples(values),
        strict=True,
    ):
        flag = "" if math.isnan(numbers[0]) else int(at_edge)
        numbers[len(_BEFORE_STATE) : len(_BEFORE_STATE)] = flag, STATES[state]
        text = (cells % tuple(numbers)).replace("nan", "")
        yield f"{frame},{time:.6f},{id},{labels[label]},{text}\n"
    if job.options.plot:
        from parttrack.exporting.motion.plot import save_plot  # Matplotlib is slow to import

        save_plot(measured, job.options.plot)
        job.remarks.append(f"The plot is in {job.options.plot}.")
