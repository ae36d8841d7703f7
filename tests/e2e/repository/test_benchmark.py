"""The benchmark runs, does its sums right, and refuses a trace that lost events."""
import json
import math
import struct
import sys

import pytest
from conftest import ROOT, execute

BENCHMARKS = ROOT / "tests/benchmarks"
sys.path.append(str(BENCHMARKS))

import losses  # noqa: E402
from figures import Figure, Target  # noqa: E402


def test_a_short_run(build):
    result = execute(sys.executable, BENCHMARKS / "benchmark.py", "--build", build, "--json",
                     "--rounds=1", "--shorten=1000", "--only=storms", "--only=printing")
    assert result.returncode == 0, result.stderr
    assert "skipped the Intercept Layer" in result.stderr
    args, launch, churn, printing = map(json.loads, result.stdout.splitlines())
    assert all(median > 0 for row in (args, launch, churn, printing)
               for median in row["medians"].values())
    floor = args["targets"][-1]
    assert floor["figure"] == {"value": args["medians"]["record"] / args["medians"]["floor"],
                               "noise": None}


def test_noise_reaches_the_verdict():
    bare, recorded = Figure.of([90, 100, 110]), Figure.of([125, 125, 125])
    assert (bare.value, bare.noise) == (100, pytest.approx(15.8 / math.sqrt(3)))
    assert [Target("", recorded / bare, limit).verdict() for limit in (1.1, 1.2, 1.3, 1.4)] == [
        "missed", "missed, within the noise", "met, within the noise", "met"]
    assert Target("", recorded / (bare - recorded), 1).verdict() == "unknown"


def test_a_discarded_event_ends_it(build, record):
    trace = record(build / "tests/benchmarks/floor", 10).path
    losses.demand_no_discards(trace)
    index = next(trace.rglob("events_*.idx"))
    # The last entry ends in the count of discarded events and three more words.
    entries = bytearray(index.read_bytes())
    struct.pack_into(">Q", entries, len(entries) - 32, 3)
    index.write_bytes(entries)
    with pytest.raises(SystemExit, match="discarded 3 events"):
        losses.demand_no_discards(trace)
