"""Each signal reaches the program once, and ldchecker stops and dies as the program does."""
import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import HANG_SECONDS, THE_FAULT, execute
from test_record import wait_until

CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})


@contextlib.contextmanager
def started(ldchecker, folder, *command):
    with subprocess.Popen([ldchecker.path, "record", "-o", folder, *command], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          process_group=0) as process:
        assert process.stdout.readline() == "ready\n"
        yield process
        assert (process.communicate(timeout=HANG_SECONDS)[0], process.returncode) == ("", 0)


@pytest.fixture
def listener(ldchecker, compile_program, tmp_path):
    with started(ldchecker, tmp_path, compile_program("signals.c")) as process:
        yield process


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_every_signal_arrives_once(listener, send):
    for number in CATCHABLE:
        send(listener.pid, number)
        assert listener.stdout.readline() == f"{int(number)} 0\n"
        # A second copy would be passed on before this.
        os.kill(listener.pid, signal.SIGRTMAX)
        assert listener.stdout.readline() == f"{signal.SIGRTMAX:d} 0\n"


def test_a_queued_value_is_passed_on(listener):
    script = "import ctypes, sys; ctypes.CDLL(None).sigqueue(int(sys.argv[1]), 35, 7)"
    execute("python3", "-c", script, listener.pid)
    assert listener.stdout.readline() == "35 7\n"


def state_of(process):
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_the_job_stops_and_goes_on(ldchecker, tmp_path, send):
    with started(ldchecker, tmp_path, "sh", "-c", "echo ready; echo $$; exec cat") as process:
        program = int(process.stdout.readline())
        send(process.pid, signal.SIGTSTP)
        wait_until(lambda: (state_of(process.pid), state_of(program)) == ("T", "T"))
        send(process.pid, signal.SIGCONT)
        wait_until(lambda: "T" not in (state_of(process.pid), state_of(program)))


def test_a_program_that_is_stopped_alone_can_be_continued_alone(ldchecker, tmp_path):
    with started(ldchecker, tmp_path, "sh", "-c", "echo ready; echo $$; exec cat") as process:
        program = int(process.stdout.readline())
        os.kill(program, signal.SIGSTOP)
        wait_until(lambda: (state_of(process.pid), state_of(program)) == ("T", "T"))
        os.kill(program, signal.SIGCONT)


def test_a_group_that_was_stopped_is_continued_through_ldchecker(ldchecker, tmp_path):
    with started(ldchecker, tmp_path, "sh", "-c", "echo ready; exec cat") as process:
        os.killpg(process.pid, signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T")
        os.kill(process.pid, signal.SIGCONT)


@pytest.mark.parametrize("verb", ["run", "record"])
@pytest.mark.parametrize("name", ["INT", "QUIT", "SEGV", "PIPE"])
def test_ldchecker_dies_of_the_signal_and_dumps_no_core(ldchecker, tmp_path, verb, name):
    script = 'ulimit -c $(ulimit -Hc); exec env --default-signal "$@"'
    process = subprocess.Popen(["sh", "-c", script, "sh", ldchecker.path, verb, "-o", "trace",
                                "sh", "-c", f"ulimit -c 0; kill -{name} $$"], cwd=tmp_path)
    status = os.waitpid(process.pid, 0)[1]
    assert (os.WTERMSIG(status), os.WCOREDUMP(status)) == (signal.Signals[f"SIG{name}"], False)


def test_control_c_outranks_a_finding(ldchecker, hazards, tmp_path):
    result = execute("env", "--default-signal", ldchecker.path, "run", "-o", tmp_path,
                     "--error-exitcode", 9, "sh", "-c", '"$0" last_launch faulty; kill -INT 0',
                     hazards, process_group=0)
    assert THE_FAULT in result.stderr and result.returncode == -signal.SIGINT
