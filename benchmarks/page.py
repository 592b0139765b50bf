"""How quickly the page answers on ten minutes of 1080p H.264, in Chromium. Needs Linux.

Each time runs from the key to the drawn picture; the first, from starting the command.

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
from footage import RATE, boxes, clip
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.ui.browsers import launch_chromium
from tests.ui.serving import Client, running_command

FRAMES = 10 * 60 * RATE
WINDOW = {"width": 1440, "height": 900}
_FIRST_PICTURE = """async () => {
  while (!document.getElementById("stage").dataset.frame) await new Promise(requestAnimationFrame);
}"""
_TIME_TO_SHOW = """([frame, key]) => new Promise((done) => {
  const [stage, field] = ["stage", "frame"].map((id) => document.getElementById(id));
  const began = performance.now();
  new MutationObserver((_, observer) => {
    if (stage.dataset.frame != frame) return;
    observer.disconnect();
    setTimeout(() => done(performance.now() - began));
  }).observe(stage, { attributes: true });
  if (key) return document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  field.value = frame;
  field.dispatchEvent(new Event("change"));
})"""


def go(page, frame, key=None):
    """Milliseconds until `frame` is drawn, after pressing `key` or else entering its number."""
    return page.evaluate(_TIME_TO_SHOW, [frame, key])


def report(name, times, target):
    median, slowest = statistics.median(times), max(times)
    print(f"| {name} | {median:.0f} ms | {slowest:.0f} ms | {target} |", flush=True)


def browse(page, condition, jumps):
    frames = np.random.default_rng(0).integers(1, FRAMES, jumps).tolist()
    report(f"A jump{condition}", [go(page, frame) for frame in frames], "500 ms")
    for name, key, walk in (
        ("forward", "ArrowRight", range(5200, 5300)),
        ("back", "ArrowLeft", range(9200, 9050, -1)),
    ):
        go(page, walk[0])
        times = []
        for frame in walk[1:]:
            time.sleep(0.3 if frame == walk[1] else 1 / RATE)  # a key, pressed and then held
            times.append(go(page, frame, key))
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
        browse(page, "", 20)
        go(page, FRAMES - 1 - 5 * RATE)
        rate = 5 * RATE * 1000 / go(page, FRAMES - 1, "l")
        memory = {"browsing": peak_mib(process)}

        client.place(1, 0, boxes("1080p")[0])
        client.post("start", json={})
        page.wait_for_selector("#activity:has-text('Tracking frame')", timeout=0)
        browse(page, ", while tracking", 10)
        while (tracking := client.status()["tracking"])["busy"]:
            if tracking["done"] >= frames_tracked:
                break
            time.sleep(0.5)
        memory[f"tracking {tracking['done']:,} frames"] = peak_mib(process)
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
