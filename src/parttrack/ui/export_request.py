"""One order from the Export dialog, as a call of the library."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import parttrack
from parttrack.io.rows import Row
from parttrack.io.track_files import write_track
from parttrack.io.track_table import Progress
from parttrack.media.frames import Source
from parttrack.text import object_title
from parttrack.ui.edits import Annotations, Calibration
from parttrack.ui.export_options import CONTROLS, PRODUCTS, ExportOption
from parttrack.ui.tracker_choices import tracker_title


@dataclass(frozen=True)
class ExportRequest:
    """A name from `PRODUCTS`, and the values of its controls."""

    product: str
    ids: Sequence[int] | None = None
    id: int | None = None
    follow: int | None = None
    still: Sequence[int] | None = None
    blur: Sequence[int] | None = None
    hide: Sequence[int] | None = None
    size: Sequence[int] | None = None
    stabilise: bool | None = None
    margin: float | None = None
    mute: bool | None = None
    every: int | None = None
    boxes_only: bool | None = None
    relative_to: int | None = None
    unit: str | None = None
    smooth: int | None = None
    angle: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if self.product not in PRODUCTS:
            raise ValueError(f"The product must be one of {', '.join(PRODUCTS)}.")
        for name, value in self._given().items():
            if name not in self.option.asks:
                raise ValueError(f"{self.option.title} has no “{CONTROLS[name].title}”.")
            # The library would take no object to mean all of them.
            if name in ("ids", "still", "blur") and not value:
                raise ValueError(f"Choose at least one object under “{CONTROLS[name].title}”.")
        if self.product == "follow" and self.size is None:
            raise ValueError(f"{self.option.title} needs a “{CONTROLS['size'].title}”.")

    @property
    def option(self) -> ExportOption:
        return PRODUCTS[self.product]

    @property
    def measures(self) -> bool:
        return "scale" in self.option.asks

    @property
    def needs_masks(self) -> bool:
        return self.option.needs_masks and not self.boxes_only

    @property
    def chosen(self) -> Sequence[int]:
        """The objects that the file is about; none for all."""
        single = self.follow if self.id is None else self.id
        return (self.ids or self.still or self.blur or ()) if single is None else (single,)

    def file_name(self, source: Source) -> str:
        path = Path(source.name).absolute()
        return f"{path.name if path.is_dir() else path.stem}.{self.product}{self.option.suffix}"

    def settings(self, annotations: Annotations) -> list[str]:
        """All that decides the file besides the keyframes, in the page's words."""
        given = self._given()
        if self.measures:
            given |= calibration_arguments(annotations.calibration)
        lines = [
            f"{CONTROLS[name].title}: {_shown(name, given[name], annotations)}"
            for name in self.option.asks
            if name in given and given[name] not in ([], ())
        ]
        marks = given.get("landmarks", {})
        lines += [f"Object {id} at: {x:g}, {y:g}" for id, (x, y) in marks.items()]
        lines.append(f"Tracker: {tracker_title(annotations.tracker)}")
        return lines + ["Backward too"] * annotations.backward

    def make(
        self,
        source: Source,
        annotations: Annotations,
        rows: Iterable[Row],
        path: Path,
        progress: Progress,
        model: str | None = None,
    ) -> list[str]:
        """Write the file, and return what the user should know about it."""
        if self.product in ("track", "partial"):
            write_track(path, rows)
            return []
        common: dict[str, Any] = {"ids": self.chosen, "progress": progress}
        if self.needs_masks and model:
            common["model"] = model
        if self.option.group == "Video":
            return parttrack.render(source, rows, path, **common, **self.render_arguments())
        common |= self._given("every", "boxes_only", "relative_to", "smooth", "unit")
        if not self.measures:
            return parttrack.export(source, rows, self.product, path, **common)
        common |= calibration_arguments(annotations.calibration)
        if self.angle:
            common["angles"] = [tuple(self.angle)]
        if self.product == "plot":
            common["plot"], path = path, path.with_name("table.csv")
        return parttrack.export(source, rows, "motion", path, **common)

    def render_arguments(self) -> dict[str, Any]:
        arguments = self._given("hide", "stabilise", "mute")
        if self.product in ("blur", "stabilise", "outline"):
            arguments[self.product] = True
        if self.size:
            arguments["follow"] = tuple(self.size)
        return arguments | (self._given("margin") if self.hide or self.product == "blur" else {})

    def _given(self, *names: str) -> dict[str, Any]:
        """The values that are set, of these controls or of all."""
        wanted = names or [field.name for field in fields(self)][1:]
        return {name: value for name in wanted if (value := getattr(self, name)) is not None}


def calibration_arguments(calibration: Calibration) -> dict[str, Any]:
    """The arguments of `export` for it. Marks fix the scale, and so take the place of one."""
    unused = "scale" if calibration.landmarks else "landmarks"
    return {name: value for name, value in vars(calibration).items() if value and name != unused}


def untracked_starts(annotations: Annotations, ids: Sequence[int]) -> Iterator[str]:
    """A warning for each of these objects, or of all, whose first box is in mid-clip."""
    if annotations.backward:
        return
    firsts = {key.id: key for key in reversed(annotations.keyframes)}
    for id, key in sorted(firsts.items()):
        if key.frame and key.box and (id in ids or not ids):
            yield (
                f"{object_title(id, key.label)} is not tracked before frame {key.frame}. "
                "If it is in the picture there, turn on “Backward too” and export again."
            )


def _shown(name: str, value: Any, annotations: Annotations) -> str:
    kind = CONTROLS[name].kind
    if kind in ("object", "objects", "angle"):
        ids = [value] if kind == "object" else value
        return ", ".join(f"{id} {annotations.label_of(id)}".strip() for id in ids)
    if kind == "text":
        return str(value)
    if kind == "switch":
        return "yes" if value else "no"
    return "×".join(map(str, value)) if kind == "size" else f"{value:g}"
