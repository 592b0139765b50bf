"""The masks of a finished track, frame by frame."""

import os
from collections import defaultdict, deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from parttrack.geometry import Box
from parttrack.io.track_table import TrackTable, describe_frames, tuples
from parttrack.masks.object_mask import ObjectMask
from parttrack.masks.segmenter import Segmenter
from parttrack.media.frames import Bytes, SourceFrame
from parttrack.sam2.weights import Folder

type MasksById = dict[int, ObjectMask]

_MAX_THREADS = 8  # each holds a frame and the network's activations


class TrackMasks:
    """Outlines the objects of `track`, and keeps note of masks that disagree with their boxes.

    `model` is as for `Segmenter`. A frame's masks depend on that frame and its boxes alone.
    """

    def __init__(self, track: TrackTable, model: Folder | None = None) -> None:
        self._segmenter = Segmenter(model)
        self._titles = track.titles()
        self._rows = track.visible()
        self._frames = np.ascontiguousarray(self._rows["frame"])
        self._disagreements: defaultdict[int, set[int]] = defaultdict(set)

    def on(self, frame: int, rgb: Bytes) -> MasksById:
        """The mask of each object that has a box in view on this frame."""
        return self._noted(frame, self._segment(frame, rgb))

    def over(self, frames: Iterable[SourceFrame]) -> Generator[tuple[SourceFrame, MasksById]]:
        """Each of `frames` with what `on` gives for it, in order, using every core."""
        threads = min(os.cpu_count() or 1, _MAX_THREADS)
        pending: deque[tuple[SourceFrame, Future[MasksById]]] = deque()

        def oldest() -> tuple[SourceFrame, MasksById]:
            frame, masks = pending.popleft()
            return frame, self._noted(frame.index, masks.result())

        with ThreadPoolExecutor(threads) as pool:
            for frame in frames:
                pending.append((frame, pool.submit(self._segment, frame.index, frame.rgb)))
                if len(pending) >= threads:
                    yield oldest()
            while pending:
                yield oldest()

    def remarks(self, every: int = 1) -> list[str]:
        """The disagreements so far, where one frame in `every` was segmented."""
        return [
            f"{self._titles[id]} has a mask that disagrees with its box on "
            f"{describe_frames(np.array(sorted(frames)), 8, every=every)}."
            for id, frames in sorted(self._disagreements.items())
        ]

    def _segment(self, frame: int, rgb: Bytes) -> MasksById:
        rows = self._rows[slice(*np.searchsorted(self._frames, [frame, frame + 1]))]
        masks = self._segmenter.segment(rgb, [Box(*box) for box in tuples(rows, "x y w h")])
        return dict(zip(rows["id"].tolist(), masks, strict=True))

    def _noted(self, frame: int, masks: MasksById) -> MasksById:
        for id, mask in masks.items():
            if mask.disagrees:
                self._disagreements[id].add(frame)
        return masks
