"""Quick access to any frame, for someone who plays, steps and jumps through a video."""

import threading
from contextlib import closing, suppress
from typing import Self

from parttrack.media.frames import BrokenSourceError, Frames, Source, SourceFrame
from parttrack.media.video import VideoSource

_KEPT_BYTES = 256 * 2**20
_MOST_KEPT = 120
_READ_ON = 24
"""Up to this many frames ahead, decoding on is quicker than seeking."""
_KEPT_BEFORE_JUMP = 16
"""Enough to step back through while the frames before them are decoded."""


class FrameBrowser:
    """Gives `source`'s frames by number, to any thread, keeping those near the latest one.

    While someone steps back, earlier frames are decoded in the background.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        size = source.frame_bytes if isinstance(source, VideoSource) else 0
        self._room = max(2, min(_KEPT_BYTES // size, _MOST_KEPT)) if size else 0
        self._kept: dict[int, SourceFrame] = {}
        self._reader: Frames | None = None
        self._position = self._latest = 0
        self._lock = threading.Lock()
        self._filler: threading.Thread | None = None
        self._filling = range(0)

    def frame(self, index: int) -> SourceFrame:
        """Frame `index`; `ValueError` if there is none, `BrokenSourceError` if it is damaged."""
        if not self._room or index < 0:  # any image is as near as any other
            return self._source.frame(index)
        filler = self._filler
        if filler and index in self._filling and index not in self._kept:
            filler.join()
        with self._lock:
            going_back, self._latest = 0 < self._latest - index <= _READ_ON, index
            frame = self._kept.get(index) or self._read(index)
            if going_back:
                self._fill_before(index)
            return frame

    def close(self) -> None:
        self._filling = range(0)
        if self._filler:
            self._filler.join()
        with self._lock:
            self._close_reader()
            self._kept.clear()

    def _read(self, index: int) -> SourceFrame:
        if self._reader is None or not 0 <= index - self._position <= _READ_ON:
            self._close_reader()
            self._filling = range(0)
            self._kept.clear()  # one kept frame holds all the memory that its decoder had
            self._position = max(0, index - _KEPT_BEFORE_JUMP)
            self._reader = self._source.frames(self._position)
        for frame in self._reader:
            self._position = frame.index + 1
            self._keep(frame)
            if frame.index == index:
                return frame
        self._reader = None
        if index < self._source.count():  # the reader had ended on earlier damage
            return self._source.frame(index)
        raise ValueError(self._source.lacks(index))

    def _fill_before(self, index: int) -> None:
        lowest = index
        while lowest - 1 in self._kept:
            lowest -= 1
        if lowest and index - lowest < self._room // 3 and not self._filling:
            self._filling = range(max(0, lowest - self._room // 2), lowest)
            self._filler = threading.Thread(target=self._fill, args=(self._filling,), daemon=True)
            self._filler.start()

    def _fill(self, wanted: range) -> None:
        frames = self._source.frames(wanted[0], wanted[-1])
        with closing(frames), suppress(BrokenSourceError):  # reported if the frame is asked for
            for frame in frames:
                if self._filling is not wanted:
                    return
                with self._lock:
                    self._keep(frame)
        if self._filling is wanted:
            self._filling = range(0)

    def _keep(self, frame: SourceFrame) -> None:
        self._kept[frame.index] = frame
        if len(self._kept) > self._room:
            # Frames behind cost a seek, and frames ahead do not, so those behind count as nearer.
            centre = self._latest - self._room // 3
            del self._kept[max(self._kept, key=lambda index: abs(index - centre))]

    def _close_reader(self) -> None:
        if self._reader is not None:
            self._reader.close()
            self._reader = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
