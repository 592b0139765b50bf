"""The experiments of Fan, Xiang, Xu and Liao, "Part-Based Visual Tracking via Online Weighted P-N
Learning", on the OTB sequences among theirs.

    python benchmarks/wpn_paper.py DATASET... [--peer csrt] [--published FILE] [--seeds 5]

Car4 and Singer1 stand in for the paper's clips of changing scale, which are not in OTB.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from parttrack.evaluation.datasets import find_sequences
from parttrack.evaluation.metrics import overlaps
from parttrack.evaluation.scoring import score_trackers
from parttrack.evaluation.trackers import TrackerSpec
from parttrack.geometry import Box
from parttrack.trackers.wpn import PNBlocksTracker
from parttrack.trackers.wpn.engine import BlockEngine
from parttrack.vision.frame import Frame

CHALLENGES = {
    "Occlusion": ("Woman", "Subway", "FaceOcc1"),
    "Fast motion, blur": ("Deer", "Lemming", "Jumping"),
    "Illumination": ("David", "David3"),
    "Scale": ("Car4", "Singer1"),
}
STAND_INS = CHALLENGES["Scale"]
EIGHT = [name for names in CHALLENGES.values() for name in names if name not in STAND_INS]
RIVALS = ("MIL", "TLD", "Frag", "L1APG", "CT", "IVT")
VARIANTS = {
    "weighted=False": {"weighted": False},
    "replacement=False": {"replacement": False},
    "resize=False": {"resize": False},
    **{f"blocks={count}": {"blocks": count} for count in (4, 8, 16)},
}


def print_table(title, headings, rows):
    print(f"\n{title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")


def print_by_challenge(title, columns):
    """`columns` maps a heading to a number format and the figure for each sequence."""
    groups = [(group, name, [name]) for group, names in CHALLENGES.items() for name in names]
    rows = [
        [group, label]
        + [format(np.mean([by[name] for name in names]), form) for form, by in columns.values()]
        for group, label, names in [*groups, ("Mean", "the paper's eight", EIGHT)]
    ]
    print_table(title, ["Challenge", "Sequence", *columns], rows)


def by_sequence(results, measure):
    return {name: getattr(part.scores, measure) for name, part in results.sequences.items()}


def mean_overlaps(results, sequences):
    return {
        name: np.mean([overlaps(runs[0].boxes, sequences[name].truth) for runs in seeds])
        for name, seeds in results.traces.items()
    }


def published_columns(path):
    with path.open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row[RIVALS[0]]]
    known = {*EIGHT, *STAND_INS}
    return {
        rival: (".3f", {r["sequence"]: float(r[rival]) for r in rows if r["sequence"] in known})
        for rival in RIVALS
    }


def print_variants(trackers):
    rows = []
    for title in ("wpn", *VARIANTS):
        parts = trackers[title].sequences
        auc = {name: [scores.auc for scores in part.by_seed] for name, part in parts.items()}
        eight = np.mean([auc[name] for name in EIGHT], axis=0)
        groups = (np.mean([auc[name] for name in names]) for names in CHALLENGES.values())
        spread = f" ±{eight.std(ddof=1):.3f}" if len(eight) > 1 else ""
        rows.append([title, f"{eight.mean():.3f}{spread}", *(f"{mean:.3f}" for mean in groups)])
    print_table("AUC of each variant", ["Options", "The eight", *CHALLENGES], rows)


def print_overruled(sequences):
    labelled = overruled = 0
    for sequence in sequences:
        frames = map(Frame, sequence.frames())
        engine = BlockEngine(PNBlocksTracker(), next(frames), Box(*sequence.truth[0]))
        for frame in frames:
            engine.update(frame, None, ())
        labelled += sum(learner.labelled for learner in engine.blocks.learners)
        overruled += sum(learner.overruled for learner in engine.blocks.learners)
    print(
        f"\nOn the eight, with seed 0, the weights overruled {overruled:,} of {labelled:,} labels."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("datasets", nargs="+", metavar="DATASET")
    parser.add_argument("--peer", action="append", default=[], help="a tracker to run beside wpn")
    parser.add_argument("--published", type=Path, help=f"TSV of AUC: sequence, {', '.join(RIVALS)}")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()

    found = {sequence.name: sequence for sequence in find_sequences(arguments.datasets)}
    if missing := [name for name in (*EIGHT, *STAND_INS) if name not in found]:
        parser.error(f"the datasets lack {', '.join(missing)}")
    published = published_columns(arguments.published) if arguments.published else {}
    variants = [TrackerSpec("wpn", options, label) for label, options in VARIANTS.items()]
    done = score_trackers(
        [found[name] for name in (*EIGHT, *STAND_INS)],
        ["wpn", *arguments.peer, *variants],
        seeds=range(arguments.seeds),
    )
    if done.errors:
        raise SystemExit("\n".join(done.errors))

    ran = {name: done.trackers[name] for name in ("wpn", *arguments.peer)}
    auc = {name: (".3f", by_sequence(results, "auc")) for name, results in ran.items()}
    print_by_challenge("Success AUC", auc | published)
    print_by_challenge(
        "Mean overlap, and centre error in pixels",
        {f"{name} overlap": (".3f", mean_overlaps(one, found)) for name, one in ran.items()}
        | {f"{name} error": (".1f", by_sequence(one, "cle")) for name, one in ran.items()},
    )
    print_variants(done.trackers)
    print_overruled(found[name] for name in EIGHT)


if __name__ == "__main__":
    main()
