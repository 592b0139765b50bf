"""`parttrack batch` on 20 clips, with two workers against one, start-up included.

python benchmarks/batch.py [--frames 900] [--tracker fusion]

A worker decodes on one thread and tracks on another, so alone it already uses some of a second
core. On Linux, one more row shows a worker that has a single core, as it does in a full batch.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av

from parttrack.synthetic import Scene, wander

CLIPS = 20
SIZE = (640, 360)
BOX = (280, 150, 64, 56)


def write_clip(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = SIZE
        for pixels in Scene([wander(BOX, frames, reach=(150, 60), period=300)], size=SIZE, noise=2):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())


def timed_batch(folder, clips, out, *options):
    rows = [f"{number}.mp4,0,1,{','.join(map(str, BOX))}\n" for number in range(clips)]
    (folder / "jobs.csv").write_text("source,frame,id,x,y,w,h\n" + "".join(rows))
    command = [sys.executable, "-m", "parttrack", "batch", "jobs.csv", "--out", out, *options]
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=900, help="the length of each clip")
    parser.add_argument("--tracker", default="fusion")
    arguments = parser.parse_args()
    tracker = ("--tracker", arguments.tracker)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_clip(folder / "0.mp4", arguments.frames)
        for number in range(1, CLIPS):
            shutil.copy(folder / "0.mp4", folder / f"{number}.mp4")
        timed_batch(folder, 1, "compiling", *tracker)
        seconds = {
            "One worker": timed_batch(folder, CLIPS, "one", "--workers", "1", *tracker),
            "Two workers": timed_batch(folder, CLIPS, "two", "--workers", "2", *tracker),
            "Rerun, nothing changed": timed_batch(folder, CLIPS, "two", *tracker),
        }
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
            seconds["One worker held to one core"] = timed_batch(folder, CLIPS, "held", *tracker)
    print(f"{CLIPS} clips of {arguments.frames} frames at {SIZE[0]}x{SIZE[1]}\n")
    print("| Batch | Seconds | Two workers are faster by |\n|---|--:|--:|")
    for label, taken in seconds.items():
        print(f"| {label} | {taken:.1f} | {taken / seconds['Two workers']:.2f} |")


if __name__ == "__main__":
    main()
