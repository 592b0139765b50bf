"""Cached random access to frames, for playing, stepping and seeking."""

import threading
from contextlib import closing, suppress
from typing import Self

from parttrack.media.frames import BrokenSourceError, Frames, Source, SourceFrame
from parttrack.media.video import VideoSource

_CACHE_BYTES = 256 * 2**20
_MAX_CACHED = 120
_SEEK_THRESHOLD = 24
"""Up to this many frames ahead, decoding on is quicker than seeking."""
_PREROLL = 16
"""Enough to step back through while the frames before them are decoded."""


class FrameBrowser:
    """Gives `source`'s frames by number, to any thread, caching those near the latest one.

    While someone steps back, earlier frames are decoded in the background.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        size = source.frame_bytes if isinstance(source, VideoSource) else 0
        self._capacity = max(2, min(_CACHE_BYTES // size, _MAX_CACHED)) if size else 0
        self._cache: dict[int, SourceFrame] = {}
        self._reader: Frames | None = None
        self._position = self._latest = 0
        self._lock = threading.Lock()
        self._prefetcher: threading.Thread | None = None
        self._prefetching = range(0)

    def frame(self, index: int) -> SourceFrame:
        """Frame `index`; `ValueError` if there is none, `BrokenSourceError` if it is damaged."""
        if not self._capacity or index < 0:  # images are random access already
            return self._source.frame(index)
        prefetcher = self._prefetcher
        if prefetcher and index in self._prefetching and index not in self._cache:
            prefetcher.join()
        with self._lock:
            going_back, self._latest = 0 < self._latest - index <= _SEEK_THRESHOLD, index
            frame = self._cache.get(index) or self._read(index)
            if going_back:
                self._prefetch_before(index)
            return frame

    def close(self) -> None:
        self._prefetching = range(0)
        if self._prefetcher:
            self._prefetcher.join()
        with self._lock:
            self._close_reader()
            self._cache.clear()

    def _read(self, index: int) -> SourceFrame:
        if self._reader is None or not 0 <= index - self._position <= _SEEK_THRESHOLD:
            self._close_reader()
            self._prefetching = range(0)
            self._cache.clear()  # one cached frame keeps its decoder's whole buffer pool alive
            self._position = max(0, index - _PREROLL)
            self._reader = self._source.frames(self._position)
        for frame in self._reader:
            self._position = frame.index + 1
            self._store(frame)
            if frame.index == index:
                return frame
        self._reader = None
        if index < self._source.count():  # the reader had ended on earlier damage
            return self._source.frame(index)
        raise ValueError(self._source.lacks(index))

    def _prefetch_before(self, index: int) -> None:
        lowest = index
        while lowest - 1 in self._cache:
            lowest -= 1
        if lowest and index - lowest < self._capacity // 3 and not self._prefetching:
            self._prefetching = range(max(0, lowest - self._capacity // 2), lowest)
            prefetcher = threading.Thread(
                target=self._prefetch, args=(self._prefetching,), daemon=True
            )
            prefetcher.start()
            self._prefetcher = prefetcher  # only now may another thread join it

    def _prefetch(self, wanted: range) -> None:
        frames = self._source.frames(wanted[0], wanted[-1])
        with closing(frames), suppress(BrokenSourceError):  # reported if the frame is asked for
            for frame in frames:
                if self._prefetching is not wanted:
                    return
                with self._lock:
                    self._store(frame)
        if self._prefetching is wanted:
            self._prefetching = range(0)

    def _store(self, frame: SourceFrame) -> None:
        self._cache[frame.index] = frame
        if len(self._cache) > self._capacity:
            # Frames behind cost a seek, and frames ahead do not, so those behind count as nearer.
            centre = self._latest - self._capacity // 3
            del self._cache[max(self._cache, key=lambda index: abs(index - centre))]

    def _close_reader(self) -> None:
        if self._reader is not None:
            self._reader.close()
            self._reader = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
