"""When the disk or a daemon fails, the program finishes and the trace says that it is cut short."""
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conftest import HANG_SECONDS, THE_FAULT, Trace, execute
from test_record import (assert_nothing_left, manifest, needs_namespaces, pauses,  # noqa: F401
                         processes_with, scratch, start_paused, storm, wait_until)


@pytest.fixture
def paused(start_paused, scratch, tmp_path):  # noqa: F811
    """A recording whose program waits, and whose metadata is on disk."""
    with start_paused() as process:
        try:
            wait_until(lambda: any(b"ldchecker:memory" in path.read_bytes()
                                   for path in tmp_path.rglob("metadata")))
            yield process
        finally:
            process.kill()


@pytest.fixture
def daemon(scratch):  # noqa: F811
    """The process id of one of this recording's daemons."""
    return lambda name: next(number for number, found in processes_with(scratch).items()
                             if found == name)


@pytest.fixture
def assert_survives(ldchecker, paused, scratch, tmp_path):  # noqa: F811
    def check(fault):
        output, messages = paused.communicate(timeout=HANG_SECONDS)
        assert (paused.returncode, output) == (0, "done\n")
        assert fault in messages and fault in manifest(tmp_path)["fault"]
        assert_nothing_left(scratch)
        trace = Trace(ldchecker, tmp_path)
        assert not trace.check()["complete"] and trace.findings() == []
        assert f"the trace is incomplete: {fault}" in ldchecker("check", tmp_path).stdout

    return check


def test_a_killed_session_daemon(daemon, assert_survives):
    os.kill(daemon("lttng-sessiond"), signal.SIGKILL)
    assert_survives("LTTng's session daemon died")


def test_a_consumer_killed_while_the_program_waits_for_it(paused, daemon, assert_survives):
    def waits_for_room():
        before = Path(f"/proc/{program}/stat").read_text().split()[13:15]
        time.sleep(0.2)
        return Path(f"/proc/{program}/stat").read_text().split()[13:15] == before

    consumer, program = daemon("lttng-consumerd"), daemon("pauses")
    os.kill(consumer, signal.SIGSTOP)
    os.sched_setaffinity(program, [min(os.sched_getaffinity(0))])
    paused.stdin.close()
    paused.stdin = None
    wait_until(lambda: not Path(f"/proc/{program}").exists() or waits_for_room())
    os.kill(consumer, signal.SIGKILL)
    assert_survives("LTTng's consumer daemon died")


def test_a_full_disk(ldchecker, storm, tmp_path):  # noqa: F811
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    # Passing for root, LTTng would leave a file in /dev/shm that stops the real root's tracing.
    mount = 'mount -t tmpfs -o size=3m disk "$0" && mount -t tmpfs shared /dev/shm'
    script = '"$1" record -o "$0/t" "$2" args 150000 && cp -r "$0/t" "$3"'
    disk = tmp_path / "disk"
    disk.mkdir()
    if not shutil.which("unshare") or execute(*namespace, mount, disk).returncode:
        pytest.skip("no small file system can be mounted here")
    result = execute(*namespace, f"{mount} && {script}", disk, ldchecker.path, storm,
                     tmp_path / "copy")
    assert result.returncode == 0 and result.stdout, result.stderr
    assert "the disk is nearly full" in manifest(tmp_path / "copy")["fault"]
    trace = Trace(ldchecker, tmp_path / "copy")
    assert not trace.check()["complete"] and trace.findings() == []


def test_an_unusable_wakeup_file_is_told_before_the_program_starts(ldchecker, tmp_path):
    script = 'mount -t tmpfs -o ro shared /dev/shm && echo mounted && "$0" record -o "$1" echo ran'
    result = execute("unshare", "--map-root-user", "--mount", "sh", "-c", script, ldchecker.path,
                     tmp_path / "t")
    if not result.stdout:
        pytest.skip("no file system can be mounted here")
    assert (result.returncode, result.stdout) == (125, "mounted\n")
    assert "LTTng needs /dev/shm/" in result.stderr and not (tmp_path / "t").exists()


# Does what a recording does at its end, and goes on once the next one has come upon the lease.
REMOVER = """
import fcntl, os, signal, subprocess, sys
subprocess.run("mount -t tmpfs shared /dev/shm", shell=True, check=True)
record = [sys.argv[1], "record", "-o"]
name = subprocess.check_output([*record, "first", "sh", "-c", "echo /dev/shm/*-0"]).strip()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
file = os.open(name, os.O_RDONLY | os.O_CREAT)
fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
second = subprocess.Popen([*record, "second", "true"])
signal.sigwait([signal.SIGIO])
os.unlink(name)
os.close(file)
sys.exit(second.wait())
"""


@needs_namespaces("--map-root-user", "--mount")
def test_a_recording_starts_while_another_removes_the_wakeup_file(ldchecker, tmp_path):
    result = execute("unshare", "--map-root-user", "--mount", "python3", "-c", REMOVER,
                     ldchecker.path, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_fault_before_any_call_is_not_taken_for_a_quiet_program(ldchecker, scratch,  # noqa: F811
                                                                  daemon, tmp_path):
    with subprocess.Popen([ldchecker.path, "record", "-o", tmp_path, "cat"], stdin=subprocess.PIPE,
                          env={**os.environ, "TMPDIR": str(scratch)}) as process:
        wait_until(lambda: "cat" in processes_with(scratch).values())
        os.kill(daemon("lttng-consumerd"), signal.SIGKILL)
        wait_until(lambda: "lttng-sessiond" not in processes_with(scratch).values())
    assert process.returncode == 0
    assert not Trace(ldchecker, tmp_path).check()["complete"]
    assert "made no OpenCL, CUDA or OpenMP call" not in ldchecker("check", tmp_path).stdout


def test_a_stopped_consumer_holds_up_the_program_once(daemon, assert_survives):
    os.kill(daemon("lttng-consumerd"), signal.SIGSTOP)
    assert_survives("LTTng took no events")


@needs_namespaces("--map-root-user", "--mount")
def test_the_trace_leaves_room_and_is_checked_on_a_full_disk(
        ldchecker, hazards, storm, tmp_path):  # noqa: F811
    program = """$0 last_launch faulty && $1 args 1000000 &&
                 head -c 3000000 /dev/zero >$TMPDIR/own &&
                 echo written && cat /dev/zero >$TMPDIR/rest; true"""
    script = 'mount -t tmpfs -o size=16m disk "$TMPDIR" && mount -t tmpfs shared /dev/shm && "$@"'
    result = execute("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
                     ldchecker.path, "run", "--fail-on", "incomplete", "sh", "-c", program, hazards,
                     storm, env={"TMPDIR": str(tmp_path)})
    assert result.returncode == 1 and "written" in result.stdout, result.stderr
    assert "the disk is nearly full" in result.stderr and THE_FAULT in result.stderr


@needs_namespaces("--map-root-user", "--mount")
def test_a_small_trace_goes_on_beside_the_programs_own_output(ldchecker, hazards, tmp_path):
    program = 'head -c 80M /dev/zero >"$TMPDIR/own" && "$0" last_launch mended'
    script = 'mount -t tmpfs -o size=100m disk "$TMPDIR" && mount -t tmpfs shared /dev/shm && "$@"'
    result = execute("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
                     ldchecker.path, "run", "--error-exitcode", 1, "sh", "-c", program, hazards,
                     env={"TMPDIR": str(tmp_path)})
    assert result.returncode == 0, result.stderr


def test_a_lack_of_descriptors_is_named(ldchecker, pauses, tmp_path):  # noqa: F811
    script = 'exec 3<&0; for i in $(seq 16); do "$0" <&3 & done; wait'
    with subprocess.Popen(["prlimit", "--nofile=100", ldchecker.path, "record", "-o", tmp_path,
                           "sh", "-c", script, pauses], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert [process.stdout.readline() for _ in range(16)] == ["ready\n"] * 16
        output, messages = process.communicate(timeout=HANG_SECONDS)
    assert (process.returncode, output) == (0, "done\n" * 16)
    assert "ulimit -Hn" in messages and not Trace(ldchecker, tmp_path).check()["complete"]


@pytest.mark.parametrize("number", [signal.SIGPIPE, signal.SIGTERM, signal.SIGKILL])
def test_a_reader_that_is_ended_leaves_no_mended_copy(ldchecker, record, storm,  # noqa: F811
                                                      scratch, number):  # noqa: F811
    trace = record(storm, "launch", 5000)
    stream = max(trace.path.rglob("events_?"), key=lambda path: path.stat().st_size)
    os.truncate(stream, stream.stat().st_size - 10000)
    with subprocess.Popen([ldchecker.path, "show", trace.path], stdout=subprocess.PIPE,
                          env={**os.environ, "TMPDIR": str(scratch)}) as reader:
        assert reader.stdout.readline() and os.listdir(scratch)
        reader.send_signal(number)
        assert reader.wait(HANG_SECONDS) == -number
    if number == signal.SIGKILL:
        wait_until(lambda: not os.listdir(scratch))
    assert not os.listdir(scratch)
