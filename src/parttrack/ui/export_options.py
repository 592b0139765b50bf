"""The files that the page can make from a track."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from parttrack.io.rows import Row
from parttrack.io.track_files import write_track
from parttrack.media.frames import Source

Progress: TypeAlias = Callable[[int, int | None], None]


class Product(NamedTuple):
    title: str
    summary: str
    suffix: str
    asks: tuple[str, ...] = ()
    """The fields of `Order` that apply to it."""


_EXPORTS = {
    "cvat": ("Go on labelling there.", ()),
    "mot": ("For multi-object tracking tools.", ()),
    "yolo": ("Images and labels, zipped.", ("every",)),
    "otb": ("For benchmark toolkits.", ("id",)),
    "jsonl": ("The rows, for programs.", ()),
    "motion": ("Smoothed, from true times.", ("scale", "relative_to")),
}


def catalogue() -> dict[str, Product]:
    from parttrack.exporting import FORMATS

    exports = {}
    for name, kind in FORMATS.items():
        summary, asks = _EXPORTS.get(name, ("", ()))
        exports[name] = Product(kind.summary, summary, kind.suffix, asks)
    return {
        "track": Product("Track", "Every box and state, as CSV.", ".csv"),
        "partial": Product("Track so far", "The same, with no wait.", ".csv"),
        **exports,
        "boxes": Product("Video with boxes", "With labels and trails.", ".mp4"),
        "blur": Product("Blurred video", "Hides every object.", ".mp4"),
        "follow": Product(
            "Following crop", "A steady view of one object.", ".mp4", ("id", "width", "height")
        ),
    }


@dataclass(frozen=True)
class Order:
    """A product by its name in `catalogue`, and the options of `export` or `render` for it."""

    product: str
    id: int | None = None
    every: int | None = None
    scale: float | None = None
    relative_to: int | None = None
    width: int = 0
    height: int = 0

    def file_name(self, source: Source) -> str:
        products = catalogue()
        if self.product not in products:
            raise ValueError(f"The product must be one of {', '.join(products)}.")
        return f"{Path(source.name).absolute().stem}.{self.product}{products[self.product].suffix}"

    def make(self, source: Source, rows: Iterable[Row], path: Path, told: Progress) -> list[str]:
        """Write the file, and return what the user should know about it."""
        from parttrack.exporting import FORMATS, export_track
        from parttrack.rendering import render_track

        ids = () if self.id is None else (self.id,)
        if self.product in ("track", "partial"):
            write_track(path, rows)
            return []
        if self.product in FORMATS:
            return export_track(
                source,
                rows,
                self.product,
                path,
                every=self.every,
                scale=self.scale,
                relative_to=self.relative_to,
                ids=ids,
                progress=told,
            )
        follow = (self.width, self.height) if self.product == "follow" else None
        blur = self.product == "blur"
        return render_track(source, rows, path, blur=blur, follow=follow, ids=ids, progress=told)
