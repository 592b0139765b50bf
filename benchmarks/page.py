"""How quickly the page answers on ten minutes of 1080p H.264, in Chromium. Needs Linux.

Each time runs from the key to the drawn picture; the first, from starting the command. A jump
first shows a key frame from nearby, which counts if it is at most a group of pictures away.

python benchmarks/page.py [--frames-tracked 3000]
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from footage import LOOP, RATE, boxes, clip
from playwright.sync_api import sync_playwright

from parttrack import sam2

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.ui.browsers import launch_chromium
from tests.ui.serving import Client, running_command, until

FRAMES = 10 * 60 * RATE
WINDOW = {"width": 1440, "height": 900}
_FIRST_PICTURE = """async () => {
  while (!document.getElementById("stage").dataset.frame) await new Promise(requestAnimationFrame);
}"""
_TIME_TO_SHOW = """([frame, key, near]) => new Promise((done) => {
  const [stage, field] = ["stage", "frame"].map((id) => document.getElementById(id));
  const began = performance.now();
  const times = {};
  new MutationObserver((_, observer) => {
    const exact = stage.dataset.frame == frame;
    if (exact) observer.disconnect();
    if (Math.abs((stage.dataset.standIn || stage.dataset.frame) - frame) > near) return;
    setTimeout(() => {
      times.something ??= performance.now() - began;
      if (exact) done({ ...times, exact: performance.now() - began });
    });
  }).observe(stage, { attributes: true });
  if (key) return document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  field.value = frame;
  for (const kind of ["input", "blur"]) field.dispatchEvent(new Event(kind));
})"""


def go(page, frame, key=None):
    """Milliseconds until something, and until exactly `frame`, is drawn after `key` or a jump."""
    return page.evaluate(_TIME_TO_SHOW, [frame, key, LOOP])


def report(name, times, target):
    median, slowest = statistics.median(times), max(times)
    print(f"| {name} | {median:.0f} ms | {slowest:.0f} ms | {target} |", flush=True)


def browse(page, condition, jumps):
    times = [go(page, frame) for frame in jumps.tolist()]
    report(f"A jump shows something{condition}", [t["something"] for t in times], "100 ms")
    report(f"A jump shows its frame{condition}", [t["exact"] for t in times], "500 ms")
    for name, key, walk in (
        ("forward", "ArrowRight", range(5200, 5300)),
        ("back", "ArrowLeft", range(9200, 9050, -1)),
    ):
        go(page, walk[0])
        times = []
        for frame in walk[1:]:
            time.sleep(0.3 if frame == walk[1] else 1 / RATE)  # a key, pressed and then held
            times.append(go(page, frame, key)["exact"])
        report(f"A step {name}{condition}", times, "100 ms")


def peak_mib(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def measure(page, arguments, frames_tracked):
    print("| Ten minutes of 1080p | Median | Slowest | Target |\n|---|---|---|---|")
    starts = []
    for _ in range(3):
        began = time.perf_counter()
        with running_command(*arguments) as (_, address):
            page.goto(address)
            page.evaluate(_FIRST_PICTURE)
            starts.append(1000 * (time.perf_counter() - began))
    report("The first frame", starts, "2,000 ms")

    with running_command(*arguments) as (process, address), Client(address) as client:
        page.goto(address)
        page.wait_for_selector("#stage[data-frame]")
        jumps = np.random.default_rng(0).integers(1, FRAMES, 40)
        browse(page, "", jumps[:20])
        go(page, FRAMES - 1 - 5 * RATE)
        rate = 5 * RATE * 1000 / go(page, FRAMES - 1, "l")["exact"]
        memory = {"browsing": peak_mib(process)}

        client.place(1, 0, boxes("1080p")[0])
        client.post("start", json={})
        trackers = ["fusion", "guided"] if sam2.weights_are_cached() else ["fusion"]
        for tracker, frames in zip(trackers, np.split(jumps[20:], 2), strict=False):
            client.edit("choose", tracker=tracker).raise_for_status()
            until(lambda: client.status()["tracking"]["frame"])
            browse(page, f", while {tracker} runs", frames)
            while (tracking := client.status()["tracking"])["busy"]:
                if tracking["done"] >= frames_tracked:
                    break
                time.sleep(0.5)
            memory[f"{tracking['done']:,} frames of {tracker}"] = peak_mib(process)
    print(f"\nPlay shows {rate:.0f} of {RATE} frames a second.")
    print(
        "The server's peak memory:", "; ".join(f"{n:.0f} MiB after {k}" for k, n in memory.items())
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames-tracked", type=int, default=3000)
    wanted = parser.parse_args().frames_tracked
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch_chromium(playwright) or sys.exit("There is no chromium on the PATH.")
        arguments = clip("1080p", FRAMES), "--keyframes", Path(folder, "keyframes.csv")
        measure(browser.new_page(viewport=WINDOW), arguments, wanted)
