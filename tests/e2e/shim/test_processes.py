"""Programs that close descriptors, start workers, or bring a preload or a sanitizer."""
import re
import sys

import pytest
from conftest import program_path

CALLS_OF_DAEMON = 100000


def summary(trace):
    report = trace.check()
    return report["calls"], report["complete"]


@pytest.mark.parametrize("way, when", [
    ("loop", "before"), ("loop", "after"), ("closefrom", "after"), ("close_range", "after"),
    ("syscall", "after"), ("close_range", "child"), ("dup2", "after"), ("dup2", "child")])
def test_a_daemon_keeps_its_descriptors_and_its_trace(compile_program, record, way, when):
    trace = record(compile_program("daemon.c", "-D_GNU_SOURCE"), way, when)
    assert trace.result.stderr == ""
    assert summary(trace) == (CALLS_OF_DAEMON + (when != "before"), True)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pythons_multiprocessing(record, method):
    trace = record(sys.executable, program_path("workers.py"), method)
    assert (trace.result.stdout, trace.result.stderr) == ("[0, 0]\n", "")
    assert summary(trace) == (21, True)


@pytest.mark.parametrize("way", ["-DBY_NEXT", "-DBY_HANDLE"])
def test_a_preload_that_wraps_a_call_sees_only_the_programs(compile_program, record, way):
    interposer = compile_program("interposer.c", "-shared", "-fPIC", "-D_GNU_SOURCE", way,
                                 libraries=())
    trace = record(compile_program("linked.c"), env={"LD_PRELOAD": str(interposer)})
    assert trace.result.stdout == "read of 16 bytes\n"
    assert summary(trace) == (16, True)


def test_a_sanitized_child_of_a_script_starts_and_leaks_nothing(compile_program, record):
    program = compile_program("family.c", "-fsanitize=address")
    trace = record("sh", "-c", 'ASAN_OPTIONS=detect_leaks=1 "$0" fork', program)
    assert "Sanitizer" not in trace.result.stderr
    assert summary(trace) == (111, True)


def test_a_sanitized_program_that_launches(compile_program, record):
    # The driver has leaks of its own, so the status tells nothing.
    trace = record(compile_program("linked.c", "-fsanitize=address"), status=None,
                   env={"ASAN_OPTIONS": ""})
    assert trace.launches()[0]["args"][0]["after"] == [2, 3, 4, 5]
    assert "AddressSanitizer:" not in trace.result.stderr.partition("SUMMARY")[0]
    assert not re.search(r"#1 .*(preload/|tracepoints/|libldchecker|lttng)", trace.result.stderr)


def test_a_kernels_printf_passes_through(compile_program, record):
    assert record(compile_program("greeter.c")).result.stdout == "hello 1\nhello 2\nhello 3\n"
