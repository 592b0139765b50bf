"""`render` beside FFmpeg re-encoding with the same settings, and text exports of many rows.

python benchmarks/outputs.py [--rounds 1] [--size 720p] [--frames 1000] [--rows 1000000]

The first table needs the ffmpeg program.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from footage import LOOP, RATE, SIZES, boxes, clip
from launching import best

from parttrack import Row, State
from parttrack.io.track_files import write_track
from parttrack.media.writer import H264
from parttrack.synthetic import wander

FFMPEG = "import os, sys; os.execvp('ffmpeg', ['ffmpeg', *sys.argv[1:]])"
OBJECTS = 10


def save_track(path, size, frames, objects):
    """Objects that move as the clip's own does, and are lost for one second in each loop."""
    width, height = SIZES[size]
    loop = wander(boxes(size)[0], LOOP, reach=(width / 25, height / 15), period=LOOP)
    loop[100 : 100 + RATE] = [None] * RATE
    rows = (
        Row(frame, frame / RATE, id, "tile", box, 0.9, State.TRACKING if box else State.LOST, False)
        for frame, box in ((frame, loop[frame % LOOP]) for frame in range(frames))
        for id in range(1, objects + 1)
    )
    write_track(path, rows)
    return path


def renders(folder, size, frames, rounds):
    source, output = clip(size, frames), folder / "out.mp4"
    track = save_track(folder / "track.csv", size, frames, 1)
    codec, options = H264
    settings = ["-c:v", codec, *(word for key in options for word in (f"-{key}", options[key]))]
    plain = best(rounds, "-nostdin", "-y", "-i", source, *settings, output, program=FFMPEG)
    print(f"| {frames:,} frames of {size} | Time | CPU time | Times FFmpeg |\n|---|---|---|---|")
    title = " ".join(["ffmpeg", *settings])
    print(f"| `{title}` | {plain.seconds:.1f} s | {plain.cpu_seconds:.1f} s | 1 |")
    for flags in ([], ["--blur"], ["--follow", "640x360"]):
        cost = best(rounds, "render", source, track, *flags, "-o", output)
        print(
            f"| `{' '.join(['render', *flags])}` | {cost.seconds:.1f} s "
            f"| {cost.cpu_seconds:.1f} s | {cost.seconds / plain.seconds:.2f} |"
        )
    print()


def exports(folder, most, rounds):
    counts = most // 10, most
    print(f"| Format | {counts[0]:,} rows | {counts[1]:,} rows | Peak memory |\n|---|---|---|---|")
    for objects, names in ((OBJECTS, ("cvat", "mot", "jsonl", "motion")), (1, ("otb",))):
        jobs = []
        for count in counts:
            # OTB holds one object, and a clip of a million frames would take a gigabyte.
            frames = count // OBJECTS
            track = save_track(folder / f"{count}.csv", "240p", frames, objects)
            jobs.append(("export", clip("240p", frames), track, "-o", os.devnull))
        for name in names:
            few, many = (best(rounds, *job, "--format", name) for job in jobs)
            title = name if objects == OBJECTS else f"{name} (a tenth of the rows)"
            times = " | ".join(f"{c.seconds:.1f} s ({c.cpu_seconds:.1f} CPU)" for c in (few, many))
            print(f"| {title} | {times} | {many.peak_mib:.0f} MiB |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--size", choices=SIZES, default="720p")
    parser.add_argument("--frames", type=int, default=1000, help="0 skips the renders")
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 skips the exports")
    given = parser.parse_args()
    if given.frames and not shutil.which("ffmpeg"):
        parser.error("the ffmpeg program is missing; install it, or give --frames 0")
    with tempfile.TemporaryDirectory() as folder:
        if given.frames:
            renders(Path(folder), given.size, given.frames, given.rounds)
        if given.rows:
            exports(Path(folder), given.rows, given.rounds)


if __name__ == "__main__":
    main()
