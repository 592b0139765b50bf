"""What a run came to, in a few lines."""

from collections.abc import Iterable

from parttrack.analysis.remarks import GapRemarks
from parttrack.analysis.stretches import Stretch, StretchFinder, rank_doubtful
from parttrack.io.rows import Row
from parttrack.media.frames import Source
from parttrack.text import frame_ranges, object_title

_DOUBTS_NAMED = 3


class RunSummary:
    """Notes the gaps and the worst doubts in rows that come in order, in constant memory."""

    def __init__(self, source: Source) -> None:
        self.frames = 0
        self.doubts = 0
        """How many stretches are doubtful. It is complete after `finish`."""
        self._source = source
        self._finder = StretchFinder((source.width, source.height), live=source.live)
        self._titles: dict[int, str] = {}
        self._gaps = GapRemarks()
        self._worst: list[Stretch] = []
        self._reached = 0

    @property
    def objects(self) -> int:
        return len(self._titles)

    def add(self, rows: Iterable[Row]) -> None:
        """Take one frame's rows."""
        self.frames += 1
        for row in rows:
            if row.id not in self._titles:
                self._titles[row.id] = object_title(row.id, row.label)
            self._reached = row.frame + 1
            if settled := self._finder.add(row):
                self._note(settled)

    def finish(self) -> list[str]:
        """Sentences on what the track lacks and where to look next; none if all is well."""
        # Counting a video's frames means reading it again.
        whole = self._source.live or self._reached == self._source.estimated_count()
        self._note(self._finder.finish(None if whole else self._source.count()))
        return self._gaps.sentences(self._titles) + ([self._advice()] if self.doubts else [])

    def _note(self, stretches: list[Stretch]) -> None:
        self._gaps.add(stretches)
        doubtful = rank_doubtful(stretches)
        self.doubts += len(doubtful)
        self._worst = rank_doubtful(self._worst + doubtful)[:_DOUBTS_NAMED]

    def _advice(self) -> str:
        places = [
            frame_ranges([(stretch.first, stretch.last)])
            + (f" of object {stretch.id}" if self.objects > 1 else "")
            for stretch in self._worst
        ]
        if omitted := self.doubts - len(places):
            places.append(f"and {omitted:,} more")
        order = ", worst first" if self.doubts > 1 else ""
        return (
            f"Doubtful{order}: {'; '.join(places)}. "
            f"A keyframe helps most on frame {self._worst[0].middle}."
        )
