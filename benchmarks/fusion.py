"""What each piece of `fusion` is worth, and how honest its verdicts are.

    python benchmarks/fusion.py DATA [--only ablation|verdicts]

DATA holds the folders papers, otb, wild and longterm.
"""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.stats import spearmanr

import parttrack
from parttrack import Box
from parttrack.evaluation.datasets import find_sequences
from parttrack.evaluation.scoring import score_trackers
from parttrack.evaluation.trackers import TrackerSpec
from parttrack.pipeline.executor import Executor

PIECES = [
    "colour",
    "scale",
    "aspect",
    "rotation",
    "outline",
    "parts",
    "camera",
    "search",
    "reserve",
]
ENTRANTS = {"all pieces": {}} | {f"no {piece}": {piece: False} for piece in PIECES}


def follow(frames, truth, options):
    """The states, overlaps (NaN where the object is absent) and confidences."""
    tracker, frames = parttrack.create(**options), iter(frames)
    results = [tracker.init(next(frames), truth[0]), *map(tracker.update, frames)]
    pairs = zip(results, truth, strict=True)
    overlaps = [np.nan if np.isnan(box[0]) else one.box.iou(Box(*box)) for one, box in pairs]
    states = [str(one.state) for one in results]
    return np.array(states), np.array(overlaps), np.array([one.confidence for one in results])


def texture(other, height, width):
    """A piece of another video's picture, repeated to this size."""
    piece = other[len(other) // 3 :, other.shape[1] // 3 :]
    return piece[np.arange(height) % len(piece)][:, np.arange(width) % piece.shape[1]]


def cut_away(frames, truth, others, _):
    """Frames 50 to 89 are another video; the rest are shifted by a third of the width."""
    height, width, _ = frames[0].shape
    shift = width // 3 * (1 if np.nanmean(truth[90:, 0] + truth[90:, 2] / 2) < width / 2 else -1)
    truth = truth.copy()
    truth[50:90], truth[90:, 0] = np.nan, truth[90:, 0] + shift
    foreign = [np.asarray(Image.fromarray(other).resize((width, height))) for other in others]
    return [*frames[:50], *foreign, *(np.roll(frame, shift, 1) for frame in frames[90:])], truth


def pasted(frames, truth, others, number):
    """On frames 30 to 59 a patch covers 30 to 60% of the box, from one side."""
    share, side = np.random.default_rng(number).uniform(0.3, 0.6), number % 4
    frames = [frame.copy() for frame in frames[:60]]
    for frame, (x, y, w, h) in zip(frames[30:], np.nan_to_num(truth[30:60]), strict=True):
        x, y = x + w * (1 - share) * (side == 1), y + h * (1 - share) * (side == 3)
        w, h = (w * share, h) if side < 2 else (w, h * share)
        covered = frame[max(round(y), 0) : round(y + h), max(round(x), 0) : round(x + w)]
        covered[:] = texture(others[0], *covered.shape[:2])
    return frames, truth[:60]


def swept(frames, truth, others, number):
    """On frames 20 to 94 a bar 1.4 or 0.6 times as wide as the object slides slowly across it."""
    size, during = truth[50, 2], np.arange(20, 95)
    bar = texture(others[0], len(frames[0]), int(size * (1.4 if number % 3 else 0.6)))
    centres = np.polyfit(during, truth[during, 0] + truth[during, 2] / 2, 2)
    frames = [frame.copy() for frame in frames[:130]]
    for index in during:
        travel = (index - 55) / 22 * size * (1 if number % 2 else -1)
        left = int(np.polyval(centres, index) + travel - bar.shape[1] / 2)
        covered = frames[index][:, max(left, 0) : max(left + bar.shape[1], 0)]
        covered[:] = bar[:, max(-left, 0) :][:, : covered.shape[1]]
    return frames, truth[:130]


def disturbances(sequences, entrants):
    """By entrant, the mean scores on clips made from each sequence's first frames."""
    scores = {name: ([], [], [], []) for name in entrants}
    for number, sequence in enumerate(sequences):
        frames, truth = list(islice(sequence.frames(), 150)), sequence.truth[:150]
        others = list(islice(sequences[(number + 7) % len(sequences)].frames(), 40))
        material = frames, truth, others, number
        whole = len(frames) >= 130 and not np.isnan(truth[:130]).any()
        cut, bar = len(frames) == 150 and cut_away(*material), whole and swept(*material)
        patch = pasted(*material)
        for name, options in entrants.items():
            lost, again, occluded, after_bar = scores[name]
            state, overlap, _ = follow(*patch, options)
            occluded.append(((state == "occluded") & (overlap > 0.5))[30:].mean())
            if cut:
                state, overlap, _ = follow(*cut, options)
                lost.append((state[50:90] == "lost").mean())
                again.append(((state != "lost") & (overlap > 0.3))[110:].mean() >= 0.5)
            if bar:
                after_bar.append(follow(*bar, options)[1][95:].mean())
    return {name: [np.mean(values) for values in lists] for name, lists in scores.items()}


def ablation(data):
    entrants = [TrackerSpec("fusion", options, label=name) for name, options in ENTRANTS.items()]
    groups = [data / "papers", data / "otb"], [data / "wild"]
    timed = score_trackers([one.head(100) for one in find_sequences([data / "papers"])], entrants)
    runs = [
        score_trackers(find_sequences(group), entrants, executor=Executor()) for group in groups
    ]
    disturbed = disturbances(find_sequences([*groups[0], *groups[1]]), ENTRANTS)
    print("| | AUC, OTB | AUC, wild | Update, ms | Cut: lost | Cut: found again | Patch | Bar |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in ENTRANTS:
        otb, wild = (run.trackers[name].overall for run in runs)
        update = 1000 / timed.trackers[name].overall.fps
        cells = f"{otb.scores.auc:.3f}", f"{wild.scores.auc:.3f}", f"{update:.2f}"
        print("|", " | ".join([name, *cells, *(f"{value:.2f}" for value in disturbed[name])]), "|")


def verdicts(data):
    sequences = find_sequences([data / "papers", data / "otb", data / "wild"])
    runs = [follow(sequence.frames(), sequence.truth, {}) for sequence in sequences]
    state, overlap, confidence = map(np.concatenate, zip(*runs, strict=True))
    known, found = ~np.isnan(overlap), state != "lost"
    print(f"\nCalled lost, of frames with overlap above 0.5: {1 - found[overlap > 0.5].mean():.3f}")
    print(f"Overlap under 0.1, of frames called found: {(overlap[found & known] < 0.1).mean():.3f}")
    print(f"Called occluded, of all frames: {(state == 'occluded').mean():.3f}")
    print(
        f"Spearman, confidence and overlap: {spearmanr(confidence[known], overlap[known])[0]:.2f}"
    )
    print(
        "\n| Confidence | Share of frames | Mean overlap | Overlap under 0.1 |\n|---|--:|--:|--:|"
    )
    for low in (0.0, 0.2, 0.4, 0.6, 0.8):
        band = overlap[known & (confidence >= low) & (confidence <= low + 0.2)]
        shares = len(band) / known.sum(), band.mean(), (band < 0.1).mean()
        print(f"| {low} to {low + 0.2:.1f} |", " | ".join(f"{value:.2f}" for value in shares), "|")
    for sequence in find_sequences([data / "longterm"]):
        state, overlap, _ = follow(sequence.frames(), sequence.truth, {})
        absent = state[np.isnan(overlap)]
        print(f"{sequence.name}: lost on {(absent == 'lost').mean():.2f} of {len(absent)} absent")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["ablation", "verdicts"])
    arguments = parser.parse_args()
    for experiment in (ablation, verdicts):
        if arguments.only in (None, experiment.__name__):
            experiment(arguments.data)


if __name__ == "__main__":
    main()
