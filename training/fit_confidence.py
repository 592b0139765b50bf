"""Fit `fusion`'s confidence to the true IoU of every candidate that it examines.

    python -m training.fit_confidence DATA

The tracker's choices depend on the confidence, so each round runs it with the weights of the round
before, on new clips, and fits to all that has been recorded.
"""

import argparse
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

import parttrack
from benchmarks import clips
from benchmarks.disturbances import KINDS
from parttrack import Box
from parttrack.learning.weights import shipped_weights
from parttrack.trackers.fusion import scoring
from parttrack.trackers.fusion.search import CandidateSearch
from training import puppets
from training.drawn_clips import camouflaged_clip, drawn_clip, region_clip
from training.samples import HELD_OUT, cut_textures

WEIGHTS = Path(scoring.__file__).with_name("confidence.npz")
HIDDEN_UNITS, WEIGHT_DECAY, STEPS = 16, 1e-4, 3000
AGAINST = [
    "second_peak",
    "hidden",
    "first_mismatch",
    "like_scene",
    "distance",
    "size_change",
    "time_lost",
    "other_shot",
    "background",
    "left_frame",
]
"""The features that lower the confidence. The rest raise it."""
DRAWN_CLIPS = 160
DISTURBANCES = [None, None, KINDS["cut-away"], KINDS["covered"], KINDS["hidden"], KINDS["leaving"]]


def training_clips(data, round_number):
    """Sequences that the part network was not trained on count twice: users' video is like them."""
    rng = np.random.default_rng(round_number)
    sequences = clips.tuning_sequences(data)
    footage = clips.footage(sequences)
    for index, sequence in enumerate(sequences):
        held_out = sequence in sequences[HELD_OUT]
        for disturb in DISTURBANCES * (1 + held_out):
            other = (index + rng.integers(1, len(sequences))) % len(sequences)
            # The paired script scores the clips with the lowest numbers.
            clip, foreign = (
                clips.cut(
                    sequences[at], footage[at][0], rng.integers(100, 10_000), 60 if disturb else 100
                )
                for at in (index, other)
            )
            yield disturb(clip, foreign) if disturb else clip
    material = [puppets.random_shape(rng) for _ in range(100)], cut_textures(rng, footage, 200)
    for number in range(DRAWN_CLIPS):
        clip = drawn_clip(rng, f"drawn{number}", footage, material)
        if np.isfinite(clip.first_box).all() and clip.first_box[2:].min() > 3:
            yield clip
        make = camouflaged_clip if number % 4 else region_clip
        yield make(rng, f"piece{number}", footage)


def record(clip):
    """A row for each candidate: its features, and last its IoU with the truth in the picture."""
    rows, score, tracker = [], CandidateSearch._scored, parttrack.create()

    def recording(search, *arguments):
        candidate = score(search, *arguments)
        features = search._appearance.scorer.features(candidate.seen.evidence, candidate.context)
        seen, true = (box.clipped(*frame.shape[1::-1]) for box in (candidate.box, Box(*truth)))
        rows.append([*features, 0 if np.isnan(truth[0]) else seen.iou(true)])
        return candidate

    frames = iter(clip)
    tracker.init(next(frames), clip.first_box)
    with mock.patch.object(CandidateSearch, "_scored", recording):
        for frame, truth in zip(frames, clip.truth[1:], strict=True):  # noqa: B007
            tracker.update(frame)
    return rows


def fit(rows):
    """The weights of a monotonic network with one hidden layer, with the inputs' scaling folded in.

    Each feature may push the confidence one way only, so that footage unlike the training clips
    still gets a sensible answer.
    """
    torch.manual_seed(0)
    features, iou = torch.tensor(rows[:, :-1]).float(), torch.tensor(rows[:, -1]).float()
    names = [*scoring.Evidence._fields, *scoring.Context._fields]
    signs = torch.ones(features.shape[1])
    signs[[names.index(name) for name in AGAINST]] = -1
    spread, mean = torch.std_mean(features, 0)
    gain = signs / spread
    inputs = (features - mean) * gain
    hidden = (0.15 * torch.rand(len(mean), HIDDEN_UNITS)).requires_grad_()
    output = torch.full((HIDDEN_UNITS,), 0.3, requires_grad=True)
    biases = torch.randn(HIDDEN_UNITS + 1, requires_grad=True)
    optimiser = torch.optim.Adam(
        [{"params": [hidden, output], "weight_decay": WEIGHT_DECAY}, {"params": [biases]}], 0.03
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for _ in range(STEPS):
        chosen = torch.randint(len(iou), (1024,))
        optimiser.zero_grad()
        odds = (inputs[chosen] @ hidden + biases[:-1]).tanh() @ output + biases[-1]
        cross_entropy(odds, iou[chosen]).backward()
        optimiser.step()
        schedule.step()
        for weights in (hidden, output):
            weights.data.clamp_(min=0)
    arrays = {
        "hidden": gain[:, None] * hidden,
        "hidden_biases": biases[:-1] - (gain * mean) @ hidden,
        "output": output,
        "output_bias": biases[-1],
    }
    return {name: values.detach().numpy() for name, values in arrays.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    rows = []
    for number in range(arguments.seed, arguments.seed + arguments.rounds):
        for clip in training_clips(arguments.data, number):
            rows += record(clip)
        np.savez(WEIGHTS, **fit(np.array(rows)))
        shipped_weights.cache_clear()
        print(f"Round {number}: fitted to {len(rows):,} candidates", flush=True)


if __name__ == "__main__":
    main()
