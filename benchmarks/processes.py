"""The cost of a whole command, its workers included."""

import contextlib
import os
import resource
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import psutil

KGSTORE = (sys.executable, "-P", "-c", "from kgstore.cli.app import main; main()")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # resident memory of all its processes together


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Sequence[str], environment: Mapping[str, str] | None = None) -> Cost:
    started, cpu, peak = time.monotonic(), _children_cpu(), 0
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env={**os.environ, **(environment or {})}
    ) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_info().rss for each in (root, *root.children(recursive=True)))
                )
            # Often at first, so that a short command's peak is seen too.
            time.sleep(min(0.25, 0.005 + (time.monotonic() - started) / 100))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.monotonic() - started, _children_cpu() - cpu, peak)
