"""--stop-at with and without gdb, and LDCHECKER_DEBUG."""
import re

import pytest
from conftest import execute, program_path

GREETINGS = "hello 1\nhello 2\nhello 3\n"


@pytest.fixture(scope="module")
def greeter(compile_program):
    return compile_program("greeter.c")


def test_gdb_stops_at_the_launch_and_at_the_failure(greeter, record):
    steps = ["run", "backtrace", "frame function main", "print turn", "continue", "backtrace",
             "continue"]
    trace = record("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                   *[word for step in steps for word in ("-ex", step)], greeter,
                   options=["--stop-at", "greet:2,error"])
    before, at_launch, at_failure = trace.result.stdout.split("received signal SIGTRAP")
    assert "hello 1" in before and "hello 2" not in before
    assert "dbg_notify_event" in at_launch and "$1 = 2" in at_launch
    lines = program_path("greeter.c").read_text().split("\n")
    line = next(number for number, text in enumerate(lines, 1) if text.endswith("// refused"))
    assert re.search(rf"(?s)dbg_crash_event.*make_nothing [^\n]*greeter.c:{line}\n", at_failure)
    assert "exited normally" in at_failure
    assert trace.check()["launches"] == 3


def test_without_a_debugger_the_program_goes_on(greeter, record):
    result = record(greeter, env={"LDCHECKER_STOP_AT": "gre:2-3,other:1,error",
                                  "LDCHECKER_DEBUG": "2"}).result
    assert result.stdout == GREETINGS
    assert re.findall(r"dbg_\w+ at (.*)", result.stderr) == ["2@greet", "3@greet", "clCreateBuffer"]
    assert "recording " in result.stderr and "warning" not in result.stderr


@pytest.mark.parametrize("place", ["greet:0", "greet:x", ""])
def test_a_bad_place_is_refused(ldchecker, place):
    result = ldchecker("run", "--stop-at", place, "--", "true")
    assert (result.returncode, result.stderr) == (
        125, f"ldchecker: --stop-at takes KERNEL:N or error, not '{place}'\n")


def debug_lines(result):
    return re.findall(r"(?m)^ldchecker\[\d+/\d+\]: (.*)", result.stderr)


def test_an_empty_mask_gives_warnings(greeter, record):
    assert debug_lines(record(greeter, env={"LDCHECKER_DEBUG": ""}).result) == [
        "warning: clGetDeviceInfo failed with CL_INVALID_VALUE (-30)",
        "warning: clCreateBuffer failed with CL_INVALID_BUFFER_SIZE (-61)"]


def test_each_call_and_the_dispatch_table(greeter, record):
    trace = record(greeter, env={"LDCHECKER_DEBUG": "12"})
    lines = debug_lines(trace.result)
    entries, returns = ([line for line in lines if line.startswith(way)] for way in ("->", "<-"))
    assert len(entries) == len(returns) == trace.check()["calls"]
    assert entries[0].startswith("-> clGetPlatformIDs(num_entries=1, platforms=0x")
    assert "<- clCreateBuffer = CL_INVALID_BUFFER_SIZE" in returns
    assert any(re.match(r" +47 clFinish +0x\w+ \(libpocl", line) for line in lines)
    assert trace.result.stdout == GREETINGS


def test_bad_variables_under_a_plain_preload(preload, greeter, tmp_path):
    result = execute(greeter, env={"LD_PRELOAD": preload,
                                   "LTTNG_HOME": str(tmp_path), "LDCHECKER_DEBUG": "all",
                                   "LDCHECKER_STOP_AT": "greet:"})
    assert (result.returncode, result.stdout) == (0, GREETINGS)
    assert "LDCHECKER_DEBUG must be" in result.stderr
    assert "LDCHECKER_STOP_AT must be" in result.stderr
    assert debug_lines(result)[0].startswith("warning: not recording")
