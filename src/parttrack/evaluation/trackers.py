"""The trackers that can be scored, ours and others, behind one small interface."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from parttrack.evaluation.sequences import Pixels
from parttrack.geometry import Box
from parttrack.pipeline.executor import explain
from parttrack.trackers.boxes import as_box
from parttrack.trackers.registry import TRACKER_NAMES, create

_OPENCV = {
    "csrt": "TrackerCSRT_create",
    "kcf": "TrackerKCF_create",
    "mil": "TrackerMIL_create",
    "mosse": "legacy.TrackerMOSSE_create",
    "medianflow": "legacy.TrackerMedianFlow_create",
    "boosting": "legacy.TrackerBoosting_create",
    "tld": "legacy.TrackerTLD_create",
}
PEER_NAMES = (*_OPENCV, "dlib")


class NotInstalledError(ValueError):
    """A known peer whose library is missing; the message says how to get it."""


class Prediction(NamedTuple):
    box: Box | None
    found: bool
    confidence: float


class Driver(NamedTuple):
    """One tracker. Only `init` and `update` are timed; `prepare` and `read` translate for them."""

    prepare: Callable[[Pixels], Any]
    init: Callable[[Any, Box], object]
    update: Callable[[Any], Any]
    read: Callable[[Any], Prediction]


@dataclass(frozen=True)
class TrackerSpec:
    """One of our trackers, a peer, `module:Class` or a folder of saved boxes, by `name`."""

    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """Keywords for one of our trackers or for the class."""
    label: str = ""
    """What to call it in the results, if not `name`."""

    def __post_init__(self) -> None:
        if "seed" in self.options:
            raise ValueError("The seed is not a tracker's option: give the evaluation its seeds.")

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def is_ours(self) -> bool:
        return self.name in TRACKER_NAMES

    @property
    def is_peer(self) -> bool:
        return self.name.lower() in PEER_NAMES

    @property
    def folder(self) -> Path | None:
        """The folder of saved boxes, if that is what this is."""
        named = self.is_ours or self.is_peer
        return Path(self.name) if not named and Path(self.name).is_dir() else None

    @property
    def is_seeded(self) -> bool:
        """Whether it takes a seed. One that does not is run once, however many seeds there are."""
        if self.is_ours or self.is_peer or self.folder:
            return self.is_ours
        try:
            # Its annotations may name what it imports only for a type checker.
            signature = inspect.signature(self._factory(), annotation_format=Format.STRING)
            return "seed" in signature.parameters
        except ValueError:  # compiled classes have no signature
            return False

    def check(self) -> None:
        """Raise `ValueError`, with the cure, if this tracker cannot be run."""
        if self.is_ours or self.is_peer:
            self.driver(0)
        elif not self.folder:
            self._factory()

    def driver(self, seed: int) -> Driver:
        if self.is_ours:
            ours = create(self.name, seed=seed, **self.options)
            return Driver(lambda pixels: pixels, ours.init, ours.update, _read)
        if self.is_peer:
            return _dlib() if self.name.lower() == "dlib" else _opencv(self.name)
        theirs = self._factory()(**self.options, **({"seed": seed} if self.is_seeded else {}))
        if hasattr(theirs, "is_deterministic"):  # GOT-10k's trackers take Pillow images
            return Driver(Image.fromarray, partial(_init_on_array, theirs), theirs.update, _read)
        # A copy, because frames are shared and someone else's tracker may draw on them.
        return Driver(np.array, theirs.init, theirs.update, _read)

    def _factory(self) -> Any:
        if ":" not in self.name:
            raise ValueError(
                f"There is no tracker or folder called {self.name!r}. Choose "
                f"{', '.join(TRACKER_NAMES + PEER_NAMES)}, module:Class or a folder of saved boxes."
            )
        try:
            factory = resolve_name(self.name)
        except Exception as error:
            raise ValueError(f"Cannot load {self.name}: {explain(error)}") from None
        # Asked of the class, since making a tracker may load a large model.
        if not (hasattr(factory, "init") and hasattr(factory, "update")):
            raise ValueError(f"{self.name} is not a class with init and update methods.")
        return factory


def _init_on_array(tracker: Any, image: Image.Image, box: Box) -> None:
    tracker.init(image, np.array(box))


def _read(output: Any) -> Prediction:
    """Understand a `Result`, OpenCV's `(ok, box)`, four numbers, or None for lost."""
    if hasattr(output, "box"):
        found = bool(getattr(output, "found", True))
        return Prediction(as_box(output.box), found, getattr(output, "confidence", float(found)))
    if output is not None and len(output) == 2:
        output = output[1] if output[0] else None
    return Prediction(None, False, 0.0) if output is None else Prediction(as_box(output), True, 1.0)


def _opencv(name: str) -> Driver:
    try:
        cv2 = import_module("cv2")
        tracker = resolve_name(f"cv2:{_OPENCV[name.lower()]}")()
    except ImportError, AttributeError:
        raise NotInstalledError(
            f"{name} needs OpenCV's contrib build: pip install opencv-contrib-python-headless, "
            "in place of any other OpenCV wheel."
        ) from None
    cv2.setNumThreads(1)

    def init(image: Pixels, box: Box) -> None:
        if tracker.init(image, tuple(round(number) for number in box)) is False:
            raise ValueError("It refused the first box.")

    return Driver(partial(cv2.cvtColor, code=cv2.COLOR_RGB2BGR), init, tracker.update, _read)


def _dlib() -> Driver:
    try:
        dlib = import_module("dlib")
    except ImportError:
        raise NotInstalledError("dlib is not installed: pip install dlib-bin.") from None
    tracker = dlib.correlation_tracker()

    # dlib's right and bottom edges are the last pixels inside the box.
    def init(image: Pixels, box: Box) -> None:
        left, top, right, bottom = box.corners
        tracker.start_track(image, dlib.drectangle(left, top, right - 1, bottom - 1))

    def read(_: float) -> Prediction:
        place = tracker.get_position()
        return _read((place.left(), place.top(), place.width(), place.height()))

    return Driver(np.ascontiguousarray, init, tracker.update, read)
