"""A finished track in the formats of other tools."""

from parttrack.exporting.formats import FORMATS

__all__ = ["FORMATS"]
