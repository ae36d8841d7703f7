"""`record --ring` and `snapshot`: the latest events, whole, in bounded room."""
import contextlib
import os
import subprocess

import pytest

from conftest import HANG_SECONDS, KILLED, Trace
from test_record import storm, wait_until  # noqa: F401

# 128 KiB for each processor, which a few thousand launches fill.
PROCESSORS = min(os.sysconf("SC_NPROCESSORS_CONF"), 16)
SMALL = f"{max(128, os.sysconf('SC_PAGESIZE') // 256) * PROCESSORS}K"


def size_of(folder):
    """Under --keep, files are deleted meanwhile."""
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                size += os.lstat(os.path.join(parent, name)).st_size
    return size


def play(process, launches):
    print(launches, file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"


def assert_window(launches, last):
    """The launches of rounds.c up to `last`, with none missing, doubled or nameless."""
    numbers = [launch["number"] for launch in launches]
    assert numbers == list(range(numbers[0], last + 1))
    for launch in launches:
        buffer, step = launch["args"]
        assert (launch["kernel"], buffer["name"], buffer["type"], buffer["buffer"]) == (
            "scale", "in", "float*", 0)
        assert (step["name"], step["value"]) == ("step", launch["number"])


@pytest.fixture
def start(ldchecker, tmp_path):
    @contextlib.contextmanager
    def recording(*command):
        with subprocess.Popen([ldchecker.path, "record", "--ring", SMALL, "-o", tmp_path, *command],
                              text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.terminate()

    return recording


def test_a_long_run_leaves_its_last_launches(record, storm):  # noqa: F811
    size = max(1 << 20, PROCESSORS << 18)
    trace = record(storm, "launch", 100000, options=["--ring", size])
    assert size_of(trace.path) < size + (256 << 10)
    last = trace.launches("--kernel", "blend:100001")
    assert [(arg["name"], arg["type"]) for arg in last[0]["args"]] == [
        ("in", "const float*"), ("out", "float*"), ("weight", "float")]


def test_snapshots_keep_findings_and_replace_each_other(ldchecker, compile_program, start,
                                                        tmp_path):
    trace, many = Trace(ldchecker, tmp_path), 4000 * PROCESSORS
    program = compile_program("rounds.c")
    with start(program) as process:
        play(process, 5)
        assert ldchecker("snapshot", tmp_path).returncode == 0
        assert len(trace.launches()) == 5 and not trace.check()["complete"]
        play(process, many)
        assert ldchecker("snapshot", tmp_path).returncode == 0
        assert_window(trace.launches(), 5 + many)
        play(process, 7)
        process.stdin.close()
        assert process.wait(HANG_SECONDS) == 0
    launches = trace.launches()
    assert_window(launches, 12 + many)
    assert 100 < len(launches) < many
    assert "rounds.c" in (tmp_path / "ldchecker-sites.json").read_text()
    [finding] = trace.findings()
    assert (finding["rule"], finding["count"], finding["host"]["file"]) == (
        "kernel-writes-read-only", len(launches), "rounds.c")
    text = ldchecker("check", tmp_path).stdout
    assert "(256 bytes)" in text
    assert "lacks the earlier calls" in text and "incomplete" not in text
    assert "nothing is recording" in ldchecker("snapshot", tmp_path).stderr


def test_a_snapshot_names_the_kernel_that_hangs(ldchecker, compile_program, start, tmp_path):
    def is_caught():
        return ldchecker("snapshot", tmp_path).returncode == 0 and "17@damp" in trace.text()

    trace = Trace(ldchecker, tmp_path)
    with start(compile_program("wave.c"), "40", "hang", "17"):
        wait_until(is_caught)
        # More often than the ring has sub-buffers.
        for _ in range(9):
            assert ldchecker("snapshot", tmp_path).returncode == 0
        assert "17@damp" in ldchecker("check", tmp_path).stdout
    last = trace.launches()[-1]
    assert (last["kernel"], last["number"], last["finished"]) == ("damp", 17, False)


def test_snapshots_of_a_slow_program_leave_it_described(ldchecker, compile_program, start,
                                                        tmp_path):
    with start("taskset", "-c", str(min(os.sched_getaffinity(0))),
               compile_program("rounds.c")) as process:
        for _ in range(12):
            play(process, 20)
            assert ldchecker("snapshot", tmp_path).returncode == 0
        assert_window(Trace(ldchecker, tmp_path).launches(), 240)


def test_the_ring_is_saved_when_the_program_is_killed(record, compile_program):
    trace = record(compile_program("wave.c"), 40, "kill", 17, options=["--ring", SMALL],
                   status=KILLED)
    assert len(trace.launches()) == 33 and not trace.check()["complete"]


def test_threads_and_processes_that_share_a_ring_cause_no_finding(record, storm):  # noqa: F811
    trace = record("sh", "-c", '"$0" churn 3000 3 & "$0" launch 5000 3; wait', storm,
                   options=["--ring", SMALL])
    assert trace.check()["calls"] > 0 and trace.findings() == []


def test_an_overwritten_process_does_not_pass_for_checked(record, storm):  # noqa: F811
    trace = record("sh", "-c", f'"$0" churn 1 && "$0" launch {4000 * PROCESSORS}', storm,
                   options=["--ring", SMALL])
    report = trace.check()
    assert not report["complete"] and "it lacks 1 of the 2 processes" in report["caveats"][0]


def test_a_run_without_a_call(record):
    report = record("true", options=["--ring", SMALL]).check()
    assert (report["calls"], report["complete"]) == (0, True)


@pytest.mark.parametrize("size", ["1K", "many", "-8M", "8X", "99999999999999G"])
def test_a_bad_size_is_refused(ldchecker, tmp_path, size):
    result = ldchecker("record", "-o", tmp_path / "trace", f"--ring={size}", "true")
    assert result.returncode == 125 and "--ring takes a size from" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_ring_cannot_be_watched_live(ldchecker, tmp_path):
    result = ldchecker("run", "-o", tmp_path / "trace", "--ring", SMALL, "--live", "true")
    assert result.returncode == 125 and "neither --live" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form, races", [("mended", []), ("faulty", ["4@k"])])
def test_an_order_from_before_the_window_gives_no_race(record, hazards, form, races):
    trace = record(hazards, "ordered_by_an_old_barrier", form, options=["--ring", SMALL])
    assert [finding["kernel"]["first"] for finding in trace.findings()] == races
