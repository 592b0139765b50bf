"""A finished track in the formats of other tools."""

from parttrack.tracks.export.formats import FORMATS, export_track

__all__ = ["FORMATS", "export_track"]
