"""Timing a job in a process of its own. Nothing heavy is imported here: a child's peak memory counts its parent's."""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UNFLAT = os.environ.get("UNFLAT_EXECUTABLE", str(Path(sysconfig.get_path("scripts")) / "unflat"))
MOST_WARM_RUNS = 5
WARM_SECONDS = 3.0  # no further warm run starts after this long
PEAK_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Job:
    photo: str
    output: str
    model: str = "builtin"
    quality: str = "standard"


@dataclass
class Timing:
    cold_seconds: float = 0.0  # from starting the process to its first result
    warm_seconds: float | None = None  # the median of the later results, each from the photo's file
    peak_bytes: int = 0  # of the largest process
    output_bytes: int = 0
    cold_stages: dict[str, float] = field(default_factory=dict)
    warm_stages: dict[str, float] = field(default_factory=dict)
    others: dict[str, float] = field(default_factory=dict)  # seconds of what else the worker timed


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def warm_seconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < MOST_WARM_RUNS and sum(times) < WARM_SECONDS:
        times.append(seconds_of(work))
    return statistics.median(times)


def time_command(command: Sequence[str], variables: Mapping[str, str]) -> Timing:
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=ROOT, env=os.environ | dict(variables), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read()}")
    return Timing(cold_seconds=seconds, peak_bytes=usage.ru_maxrss * PEAK_UNIT_BYTES)


def time_worker(name: str, job: Job, variables: Mapping[str, str]) -> Timing:
    """Run one of the functions in workers.py in a new process."""
    report = Path(job.output).with_name("timing.json")
    arguments = [name, json.dumps(asdict(job)), repr(time.time()), str(report)]
    process = time_command([sys.executable, "-m", "benchmarks.workers", *arguments], variables)
    return Timing(**json.loads(report.read_text()) | {"peak_bytes": process.peak_bytes})
