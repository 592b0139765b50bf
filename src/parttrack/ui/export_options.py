"""The files that the page can make from a track."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import parttrack
from parttrack.io.rows import Row
from parttrack.io.track_files import write_track
from parttrack.io.track_table import Progress
from parttrack.media.frames import Source


class ExportOption(NamedTuple):
    title: str
    summary: str
    suffix: str
    asks: tuple[str, ...] = ()
    """The fields of `ExportRequest` that apply to it."""


_EXPORTS = {
    "cvat": ("Go on labelling there.", ()),
    "mot": ("For multi-object tracking tools.", ()),
    "yolo": ("Images and labels, zipped.", ("every",)),
    "otb": ("For benchmark toolkits.", ("id",)),
    "jsonl": ("The rows, for programs.", ()),
    "motion": ("Smoothed, from true times.", ("scale", "relative_to")),
}


def export_options() -> dict[str, ExportOption]:
    from parttrack.exporting import FORMATS

    exports = {}
    for name, kind in FORMATS.items():
        summary, asks = _EXPORTS.get(name, ("", ()))
        exports[name] = ExportOption(kind.summary, summary, kind.suffix, asks)
    return {
        "track": ExportOption("Track", "Every box and state, as CSV.", ".csv"),
        "partial": ExportOption("Track so far", "The same, with no wait.", ".csv"),
        **exports,
        "boxes": ExportOption("Video with boxes", "With labels and trails.", ".mp4"),
        "blur": ExportOption("Blurred video", "Hides every object.", ".mp4"),
        "follow": ExportOption(
            "Following crop", "A steady view of one object.", ".mp4", ("id", "width", "height")
        ),
    }


@dataclass(frozen=True)
class ExportRequest:
    """A name from `export_options`, with the options of `export` or `render` for it."""

    product: str
    id: int | None = None
    every: int | None = None
    scale: float | None = None
    relative_to: int | None = None
    width: int = 0
    height: int = 0

    def file_name(self, source: Source) -> str:
        products = export_options()
        if self.product not in products:
            raise ValueError(f"The product must be one of {', '.join(products)}.")
        return f"{Path(source.name).absolute().stem}.{self.product}{products[self.product].suffix}"

    def make(
        self, source: Source, rows: Iterable[Row], path: Path, progress: Progress
    ) -> list[str]:
        """Write the file, and return what the user should know about it."""
        from parttrack.exporting import FORMATS

        ids = () if self.id is None else (self.id,)
        if self.product in ("track", "partial"):
            write_track(path, rows)
            return []
        if self.product in FORMATS:
            return parttrack.export(
                source,
                rows,
                self.product,
                path,
                every=self.every,
                scale=self.scale,
                relative_to=self.relative_to,
                ids=ids,
                progress=progress,
            )
        follow = (self.width, self.height) if self.product == "follow" else None
        blur = self.product == "blur"
        return parttrack.render(
            source, rows, path, blur=blur, follow=follow, ids=ids, progress=progress
        )
