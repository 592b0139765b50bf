"""Trackers for the GOT-10k and VOT toolkits, which need no import of either."""

import os
import time
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from parttrack.geometry import Box
from parttrack.trackers.boxes import SMALLEST_SIDE, as_box
from parttrack.trackers.registry import DEFAULT_TRACKER, create, parse_options
from parttrack.trackers.result import Result

_Status = tuple[tuple[float, ...], dict[str, float]]


class GOT10kTracker:
    """A tracker for `got10k.experiments`: `experiment.run(GOT10kTracker())`.

    The toolkit cannot be told that a target is lost, so those frames carry the last estimate.
    """

    is_deterministic = True

    def __init__(self, name: str = DEFAULT_TRACKER, **options: Any) -> None:
        self._tracker = create(name, **options)
        # The toolkit reuses any results that it finds under a name, so options must change it.
        settings = [f"{option}={value}" for option, value in sorted(options.items())]
        self.name = "-".join(["parttrack", name, *settings])

    def init(self, image: Any, box: ArrayLike) -> None:
        self._tracker.init(_picture(image), _first_box(box))

    def update(self, image: Any) -> NDArray[np.float64]:
        return np.array(self._tracker.update(_picture(image)).box)

    def track(
        self, img_files: Sequence[str], box: ArrayLike, visualize: bool = False
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each frame's box, and the seconds that it took."""
        boxes, times = np.empty((len(img_files), 4)), np.empty(len(img_files))
        for index, file in enumerate(img_files):
            image = _picture(file)
            began = time.perf_counter()
            if index:
                boxes[index] = self.update(image)
            else:
                self.init(image, box)
                boxes[0] = _first_box(box)
            times[index] = time.perf_counter() - began
            if visualize:
                import_module("got10k.utils.viz").show_frame(Image.fromarray(image), boxes[index])
        return boxes, times


class VOTTracker:
    """A tracker for the VOT toolkit's `protocol = python`; `serve` speaks TraX instead.

    Options may be text, as trackers.ini gives them. The toolkit chooses what to pass to `init` and
    `update` by counting their parameters. trackers.ini needs `convert = rectangle`, because
    vot-toolkit 0.9.0 fails while it encodes a mask for this protocol.
    """

    def __init__(self, name: str = DEFAULT_TRACKER, **options: Any) -> None:
        settings = [f"{option}={value}" for option, value in options.items()]
        self._tracker = create(name, **parse_options(name, settings))

    def init(self, path: str, target: tuple[ArrayLike, Any]) -> _Status:
        return _status(self._tracker.init(_picture(path), _first_box(target[0])))

    def update(self, path: str) -> _Status:
        return _status(self._tracker.update(_picture(path)))

    def serve(self) -> None:
        """Answer the toolkit over TraX until it hangs up. This needs the vot-trax package."""
        trax = import_module("trax")
        with trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH]) as server:
            while (request := server.wait()).type != trax.TraxStatus.QUIT:
                path = request.image[trax.ImageChannel.COLOR].path()
                if request.type == trax.TraxStatus.INITIALIZE:
                    box, properties = self.init(path, (request.objects[0][0].bounds(), {}))
                else:
                    box, properties = self.update(path)
                server.status([(trax.Rectangle.create(*box), properties)])


def _status(result: Result) -> _Status:
    return tuple(result.box), {"confidence": float(result.confidence) if result.found else 0.0}


def _picture(image: Any) -> Any:
    """The pixels as they are stored, which is what the toolkits' labels refer to."""
    if not isinstance(image, str | os.PathLike):
        return image
    with Image.open(image) as opened:
        return np.asarray(opened if opened.mode == "RGB" else opened.convert("RGB"))


def _first_box(region: Any) -> Box:
    """The bounds of a box, polygon or mask, widened if need be: a refusal ends an experiment."""
    points = np.asarray(region)
    if points.shape == (4,):
        box = as_box(points)
    else:
        if points.ndim == 2 and points.shape[1] != 2:
            pixels = np.argwhere(points)[:, ::-1]
            points = np.concatenate([pixels, pixels + 1])
        low, high = points.reshape(-1, 2).min(axis=0), points.reshape(-1, 2).max(axis=0)
        box = as_box((*low, *(high - low)))
    if 0 < min(box.w, box.h) < SMALLEST_SIDE:
        return Box.around(*box.centre, max(box.w, SMALLEST_SIDE), max(box.h, SMALLEST_SIDE))
    return box
