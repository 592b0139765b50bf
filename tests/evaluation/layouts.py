"""Tiny datasets on disk, and trackers whose answers are known."""

import os

import av
import numpy as np
from PIL import Image


def write_images(folder, count, pattern="{:04d}.png", first=1):
    """Images whose red channel is their position in the folder."""
    folder.mkdir(parents=True)
    for index in range(count):
        Image.new("RGB", (32, 24), (index % 256, 0, 0)).save(folder / pattern.format(first + index))


def write_video(path, frames):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "crf": "18"})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


def write_sequence(folder, scene):
    """A scene as a video with OTB's labels."""
    write_video(folder / "video.mp4", scene)
    np.savetxt(folder / "groundtruth_rect.txt", scene.truth() + np.array([1, 1, 0, 0]), "%.3f", ",")


class Still:
    def init(self, image, box):
        self.box = box

    def update(self, image):
        return self.box


class Raises(Still):
    updates = 0

    def update(self, image):
        self.updates += 1
        if self.updates == 5:
            raise RuntimeError("out of <ideas>")
        return self.box


class Dies(Still):
    def update(self, image):
        os._exit(9)


class Scribbles(Still):
    def update(self, image):
        image[:] = 0
        return False, (0, 0, 0, 0)


class Seeded(Still):
    def __init__(self, seed, step=1):
        self.shift = seed * step

    def update(self, image):
        return self.box.shifted(self.shift, 0)
