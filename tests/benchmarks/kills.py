#!/usr/bin/env python3
"""Kills a four-thread storm at random moments, and counts what its traces then hold."""
import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

THREADS = 4
# A storm that is not being recorded would be waited for without end.
PATIENCE_SECONDS = 60
FAULTS = ("unreadable", "claim to be complete", "have a false finding")


def has_threads_at_work(pid: int, trace: Path) -> bool:
    """Whether a full sub-buffer was written, or at least the threads have been started."""
    return any(path.stat().st_size for path in trace.rglob("events_*[0-9]")) or \
        len(os.listdir(f"/proc/{pid}/task")) > THREADS + 2 + (os.cpu_count() or 1)


def kill_once(build: Path, mode: str, delay: float, trace: Path) -> list[str]:
    """Returns the names of the counts that this run adds to."""
    ldchecker = build / "bin/ldchecker"
    with subprocess.Popen([ldchecker, "record", "-o", trace, "--", "sh", "-c",
                           'echo $$; exec "$@"', "sh", build / "tests/benchmarks/storm", mode,
                           str(10 ** 9), str(THREADS)], stdout=subprocess.PIPE) as recording:
        assert recording.stdout
        pid = int(recording.stdout.readline())
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not has_threads_at_work(pid, trace) and time.monotonic() < deadline:
                time.sleep(0.002)
            time.sleep(delay)
        finally:
            os.kill(pid, signal.SIGKILL)
    result = subprocess.run([ldchecker, "check", trace, "--format", "json"], capture_output=True)
    if recording.returncode != -signal.SIGKILL or result.returncode not in (0, 1):
        return ["unreadable"]
    report = json.loads(result.stdout)
    outcomes = {
        "unreadable": report["calls"] == 0 or any("damaged" in line for line in report["caveats"]),
        "claim to be complete": report["complete"],
        "have a false finding": result.returncode == 1,
        "had a torn buffer": any(trace.rglob("recovered_*")),
        "lost events": report["lost_events"] > 0 or
        any("ends before" in line for line in report["caveats"]),
    }
    return [name for name, holds in outcomes.items() if holds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    generator = random.Random(options.seed)
    counts: Counter[str] = Counter()
    for run in range(options.runs):
        with tempfile.TemporaryDirectory() as folder:
            counts.update(kill_once(options.build, ("launch", "args", "churn")[run % 3],
                                    generator.uniform(0, 0.04), Path(folder)))
    for name in (*FAULTS, "had a torn buffer", "lost events"):
        print(f"{name}: {counts[name]} of {options.runs}")
    return any(counts[name] for name in FAULTS)


if __name__ == "__main__":
    sys.exit(main())
