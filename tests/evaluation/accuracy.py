"""The accuracy gate's cases and figures. After a deliberate change, rewrite the figures with

    python -m tests.evaluation.accuracy DATA

Tracking is chaotic: another CPU's rounding can move a score as far as another seed does. So the
figures hold the scatter of repeated runs, and the gate allows for it.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import clips, paired
from parttrack.evaluation.scoring import score_trackers
from parttrack.evaluation.sequences import LabelledSequence
from parttrack.synthetic import Scene, glide, hidden, wander
from parttrack.trackers.registry import TRACKER_NAMES, create

FIGURES = Path(__file__).with_suffix(".json")
MEASURES = ("auc", "lt_f")
CLIPS = {"fusion": (2, 100), "guided": (1, 30), "wpm": (1, 100), "wpn": (1, 100)}
"""How many of the paired script's clips each sequence gives, and how many frames of each."""
RECORDED_RUNS, CHECKED_RUNS = 12, 3
MEAN_MARGIN, CASE_MARGIN, STANDARD_ERRORS = 0.015, 0.05, 4


def synthetic_cases():
    box = (130, 100, 44, 40)
    scenes = {
        "grows": Scene([wander(box, 70, growth=1.8)], seed=1, noise=3),
        "passes a bar": Scene(
            [glide((60, 100, 48, 48), (200, 110, 48, 48), 70)], seed=2, bar=(140, 0, 24, 240)
        ),
        "small, camera pans": Scene(
            [wander((150, 110, 18, 18), 70)], seed=3, pan=(2, 0.5), noise=3
        ),
        "vanishes": Scene([hidden(wander(box, 70, reach=(20, 10)), range(30, 45))], seed=4),
    }
    return [LabelledSequence(name, one, one.truth()) for name, one in scenes.items()]


def score_clips(data, trackers):
    """By tracker and clip, the AUC on every other tuning sequence. Each is decoded once."""
    runs = {tracker: {} for tracker in trackers}
    for number, sequence in list(enumerate(clips.tuning_sequences(data)))[::2]:
        frames = list(sequence.frames())
        for tracker, run in runs.items():
            count, length = CLIPS[tracker]
            for extra in range(count):
                clip = clips.cut(sequence, frames, number % 4 + extra, length)
                run[clip.name] = {"AUC": round(paired.measure(clip, create(tracker))["AUC"], 3)}
    return runs


def paired_drop(run, recorded):
    """A line if the mean AUC has fallen further than the scatter between sequences explains."""
    assert run.keys() == recorded.keys()
    gains = np.array(list(paired.gains(run, recorded, "AUC").values()))
    if gains.mean() < -max(MEAN_MARGIN, 3 * paired.standard_error(gains)):
        return f"mean AUC fell by {-gains.mean():.3f}"
    return None


def measure(tracker, cases, runs):
    """Scores by run, case and measure. Each run has its own seed and a barely moved first box."""
    scores = np.empty((len(runs), len(cases), len(MEASURES)))
    for column, case in enumerate(cases):
        frames = np.array(list(case.frames()))
        for row, run in enumerate(runs):
            truth = case.truth.copy()
            truth[0] += np.random.default_rng(run).uniform(-0.01, 0.01, 4)
            done = score_trackers(
                [replace(case, footage=frames, truth=truth)], [tracker], seeds=[run]
            )
            assert not done.errors
            overall = done.trackers[tracker].overall.scores
            scores[row, column] = [getattr(overall, name) for name in MEASURES]
    return scores


def record(tracker, cases):
    scores = measure(tracker, cases, range(RECORDED_RUNS))
    figures = {}
    for name, values in zip(MEASURES, np.moveaxis(scores, 2, 0), strict=True):
        scatter = np.sqrt(values.var(axis=0, ddof=1).sum()) / len(cases)
        worst = dict(zip((case.name for case in cases), values.min(axis=0).round(3), strict=True))
        figures[name] = {
            "mean": values.mean().round(3),
            "scatter": scatter.round(4),
            "worst": worst,
        }
    return figures


def drops(scores, cases, figures):
    """A line for each score that has fallen further than chance explains."""
    found = []
    for name, values in zip(MEASURES, np.moveaxis(scores, 2, 0), strict=True):
        known = figures[name]
        chance = STANDARD_ERRORS * known["scatter"] / np.sqrt(len(values))
        if values.mean() < known["mean"] - max(MEAN_MARGIN, chance):
            found.append(f"mean {name} fell from {known['mean']} to {values.mean():.3f}")
        for case, best in zip(cases, values.max(axis=0), strict=True):
            if best < (worst := known["worst"][case.name]) - CASE_MARGIN:
                found.append(f"{name} on {case.name} fell from {worst} or more to {best:.3f}")
    return found


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    real = score_clips(Path(sys.argv[1]), TRACKER_NAMES)
    written = {
        tracker: {"synthetic": record(tracker, synthetic_cases()), "clips": real[tracker]}
        for tracker in TRACKER_NAMES
    }
    FIGURES.write_text(json.dumps(written, indent=2) + "\n")
    print(f"Rewrote {FIGURES}")
