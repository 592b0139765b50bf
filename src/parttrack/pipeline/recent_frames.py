"""The forward pass's latest frames, which spare a backward pass from decoding them again."""

from collections import deque

from parttrack.media.frames import Frames, Source, SourceFrame

_MAX_PIXELS = 128 * 2**20
_MAX_FRAMES = 300


class RecentFrames:
    """Without these, each short backward pass would decode from a seek point far before it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        room = min(_MAX_PIXELS // (source.width * source.height), _MAX_FRAMES)
        self._kept: deque[SourceFrame] = deque(maxlen=room)

    def keep(self, frame: SourceFrame) -> None:
        self._kept.append(frame)

    def backward(self, start: int, end: int) -> Frames:
        """As `Source.frames_backward`. Frames are let go as they are given."""
        while self._kept and start >= end and self._kept[-1].index >= start:
            if (frame := self._kept.pop()).index == start:
                yield frame
                start -= 1
        self._kept.clear()
        if start >= end:
            yield from self._source.frames_backward(start, end)
