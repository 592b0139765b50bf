"""One object's motion for the page's plot, which is that of the exported table."""

import csv
import tempfile
from pathlib import Path
from typing import Any

from parttrack.media.frames import Source
from parttrack.ui.export_options import page_remarks, with_controls
from parttrack.ui.export_request import ExportRequest
from parttrack.ui.tracking import Snapshot

_PLOTTED = "cx", "cy", "speed"


def motion_of(id: int, source: Source, track: Snapshot) -> dict[str, Any]:
    """A list for each plotted column, with a value or None for every frame; and the remarks."""
    columns: dict[str, list[float | None]] = {name: [None] * source.count() for name in _PLOTTED}
    with tempfile.TemporaryDirectory(prefix="parttrack-") as folder:
        path = Path(folder, "motion.csv")
        try:
            remarks = ExportRequest("motion", ids=[id]).make(source, *track, path, lambda *_: None)
        except ValueError as error:
            return {"columns": None, "remarks": [with_controls(str(error))]}
        with path.open(encoding="utf-8-sig", newline="") as file:
            for line in csv.DictReader(file):
                for name, values in columns.items():
                    values[int(line["frame"])] = float(line[name]) if line[name] else None
    return {"columns": columns, "remarks": page_remarks(remarks)}
