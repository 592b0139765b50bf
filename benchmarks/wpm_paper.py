"""The experiments of Zhao et al., "Learning Weighted Part Models for Object Tracking".

    python benchmarks/wpm_paper.py OTB_FOLDER [--plots docs/images] [--only EXPERIMENT ...]

The folder holds the paper's sequences under their OTB names; those that are missing are left out.
Everything but the rivals takes about three minutes on one core.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from parttrack.evaluation.datasets import find_sequences
from parttrack.evaluation.metrics import centre_offsets
from parttrack.evaluation.scoring import score_trackers
from parttrack.evaluation.trackers import TrackerSpec
from parttrack.geometry import Box
from parttrack.trackers.wpm import WeightedPartsTracker
from parttrack.trackers.wpm.tracker import PartsEngine
from parttrack.vision.frame import Frame

# Centre error and correct detection rate, from the paper's Tables 2 and 3.
PUBLISHED = {
    "Girl": (7.20, 0.90),
    "Sylvester": (6.44, 0.96),
    "Coke": (17.11, 0.81),
    "FaceOcc1": (17.00, 1.00),
    "FaceOcc2": (7.90, 1.00),
    "Tiger1": (15.03, 0.89),
    "Tiger2": (14.82, 0.87),
    "David": (4.15, 0.62),
    "Trellis": (3.45, 0.84),
    "Deer": (6.82, 1.00),
    "Boy": (7.38, 0.95),
    "Singer1": (13.24, 0.46),
    "Fish": (7.20, 1.00),
    "Lemming": (8.97, 0.86),
}
PUBLISHED_STARTS = {"main": (6.44, 0.96), "mean": (7.20, 0.93), "random": (8.21, 0.92)}
WEIGHTS = {"wpm": {}, "no weights": {"part_weights": False}}
BEST_SCORES_FRAME, BEST_SCORES = 454, 50  # the paper's frame 455


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def pair(error, rate):
    return f"{error:.1f} / {rate:.3f}"


def figures(summary):
    return "crashed" if summary.errors else pair(summary.scores.cle, summary.scores.cdr)


def compare(sequences, variants, seeds, rivals=()):
    specs = [TrackerSpec("wpm", options, label) for label, options in variants.items()]
    return score_trackers(sequences, [*specs, *rivals], seeds=range(seeds)).trackers


def save(figure, folder, name):
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        figure.savefig(folder / f"wpm-{name}.png", dpi=80)


def accuracy(sequences, arguments):
    """Tables 2 and 3, and Fig. 6: every sequence, with and without the weights."""
    done = compare(sequences.values(), WEIGHTS, arguments.seeds, arguments.rival)
    rows = [
        [name, pair(*PUBLISHED[name]), *(figures(one.sequences[name]) for one in done.values())]
        for name in sequences
    ]
    published = np.mean([PUBLISHED[name] for name in sequences], axis=0)
    overall = [one.overall for one in done.values()]
    rows.append(["Mean", pair(*published), *map(figures, overall)])
    spreads = [
        pair(one.spread("cle"), one.spread("cdr")) if one.by_seed[1:] else "" for one in overall
    ]
    table(["Sequence", "Published", *done], [*rows, ["Deviation over seeds", "", *spreads]])

    figure = Figure((11, 7), layout="constrained")
    for number, (name, sequence) in enumerate(sequences.items(), 1):
        axes = figure.add_subplot(4, 4, number, title=name)
        for label in WEIGHTS:
            offsets = [
                centre_offsets(run.boxes, sequence.truth) for (run,) in done[label].traces[name]
            ]
            axes.plot(np.linalg.norm(offsets, axis=2).mean(axis=0), linewidth=0.8, label=label)
    figure.legend(*axes.get_legend_handles_labels(), loc="lower right", borderaxespad=4)
    figure.supxlabel("Frame")
    figure.supylabel("Centre error, px")
    save(figure, arguments.plots, "errors")


def part_choices(sequences, arguments):
    """Fig. 2."""
    names = ("David", "Sylvester")
    variants = {way: {"part_choice": way} for way in ("fixed", "grid", "shaped")}
    done = compare([sequences[name] for name in names], variants, arguments.seeds)
    rows = [[way, *(figures(done[way].sequences[name]) for name in names)] for way in variants]
    table(["`part_choice`", *names], rows)


def mixtures(sequences, arguments):
    """Table 1 and Fig. 3."""
    starts = {start: {"mixture_start": start} for start in PUBLISHED_STARTS}
    counts = {str(count): {"gaussians": count} for count in range(1, 6)}
    done = compare([sequences["Sylvester"]], starts | counts, arguments.seeds)
    rows = [[way, pair(*PUBLISHED_STARTS[way]), figures(done[way].overall)] for way in starts]
    table(["`mixture_start`", "Published", "Sylvester"], rows)
    table(["`gaussians`", "Sylvester"], [[n, figures(done[n].overall)] for n in counts])


def occlusion(sequences, arguments):
    """Fig. 5: weights while a magazine covers one side of a face, then another."""
    sequence, tracker = sequences["FaceOcc1"], WeightedPartsTracker(part_choice="grid")
    frames = sequence.frames()
    results = [tracker.init(next(frames), sequence.truth[0]), *map(tracker.update, frames)]
    figure = Figure((10, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="Frame", ylabel="Weight", title="FaceOcc1")
    corners = ["top left", "top right", "bottom left", "bottom right"]
    axes.plot([[part.weight for part in r.parts] for r in results], linewidth=1, label=corners)
    occluded = [result.state == "occluded" for result in results]
    axes.fill_between(range(len(results)), 1, where=occluded, color="0.9", label="occluded")
    figure.legend(loc="outside right center")
    save(figure, arguments.plots, "weights")


def steadiness(sequences, arguments):
    """Fig. 4: how parts move on the root, and where the best scores of one frame lie."""
    sequence, rows = sequences["Sylvester"].head(BEST_SCORES_FRAME + 1), []
    first, *middle, last = sequence.frames()
    figure = Figure((10, 5.5), layout="constrained")
    for column, (label, options) in enumerate(WEIGHTS.items()):
        runs = []
        for seed in range(arguments.seeds):
            settings = WeightedPartsTracker(seed=seed, **options)
            engine = PartsEngine(Frame(first), Box(*sequence.truth[0]), settings)
            offsets = np.array(list(part_offsets(engine, middle)))
            runs.append((offsets - offsets[0], best_places(engine, last, sequence.truth[-1])))
        offsets, best = map(np.array, zip(*runs, strict=True))
        steps = np.linalg.norm(np.diff(offsets, axis=1), axis=3).mean()
        spread = np.linalg.norm(offsets - offsets.mean(axis=1, keepdims=True), axis=3).mean()
        errors = np.linalg.norm(best, axis=2)
        rows.append(
            [label, *(f"{n:.2f}" for n in (steps, spread, errors[:, 0].mean(), errors.mean()))]
        )

        axes = figure.add_subplot(2, 2, 1 + column, title=f"{label}: the best 50 places", aspect=1)
        axes.scatter(*best[0].T, c=range(BEST_SCORES), cmap="viridis")
        axes.plot(0, 0, "r+", markersize=14)
        axes.set(xlim=(-60, 60), ylim=(30, -30), xlabel="From the true centre, px")
        axes = figure.add_subplot(2, 2, 3 + column, xlabel="Frame", ylim=(0, 22))
        axes.plot(np.linalg.norm(offsets[0], axis=2), linewidth=0.7)
        axes.set_ylabel("Each part's displacement, px")
    header = ["Part's step a frame", "Part's spread", "Error of the best place", "Of the best 50"]
    table(["Sylvester, px", *header], rows)
    save(figure, arguments.plots, "steadiness")


def part_offsets(engine, frames):
    for picture in frames:
        engine.update(Frame(picture), None, ())
        result = engine.result
        yield np.subtract([part.box.centre for part in result.parts], result.box.centre)


def best_places(engine, picture, truth):
    """The offsets from the true centre of the highest scores, best first."""
    model, box = engine.model, engine.result.box
    window = model.search_window(Frame(picture), box)
    responses = model.responses(window)
    scores, _ = model.infer(responses, model.weight_maps(window, responses), 0.0)
    places = np.unravel_index(np.argsort(-scores, axis=None)[:BEST_SCORES], scores.shape)
    shifts = np.transpose(places) - len(scores) // 2
    centres = [model.layout.moved(box, *shift).centre for shift in shifts]
    return np.subtract(centres, Box(*truth).centre)


EXPERIMENTS = {
    one.__name__: one for one in (accuracy, part_choices, mixtures, occlusion, steadiness)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", metavar="OTB_FOLDER")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rival", action="append", default=[], help="as for evaluate, such as mil")
    parser.add_argument("--plots", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()

    found = {sequence.name: sequence for sequence in find_sequences([arguments.dataset])}
    if missing := {"David", "FaceOcc1", "Sylvester"} - found.keys():
        parser.error(f"the experiments need {', '.join(sorted(missing))}")
    sequences = {name: found[name] for name in PUBLISHED if name in found}
    print("Centre error in pixels / correct detection rate")
    for name in arguments.only:
        EXPERIMENTS[name](sequences, arguments)


if __name__ == "__main__":
    main()
