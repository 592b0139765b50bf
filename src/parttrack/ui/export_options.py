"""The files that the page can make from a track, and the controls that each has."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from parttrack.exporting import FORMATS


class Control(NamedTuple):
    title: str
    kind: Literal["object", "objects", "angle", "count", "number", "size", "switch", "text"]
    default: str = ""
    """For objects, which are chosen at first: "all", "selected" or none. Else a hint."""


CONTROLS = {
    "ids": Control("Objects", "objects", "all"),
    "id": Control("Object", "object", "selected"),
    "follow": Control("Follow", "object", "selected"),
    "still": Control("Hold still", "objects", "selected"),
    "blur": Control("Hide", "objects", "all"),
    "hide": Control("Hide", "objects"),
    "size": Control("Size", "size"),
    "stabilise": Control("Cancel the shake", "switch"),
    "margin": Control("Margin of the cover", "number", "0.5"),
    "mute": Control("Without sound", "switch"),
    "every": Control("Every nth frame", "count", "1"),
    "boxes_only": Control("Boxes only", "switch"),
    "scale": Control("Length of a pixel", "number", "as 4.5/90"),
    "unit": Control("Name of the unit", "text", "as m"),
    "fps": Control("Frame rate", "number", "as recorded"),
    "relative_to": Control("Relative to", "object"),
    "smooth": Control("Frames to smooth over", "count", "9"),
    "angle": Control("Angle at the middle one", "angle"),
}
"""By the field of `ExportRequest` or `Calibration` that each sets."""


class ExportOption(NamedTuple):
    group: str
    title: str
    summary: str
    suffix: str
    asks: tuple[str, ...] = ()
    """Its `CONTROLS`."""
    needs_masks: bool = False


def _format(name: str, summary: str, *asks: str) -> ExportOption:
    kind = FORMATS[name]
    asks = (*(asks or ["ids"]), *(option for option in kind.options if option in CONTROLS))
    return ExportOption("Labels", kind.summary, summary, kind.suffix, asks, kind.needs_masks)


def _video(title: str, summary: str, *asks: str, needs_masks: bool = False) -> ExportOption:
    return ExportOption("Video", title, summary, ".mp4", (*asks, "margin", "mute"), needs_masks)


_SUMMARIES = {
    "cvat": "For going on with the labelling in CVAT.",
    "mot": "A tracker's result, for multi-object tracking tools.",
    "mot-gt": "Ground truth, for multi-object tracking tools.",
    "yolo": "Images and their boxes, zipped.",
    "yolo-seg": "Images and each object's outline, zipped.",
    "yolo-obb": "Images and the least rotated rectangle round each object, zipped.",
    "masks": "An image for each frame, whose values are the ids, zipped.",
    "coco": "Images and one JSON file with boxes, masks and track ids, zipped.",
    "jsonl": "The track's rows, for programs.",
}
_MOTION = ("ids", "scale", "unit", "fps", "relative_to", "smooth", "angle")

PRODUCTS = {
    "track": ExportOption("Data", "Track", "Every box and state, as CSV.", ".csv"),
    "partial": ExportOption("Data", "Track so far", "The rows that there are now.", ".csv"),
    "motion": ExportOption(
        "Data", FORMATS["motion"].summary, "A table, smoothed, from true times.", ".csv", _MOTION
    ),
    "plot": ExportOption(
        "Data", "Plot of the motion", "The path, position, speed and acceleration.", ".png", _MOTION
    ),
    **{name: _format(name, _SUMMARIES.get(name, "")) for name in FORMATS if name != "motion"},
    "otb": _format("otb", "One object, for benchmark toolkits.", "id"),
    "boxes": ExportOption(
        "Video", "With boxes", "With labels and trails.", ".mp4", ("ids", "mute")
    ),
    "outline": _video(
        "With outlines", "Each object's mask, to check by eye.", "ids", "hide", needs_masks=True
    ),
    "blur": _video("Blurred", "Hides objects, also while they are lost.", "blur"),
    "follow": _video(
        "Following crop", "Keeps one object in view.", "follow", "size", "stabilise", "hide"
    ),
    "stabilise": _video(
        "Stabilised", "One fixed object cancels shift, and two also roll and zoom.", "still", "hide"
    ),
}

_TITLES_OF_FLAGS = {name.replace("_", "-"): control.title for name, control in CONTROLS.items()} | {
    "id": CONTROLS["ids"].title,
    "backward": "Backward too",
    "landmark": "Real position",
    "follow": PRODUCTS["follow"].title,
    "stabilise": PRODUCTS["stabilise"].title,
    "outline": PRODUCTS["outline"].title,
}
_FLAG = re.compile(r"(?<![\w/.-])--([a-z]+(?:-[a-z]+)*)(?: WxH)?")


def with_controls(message: str) -> str:
    """A message of the library, with each of the commands' flags as the page's control."""

    def title(flag: re.Match[str]) -> str:
        return f"“{_TITLES_OF_FLAGS[flag[1]]}”" if flag[1] in _TITLES_OF_FLAGS else flag[0]

    return _FLAG.sub(title, message)


def page_remarks(remarks: Iterable[str]) -> list[str]:
    """The library's remarks, without the advice about flags that the page has no control for."""
    return [line for line in map(with_controls, remarks) if not _FLAG.search(line)]
