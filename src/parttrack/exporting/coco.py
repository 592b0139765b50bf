"""A COCO training set: images, and one JSON file with boxes, masks and track ids."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from parttrack.exporting.image_sets import AddFile, class_names, training_samples
from parttrack.exporting.job import ExportJob
from parttrack.masks import ObjectMask

_DIGIT_BITS, _SIGN_BIT, _MORE_BIT, _FIRST_CHARACTER = 5, 0x10, 0x20, 48


def write(job: ExportJob, add_file: AddFile) -> None:
    width, height = job.track.source.width, job.track.source.height
    categories = {name: id for id, name in enumerate(class_names(job.track), 1)}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    with closing(training_samples(job, masks=not job.options.boxes_only)) as samples:
        for sample in samples:
            name, image_id = f"{sample.name}.jpg", len(images) + 1
            add_file(f"images/{name}", sample.jpeg())
            size = {"width": width, "height": height}
            images.append(
                {"id": image_id, "file_name": name, **size, "frame_id": sample.frame.index}
            )
            for id, class_name, box, mask in sample.labels:
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": image_id,
                        "category_id": categories[class_name],
                        "track_id": id,
                        "bbox": [round(number, 4) for number in box],
                        "area": mask.area if mask else round(box.area, 4),
                        "segmentation": run_lengths(mask, width, height) if mask else [],
                        "iscrowd": 0,
                    }
                )
    dataset = {
        "info": {"description": "Labelled by parttrack"},
        "licenses": [],
        "categories": [
            {"id": id, "name": name, "supercategory": ""} for name, id in categories.items()
        ],
        "images": images,
        "annotations": annotations,
    }
    # In ASCII, since pycocotools opens the file in the system's own encoding.
    add_file("annotations.json", json.dumps(dataset, separators=(",", ":")).encode() + b"\n")
    job.remarks.append(f"Images: {len(images):,}, with {len(annotations):,} annotations.")


def run_lengths(mask: ObjectMask, width: int, height: int) -> dict[str, Any]:
    """COCO's compressed RLE: the runs of ground and object in turn, down each column."""
    strip = np.zeros((mask.pixels.shape[1], height), bool)
    strip[:, mask.window[0]] = mask.pixels.T
    changes = np.flatnonzero(np.diff(strip.ravel(), prepend=False, append=False))
    changes += mask.left * height
    runs = np.diff(changes[changes < width * height], prepend=0, append=width * height)
    runs[3:] -= runs[1:-2].copy()  # from the fourth on, each is stored against the last of its kind
    digits = (digit for run in runs.tolist() for digit in _digits(run))
    return {"size": [height, width], "counts": "".join(chr(_FIRST_CHARACTER + d) for d in digits)}


def _digits(number: int) -> Iterator[int]:
    """Two's complement in as few digits as hold its sign, the lowest first."""
    while not -_SIGN_BIT <= number < _SIGN_BIT:
        number, digit = divmod(number, 2**_DIGIT_BITS)
        yield digit | _MORE_BIT
    yield number % 2**_DIGIT_BITS
