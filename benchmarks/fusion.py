"""What each piece of `fusion` is worth, and how far its confidence can be trusted.

python -m benchmarks.fusion DATA [--only ablation|calibration]
"""

import argparse
from dataclasses import fields

import numpy as np
from scipy.stats import spearmanr

import parttrack
from benchmarks import clips, paired
from parttrack.evaluation.metrics import overlaps

COLUMNS = [("clips", 4, "AUC"), ("covered", 1, "AUC"), ("cut-away", 1, "Found again")]


def ablation(data):
    def runs(**options):
        tracker = parttrack.create(**options)
        chosen = (
            paired.chosen_clips(data, kind, count, clips.CLIP_FRAMES) for kind, count, _ in COLUMNS
        )
        return [{clip.name: paired.measure(clip, tracker) for clip in some} for some in chosen]

    print("| |", " | ".join(f"{kind}: {name}" for kind, _, name in COLUMNS), "|")
    whole = runs()
    means = [
        np.mean([*paired.by_sequence(run, name, run).values()])
        for run, (*_, name) in zip(whole, COLUMNS, strict=True)
    ]
    print("| All pieces |", " | ".join(f"{mean:.3f}" for mean in means), "|")
    for piece in (option.name for option in fields(parttrack.FusionTracker) if option.type is bool):
        cells = [
            paired.mean_and_error(paired.gains(run, before, name))
            for run, before, (*_, name) in zip(runs(**{piece: False}), whole, COLUMNS, strict=True)
        ]
        print(f"| No `{piece}` |", " | ".join(cells), "|", flush=True)


def calibration(data):
    """On the sequences that nothing was fitted to. An absent object counts as an IoU of 0."""
    rows = []
    for clip in clips.whole_sequences(data, clips.CONFIRMING):
        results, _ = paired.follow(clip, parttrack.create())
        iou = overlaps(np.array([result.box for result in results]), clip.truth)
        rows += [(one.confidence, one.found, at) for one, at in zip(results, iou, strict=True)][1:]
    confidence, found, iou = np.transpose(rows)
    print(
        f"\nFrames with a box off the object: {np.mean(found * (iou < paired.OFF_THE_OBJECT)):.3f}"
    )
    print(f"\nSpearman, confidence and IoU: {spearmanr(confidence, iou)[0]:.2f}\n")
    print(
        "| Confidence | Share of frames | Mean IoU | Share with IoU under 0.1 |\n|---|--:|--:|--:|"
    )
    for low in (0.0, 0.2, 0.4, 0.6, 0.8):
        band = iou[(confidence >= low) & (confidence < low + 0.2)]
        shares = len(band) / len(iou), band.mean(), (band < 0.1).mean()
        print(f"| {low} to {low + 0.2:.1f} |", " | ".join(f"{value:.2f}" for value in shares), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--only", choices=["ablation", "calibration"])
    arguments = parser.parse_args()
    for experiment in (ablation, calibration):
        if arguments.only in (None, experiment.__name__):
            experiment(arguments.data)


if __name__ == "__main__":
    main()
