"""The speed of `update` beside OpenCV's CSRT.

    python benchmarks/speed.py DATASET... [--frames 200]

Each tracker has one thread. They take turns on the same decoded frames, so that ratios hold even
if the machine's speed drifts.
"""

import argparse
import time

import numpy as np

from parttrack.evaluation.datasets import find_sequences
from parttrack.evaluation.scoring import score_trackers
from parttrack.trackers.registry import TRACKER_NAMES

BASELINE = "csrt"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", metavar="DATASET")
    parser.add_argument("--tracker", action="append", help="as for evaluate; default: all of ours")
    parser.add_argument("--frames", type=int, default=200, help="most a sequence; 0 for all")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()

    sequences = [one.head(arguments.frames or None) for one in find_sequences(arguments.datasets)]
    names = dict.fromkeys([*(arguments.tracker or TRACKER_NAMES), BASELINE])
    done = score_trackers(
        sequences, names, clock=time.thread_time if arguments.cpu else time.perf_counter
    )
    if done.errors:
        raise SystemExit("\n".join(done.errors))

    baseline = done.trackers[BASELINE].overall.update_seconds.mean()
    print(f"{len(sequences)} sequences, {sum(map(len, sequences)):,} frames\n")
    print(
        "| Tracker | Mean update, ms | Times CSRT | Slowest 1%, ms | In means | init, in updates |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name, results in done.trackers.items():
        seconds = np.sort(results.overall.update_seconds)
        mean, slowest = seconds.mean(), seconds[-max(len(seconds) // 100, 1) :].mean()
        init = np.mean([traces[0][0].seconds[0] for traces in results.traces.values()])
        print(
            f"| {name} | {1000 * mean:.3f} | {baseline / mean:.1f} | {1000 * slowest:.2f} "
            f"| {slowest / mean:.1f} | {init / mean:.1f} |"
        )


if __name__ == "__main__":
    main()
