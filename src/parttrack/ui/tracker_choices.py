"""The trackers that the page offers, and the download that the accurate one needs."""

from collections.abc import Sequence
from typing import Any

from parttrack import sam2
from parttrack.io.track_table import Progress
from parttrack.trackers.registry import DEFAULT_TRACKER, parse_options

ACCURATE_TRACKER = "guided"
_TITLES = {DEFAULT_TRACKER: "Fast", ACCURATE_TRACKER: "Accurate"}


def tracker_title(name: str) -> str:
    return _TITLES.get(name, name)


class TrackerChoices:
    """The fast tracker, the accurate one, and the `first`, to which `settings` apply."""

    def __init__(self, first: str, settings: Sequence[str]) -> None:
        self._options = {first: parse_options(first, settings) if settings else {}}
        self.titles = {name: tracker_title(name) for name in (*_TITLES, first)}
        self.model = self.options(ACCURATE_TRACKER).get("model")
        """The folder that the user keeps the network's weights in, if any."""
        self._weights_seen = self.model is not None

    def options(self, tracker: str) -> dict[str, Any]:
        return self._options.get(tracker, {})

    def needs_download(self, tracker: str) -> bool:
        return tracker == ACCURATE_TRACKER and not self.has_weights()

    def fetch_weights(self, progress: Progress) -> None:
        """Download the network's weights, unless they are here."""
        if not self.has_weights():
            sam2.fetch_weights(progress=progress)  # type: ignore[arg-type]

    def network_status(self) -> dict[str, Any]:
        return {
            "installed": sam2.is_installed(),
            "downloaded": self.has_weights(),
            "bytes": sam2.WEIGHTS_BYTES,
            "notice": sam2.WEIGHTS_NOTICE,
        }

    def has_weights(self) -> bool:
        self._weights_seen = self._weights_seen or sam2.weights_are_cached()
        return self._weights_seen
