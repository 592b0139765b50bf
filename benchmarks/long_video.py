"""Whether length costs anything: tracking for an hour, reading a long track, browsing a long file.

python benchmarks/long_video.py [--minutes 60]
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from footage import RATE, boxes, clip
from launching import box_flags, launch

from parttrack import Box, Row, State
from parttrack.io.track_files import read_track, write_track
from parttrack.media.browser import FrameBrowser
from parttrack.media.source import open_source

MINUTE = 60 * RATE


def timed(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def tracking(minutes):
    print("| `track`, 240p | Time a frame, after start-up | Peak memory |\n|---|---|---|")
    job = [*box_flags(boxes("240p")), "-o", os.devnull]
    start_up = min(launch("track", clip("240p", 1000), *job, "--end", 1) for _ in range(2))
    for frames in (1000, 6 * MINUTE, minutes * MINUTE):
        cost = launch("track", clip("240p", frames), *job)
        each = (cost.seconds - start_up.seconds) / frames
        print(f"| {frames:,} frames | {each * 1000:.2f} ms | {cost.peak_mib:.0f} MiB |")


def reading():
    print("\n| Track file | Reading |\n|---|---|")
    box = Box(10.5, 20.25, 30, 40)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "track.csv"
        for count in (10**5, 10**6):
            rows = (Row(n, n / RATE, 1, "car", box, 1, State.TRACKING, not n) for n in range(count))
            write_track(path, rows)
            print(f"| {count:,} rows | {timed(all, read_track(path)):.1f} s |")


def browsing():
    print("\n| Ten minutes of 1080p | Median | Slowest |\n|---|---|---|")
    path = clip("1080p", 10 * MINUTE)
    times = {"Opening and indexing": [timed(lambda: open_source(path).count())]}
    with FrameBrowser(open_source(path)) as browser:
        walks = {
            "A jump": np.random.default_rng(0).integers(0, 10 * MINUTE, 20).tolist(),
            "A step forward": range(5201, 5300),
            "A step back": range(9199, 9050, -1),
        }
        for name, walk in walks.items():
            browser.frame(2 * walk[0] - walk[1] if isinstance(walk, range) else 1)
            times[name] = []
            for index in walk:
                time.sleep(0.3 if index == walk[0] else 1 / RATE)  # a key, pressed and then held
                times[name].append(timed(lambda index=index: browser.frame(index).rgb))
    for name, each in times.items():
        print(f"| {name} | {statistics.median(each) * 1000:.0f} ms | {max(each) * 1000:.0f} ms |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    tracking(parser.parse_args().minutes)
    reading()
    browsing()
