#!/usr/bin/env python3
"""Measures what recording and reading cost, in a build made with -DLDCHECKER_TESTS=ON.

The variants of a measurement take shuffled turns. Each row has a median and its noise, then the
ratio and the difference to the first row. docs/performance.md has the method.
"""
import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import applications
import cuda_runs
import extensions
import openmp
import reading
import recording
from figures import Result
from harness import Benchmark

PARTS: dict[str, Callable[[Benchmark], Iterator[Result]]] = {
    "storms": recording.storms,
    "values": recording.values,
    "threads": recording.threads,
    "applications": applications.applications,
    "start-up": recording.start_up,
    "children": recording.children,
    "size": recording.size,
    "memory": recording.memory,
    "checking": reading.checking,
    "printing": reading.printing,
    "timing": reading.timing,
    "scale": reading.scale,
    "tasks": openmp.tasks,
    "extensions": extensions.extensions,
    "cuda": cuda_runs.cuda,
}
# Reading does not depend on the device, and needs Babeltrace2's command.
DEFAULT_PARTS = {"cpu": [part for part in PARTS if part not in ("cuda", "extensions")],
                 "gpu": ["storms", "values", "threads", "applications", "start-up", "size"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--ldchecker", type=Path, help="another command than the build's")
    parser.add_argument("--programs", type=Path, help="another folder of workloads")
    parser.add_argument("--intercept-layer", type=Path, metavar="LIBRARY",
                        help="the libOpenCL.so.1 of Intel's OpenCL Intercept Layer")
    parser.add_argument("--device", choices=list(DEFAULT_PARTS), default="cpu",
                        help="what the first OpenCL device is; sets lengths, targets and parts")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--shorten", type=int, default=1, help="divide the workloads by this")
    parser.add_argument("--only", action="append", choices=list(PARTS), help="may be repeated")
    parser.add_argument("--json", action="store_true", help="one object a line")
    options = parser.parse_args()
    if options.rounds < 1 or options.shorten < 1:
        parser.error("--rounds and --shorten take a number from 1 up")

    command = (options.ldchecker or options.build / "bin/ldchecker").absolute()
    programs = (options.programs or options.build / "tests/benchmarks").absolute()
    layer = options.intercept_layer and options.intercept_layer.absolute()
    if not (programs / "storm").is_file():
        parser.error(f"{programs} lacks the workloads of a build made with -DLDCHECKER_TESTS=ON")
    for file in (command, layer):
        if file and not file.is_file():
            parser.error(f"{file} is not a file")

    benchmark = Benchmark(command, programs, layer, options.device, options.rounds, options.shorten)
    for part in options.only or DEFAULT_PARTS[options.device]:
        for result in PARTS[part](benchmark):
            print(result.as_json() if options.json else result.as_table(), flush=True)


if __name__ == "__main__":
    main()
