"""Timing a whole command, with the CPU time and the peak memory of all its processes together."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SAMPLE_SECONDS = 0.1


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    output: str
    cpu_seconds: float = 0.0
    """Of all its processes, each as it was last seen. Spark's workers are counted by no parent."""
    driver_gigabytes: float = 0.0
    """Of the command's own Python process. A local JVM is also the executor, so it counts only in the total."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(*command: object) -> Measured:
    """Run a command to its end. Memory is the resident size summed over it and its descendants."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak, own_peak = time.perf_counter(), 0, 0
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        family, cpu = [root := psutil.Process(process.pid)], dict[int, float]()
        while process.returncode is None:
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                own_peak = max(own_peak, root.memory_info().rss)
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - start
        psutil.wait_procs(family[1:], timeout=5)  # so that a JVM on its way out does not slow the next command
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Measured(seconds, peak / 1e9, output.read(), sum(cpu.values()), own_peak / 1e9)


def ravenry(*arguments: object) -> Measured:
    """The whole command, from the start of Python to the last file written."""
    return measure(sys.executable, "-m", "ravenry", *arguments)


def released(*arguments: object) -> Measured | None:
    """Run the same command under a release, if `RELEASE` names its `lib` folder."""
    if "RELEASE" not in os.environ:
        return None
    return measure("env", f"PYTHONPATH={os.environ['RELEASE']}", sys.executable, "-m", "ravenry", *arguments)


def median(runs: list[Measured]) -> Measured:
    return sorted(runs)[len(runs) // 2]


def report(label: str, value: object, met: bool | None = None) -> None:
    """Print a figure, and whether it meets its target if it has one."""
    print(f"{label:<58} {value}{'' if met is None else '  (target met)' if met else '  (TARGET MISSED)'}", flush=True)


def machine() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    memory = psutil.virtual_memory().total / 2**30
    return f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB, Python {platform.python_version()}"
