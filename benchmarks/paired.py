"""Score a tracker on many short clips, and compare it with an earlier run, clip by clip.

    python -m benchmarks.paired DATA --save before
    python -m benchmarks.paired DATA --set parts=false --against before

DATA holds the folders papers, otb, wild and longterm, and check and davis for `--on confirming`.
Keep a change if its gain is over twice its standard error, which is taken over sequences.
The kinds that begin with "further" ignore `--clips` and `--frames`.
The first run decodes about 11 GB of frames into the temporary folder.
"""

import argparse
import json
import time
from collections import defaultdict

import numpy as np

import parttrack
from benchmarks import clips, disturbances
from parttrack.evaluation.metrics import overlaps, score
from parttrack.trackers.registry import parse_options

OFF_THE_OBJECT = 0.1  # IoU
CLIP_KINDS = ("clips", "fast", *disturbances.KINDS, "further", "further-hidden", "further-shaken")


def follow(clip, tracker):
    """The result on each frame, and the CPU time of an update in milliseconds."""
    frames = iter(clip)
    results, seconds = [tracker.init(next(frames), clip.first_box)], 0.0
    for frame in frames:
        began = time.thread_time()
        results.append(tracker.update(frame))
        seconds += time.thread_time() - began
    return results, 1000 * seconds / (len(results) - 1)


def measure(clip, tracker):
    results, milliseconds = follow(clip, tracker)
    boxes = np.array([result.box for result in results])
    found = np.array([result.found for result in results])
    scores, iou = score(boxes, clip.truth, found), overlaps(boxes, clip.truth)
    absent = np.isnan(clip.truth[:, 0])
    measures = {
        "AUC": scores.auc,
        "Long-term F": scores.lt_f,
        "Off the object": np.mean(found & (iou < OFF_THE_OBJECT)),
        "Lost though on it": np.mean(~found & (iou > 0.5)),
        "Called occluded": np.mean([result.state == "occluded" for result in results]),
        "Update, ms": milliseconds,
    }
    if absent.any() and not absent[-1]:
        last_quarter = slice(-len(iou) // 4, None)
        measures["Absence reported"] = np.mean(~found[absent])
        measures["Found again"] = float(np.mean((found & (iou > 0.3))[last_quarter]) >= 0.5)
    return measures


def chosen_clips(data, kind, count, length):
    if kind in ("confirming", "whole"):
        return clips.whole_sequences(data, clips.TUNING if kind == "whole" else clips.CONFIRMING)
    if kind.startswith("further"):
        short = clips.further_objects(data)
    else:
        steps = clips.FAST_STEPS if kind == "fast" else clips.STEPS
        short = clips.short_clips(data, count, length, steps)
    disturb = disturbances.KINDS.get(kind.removeprefix("further-"))
    return disturbances.disturbed(short, disturb) if disturb else short


def by_sequence(run, name, among):
    """Each sequence's mean of one measure, over those of its clips that are `among` these."""
    values = defaultdict(list)
    for clip, measures in run.items():
        if name in measures and name in among.get(clip, ()):
            values[clip.partition("/")[0]].append(measures[name])
    return {sequence: np.mean(numbers) for sequence, numbers in values.items()}


def gains(run, earlier, name):
    """Each sequence's gain in one measure, over the clips that both runs have."""
    now, before = by_sequence(run, name, earlier), by_sequence(earlier, name, run)
    return {sequence: now[sequence] - before[sequence] for sequence in now}


def standard_error(values):
    return np.std(values, ddof=1) / np.sqrt(len(values))


def mean_and_error(each):
    values = list(each.values())
    return f"{np.mean(values):+.3f} ± {standard_error(values):.3f}"


def report(run, earlier):
    for name in dict.fromkeys(name for measures in run.values() for name in measures):
        now = by_sequence(run, name, earlier or run)
        line = f"{name:18} {np.mean(list(now.values())):.4f}"
        if earlier and len(now) > 1:
            each = gains(run, earlier, name)
            line += "  " + mean_and_error(each)
            if name == "AUC":
                ranked = sorted(each, key=each.get)
                line += "  " + ", ".join(
                    f"{one} {each[one]:+.2f}" for one in ranked[:3] + ranked[-3:]
                )
        print(line)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("--tracker", default="fusion")
    parser.add_argument("--set", action="append", default=[], metavar="OPTION=VALUE")
    kinds = [*CLIP_KINDS, "whole", "confirming"]
    parser.add_argument("--on", choices=kinds, default="clips")
    parser.add_argument("--clips", type=int, default=8, help="from each of the 50 sequences")
    parser.add_argument("--frames", type=int, default=clips.CLIP_FRAMES, help="most in a clip")
    parser.add_argument("--save", metavar="NAME", help="keep this run's scores")
    parser.add_argument("--against", metavar="NAME", help="compare with the scores kept as NAME")
    arguments = parser.parse_args()

    def stored(name):
        return clips.FOLDER / f"{name}-{arguments.on}-{arguments.frames}.json"

    earlier = arguments.against and json.loads(stored(arguments.against).read_text())
    tracker = parttrack.create(arguments.tracker, **parse_options(arguments.tracker, arguments.set))
    chosen = chosen_clips(arguments.data, arguments.on, arguments.clips, arguments.frames)
    run = {clip.name: measure(clip, tracker) for clip in chosen}
    if arguments.save:
        clips.FOLDER.mkdir(exist_ok=True)
        stored(arguments.save).write_text(json.dumps(run))
    print(f"{len(run)} clips")
    report(run, earlier)


if __name__ == "__main__":
    main()
