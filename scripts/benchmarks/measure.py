"""Times commands for the benchmarks."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

TRISENSE = (sys.executable, "-m", "trisense_cli")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # The peak of the resident memory of the process and its children, summed.

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def measure(*command: object) -> Cost:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(0.1)
    if process.returncode:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - start, peak / 1e9)


def best_of(runs: int, *command: object) -> Cost:
    return min(measure(*command) for _ in range(runs))
