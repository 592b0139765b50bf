"""The tracker of Fan, Xiang, Xu and Liao, "Part-Based Visual Tracking via Online Weighted P-N
Learning" (2014). Numbers in brackets are its equations; docs/wpn.md says what is ours."""

from parttrack.trackers.wpn.tracker import PNBlocksTracker

__all__ = ["PNBlocksTracker"]
