"""Crops of the tuning sequences, each with the features that ResNet-18 gives it.

    python -m training.descriptor_samples DATA FOLDER

`training.fit_descriptor` teaches a network a thirtieth as costly to give the same features. The
teacher (He et al., "Deep Residual Learning for Image Recognition"; weights by Wightman et al.,
"ResNet strikes back", Apache-2.0) is downloaded from Hugging Face, and does not ship.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

from parttrack import Box
from parttrack.trackers.fusion.crop import CROP_SIDE, crop_region
from parttrack.vision.frame import Frame
from training import puppets
from training.optimising import mixed_precision
from training.samples import box_error, perturbed, random_colours, split_footage

TEACHER = "timm/resnet18.a1_in1k"
TEACHER_SIDE = 2 * CROP_SIDE
IMAGENET_MEAN, IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
SAMPLE = np.dtype([("pixels", "u1", (CROP_SIDE, CROP_SIDE, 3)), ("features", "f2", (7, 7, 256))])
"""The first row and column of cells are left out, so that the rest lie evenly about the centre."""
BATCH = 20


class Teacher:
    """ResNet-18 as far as its third stage."""

    def __init__(self):
        self._weights = load_file(hf_hub_download(TEACHER, "model.safetensors"))

    @mixed_precision()
    def __call__(self, pixels):
        maps = (pixels - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_SPREAD)
        maps = self._layer(maps.permute(0, 3, 1, 2), "conv1", "bn1", 2).relu_()
        maps = functional.max_pool2d(maps, 3, 2, 1)
        for block in ("1.0", "1.1", "2.0", "2.1", "3.0", "3.1"):
            name, stride = f"layer{block}.", 2 if block in ("2.0", "3.0") else 1
            inner = self._layer(maps, name + "conv1", name + "bn1", stride).relu_()
            if stride > 1:
                maps = self._layer(maps, name + "downsample.0", name + "downsample.1", stride)
            maps = (maps + self._layer(inner, name + "conv2", name + "bn2", 1)).relu_()
        return maps.permute(0, 2, 3, 1).float()

    def _layer(self, maps, convolution, norm, stride):
        weight = self._weights[f"{convolution}.weight"]
        mean, variance, gain, bias = (
            self._weights[f"{norm}.{name}"]
            for name in ("running_mean", "running_var", "weight", "bias")
        )
        gain = gain / (variance + 1e-5).sqrt()
        weight = weight * gain[:, None, None, None]
        return functional.conv2d(maps, weight, bias - mean * gain, stride, weight.shape[2] // 2)


def plain_crop(rng, footage):
    """Around a labelled object or anywhere, at any size, and sometimes turned."""
    frames, truth = footage[rng.integers(len(footage))]
    at = rng.integers(len(frames))
    frame = Frame(frames[at])
    if rng.random() < 0.4 and not np.isnan(truth[at, 0]):
        box = Box(*truth[at])
    else:
        side = np.exp(rng.uniform(np.log(14), np.log(frame.height / 2)))
        box = Box.around(*rng.uniform(0.1, 0.9, 2) * (frame.width, frame.height), side, side)
    region = crop_region(perturbed(box, box_error(rng, 0.25, 0.25)))
    planes = frame.colour(region, (TEACHER_SIDE,) * 2, taps=4)
    angle = rng.choice([0, rng.normal(0, 20), rng.uniform(0, 360)])
    turn = cv2.getRotationMatrix2D((TEACHER_SIDE / 2,) * 2, angle, 1)
    return cv2.warpAffine(cv2.merge(planes), turn, planes.shape[1:], borderMode=cv2.BORDER_REFLECT)


def varied_crop(rng, footage, shapes):
    """Fifty videos are few, so crops are pasted on each other and recoloured."""
    picture = plain_crop(rng, footage)
    if rng.random() < 0.3:
        w, h = rng.uniform(0.6, 2.2, 2)
        place = puppets.affine(*rng.uniform(0.3, 0.7, 2) * TEACHER_SIDE, rng.uniform(0, 7), w, h)
        place = place @ puppets.affine(*[-puppets.SHAPE_SIDE / 2] * 2)
        opacity = cv2.warpAffine(shapes[rng.integers(len(shapes))][0], place[:2], picture.shape[:2])
        picture = cv2.blendLinear(plain_crop(rng, footage), picture, opacity, 1 - opacity)
    if rng.random() < 0.5:
        picture = cv2.transform(picture, random_colours(rng))
    return picture.clip(0, 255)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--crops", type=int, default=60_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    rng, teacher = np.random.default_rng(arguments.seed), Teacher()
    footage, held_out = split_footage(arguments.data)
    shapes = [puppets.random_shape(rng) for _ in range(400)]
    arguments.folder.mkdir(exist_ok=True)
    for name, count, real in (
        ("held-out", 500, held_out),
        (f"training-{arguments.seed}", arguments.crops, footage),
    ):
        samples = np.lib.format.open_memmap(
            arguments.folder / f"{name}.npy", "w+", SAMPLE, (count,)
        )
        for batch in np.array_split(samples, count // BATCH):
            pictures = np.array([varied_crop(rng, real, shapes) for _ in batch])
            batch["features"] = teacher(torch.from_numpy(pictures))[:, 1:, 1:].half()
            batch["pixels"] = [cv2.resize(one, (CROP_SIDE,) * 2) + 0.5 for one in pictures]


if __name__ == "__main__":
    main()
