"""Other tools' interfaces to parttrack. Each loads on first use, without importing its tool."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parttrack.adapters.detections import SupervisionTracker as SupervisionTracker
    from parttrack.adapters.opencv import OpenCVTracker as OpenCVTracker
    from parttrack.adapters.toolkits import GOT10kTracker as GOT10kTracker
    from parttrack.adapters.toolkits import VOTTracker as VOTTracker

_MODULES = {
    "GOT10kTracker": "toolkits",
    "OpenCVTracker": "opencv",
    "SupervisionTracker": "detections",
    "VOTTracker": "toolkits",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"There is no adapter called {name!r}. Choose {', '.join(__all__)}.")


def __dir__() -> list[str]:
    return __all__
