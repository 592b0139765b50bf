"""Timing whole commands, each in a new process. Needs Linux, for cores and peak memory."""

import os
import re
import subprocess
import sys
import time
from typing import NamedTuple

_PARTTRACK = """
import sys
from parttrack.cli import main
status = main()
print(open("/proc/self/status").read(), file=sys.stderr)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    first_line: float
    """Seconds until the first output."""
    cpu_seconds: float
    peak_mib: float


def launch(*arguments, program=_PARTTRACK, cores=None, environment=None):
    def confine():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    began, cpu_before = time.perf_counter(), sum(os.times()[2:4])
    with subprocess.Popen(
        [sys.executable, "-c", program, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=confine,
        env=os.environ | (environment or {}),
    ) as process:
        process.stdout.peek(1)
        first_line = time.perf_counter() - began
        messages = process.communicate()[1].decode()
    if process.returncode:
        raise SystemExit(messages)
    peak = re.search(r"VmHWM:\s*(\d+)", messages)
    return Cost(
        time.perf_counter() - began,
        first_line,
        sum(os.times()[2:4]) - cpu_before,
        int(peak[1]) / 1024 if peak else 0.0,
    )


def best(rounds, *arguments, **options):
    return min(launch(*arguments, **options) for _ in range(rounds))


def box_flags(boxes):
    return [word for box in boxes for word in ("--box", ",".join(map(str, box)))]
