"""Folders of saved boxes: one file a sequence, in the coordinates of that sequence's dataset."""

from pathlib import Path

import numpy as np

from parttrack.evaluation.labels import has_frame_column, read_flags, read_regions
from parttrack.evaluation.metrics import Values, is_box
from parttrack.evaluation.runs import Trace
from parttrack.evaluation.sequences import LabelledSequence
from parttrack.io.outputs import atomic_output
from parttrack.io.track_files import read_track


def load_trace(folder: Path, sequence: LabelledSequence) -> Trace:
    """The saved run. A sequence without a file counts as failed; a faulty file raises."""
    name, start = sequence.name, sequence.first_box
    names = (f"{name}.txt", f"{name}/{name}_001.txt", f"{name}.csv")
    path = next((folder / one for one in names if (folder / one).is_file()), None)
    if path is None:
        return Trace.blank(start, len(sequence), f"There is no {folder / names[0]}.")
    if has_frame_column(path):
        boxes = _track_boxes(path, sequence)
    else:
        boxes = read_regions(path, shapes=True) - _offset(sequence)
    if len(boxes) != len(sequence):
        raise ValueError(f"{name} has {len(sequence)} frames, but {path} has {len(boxes)} boxes.")
    boxes[start] = sequence.truth[start]
    found = is_box(boxes)
    latest = np.maximum.accumulate(np.where(found, np.arange(len(boxes)), 0))
    if _lost_file(path).exists():
        found &= read_flags(_lost_file(path), len(boxes)) == 0
    found = found[start:]
    return Trace(
        start, boxes[latest[start:]], found, found.astype(float), np.full(len(found), np.nan)
    )


def save_trace(folder: Path, sequence: LabelledSequence, trace: Trace) -> None:
    """Write a box for every frame, as other toolkits need, and the lost frames beside them."""
    path = folder / f"{sequence.name}.txt"
    if trace.error:  # an earlier run's boxes must not pass for this one's
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    boxes = np.vstack([np.full((trace.start, 4), np.nan), trace.boxes + _offset(sequence)])
    lost = np.pad(~trace.found, (trace.start, 0), constant_values=True)
    for file, values, form in ((path, boxes, "%.4f"), (_lost_file(path), lost, "%d")):
        with atomic_output(file) as scratch:
            np.savetxt(scratch, values, form, ",")


def _track_boxes(path: Path, sequence: LabelledSequence) -> Values:
    boxes = np.full((len(sequence), 4), np.nan)
    identities = set()
    for row in read_track(path):
        identities.add(row.id)
        if row.box and 0 <= row.frame - sequence.skipped < len(boxes):
            boxes[row.frame - sequence.skipped] = row.box
    if len(identities) != 1:
        raise ValueError(f"{path} must hold one object's track, not {len(identities)}.")
    return boxes


def _offset(sequence: LabelledSequence) -> tuple[int, ...]:
    return sequence.origin, sequence.origin, 0, 0


def _lost_file(path: Path) -> Path:
    return path.with_suffix(".lost")
