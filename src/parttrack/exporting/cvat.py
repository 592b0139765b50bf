"""CVAT 1.1: for video or, where CVAT may put the frames in another order, for images."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from parttrack.exporting.job import ExportJob
from parttrack.io.track_table import OCCLUDED, RowArray, TrackTable, tuples
from parttrack.media.images import ImageSource

_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def lines(job: ExportJob) -> Iterator[str]:
    track, source = job.track, job.track.source
    rows = track.visible()
    names = list(dict.fromkeys(map(track.class_name, np.unique(rows["label"]).tolist())))
    if names:
        job.remarks.append(f"The CVAT task needs these labels: {', '.join(names)}.")
    files = [file.name for file in source.files] if isinstance(source, ImageSource) else []
    if files == sorted(files):
        yield _heading(track, names, "interpolation")
        yield from _tracks(track, rows)
    else:
        job.remarks.append(
            "CVAT may sort these images in another order, so each box is tied to its image's name, "
            "and objects are groups. For tracks, pad the names' numbers with zeros."
        )
        yield _heading(track, names, "annotation")
        yield from _images(track, rows, files, job.id_shift("In CVAT, group 0 is no group"))
    yield "</annotations>\n"


def _tracks(track: TrackTable, rows: RowArray) -> Iterator[str]:
    spare_ids, previous = count(track.ids[-1] + 1), None
    for own in _by_object_and_label(rows):
        id, label = own["id"][0], _text(track.class_name(own["label"][0]))
        yield f'  <track id="{next(spare_ids) if id == previous else id}" label="{label}"'
        yield ' source="auto">\n'
        yield from _boxes(own, track.source.count())
        yield "  </track>\n"
        previous = id


def _images(track: TrackTable, rows: RowArray, files: list[str], shift: int) -> Iterator[str]:
    """CVAT finds an image by its name and, failing that, by its place in its default order."""
    size = f'width="{track.source.width}" height="{track.source.height}"'
    by_frame = np.split(rows, np.searchsorted(rows["frame"], np.arange(1, len(files))))
    for place, frame in enumerate(sorted(range(len(files)), key=files.__getitem__)):
        yield f'  <image id="{place}" name="{_text(files[frame])}" {size}>\n'
        for id, label, *shape in tuples(by_frame[frame], "id label x y w h state"):
            name = _text(track.class_name(label))
            yield f'    <box label="{name}" source="auto" group_id="{id + shift}" {_shape(*shape)}'
        yield "  </image>\n"


def _by_object_and_label(rows: RowArray) -> list[RowArray]:
    """A CVAT track has one label, so an object that changes its label becomes several."""
    rows = rows[np.argsort(rows["id"], kind="stable")]
    changes = (np.diff(rows["id"]) != 0) | (np.diff(rows["label"]) != 0)
    return np.split(rows, np.flatnonzero(changes) + 1) if len(rows) else []


def _boxes(rows: RowArray, frames: int) -> Iterator[str]:
    # CVAT drops boxes that are not keyframes, and carries a box on until one says "outside".
    ends = np.diff(rows["frame"], append=frames) > 1
    for (frame, *shape), ends_here in zip(
        tuples(rows, "frame x y w h state"), tuples(ends), strict=True
    ):
        rest = _shape(*shape)
        yield f'    <box frame="{frame}" keyframe="1" outside="0" {rest}'
        if ends_here:
            yield f'    <box frame="{frame + 1}" keyframe="1" outside="1" {rest}'


def _shape(x: float, y: float, w: float, h: float, state: int) -> str:
    return (
        f'occluded="{int(state == OCCLUDED)}" xtl="{x:.4f}" ytl="{y:.4f}" '
        f'xbr="{x + w:.4f}" ybr="{y + h:.4f}" z_order="0"/>\n'
    )


def _heading(track: TrackTable, names: list[str], mode: str) -> str:
    source = track.source
    labels = "".join(
        f"        <label><name>{_text(name)}</name><attributes/></label>\n" for name in names
    )
    return f"""\
<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <name>{_text(Path(source.name).name)}</name>
      <size>{source.count()}</size>
      <mode>{mode}</mode>
      <start_frame>0</start_frame>
      <stop_frame>{source.count() - 1}</stop_frame>
      <labels>
{labels}      </labels>
      <original_size><width>{source.width}</width><height>{source.height}</height></original_size>
    </task>
  </meta>
"""


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", text), {'"': "&quot;"})
