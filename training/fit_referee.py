"""Fit the weights with which `guided` chooses between `fusion` and the network.

    python -m training.fit_referee record DATA NAME --on clips --first 2 --clips 2
    python -m training.fit_referee fit NAME...

`record` runs the tracker on tuning clips and keeps the evidence and the truth at every look. What
the tracker sees depends on its weights, so record and fit at least twice. `fit` needs PyTorch. It
prints scores on sequences that were held out, and then writes the weights fitted on all of them.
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

WEIGHTS = Path(referee.__file__).with_name("referee.npz")
HIDDEN, OUTPUTS = 24, 6
STEPS, DECAY, FOLDS = 150, 1e-3, 3
DISTURBED_WEIGHT = 0.3  # in the boxes' loss, since disturbed clips are harsher than real video
BOX_WEIGHT = 2.0  # of the blended box's IoU, against the confidences' cross-entropy


def restyled(clip):
    """The same clip for a user who draws a loose box, or one around a part of the object."""
    rng = np.random.default_rng(zlib.crc32(clip.name.encode()))
    scale = rng.uniform(1.2, 1.5, 2) if rng.random() < 0.5 else rng.uniform(0.4, 0.9, 2)
    shift = (1 - scale) * (0.5 if scale[0] > 1 else rng.random(2))

    def restyle(boxes):
        return np.concatenate([boxes[..., :2] + shift * boxes[..., 2:], scale * boxes[..., 2:]], -1)

    return replace(clip, truth=restyle(clip.truth), first_box=restyle(clip.first_box))


def chosen_clips(data, kind, first, count):
    every = paired.chosen_clips(
        data, "clips" if kind == "restyled" else kind, first + count, clips.CLIP_FRAMES
    )
    chosen = (clip for number, clip in enumerate(every) if number % (first + count) >= first)
    return map(restyled, chosen) if kind == "restyled" else chosen


def record(chosen, name):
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
            rows += [(clip.sequence, seen, boxes, clip.truth[at]) for at, seen, boxes in looks]
            looks.clear()
    columns = map(np.array, zip(*rows, strict=True))
    names = ("sequences", "evidence", "boxes", "truth")
    np.savez(clips.FOLDER / f"looks-{name}.npz", **dict(zip(names, columns, strict=True)))
    return scores


def iou(first, second):
    near = first[..., :2].maximum(second[..., :2])
    far = (first[..., :2] + first[..., 2:]).minimum(second[..., :2] + second[..., 2:])
    shared = (far - near).clamp(min=0).prod(-1)
    return shared / (first[..., 2:].prod(-1) + second[..., 2:].prod(-1) - shared)


def assess(weights, inputs, boxes, truth):
    """Each look's log odds of the two confidences, their true values, and the blend's IoU."""
    import torch

    hidden = torch.tanh(inputs @ weights["hidden"] + weights["hidden_biases"])
    odds = torch.cat([inputs, hidden], -1) @ weights["output"] + weights["output_biases"]
    corners = torch.cat([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], -1)
    near, far = (odds[..., 2:].softmax(-1) * corners.mT).sum(-1).chunk(2, 1)
    blended = torch.cat([near, (far - near).clamp(min=0)], 1)
    return odds[..., :2].mean(1), iou(boxes[:, 1:3], truth[:, None]), iou(blended, truth)


def train(inputs, boxes, truth, importance):
    import torch

    torch.manual_seed(0)
    count = inputs.shape[-1]
    weights = {
        "hidden": 0.1 * torch.randn(count, HIDDEN),
        "hidden_biases": torch.zeros(HIDDEN),
        "output": 0.01 * torch.randn(count + HIDDEN, OUTPUTS),
        "output_biases": torch.zeros(OUTPUTS),
    }
    optimiser = torch.optim.Adam([one.requires_grad_() for one in weights.values()], 0.03)
    importance = importance * (iou(boxes[:, 1], boxes[:, 2]) >= referee.SAME_OBJECT)
    for _ in range(STEPS):
        odds, actual, blended = assess(weights, inputs, boxes, truth)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, actual)
        loss = loss - BOX_WEIGHT * (blended @ importance) / importance.sum()
        loss = loss + DECAY * (weights["hidden"].square().sum() + weights["output"].square().sum())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return {name: one.detach() for name, one in weights.items()}


def fit(names):
    import torch

    stored = [np.load(clips.FOLDER / f"looks-{name}.npz") for name in names]
    sequences, evidence, boxes, truth = (
        np.concatenate([one[column] for one in stored]) for column in stored[0]
    )
    mean, spread = evidence.mean(axis=(0, 1)), evidence.std(axis=(0, 1)) + 1e-3
    truth = np.where(np.isnan(truth), (-1e4, -1e4, 1, 1), truth)
    is_plain = np.repeat(["clips" in name for name in names], [len(one["truth"]) for one in stored])
    columns = (evidence - mean) / spread, boxes, truth, np.where(is_plain, 1, DISTURBED_WEIGHT)
    data = [torch.tensor(one).float() for one in columns]

    folds = np.array([zlib.crc32(name.encode()) % FOLDS for name in sequences])
    odds, actual, blended = (
        torch.empty(len(truth), 2),
        torch.empty(len(truth), 2),
        torch.empty(len(truth)),
    )
    for fold in range(FOLDS):
        held = torch.tensor(folds == fold)
        weights = train(*(one[~held] for one in data))
        odds[held], actual[held], blended[held] = assess(weights, *(one[held] for one in data[:3]))
    for group in map(torch.tensor, (is_plain, ~is_plain)):
        report(*(one[group] for one in (*data[1:3], odds, actual, blended)))

    weights = {name: one.numpy() for name, one in train(*data).items()}
    count = len(mean)
    for name in ("hidden", "output"):  # so that the tracker gives the evidence as it is
        weights[name][:count] /= spread[:, None]
        weights[f"{name}_biases"] -= mean @ weights[name][:count]
    np.savez(WEIGHTS, **weights)


def report(boxes, truth, odds, actual, blended):
    is_blended = iou(boxes[:, 1], boxes[:, 2]) >= referee.SAME_OBJECT
    alone = iou(boxes, truth[:, None])[is_blended].mean(0).numpy().round(4)
    chosen = actual.gather(1, odds.argmax(1, keepdim=True))[~is_blended]
    disputed = actual[~is_blended]
    print(f"{len(truth)} looks; error of confidence {(odds.sigmoid() - actual).abs().mean():.4f}")
    print(
        f"IoU of own, expected, recalled, prompted {alone}; blend {blended[is_blended].mean():.4f}"
    )
    print(
        f"{len(disputed)} disputes: expected, recalled {disputed.mean(0).numpy().round(3)}; "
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
    recording.add_argument(
        "--on", choices=["clips", "restyled", *paired.DISTURBANCES], default="clips"
    )
    recording.add_argument("--first", type=int, default=0, help="clips to skip in each sequence")
    recording.add_argument("--clips", type=int, default=2, help="from each sequence")
    commands.add_parser("fit").add_argument("names", nargs="+")
    arguments = parser.parse_args()
    if arguments.command == "fit":
        fit(arguments.names)
        return
    chosen = chosen_clips(arguments.data, arguments.on, arguments.first, arguments.clips)
    paired.report(record(chosen, arguments.name), None)


if __name__ == "__main__":
    main()
