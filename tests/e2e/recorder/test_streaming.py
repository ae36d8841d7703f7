"""Traces that are read or sent away as they grow: `run --live` and `record --relay`."""
import contextlib
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import HANG_SECONDS, Trace, children_of

LOOPBACK = "127.0.0.1"


def wait_for(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def started(*command, **options):
    """A process with pipes, which is killed if it hangs or outlives the block."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        timer = threading.Timer(HANG_SECONDS, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()


@contextlib.contextmanager
def reserved_port():
    """Bound and not listening: a relay can take it, and nobody else is given it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, 0))
        yield holder.getsockname()[1]


def listening_addresses(pid):
    """The hexadecimal addresses on which a process listens for TCP."""
    links = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.add(os.readlink(descriptor))
    rows = [line.split() for table in Path("/proc/net").glob("tcp*")
            for line in table.read_text().splitlines()[1:]]
    return [address.split(":")[0] for address in
            {row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in links}]


def processes_naming(path):
    """The program's name, by pid, of each process that has `path` in its command line."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            line = (entry / "cmdline").read_bytes()
            if bytes(path) in line:
                found[int(entry.name)] = Path(os.fsdecode(line.split(b"\0")[0])).name
    return found


def read_until(stream, *wanted):
    text = ""
    while not all(part in text for part in wanted):
        line = stream.readline()
        assert line, text
        text += line
    return text


@pytest.fixture
def relay(build, tmp_path):
    """A relay that writes to tmp_path/received, and its URL."""
    # The library keeps root's relay out of the system's run folder.
    library = next(build.glob("lib*/**/libldchecker-daemon.so"))
    environment = {**os.environ, "LTTNG_HOME": str(tmp_path), "LD_PRELOAD": str(library),
                   "LTTNG_RELAYD_HEALTH": "health"}
    with reserved_port() as control, reserved_port() as data, reserved_port() as live:
        ports = [f"--{name}-port=tcp://{LOOPBACK}:{port}"
                 for name, port in (("control", control), ("data", data), ("live", live))]
        with started("lttng-relayd", *ports, "--output", tmp_path / "received", env=environment,
                     cwd=tmp_path) as process:
            wait_for(lambda: process.poll() is not None
                     or len(listening_addresses(process.pid)) == 3)
            assert process.poll() is None, process.stderr.read()
            yield process, f"net://{LOOPBACK}:{control}:{data}"


def test_a_relay_receives_the_ranks_of_a_job(ldchecker, compile_program, relay, tmp_path):
    url = relay[1] + "/job"
    for rank, options in ("0", []), ("1", ["-o", tmp_path / "local"]):
        result = ldchecker("record", "--relay", url, *options, "--", compile_program("stalled.c"),
                           env={"PMI_RANK": rank}, stdin=subprocess.DEVNULL)
        assert (result.returncode, result.stdout, result.stderr) == (3, "stalled\n", "")

    report = Trace(ldchecker, tmp_path / "received").check()
    assert report["complete"] and report["launches"] == 6
    assert (report["findings"][0]["ranks"], report["findings"][0]["host"]["file"]) == (
        [0, 1], "stalled.c")
    result = ldchecker("check", tmp_path / "local")
    assert result.returncode == 2 and f"was sent to {url}" in result.stderr


def test_the_program_outlives_its_relay(ldchecker, compile_program, relay):
    with started(ldchecker.path, "record", "--relay", relay[1], "--",
                 compile_program("stalled.c")) as record:
        read_until(record.stdout, "stalled")
        relay[0].kill()
        relay[0].wait()
        assert "the connection to the relay was lost" in record.communicate()[1]
        assert record.returncode == 3


def test_trouble_is_told_while_the_daemon_does_not_answer(ldchecker, compile_program, relay):
    with started(ldchecker.path, "record", "--relay", relay[1], "--",
                 compile_program("stalled.c")) as record:
        read_until(record.stdout, "stalled")
        daemon, = [child for own in children_of(record.pid) for child in children_of(own)]
        os.kill(daemon, signal.SIGSTOP)
        record.stdin.close()
        record.stdin = None
        # By then the recorder has most likely asked the daemon to stop, and waits for the answer.
        time.sleep(1)
        for child in children_of(daemon):
            os.kill(child, signal.SIGKILL)
        assert "LTTng's consumer daemon died" in record.communicate()[1]
        assert record.returncode == 3


def test_a_bad_relay_keeps_the_program_from_starting(ldchecker, tmp_path):
    with reserved_port() as port:
        for url in "file:///trace", f"net://{LOOPBACK}:0", f"net://{LOOPBACK}:{port}:{port}":
            result = ldchecker("record", "--relay", url, "-o", tmp_path / "trace", "--", "echo")
            assert (result.returncode, result.stdout, result.stderr.count("\n")) == (125, "", 1)
            assert not (tmp_path / "trace").exists()


def test_a_short_live_run_prints_all_before_its_verdict(ldchecker, compile_program, tmp_path):
    result = ldchecker("run", "--live", "--keep", "8M", "-o", tmp_path, compile_program("stages.c"),
                       input="launch 1\nfail 0\n")
    live, _, verdict = result.stderr.partition("the program has ended")
    assert "1@scale<" in live and "[api-error]" in live and "buffer #1 released" in live
    assert "[api-error]" in verdict and " 1 launch\n" in verdict


def test_two_live_runs_print_while_their_programs_are_stalled(ldchecker, compile_program, tmp_path):
    program = compile_program("stalled.c")
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    with (started(ldchecker.path, "run", "--live", "-o", whole, "--", program) as first,
          started(ldchecker.path, "run", "--live", "-o", killed, "--", program) as second):
        for run in first, second:
            text = read_until(run.stderr, "2@mark<", "[not finished yet]", "fix: ")
            assert "1@mark<" in text and "[kernel-writes-read-only]" in text

        second.kill()
        wait_for(lambda: not processes_naming(killed))
        first.stdin.close()
        live, _, verdict = first.stderr.read().partition("the program has ended")
        assert (first.wait(), first.stdout.read()) == (3, "stalled\n")
    assert "3@mark<" in live and "buffer #0 released" in live
    assert "3 launches" in verdict
    assert not processes_naming(tmp_path)
    assert (whole / "ust").is_dir() and Trace(ldchecker, whole).check()["complete"]
    assert len(Trace(ldchecker, killed).launches()) == 2
