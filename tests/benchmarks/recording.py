"""The parts that measure what recording costs the OpenCL workloads of this folder."""
import os
import shutil
import time
from collections.abc import Iterator
from functools import partial

import peers
from figures import Figure, Result
from harness import Benchmark, Variants
from measures import (Command, Measure, bytes_under, iteration_nanoseconds, milliseconds,
                      peak_mebibytes, processor_milliseconds, skip)

OFF = "preloaded, tracing off"
# About two events. A driver can make much more of any delay in its caller, which this shows.
SPIN, SPIN_NANOSECONDS = "bare, spinning 400 ns", "400"


def storm_args(benchmark: Benchmark) -> Result:
    storm = benchmark.storm("args")
    # A portable folder brings LTTng's libraries along.
    floor: Command = ["env", f"LD_LIBRARY_PATH={benchmark.shim.parent.parent / 'runtime'}",
                      *benchmark.workload("floor", storm[-1])]
    # Those that take nanoseconds need more iterations.
    longer = benchmark.storm("args", 10)
    result = benchmark.compare("storm args, one call", "ns", {
        "bare": partial(iteration_nanoseconds, longer),
        OFF: partial(iteration_nanoseconds, ["env", f"LD_PRELOAD={benchmark.shim}", *longer]),
        "floor": partial(benchmark.recorded, iteration_nanoseconds, floor, check=False),
        "record": partial(benchmark.recorded, iteration_nanoseconds, storm),
        **peers.intercept_layer(benchmark, {peers.IDLE: longer,
                                            peers.CALL_LOG: benchmark.storm("args", 0.1)})})
    result.aim("ns added with tracing off", result.added(OFF), 10)
    return result.aim_at_ratio("record", "floor", 1.25)


def storm_commands(benchmark: Benchmark, mode: str, limit: float, logs: list[str],
                   *options: str) -> Result:
    result = benchmark.compare(f"storm {mode}, one iteration", "ns", {
        **benchmark.modes(iteration_nanoseconds, benchmark.storm(mode), *options),
        SPIN: partial(iteration_nanoseconds, [*benchmark.storm(mode), "1", SPIN_NANOSECONDS]),
        **peers.intercept_layer(benchmark, {log: benchmark.storm(mode, 0.3) for log in logs}),
        **peers.oclgrind(benchmark, mode, 500)}, once=["Oclgrind"])
    result.aim_at_ratio("record", "bare", limit)
    if benchmark.intercept_layer:
        result.aim("added by record / added by the call log",
                   result.added("record") / result.added(peers.CALL_LOG), 0.1)
    return result


def storms(benchmark: Benchmark) -> Iterator[Result]:
    if not benchmark.intercept_layer:
        skip("the Intercept Layer", "no --intercept-layer is given")
    if not shutil.which("oclgrind"):
        skip("Oclgrind", "it is not installed")
    yield storm_args(benchmark)
    launch = storm_commands(benchmark, "launch", 1.12 if benchmark.device == "gpu" else 1.15,
                            [peers.CALL_LOG, peers.FLUSHED_LOG],
                            "--sample none", "--sample all", "--timing")
    yield launch.aim_at_ratio("--sample all", "bare", 2.5) if benchmark.device == "gpu" else launch
    yield storm_commands(benchmark, "churn", 1.4, [peers.CALL_LOG])


def values(benchmark: Benchmark) -> Iterator[Result]:
    few_steps = benchmark.workload("storm", "step", "5")
    step = benchmark.compare("storm step, one iteration", "ns", {
        **benchmark.modes(iteration_nanoseconds, benchmark.storm("step"), "--sample full",
                          "--guard", "--deep"),
        **peers.intercept_layer(benchmark, {peers.HASHES: few_steps}),
        **peers.oclgrind(benchmark, "step", 1)}, once=["Oclgrind"])
    step.aim_at_ratio("--sample full", "bare", 2)
    if benchmark.device == "gpu":
        yield step.aim_at_ratio("record", "bare", 1.02).aim_at_ratio("--guard", "bare", 1.5)
        return
    yield step
    copy, touch = (benchmark.workload("bandwidth", mode, benchmark.count(512))
                   for mode in ("copy", "touch"))
    yield benchmark.compare("one pass over a large buffer", "ns", {
        "copy": partial(iteration_nanoseconds, copy),
        "digest": partial(benchmark.recorded, iteration_nanoseconds, touch, "--sample", "full")})


def threads(benchmark: Benchmark) -> Iterator[Result]:
    # With more threads than processors, each would count the others' time too.
    most = min(16, len(os.sched_getaffinity(0)))
    # A driver takes launches one at a time, so each thread's are slower by far.
    for mode, calls, share in (("args", 1, max(1 / most, 0.2)), ("launch", 4, 1 / most)):
        storms = {"1 thread": benchmark.storm(mode),
                  f"{most} threads": [*benchmark.storm(mode, share), str(most)]}
        variants = {f"{name}, {label}": variant for label, storm in storms.items()
                    for name, variant in benchmark.modes(iteration_nanoseconds, storm).items()}
        variants[f"{SPIN}, {most} threads"] = partial(
            iteration_nanoseconds, [*storms[f"{most} threads"], SPIN_NANOSECONDS])
        result = benchmark.compare(f"storm {mode}, one iteration of one thread", "ns", variants)
        one, many = ((result[f"record, {label}"] - result[f"bare, {label}"]) / Figure(calls)
                     for label in storms)
        yield result.aim(f"ns added to a call, {most} threads ({many.text(0)}) / 1 ({one.text(0)})",
                         many / one, 1.5)


def process_microseconds(processes: int, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    for _ in range(processes):
        os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0)
    return (time.perf_counter() - start) * 1e6 / processes


def start_up(benchmark: Benchmark) -> Iterator[Result]:
    processes = int(benchmark.count(200))
    idle = benchmark.compare("a process that never uses a GPU", "µs", {
        "bare": partial(process_microseconds, processes, {}),
        OFF: partial(process_microseconds, processes, {"LD_PRELOAD": str(benchmark.shim)})})
    yield idle.aim("µs added", idle.added(OFF), 1000)

    variants = benchmark.modes(milliseconds, benchmark.workload("empty"))
    if shutil.which("lttng"):
        variants["plain lttng commands"] = partial(peers.plain_lttng_milliseconds, benchmark.shim,
                                                   benchmark.programs / "empty")
    else:
        skip("the plain lttng commands", "they are not installed")
    result = benchmark.compare("a program of one call, start to end", "ms", variants)
    yield result.aim("ms added", result.added("record"), 450)


def children(benchmark: Benchmark) -> Iterator[Result]:
    count = int(benchmark.count(20))
    one, many = (["sh", "-c", '"$0"; ' * processes, *benchmark.workload("empty")]
                 for processes in (1, 1 + count))

    def added(measure: Measure) -> float:
        return (measure(many) - measure(one)) / count

    def kilobytes(command: Command) -> float:
        with benchmark.trace_of(command) as trace:
            return bytes_under(trace) / 1000

    time_used = benchmark.compare("one more child of one call, processor time", "ms", {
        "bare": partial(added, processor_milliseconds),
        "record": partial(added, partial(benchmark.recorded, processor_milliseconds))})
    yield time_used.aim("ms added", time_used.added("record"), 30)
    written = Result("one more child of one call, written", "KB", {"record": [added(kilobytes)]})
    yield written.aim("KB", written["record"], 50)


def size(benchmark: Benchmark) -> Iterator[Result]:
    storm = benchmark.workload("storm", "launch", benchmark.count(100_000))
    with benchmark.trace_of(storm) as trace:
        sizes = {"record": bytes_under(trace)}
    if benchmark.intercept_layer:
        _, sizes[peers.CALL_LOG] = peers.run_intercepted(benchmark.intercept_layer, peers.CALL_LOG,
                                                         storm)
    result = Result("storm launch, written for one iteration", "bytes",
                    {name: [total / int(str(storm[-1]))] for name, total in sizes.items()})
    yield result.aim("bytes", result["record"], 90)


def memory(benchmark: Benchmark) -> Iterator[Result]:
    for mode in ("launch", "churn"):
        variants: Variants = {}
        for label, share in (("N", 0.5), ("10 N", 5)):
            command = benchmark.workload("peak", *benchmark.storm(mode, share))
            variants[f"record, {label}"] = partial(benchmark.recorded, peak_mebibytes, command)
            variants[f"bare, {label}"] = partial(peak_mebibytes, command)
        yield benchmark.compare(f"storm {mode}, the program's peak memory", "MiB", variants, 1)
