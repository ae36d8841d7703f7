"""The launch that hangs is named, while the program lives and after it is killed."""
import os
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from conftest import HANG_SECONDS, Trace
from cuda_scenes import DRIVER, build_for_stand_in


@pytest.fixture
def hang(compile_program, ldchecker, tmp_path):
    @contextmanager
    def start(verb, wait, *options, program=None, env={}):
        command = [ldchecker.path, verb, "-o", tmp_path / "t", *options, "--",
                   *(program or [compile_program("endless.c")]), wait]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              text=True, env={**os.environ, **env}) as recording:
            line = recording.stdout.readline()
            assert line, recording.stderr.read()
            program = int(line)
            try:
                yield recording, program
            finally:
                os.kill(program, signal.SIGKILL)
                recording.communicate(timeout=HANG_SECONDS)

    return start


def snapshot_at_second_launch(ldchecker, target, sign="running: 2@spin at endless.c"):
    deadline = time.monotonic() + HANG_SECONDS / 8
    while True:
        result = ldchecker("snapshot", target)
        assert result.returncode == 0, result.stderr
        if sign in result.stdout:
            return result
        assert time.monotonic() < deadline, result.stdout


@pytest.mark.parametrize("wait, options", [
    ("finish", []), ("read", []), ("events", []), ("finish", ["--sample", "all"]),
    ("finish", ["--ring", "4M"]), ("sleep", ["--deep"]), ("sleep", ["--timing"])])
def test_second_of_three_launches_is_named(hang, ldchecker, tmp_path, wait, options):
    with hang("record", wait, *options) as (recording, program):
        text = snapshot_at_second_launch(ldchecker, tmp_path / "t").stdout
        assert text.startswith("2@spin") and "int step=<2>" in text and "3@spin" not in text
        assert "the program is still running" in text and f"where process {program}" in text
        assert "[not finished yet]" in text and "never" not in text
        assert "end marker" not in text and "lost" not in text and recording.poll() is None
    trace = Trace(ldchecker, tmp_path / "t")
    [process] = trace.check()["post_mortem"]
    assert [process["running"]] == process["unfinished"]
    assert process["running"]["command"] == "2@spin"
    assert process["queued_count"] == 1 + (wait == "read")
    assert [launch["number"] for launch in trace.launches("--last", 2)] == [1, 2]
    assert "still running" not in trace.text() and not (trace.path / ".recorder").is_symlink()


@pytest.fixture(scope="module")
def endless_cuda(tmp_path_factory):
    return build_for_stand_in("endless.cu", tmp_path_factory.mktemp("cuda"))


@pytest.mark.parametrize("wait, count, options", [
    ("wait", 3, []), ("sleep", 3, ["--sample", "all"]), ("wait", 3, ["--deep"]),
    ("wait", 3000, ["--deep"])])
def test_the_cuda_launch_that_hangs_is_named(hang, endless_cuda, ldchecker, tmp_path, wait, count,
                                             options):
    name = f"{count - 1}@spin"
    with hang("record", wait, *options, program=[endless_cuda, str(count)],
              env={**DRIVER, "STAND_IN_HANG": str(count - 1)}):
        text = snapshot_at_second_launch(ldchecker, tmp_path / "t", f"running: {name} at").stdout
        assert text.startswith(name) and f"=<{count - 1}>" in text
    [process] = Trace(ldchecker, tmp_path / "t").check()["post_mortem"]
    assert [process["running"]] == process["unfinished"]
    assert (process["running"]["command"], process["queued_count"]) == (name, 1)


def test_the_shims_thread_keeps_no_process_alive(record, endless_cuda):
    trace = record("timeout", "--signal=KILL", HANG_SECONDS / 4, endless_cuda, 1, "leave",
                   env=DRIVER)
    assert len(trace.launches()) == 1


def test_snapshot_takes_the_id_of_the_program_or_of_ldchecker(hang, ldchecker, tmp_path):
    with hang("record", "finish") as (recording, program):
        for process in program, recording.pid:
            assert f"the trace is in {tmp_path / 't'}" in snapshot_at_second_launch(
                ldchecker, process).stderr
    result = ldchecker("snapshot", program)
    assert result.returncode == 2 and f"no process {program}" in result.stderr


def test_unwatched_launches_are_all_listed(hang, ldchecker, tmp_path):
    with hang("record", "sleep"):
        pass
    [process] = Trace(ldchecker, tmp_path / "t").check()["post_mortem"]
    # The first may be seen to finish while the others are enqueued.
    names = [each["command"] for each in process["unfinished"]]
    assert names in (["1@spin", "2@spin", "3@spin"], ["2@spin", "3@spin"])
    assert (process["running"], process["unfinished_count"]) == (None, len(names))


def test_a_late_hang_points_to_deep(hang, endless_cuda, ldchecker, tmp_path):
    with hang("record", "wait", program=[endless_cuda, "60"],
              env={**DRIVER, "STAND_IN_HANG": "59"}):
        snapshot_at_second_launch(ldchecker, tmp_path / "t", "with --deep tells which one")


def test_run_tells_of_a_long_wait(hang):
    with hang("run", "finish") as (recording, _):
        assert "has been in one wait for 20 s" in recording.stderr.readline()
        assert any("running: 2@spin" in line for line in recording.stderr)


def test_snapshots_of_a_busy_program_lose_nothing(build, ldchecker, tmp_path):
    command = [ldchecker.path, "record", "-o", tmp_path / "t", build / "tests/benchmarks/storm",
               "launch", "200000", "1", "10000"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as recording:
        statuses = []
        while recording.poll() is None:
            statuses.append(ldchecker("snapshot", tmp_path / "t").returncode)
    report = Trace(ldchecker, tmp_path / "t").check()
    assert 0 in statuses and set(statuses) <= {0, 2} and recording.returncode == 0
    assert report["complete"] and report["launches"] >= 200000
