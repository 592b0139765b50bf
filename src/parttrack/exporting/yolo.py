"""Training sets for YOLO: images, labels, a split and data.yaml."""

import json
import re
from collections.abc import Callable
from contextlib import closing

import numpy as np

from parttrack.arrays import Doubles
from parttrack.exporting.image_sets import AddFile, Label, class_names, training_samples
from parttrack.exporting.job import ExportJob

_VALIDATION_SHARE = 0.2
_NOT_IN_YAML = re.compile("[\x7f-\x9f\ufffe\uffff]")


def write_boxes(job: ExportJob, add_file: AddFile) -> None:
    _write(job, add_file, _centre_and_size, masks=False)


def write_polygons(job: ExportJob, add_file: AddFile) -> None:
    _write(job, add_file, _polygon, masks=True)


def write_rotated_boxes(job: ExportJob, add_file: AddFile) -> None:
    _write(job, add_file, _rotated_box, masks=True)


def _centre_and_size(label: Label) -> Doubles:
    return np.array([label.box.centre, label.box[2:]])


def _polygon(label: Label) -> Doubles:
    assert label.mask
    return label.mask.polygon()


def _rotated_box(label: Label) -> Doubles:
    assert label.mask
    return label.mask.rotated_box()


def _write(
    job: ExportJob, add_file: AddFile, shape: Callable[[Label], Doubles], *, masks: bool
) -> None:
    names, source = class_names(job.track), job.track.source
    numbers = {name: number for number, name in enumerate(names)}

    def line(label: Label) -> str:
        # Ultralytics drops an image whose label reaches outside it, as a rotated box may.
        shares = np.clip(shape(label) / (source.width, source.height), 0, 1).ravel().tolist()
        return f"{numbers[label.class_name]} {' '.join(f'{share:.6f}' for share in shares)}\n"

    images = []
    with closing(training_samples(job, masks=masks)) as samples:
        for sample in samples:
            add_file(f"images/{sample.name}.jpg", sample.jpeg())
            add_file(f"labels/{sample.name}.txt", "".join(map(line, sample.labels)).encode())
            images.append(f"./images/{sample.name}.jpg\n")
    # Neighbouring frames are nearly the same, so a random split would flatter the detector.
    held_out = max(1, round(len(images) * _VALIDATION_SHARE))
    training = images[:-held_out] or images
    add_file("train.txt", "".join(training).encode())
    add_file("val.txt", "".join(images[-held_out:]).encode())
    add_file("data.yaml", _description(names).encode())
    job.remarks.append(f"Images: {len(training):,} for training, {held_out:,} for validation.")


def _description(names: list[str]) -> str:
    # JSON's strings are YAML's too, and keep a label such as "no" or "1" text.
    quoted = [json.dumps(_NOT_IN_YAML.sub("\ufffd", name), ensure_ascii=False) for name in names]
    listed = "".join(f"  {number}: {name}\n" for number, name in enumerate(quoted))
    return f"train: train.txt\nval: val.txt\nnc: {len(names)}\nnames:\n{listed}"
