"""Opening whatever the user names as a source of frames."""

import os
from collections.abc import Iterable
from pathlib import Path

from parttrack.media.frames import Source, given_rate
from parttrack.media.images import IMAGE_SUFFIXES, ImageSource, list_images
from parttrack.media.live import LiveSource, is_live
from parttrack.media.video import VideoSource

type Location = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def open_source(location: Location, *, fps: float | None = None) -> Source:
    """Open a video, a folder of images, a list of image files, a stream or a camera.

    `fps` gives images their times, and replaces a video's own. What cannot be opened raises a
    `ValueError` with its name and the cause; damage met later raises `BrokenSourceError`.
    """
    if fps is not None:
        given_rate(fps)
    if not isinstance(location, str | os.PathLike):
        return ImageSource(location, fps)
    address = os.fspath(location)
    if is_live(address):
        return LiveSource(address, fps)
    path = Path(address)
    if not address or not path.exists():
        raise ValueError(f"{address or 'The source'} does not exist.")
    if path.is_dir():
        return ImageSource(list_images(path), fps, address)
    if path.stat().st_size == 0:
        raise ValueError(f"{address} is empty.")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageSource([path], fps)
    return VideoSource(path, fps)
