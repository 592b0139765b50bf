"""Stretches as the sentences that every command uses for them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from parttrack.analysis.stretches import Stretch, StretchKind
from parttrack.text import frame_ranges

_PREDICATES = {
    StretchKind.LOST: "was lost on",
    StretchKind.OUTSIDE: "is taken to be outside the picture on",
    StretchKind.ABSENT: "is marked absent on",
    StretchKind.NO_ROWS: "has no rows on",
}
_RANGES_NAMED = 8


class GapRemarks:
    """Names the first few stretches without a box, of each object and kind, and counts the rest."""

    def __init__(self, stretches: Iterable[Stretch] = ()) -> None:
        self._named: dict[tuple[int, StretchKind], list[tuple[int, int]]] = defaultdict(list)
        self._counts: Counter[tuple[int, StretchKind]] = Counter()
        self.add(stretches)

    def add(self, stretches: Iterable[Stretch]) -> None:
        for id, first, last, kind, _ in stretches:
            self._counts[id, kind] += 1
            if self._counts[id, kind] <= _RANGES_NAMED:
                self._named[id, kind].append((first, last))

    def sentences(self, titles: Mapping[int, str]) -> list[str]:
        """One for each object and kind. `titles` says what to call each id."""
        return [
            f"{title} {predicate} {frame_ranges(named, self._counts[id, kind] - len(named))}."
            for id, title in sorted(titles.items())
            for kind, predicate in _PREDICATES.items()
            if (named := self._named.get((id, kind)))
        ]
