"""The part that measures command buffers and SYCL, on a driver that has them."""
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import Result
from harness import Benchmark
from measures import iteration_nanoseconds, run, skip


def extensions(benchmark: Benchmark) -> Iterator[Result]:
    runs = benchmark.workload("command_buffer", benchmark.count(200))
    yield benchmark.compare("a command buffer of 1,000 launches", "ns", benchmark.modes(
        iteration_nanoseconds, runs)).aim_at_ratio("record", "bare", 1.05)
    compiler = shutil.which("icpx")
    if not compiler:
        skip("SYCL", "icpx is not on the PATH")
        return
    with tempfile.TemporaryDirectory() as folder:
        storm = Path(folder, "sycl_storm")
        run([compiler, "-fsycl", "-g", "-O2", f"-Wl,-rpath,{Path(compiler).parents[1]}/lib",
             Path(__file__).with_name("sycl_storm.cpp"), "-o", storm])
        yield benchmark.compare("a SYCL launch on unified memory", "ns", benchmark.modes(
            iteration_nanoseconds, [storm, benchmark.count(100_000)])
        ).aim_at_ratio("record", "bare", 1.2)
