"""`--timing`: the device's own times, on the host's clock, and the program sees no change."""
import os
import pty
import re
import subprocess

import pytest
from conftest import execute


@pytest.fixture(scope="module")
def profiled(record, compile_program):
    return record(compile_program("timed.c"), "profiled", options=["--timing"])


def events(trace):
    """The name, the clock and the decimal fields of each event."""
    for line in execute("babeltrace2", "--clock-cycles", trace.path).stdout.splitlines():
        clock, name = re.match(r"\[(\d+)\].*? ldchecker:(\w+):", line).groups()
        yield name, int(clock), {key: int(value) for key, value in
                                 re.findall(r"(\w+) = (\d+)\b(?!x)", line)}


def test_each_launch_has_the_time_of_the_programs_own_event(profiled):
    own = [int(line.split()[1]) for line in profiled.result.stdout.splitlines()]
    ours = [fields["end"] - fields["start"] for name, _, fields in events(profiled)
            if name == "executed"]
    assert ours == own and len(own) == 48


def test_commands_are_queued_within_their_calls_and_end_before_the_wait_does(profiled):
    found = list(events(profiled))
    calls = {fields["call"]: fields for name, _, fields in found if name == "timed"}
    for name, clock, fields in found:
        if name == "executed":
            call = calls[fields["call"]]
            assert call["begin"] <= fields["queued"] <= call["begin"] + call["duration"]
            assert fields["queued"] <= fields["start"] <= fields["end"] <= clock
    assert len(calls) == profiled.check()["calls"]


def test_a_program_without_profiling_sees_none(record, compile_program):
    program = compile_program("timed.c")
    trace = record(program, "plain", options=["--timing"])
    assert trace.result.stdout == execute(program, "plain").stdout
    assert "references back: 1" in trace.result.stdout
    assert "profiling gives -7" in trace.result.stdout
    assert sum(name == "executed" for name, _, _ in events(trace)) == 56
    assert trace.findings() == []


def test_a_slow_reading_shows_progress_on_a_terminal(record, compile_program, ldchecker):
    # More events than are decoded ahead.
    trace = record(compile_program("wave.c"), 12000, options=["--sample", "all"])
    terminal, device = pty.openpty()
    with subprocess.Popen([ldchecker.path, "show", trace.path, "--calls"], stdout=subprocess.PIPE,
                          stderr=device, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(device)
        os.set_blocking(terminal, False)
        # A full pipe holds the reading back for as long as it takes.
        process.stdout.read(1)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1.1)
        assert b"reading" not in process.stdout.read()
    shown = os.read(terminal, 1 << 16)
    assert re.match(rb"\rldchecker: reading \[#* *\] +\d+%", shown) and shown.endswith(b"\r\033[K")
