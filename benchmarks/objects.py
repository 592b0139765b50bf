"""Eight objects through `parttrack track`, on two cores against one.

python benchmarks/objects.py [--tracker fusion] [--rounds 2]
"""

import argparse
import os

from footage import boxes, clip
from launching import best, box_flags, launch

OBJECTS, FRAMES = 8, 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracker", default="fusion")
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    print(f"| {OBJECTS} objects, {FRAMES:,} frames | One core | Two cores | Times as fast |")
    print("|---|---|---|---|")
    for size in ("360p", "720p"):
        job = ["track", clip(size, FRAMES, OBJECTS), *box_flags(boxes(size, OBJECTS))]
        job += ["--tracker", given.tracker, "-o", os.devnull]
        launch(*job, "--end", 5)
        one, two = (best(given.rounds, *job, cores=cores).seconds for cores in (1, 2))
        print(f"| {size} | {one:.2f} s | {two:.2f} s | {one / two:.2f} |")


if __name__ == "__main__":
    main()
