"""A finished track in the formats of other tools."""

from parttrack.exporting.formats import FORMATS, export_track

__all__ = ["FORMATS", "export_track"]
