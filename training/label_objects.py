"""Make model-labelled clips of further objects in the tuning sequences.

    python -m training.label_objects DATA

`fusion`'s networks were trained on the labelled objects, so it follows those better than a user's.
DETR (Carion et al., "End-to-End Object Detection with Transformers") finds others, and SAM 2.1 at
448 pixels outlines them on every frame. A clip is kept if DETR agrees with its last box. The labels
favour SAM, so they supplement those that people made and cannot replace them.

It needs PyTorch, transformers and timm. `benchmarks.paired --on further` reads the clips.
"""

import argparse
import shutil

import numpy as np
from PIL import Image

from benchmarks import clips
from parttrack import Box
from parttrack.masks import Segmenter
from parttrack.trackers.guided.observer import Observer
from parttrack.trackers.guided.options import GuidedOptions
from parttrack.vision.frame import Frame
from training.samples import from_corners

DETECTOR = "facebook/detr-resnet-50"
FRAMES, STEP, OBJECTS = 40, 2, 2
STARTS = 1, 5  # eighths of a sequence
SURE, LEAST_AREA, MOST_OF_FRAME = 0.85, 200, 0.4
SAME_OBJECT, CONFIRMED = 0.4, 0.65  # IoU
MOVERS = {"person", "bicycle", "car", "motorcycle", "bus", "truck", "boat", "bird", "dog", "horse"}


def detections(detector, picture):
    """The boxes of things that move, the largest first."""
    found = (one for one in detector(Image.fromarray(picture)) if one["label"] in MOVERS)
    boxes = [from_corners([*one["box"].values()]) for one in found if one["score"] > SURE]
    return sorted(boxes, key=lambda box: -box.area)


def followed(pictures, box):
    """The box around the object's mask in each picture, or None once the network is unsure."""
    boxes = [Segmenter().segment(pictures[0], [box])[0].box]
    if not boxes[0].area:
        return None
    observer = Observer(GuidedOptions(size=448), Frame(pictures[0]), boxes[0])
    for picture in pictures[1:]:
        look = observer.look(Frame(picture), boxes[-1])
        if not (look and look.recalled.is_clear):
            return None
        boxes.append(look.recalled.box)
        observer.learn(look, boxes[-1], in_full_view=True)
    return boxes


def label(detector, sequence, eighths):
    frames = clips.decoded(sequence)
    order = np.arange(len(frames))[len(frames) // 8 * eighths :: STEP][:FRAMES]
    first, last = (detections(detector, frames[at]) for at in order[[0, -1]])
    largest, known = MOST_OF_FRAME * frames[0, ..., 0].size, Box(*sequence.truth[order[0]])
    new = [
        box
        for number, box in enumerate(first)
        if LEAST_AREA < box.area < largest
        and max(map(box.iou, [known, *first[:number]])) < SAME_OBJECT
    ]
    for number, box in enumerate(new[:OBJECTS] if last else []):
        boxes = followed(frames[order], box)
        if boxes and max(map(boxes[-1].iou, last)) > CONFIRMED:
            path = clips.FURTHER / f"{sequence.name}-{eighths}-{number}.npz"
            np.savez(path, order=order, truth=boxes)


def main():
    from transformers import pipeline

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    data, detector = parser.parse_args().data, pipeline("object-detection", DETECTOR)
    shutil.rmtree(clips.FURTHER, ignore_errors=True)
    clips.FURTHER.mkdir(parents=True)
    for sequence in clips.tuning_sequences(data):
        for eighths in STARTS:
            label(detector, sequence, eighths)


if __name__ == "__main__":
    main()
