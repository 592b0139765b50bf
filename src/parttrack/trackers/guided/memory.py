"""Which views of the object the network remembers.

The views just before a tracker goes wrong are the ones that mislead it afterwards. So, after
Videnovic et al., "A Distractor-Aware Memory for Visual Object Tracking with SAM2", a lasting view
is kept beside the latest. It is one that stood for a while without the object being lost.
"""

from parttrack.geometry import Box
from parttrack.sam2 import Memory, Network, Recollection

_PICTURES, _POINTERS = 2, 7  # of the latest views
_PROBATION = 5  # views


class ObjectMemory:
    current: Memory
    lasting_box: Box
    _recent: list[Recollection]
    _candidate: tuple[Recollection, Box] | None
    _waited: int

    def __init__(self) -> None:
        self._given: list[Recollection] = []

    def give(self, network: Network, view: Recollection, box: Box) -> None:
        """Take a view from the user. Only it and the user's first are kept."""
        self._given, self._lasting = [*self._given[:1], view], list[Recollection]()
        self.lasting_box = box
        self._recall_lasting(network)

    def add(self, network: Network, view: Recollection, box: Box, *, may_last: bool) -> None:
        self._recent, self._waited = [view, *self._recent][:_POINTERS], self._waited + 1
        if may_last and self._candidate and self._waited >= _PROBATION:
            (lasting, self.lasting_box), self._candidate = self._candidate, None
            self._lasting = [lasting]
        if may_last and not self._candidate:
            self._candidate, self._waited = (view, box), 0
        pictures = [*self._recent[:_PICTURES], *self._lasting]
        views = [*pictures, *self._recent[_PICTURES:]]
        self.current = network.recall(self._given, views, pictures=len(pictures))

    def forget_recent(self, network: Network) -> None:
        if self._recent:
            self._recall_lasting(network)

    def _recall_lasting(self, network: Network) -> None:
        self._recent, self._candidate = [], None
        self.current, self._waited = network.recall(self._given, self._lasting), 0
