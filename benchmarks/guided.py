"""What `guided` costs besides its updates: each step of a look, start-up, memory and threads.

    python -m benchmarks.guided [--size 448]

Run it twice: the first run may build the graphs. For `update` beside CSRT, see `speed.py`.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import psutil

import parttrack
from parttrack import Box, sam2
from parttrack.synthetic import Scene, wander
from parttrack.vision.frame import Frame

BOXES = [Box(x, y, 48, 56) for x in (120, 420) for y in (80, 300)]
SCENE = Scene([wander(box, 150) for box in BOXES], size=(640, 480), noise=2)


def steps(size):
    network, frame = sam2.load_network(size), Frame(SCENE[0])
    image = frame.colour(BOXES[0].scaled(3), (size, size))
    features = network.encode(image)
    masks = network.segment(features)
    kept = network.memorise(features, masks.logits[0], masks.pointers[0])
    memory = network.recall([kept], [kept] * 2)
    for name, step in {
        "Image encoder": lambda: network.encode(image),
        "Memory attention, three views": lambda: network.condition(features, memory),
        "Mask decoder": lambda: network.segment(features),
        "Memory encoder": lambda: network.memorise(features, masks.logits[0], masks.pointers[0]),
        "The memory's keys": lambda: network.recall([kept], [kept] * 2),
    }.items():
        times = timeit.repeat(step, timer=time.thread_time, number=1, repeat=10)
        print(f"{name}: {1000 * min(times):.1f} ms")


def first_row(size):
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "clip.mp4")
        Scene([[BOXES[0]] * 2], size=(640, 480)).save(clip)
        command = [sys.executable, "-m", "parttrack", "track", clip, "--box", "120,80,48,56"]
        command += ["--tracker", "guided", "--set", f"size={size}"]
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
    print(f"The command on two frames: {time.perf_counter() - began:.1f} s")


def follow(frames, boxes, **options):
    trackers = parttrack.MultiTracker("guided", **options)
    for id, box in enumerate(boxes):
        trackers.add(id, frames[0], box)
    began = time.perf_counter()
    for frame in frames[1:]:
        trackers.update(frame)
    return trackers, time.perf_counter() - began


def memory(size):
    frames, process = [SCENE[index] for index in range(16)], psutil.Process()
    kept = [follow(frames, BOXES[:1], size=size)]
    one = process.memory_info().rss / 1e6
    kept.append(follow(frames, BOXES, size=size, cores=1))
    further = (process.memory_info().rss / 1e6 - one) / len(BOXES)
    print(f"Memory: {one:.0f} MB with one object, and {further:.1f} MB for each further one")


def threads(size):
    frames = list(SCENE)
    one, two = (follow(frames, BOXES, size=size, cores=cores)[1] for cores in (1, 2))
    print(f"Four objects on two cores: {one / two:.2f} times as fast as on one")


def main():
    measures = {measure.__name__: measure for measure in (memory, steps, first_row, threads)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, choices=(224, 448), default=224)
    parser.add_argument("--only", action="append", choices=measures)
    arguments = parser.parse_args()
    for name in arguments.only or measures:
        measures[name](arguments.size)


if __name__ == "__main__":
    main()
