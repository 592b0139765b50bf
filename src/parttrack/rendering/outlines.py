"""Objects' masks, drawn so that they can be checked by eye."""

from parttrack.io.track_table import LOST, STATES, TrackTable, is_located, tuples
from parttrack.masks import TrackMasks
from parttrack.masks.track_masks import MasksById
from parttrack.media.canvas import Canvas
from parttrack.media.drawing import draw_caption, draw_lost, draw_mask
from parttrack.sam2.weights import Folder


class Outlines:
    def __init__(self, track: TrackTable, model: Folder | None = None) -> None:
        self.masks = TrackMasks(track, model)
        self._track, self._frames = track, track.table["frame"].copy()

    def draw(self, frame: int, masks: MasksById, canvas: Canvas) -> None:
        """Paint any one frame's `masks`, with their labels."""
        rows = self._track.table[slice(*self._frames.searchsorted([frame, frame + 1]))]
        for id, mask in masks.items():
            draw_mask(canvas, id, mask.left, mask.top, mask.pixels)
        labels = self._track.labels
        for id, label, state in tuples(rows[is_located(rows)], "id label state"):
            if id in masks and masks[id].area:
                draw_caption(canvas, id, labels[label], masks[id].box, STATES[state])
        lost = tuples(rows[rows["state"] == LOST], "id label")
        draw_lost(canvas, [(id, labels[label]) for id, label in lost])
