"""Fit the weights with which `guided` chooses between `fusion` and the network.

    python -m training.fit_referee record DATA NAME --on clips --first 2 --clips 2
    python -m training.fit_referee fit NAME...

`record` runs the tracker on tuning clips and keeps the evidence and the truth at every look. What
the tracker sees depends on its weights, so record and fit at least twice. `fit` needs PyTorch. It
prints scores on sequences that were held out, and then writes the weights fitted on all of them.

The shipped weights come from every kind of clip but crossed, leaving, relit and zoomed. Record
skipping with `--frames 200`, and run `training.label_objects` before the kinds that begin with
"further", which always give the same clips.
"""

import argparse
import zlib
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import clips, paired
from parttrack.trackers.guided import GuidedTracker, referee
from parttrack.trackers.guided.engine import GuidedEngine
from parttrack.trackers.guided.evidence import Overall
from parttrack.trackers.guided.referee import INDEPENDENT
from training.drawn_clips import region_clip

WEIGHTS = Path(referee.__file__).with_name("referee.npz")
STEPS, FOLDS = 200, 4
CONFIDENCE_DECAY, SHARE_DECAY = 3e-4, 7e-4
MODELS = ("agreed", "disputed")
WILD_CLIPS = 3
# Further objects are as new to `fusion` as a user's. Disturbed clips are harsher than real video.
IMPORTANCE = {"clips": 1, "fast": 1, "further": 2, "covered": 0.5}
DISTURBED_IMPORTANCE = 0.3
BOX_WEIGHT = 1.5  # of the blended box's IoU, against the confidences' cross-entropy


def restyled(clip):
    """The same clip for a user who draws a loose box, or one around a part of the object."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    scale = rng.uniform(1.2, 1.5, 2) if rng.random() < 0.5 else rng.uniform(0.4, 0.9, 2)
    shift = (1 - scale) * (0.5 if scale[0] > 1 else rng.random(2))

    def restyle(boxes):
        return np.concatenate([boxes[..., :2] + shift * boxes[..., 2:], scale * boxes[..., 2:]], -1)

    return replace(clip, truth=restyle(clip.truth), first_box=restyle(clip.first_box))


def region_clips(data, seed, count):
    """Boxes on no object at all, which `fusion` can follow and the network cannot outline."""
    rng, footage = np.random.default_rng(seed), clips.footage(clips.tuning_sequences(data))
    return (region_clip(rng, f"region{number}", footage) for number in range(count * len(footage)))


def chosen_clips(data, kind, first, count, length):
    """Most tuning sequences are OTB's, so those in `wild` give more undisturbed clips each."""
    if kind == "regions":
        return region_clips(data, first, count)
    if kind.startswith("further"):
        return paired.chosen_clips(data, kind, count, length)
    wild = {one.name for one in clips.sequences(data, ["wild"])}
    times = WILD_CLIPS if kind in ("clips", "fast") else 1
    most = times * (first + count)
    every = paired.chosen_clips(data, kind.replace("restyled", "clips"), most, length)
    chosen = (
        clip
        for number, clip in enumerate(every)
        if first <= number % most // (times if clip.sequence in wild else 1) < first + count
    )
    return map(restyled, chosen) if kind == "restyled" else chosen


def record(chosen, kind, name):
    rows, looks, scores = [], [], {}
    update, rule = GuidedEngine.update, referee.rule
    frame_number = 0

    def counting_update(engine, *arguments):
        nonlocal frame_number
        frame_number += 1
        update(engine, *arguments)

    def recording_rule(evidence, boxes):
        looks.append((frame_number, evidence, boxes))
        return rule(evidence, boxes)

    with (
        patch.object(GuidedEngine, "update", counting_update),
        patch.object(referee, "rule", recording_rule),
    ):
        for clip in chosen:
            frame_number = 0
            scores[clip.name] = paired.measure(clip, GuidedTracker())
            rows += [(kind, clip.sequence, *look, clip.truth[at]) for at, *look in looks]
            looks.clear()
    columns = map(np.array, zip(*rows, strict=True))
    names = ("kinds", "sequences", "evidence", "boxes", "truth")
    np.savez(clips.FOLDER / f"looks-{name}.npz", **dict(zip(names, columns, strict=True)))
    return scores


def iou(first, second):
    near = first[..., :2].maximum(second[..., :2])
    far = (first[..., :2] + first[..., 2:]).minimum(second[..., :2] + second[..., 2:])
    shared = (far - near).clamp(min=0).prod(-1)
    return shared / (first[..., 2:].prod(-1) + second[..., 2:].prod(-1) - shared)


def agreeing(boxes):
    return iou(boxes, boxes[:, :1]) >= referee.SAME_OBJECT


def assess(weights, inputs, boxes, truth):
    """Each look's log odds of the two confidences, their true values, and the blend's IoU."""
    import torch

    agreed, disputed = (
        inputs @ weights[f"{model}_matrix"] + weights[f"{model}_biases"] for model in MODELS
    )
    odds = torch.where(agreeing(boxes)[:, 1, None, None], agreed, disputed)
    corners = torch.cat([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], -1)
    near, far = (
        (
            odds[..., INDEPENDENT:].masked_fill(~agreeing(boxes)[:, None], -1e9).softmax(-1)
            * corners.mT
        )
        .sum(-1)
        .chunk(2, 1)
    )
    blended = torch.cat([near, (far - near).clamp(min=0)], 1)
    return (
        odds[..., :INDEPENDENT].mean(1),
        iou(boxes[:, :INDEPENDENT], truth[:, None]),
        iou(blended, truth),
    )


def constrain(matrix, *, signed):
    """Confidences ignore single edges, and while the two agree a good sign never lowers them."""
    good, count = Overall._fields.index("hidden"), len(Overall._fields)
    matrix[count:] = 0
    if signed:
        matrix[:good].clamp_(min=0)
        matrix[good:].clamp_(max=0)


def train(inputs, boxes, truth, importance):
    import torch

    outputs = INDEPENDENT + boxes.shape[1]
    shapes = {"matrix": (inputs.shape[-1], outputs), "biases": (outputs,)}
    weights = {f"{model}_{name}": torch.zeros(shapes[name]) for model in MODELS for name in shapes}
    decay = torch.tensor([CONFIDENCE_DECAY] * INDEPENDENT + [SHARE_DECAY] * boxes.shape[1])
    optimiser = torch.optim.Adam([one.requires_grad_() for one in weights.values()], 0.03)
    for _ in range(STEPS):
        odds, actual, blended = assess(weights, inputs, boxes, truth)
        errors = torch.nn.functional.binary_cross_entropy_with_logits(
            odds, actual, reduction="none"
        )
        loss = (errors.mean(1) - BOX_WEIGHT * blended) @ importance / importance.sum()
        loss = loss + sum((decay * one.square()).sum() for one in weights.values())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        for model in MODELS:
            constrain(weights[f"{model}_matrix"].data[:, :INDEPENDENT], signed=model == "agreed")
    return {name: one.detach() for name, one in weights.items()}


def fit(names):
    import torch

    stored = [np.load(clips.FOLDER / f"looks-{name}.npz") for name in names]
    kinds, sequences, evidence, boxes, truth = (
        np.concatenate([one[column] for one in stored]) for column in stored[0]
    )
    mean, spread = evidence.mean(axis=(0, 1)), evidence.std(axis=(0, 1)).clip(min=0.1)
    truth = np.where(np.isnan(truth), (-1e4, -1e4, 1, 1), truth)
    importance = [IMPORTANCE.get(kind, DISTURBED_IMPORTANCE) for kind in kinds]
    columns = (evidence - mean) / spread, boxes, truth, importance
    data = [torch.tensor(one).float() for one in columns]

    folds = np.array([zlib.crc32(name.encode()) % FOLDS for name in sequences])
    odds, actual, blended = (
        torch.empty(len(truth), INDEPENDENT),
        torch.empty(len(truth), INDEPENDENT),
        torch.empty(len(truth)),
    )
    for fold in range(FOLDS):
        held = torch.tensor(folds == fold)
        weights = train(*(one[~held] for one in data))
        odds[held], actual[held], blended[held] = assess(weights, *(one[held] for one in data[:3]))
    for kind in np.unique(kinds):
        print(kind, end=": ")
        report(*(one[kinds == kind] for one in (*data[1:3], odds, actual, blended)))

    weights = {name: one.numpy() for name, one in train(*data).items()}
    for model in MODELS:  # so that the tracker gives the evidence as it is
        weights[f"{model}_matrix"] /= spread[:, None]
        weights[f"{model}_biases"] -= mean @ weights[f"{model}_matrix"]
    np.savez(WEIGHTS, **weights)


def report(boxes, truth, odds, actual, blended):
    is_blended = agreeing(boxes)[:, :INDEPENDENT].all(1)
    alone = iou(boxes, truth[:, None])[is_blended].mean(0).numpy().round(4)
    chosen = actual.gather(1, odds.argmax(1, keepdim=True))[~is_blended]
    disputed = actual[~is_blended]
    print(f"{len(truth)} looks; error of confidence {(odds.sigmoid() - actual).abs().mean():.4f}")
    print(f"IoU of expected, recalled, prompted {alone}; blend {blended[is_blended].mean():.4f}")
    print(
        f"{len(disputed)} disputes: each {disputed.mean(0).numpy().round(3)}; "
        f"chosen {chosen.mean():.3f}; best {disputed.max(1).values.mean():.3f}"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    recording = commands.add_parser("record")
    recording.add_argument("data")
    recording.add_argument("name")
    kinds = [*paired.CLIP_KINDS, "restyled", "regions"]
    recording.add_argument("--on", choices=kinds, default="clips")
    recording.add_argument("--frames", type=int, default=clips.CLIP_FRAMES, help="most in a clip")
    recording.add_argument("--first", type=int, default=0, help="clips to skip in each sequence")
    recording.add_argument("--clips", type=int, default=2, help="from each sequence")
    commands.add_parser("fit").add_argument("names", nargs="+")
    arguments = parser.parse_args()
    if arguments.command == "fit":
        fit(arguments.names)
        return
    chosen = chosen_clips(
        arguments.data, arguments.on, arguments.first, arguments.clips, arguments.frames
    )
    paired.report(record(chosen, arguments.on, arguments.name), None)


if __name__ == "__main__":
    main()
