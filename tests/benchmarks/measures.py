"""Runs a command, and takes one number from the run."""
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Command = list[str | Path]
Measure = Callable[[Command], float]


def run(command: Command, statuses: tuple[int, ...] = (0,),
        **options: Any) -> subprocess.CompletedProcess[str]:
    options.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace", **options)
    if result.returncode not in statuses:
        sys.exit(f"{' '.join(map(str, command))} exited with {result.returncode}\n{result.stderr}")
    return result


def skip(what: str, why: str) -> None:
    print(f"skipped {what}: {why}", file=sys.stderr, flush=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder."""
    with tempfile.TemporaryDirectory(prefix="ldchecker-benchmark-") as folder:
        yield Path(folder)


def number_in(text: str, pattern: str) -> float:
    return float(re.findall(pattern, text)[-1])


def milliseconds(command: Command, **options: Any) -> float:
    start = time.perf_counter()
    run(command, **options)
    return (time.perf_counter() - start) * 1000


def processor_milliseconds(command: Command) -> float:
    """Of the command, and of the descendants that it has waited for."""
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    run(command)
    return (used() - before) * 1000


def mebibytes_in(output_of_peak: str) -> float:
    return number_in(output_of_peak, r"peak: (\d+) KiB") / 1024


def peak_mebibytes(command: Command) -> float:
    return mebibytes_in(run(command).stderr)


def iteration_nanoseconds(command: Command) -> float:
    """As the workload reports it, which leaves out its start-up."""
    return number_in(run(command).stdout, r"(?m)^\w+: ([\d.]+) ns")


def bytes_under(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
