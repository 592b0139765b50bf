"""The outlines of objects whose boxes are known, from SAM 2.1.

This package imports without the `guided` extra; `Segmenter` says how to get it.
"""

from parttrack.masks.object_mask import ObjectMask
from parttrack.masks.segmenter import Segmenter
from parttrack.masks.track_masks import TrackMasks

__all__ = ["ObjectMask", "Segmenter", "TrackMasks"]
