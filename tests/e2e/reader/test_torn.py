"""Death inside a tracepoint."""
import os
import signal
import sys

import pytest

from conftest import KILLED, ROOT, execute

# The platform, the device, the context, and the one query that is not torn.
OTHER_CALLS = 4
# Enough to go round the largest ring, and to fill its sub-buffer. Smaller rings would block.
LAP = 500000
SUB_BUFFER = 70000 if os.cpu_count() <= 32 else 10000


@pytest.mark.parametrize("before, after", [(0, 0), (10, 10), (LAP, SUB_BUFFER)])
def test_events_around_a_torn_one_are_kept(record, compile_program, before, after):
    program = compile_program("torn.c", "-rdynamic", "-fno-builtin")
    trace = record(program, before, after, status=KILLED)
    assert any(trace.path.rglob("recovered_*")) and not any(trace.path.glob(".torn*"))
    report = trace.check()
    assert (report["calls"], report["lost_events"]) == (OTHER_CALLS + before + after, 0)
    assert not report["complete"] and report["findings"] == []
    assert not any("events_" in caveat for caveat in report["caveats"])
    if before < LAP:
        assert execute("babeltrace2", trace.path).stdout.count(":retain:") == before + after


def test_a_tear_that_was_not_recovered_is_reported(record, compile_program):
    """Plain LTTng leaves such a trace."""
    trace = record(compile_program("torn.c", "-rdynamic", "-fno-builtin"), 10, 10, status=KILLED)
    for path in [*trace.path.rglob("recovered_*"), *trace.path.rglob(".checksums")]:
        path.unlink()
    assert any("ends before the other streams" in caveat for caveat in trace.check()["caveats"])


def test_storms_killed_at_random_moments(build):
    result = execute(sys.executable, ROOT / "tests/benchmarks/kills.py", build, "--runs", 3)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_tear_is_recovered_though_the_daemons_hear_late_of_the_death(record, compile_program):
    program = compile_program("torn.c", "-rdynamic", "-fno-builtin")
    # LTTng itself waits 5 s for an answer on the socket that the child holds.
    trace = record(program, 10, 10, 7, status=KILLED)
    assert trace.check()["calls"] == OTHER_CALLS + 20


def test_a_runaway_loop_stops_before_the_rings(record, compile_program):
    trace = record(compile_program("runaway.c"), status=-signal.SIGSEGV)
    report = trace.check()
    assert report["lost_events"] == 0 and report["calls"] >= OTHER_CALLS
