"""A finished track as a video: drawn, hidden or followed."""

from parttrack.rendering.video import render_track

__all__ = ["render_track"]
