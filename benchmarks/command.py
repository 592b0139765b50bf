"""The whole `track` command: start-up, its cost beside bare decoding, and `--backward`.

python benchmarks/command.py [--rounds 2] [--sizes 720p 1080p]
"""

import argparse
import os
import tempfile

from footage import boxes, clip
from launching import best, box_flags, launch

FRAMES, BACKWARD_FRAMES = 3000, 1001
BARE_DECODING = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].cctx.thread_count = 1
    for frame in container.decode(video=0):
        pass
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--sizes", nargs="+", default=["720p", "1080p"])
    given = parser.parse_args()

    short = ["track", clip("360p", 250), *box_flags(boxes("360p")), "--end", 5]
    with tempfile.TemporaryDirectory() as empty:
        cold = launch(*short, environment={"NUMBA_CACHE_DIR": empty})
    launch(*short)
    print("| Start-up | Seconds |\n|---|---|")
    print(f"| `--help` | {best(5, '--help').seconds:.2f} |")
    print(f"| First row | {best(3, *short).first_line:.2f} |")
    print(f"| First run, compiling | {cold.seconds:.1f} |\n")

    print(f"| {FRAMES:,} frames of H.264 | Decoding on one thread | `track` | Ratio | CPU time |")
    print("|---|---|---|---|---|")
    for size in given.sizes:
        path = clip(size, FRAMES)
        bare = best(given.rounds, path, program=BARE_DECODING)
        whole = best(given.rounds, "track", path, *box_flags(boxes(size)), "-o", os.devnull)
        print(
            f"| {size} | {bare.seconds:.2f} s | {whole.seconds:.2f} s "
            f"| {whole.seconds / bare.seconds:.2f} | {whole.cpu_seconds:.2f} s |"
        )

    print(f"\n| {BACKWARD_FRAMES:,} frames | Forward | `--backward` | Ratio | Peak memory |")
    print("|---|---|---|---|---|")
    for size in given.sizes:
        job = ["track", clip(size, BACKWARD_FRAMES), *box_flags(boxes(size)), "-o", os.devnull]
        forward = best(given.rounds, *job)
        backward = best(given.rounds, *job, "--start", BACKWARD_FRAMES - 1, "--backward")
        print(
            f"| {size} | {forward.seconds:.2f} s | {backward.seconds:.2f} s "
            f"| {backward.seconds / forward.seconds:.2f} | {backward.peak_mib:.0f} MiB |"
        )


if __name__ == "__main__":
    main()
