"""What keyframes buy: overlap between them, the boxes that an annotator needs, and their time.

    python -m benchmarks.keyframes DATA between wild check
    python -m benchmarks.keyframes DATA annotator wild check --tracker guided
    python -m benchmarks.keyframes DATA time wild

Each line is a sequence, cut to its first `--frames`. Keyframes are its true boxes.
"""

import argparse
import time
from itertools import count

import numpy as np

import parttrack
from benchmarks.clips import sequences
from parttrack.analysis.stretches import DOUBTFUL_BELOW, rank_doubtful, stretches_in
from parttrack.media.frames import Source
from parttrack.media.images import ImageFrame
from parttrack.pipeline.incremental import EditableTrack

GOOD_OVERLAP, GOOD_SHARE = 0.5, 0.95


class InMemory(Source):
    def __init__(self, sequence):
        self._pictures = list(sequence.frames())
        self.name, self.rate = sequence.name, None
        self.height, self.width, _ = self._pictures[0].shape

    def count(self):
        return len(self._pictures)

    def frames(self, start=0, end=None):
        for index in range(self.count())[start : None if end is None else end + 1]:
            yield ImageFrame(index, None, self._pictures[index], (0, 255))


def labelled(truth):
    """The frames whose true boxes are large enough to be keyframes."""
    return np.flatnonzero(truth[:, 2:].min(axis=1) >= 2)


def keyframes(truth, frames):
    return [parttrack.Keyframe(int(frame), 1, truth[frame]) for frame in frames]


def tracked(track, truth, frames):
    """Each frame's box, or None, with keyframes on `frames`."""
    track.set_keyframes(keyframes(truth, frames))
    for _ in track.compute():
        pass
    boxes = {row.frame: row.box for row in track.rows()}
    return [boxes.get(frame) for frame in range(len(truth))]


def straight_lines(truth, frames):
    columns = [np.interp(np.arange(len(truth)), frames, column) for column in truth[frames].T]
    return [parttrack.Box(*box) for box in np.transpose(columns)]


def overlaps(boxes, truth, frames):
    return np.array([boxes[n].iou(parttrack.Box(*truth[n])) if boxes[n] else 0 for n in frames])


def is_good(boxes, truth):
    return np.mean(overlaps(boxes, truth, labelled(truth)) >= GOOD_OVERLAP) >= GOOD_SHARE


def spaced(truth, gap):
    return [frame for frame in labelled(truth) if frame % gap == 0]


def between(sequence, options):
    """Mean overlap on the frames that lie between keyframes; a frame without a box counts 0."""
    truth, keys = sequence.truth, spaced(sequence.truth, options.gap)
    scored = [n for n in labelled(truth) if keys[0] < n < keys[-1] and n not in keys]
    track = EditableTrack(InMemory(sequence), options.tracker)
    return {
        options.tracker: overlaps(tracked(track, truth, keys), truth, scored).mean(),
        "lines": overlaps(straight_lines(truth, keys), truth, scored).mean(),
    }


def annotator(sequence, options):
    """The boxes drawn, the first included, until 95% of frames overlap by a half."""
    truth, usable, source = sequence.truth, labelled(sequence.truth), InMemory(sequence)
    track, drawn = EditableTrack(source, options.tracker), [usable[0]]
    while not is_good(tracked(track, truth, drawn), truth):
        free = np.setdiff1d(usable, drawn)
        drawn.append(next(frames_to_check(list(track.rows()), source, free)))
    evenly = (usable[np.linspace(0, len(usable) - 1, n).round().astype(int)] for n in count(1))
    enough = next(keys for keys in evenly if is_good(straight_lines(truth, keys), truth))
    return {options.tracker: len(drawn), "lines": len(enough), "frames": len(truth)}


def frames_to_check(rows, source, free):
    """The middles of the doubtful stretches, worst first. After them, all boxes are doubted."""
    for below in (DOUBTFUL_BELOW, 1.01):
        found = stretches_in(rows, (source.width, source.height), below=below)
        for stretch in rank_doubtful(found):
            inside = free[(stretch.first <= free) & (free <= stretch.last)]
            if len(inside):
                yield inside[np.abs(inside - stretch.middle).argmin()]
    yield from free  # the object is wrongly taken to be outside


def timed(sequence, options):
    """Seconds that `track` takes on the video, from its first box alone and with keyframes."""
    keys = keyframes(sequence.truth, spaced(sequence.truth, options.gap))
    clock = time.process_time if options.cpu else time.perf_counter

    def seconds(chosen, end=keys[-1].frame):
        began = clock()
        for _ in parttrack.track(sequence.footage, chosen, tracker=options.tracker, end=end):
            pass
        return clock() - began

    seconds(keys[:2], keys[1].frame)  # loads the kernels
    return {"one box": seconds(keys[:1]), "keyframes": seconds(keys)}


def main():
    measures = {"between": between, "annotator": annotator, "time": timed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folders", nargs="+", help="datasets or sequences below DATA")
    parser.add_argument("--tracker", default="fusion")
    parser.add_argument("--frames", type=int, default=301)
    parser.add_argument("--gap", type=int, default=30, help="frames from one keyframe to the next")
    parser.add_argument("--cpu", action="store_true", help="time the processor, not the clock")
    options = parser.parse_args()
    results = []
    for sequence in sequences(options.data, options.folders):
        if options.measure == "annotator" or len(spaced(sequence.truth, options.gap)) > 1:
            results.append(measures[options.measure](sequence.head(options.frames), options))
            report(sequence.name, results[-1])
    means = {name: np.mean([result[name] for result in results]) for name in results[0]}
    report(f"Mean of {len(results)}", means)
    if frames := means.pop("frames", None):
        report("For 1,000 frames", {name: 1000 * boxes / frames for name, boxes in means.items()})


def report(title, figures):
    print(f"{title:20}", *(f"{name} {value:<7.3g}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
