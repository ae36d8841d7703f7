"""The part that measures recording CUDA, for tests/gpu/run, whose `storm` is the CUDA one."""
import importlib.util
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from figures import Result
from harness import Benchmark
from measures import Command, iteration_nanoseconds, scratch, skip

PEERS: dict[str, list[str]] = {
    "compute-sanitizer": [],
    "nsys": ["profile", "--trace=cuda", "--sample=none", "-o", "FILE"]}


def under(peer: str, command: Command) -> float:
    with scratch() as folder:
        options = [str(folder / "report") if word == "FILE" else word for word in PEERS[peer]]
        return iteration_nanoseconds([peer, *options, *command])


def cuda(benchmark: Benchmark) -> Iterator[Result]:
    peers = [peer for peer in PEERS if shutil.which(peer)]
    for peer in PEERS.keys() - peers:
        skip(peer, "it is not installed")
    training: Command = [sys.executable, Path(__file__).parent / "../gpu/training.py"]
    # A command, its iterations, and what follows those.
    workloads: dict[str, tuple[Command, int, Command]] = {
        "CUDA storm, one launch": (benchmark.workload("storm"), 200_000, []),
        "CUDA graph of 1,000 kernels, one node": (benchmark.workload("storm"), 400_000, ["graph"])}
    if importlib.util.find_spec("torch"):
        workloads["PyTorch, a step bound by the device"] = (training, 150, ["4096"])
        workloads["PyTorch, a step bound by its launches"] = (training, 1000, ["1024"])
    else:
        skip("PyTorch", "it is not installed")
    for name, (command, iterations, rest) in workloads.items():
        # The peers are slow, so they get one short turn.
        short: Command = [*command, benchmark.count(iterations / 10), *rest]
        yield benchmark.compare(name, "ns", {
            **benchmark.modes(iteration_nanoseconds,
                              [*command, benchmark.count(iterations), *rest]),
            **{peer: partial(under, peer, short) for peer in peers}}, once=peers)
