"""`record` with real LTTng daemons: what the program sees, what is kept, and what is left."""
import contextlib
import json
import os
import pty
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from conftest import HANG_SECONDS, ROOT, Command, Trace, execute

NOBODY = 65534


@pytest.fixture(scope="module")
def storm(compile_program):
    return compile_program(ROOT / "tests/benchmarks/storm.c", "-O2")


@pytest.fixture(scope="module")
def pauses(compile_program):
    return compile_program("pauses.c")


def processes_with(scratch):
    """Every process that a recording starts inherits its TMPDIR."""
    names = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"TMPDIR={scratch}\0".encode() in (process / "environ").read_bytes():
                names[int(process.name)] = (process / "comm").read_text().strip()
        except OSError:
            continue
    return names


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def scratch():
    """A TMPDIR that is short enough to be used for the daemon's home."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)
        for process in processes_with(folder):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)


@pytest.fixture
def start_paused(ldchecker, pauses, scratch, tmp_path):
    """Starts recording pauses.c into tmp_path, and returns once it has made its first calls."""
    def start(*launcher, stdin=subprocess.PIPE):
        process = subprocess.Popen(
            [*launcher, ldchecker.path, "record", "-o", tmp_path, pauses], text=True, stdin=stdin,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            env={**os.environ, "TMPDIR": str(scratch)})
        assert process.stdout.readline() == "ready\n"
        return process

    return start


def assert_whole(trace, launches):
    report = trace.check()
    assert (report["complete"], report["lost_events"], report["launches"]) == (True, 0, launches)


def assert_nothing_left(scratch):
    assert (processes_with(scratch), list(scratch.iterdir())) == ({}, [])


def manifest(folder):
    return json.loads((folder / "ldchecker.json").read_text())


def needs_namespaces(*options):
    refused = execute("unshare", *options, "true").returncode != 0
    return pytest.mark.skipif(refused, reason="this system refuses the namespaces")


@pytest.mark.parametrize("script, status, end", [
    ("exit 0", 0, {"exit_code": 0}),
    ("exit 127", 127, {"exit_code": 127}),
    ("kill -KILL $$", -9, {"signal": 9}),
])
def test_the_status_is_the_programs(record, script, status, end):
    trace = record("sh", "-c", script, status=status)
    assert trace.result.stderr == ""
    assert manifest(trace.path).items() >= {"closed": True, **end}.items()


def test_streams_and_directory_pass_through(record, tmp_path):
    result = record("sh", "-c", "cat; pwd -P; echo said >&2", input="given\n", cwd=tmp_path).result
    assert (result.stdout, result.stderr) == (f"given\n{tmp_path}\n", "said\n")


@pytest.mark.parametrize("setting, probe", [
    (["env", "--ignore-signal=INT,CHLD,PIPE", "--block-signal=TERM,USR1"],
     ["grep", "-E", "^Sig(Blk|Ign|Pnd)", "/proc/self/status"]),
    (["env", "--default-signal"], ["grep", "-E", "^Sig(Blk|Ign|Pnd)", "/proc/self/status"]),
    (["sh", "-c", 'exec "$@" <&- 2>&- 7</dev/null', "sh"], ["ls", "/proc/self/fd"]),
    (["sh", "-c", 'umask 027; ulimit -Sn 200; exec "$@"', "sh"], ["sh", "-c", "umask; ulimit -n"]),
    ([], ["id"]),
])
def test_the_program_inherits_what_it_would_have(ldchecker, tmp_path, setting, probe):
    bare = execute(*setting, *probe)
    recorded = execute(*setting, ldchecker.path, "record", "-o", tmp_path, "--", *probe)
    assert bare.stdout
    assert (recorded.returncode, recorded.stdout) == (0, bare.stdout)


def test_the_users_preload_is_kept_and_options_become_variables(record):
    trace = record("printenv", "LD_PRELOAD", "LDCHECKER_SAMPLE", "LDCHECKER_SAMPLE_BYTES",
                   options=["--sample", "all"],
                   env={"LD_PRELOAD": "libm.so.6", "LDCHECKER_SAMPLE": "none",
                        "LDCHECKER_SAMPLE_BYTES": "64"})
    preload, *settings = trace.result.stdout.splitlines()
    assert preload.startswith("libm.so.6:") and preload.endswith("/libldchecker-preload.so")
    assert settings == ["all", "64"]


@pytest.mark.parametrize("mode, advice", [(0o755, "put ./ before it"), (0o644, "its interpreter")])
def test_a_program_in_this_folder_is_pointed_out(ldchecker, tmp_path, mode, advice):
    (tmp_path / "solver").touch(mode)
    result = ldchecker("record", "-o", "trace", "solver", cwd=tmp_path)
    assert result.returncode == 127 and advice in result.stderr


def test_the_trace_is_private_and_nothing_else_is_left(ldchecker, storm, scratch, tmp_path):
    tmp_path.chmod(0o777)
    result = ldchecker("record", "-o", tmp_path, storm, "launch", 3, env={"TMPDIR": str(scratch)})
    assert (result.returncode, result.stderr) == (0, "")
    assert_nothing_left(scratch)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700
    assert_whole(Trace(ldchecker, tmp_path), 4)


def test_sites_have_streams_of_their_own(record, storm):
    [process] = record(storm, "launch", 3).path.glob("ust/pid/*")
    for stream in process.glob("sites_*"):
        stream.unlink()
    events = execute("babeltrace2", process).stdout
    assert "ldchecker:launch32:" in events and "ldchecker:site:" not in events


@pytest.mark.parametrize("mode, iterations, launches", [("args", 100_000, 0),
                                                        ("launch", 5_000, 16 * 5_001)])
def test_four_processes_of_four_threads_lose_nothing(record, storm, mode, iterations, launches):
    script = f'for i in 1 2 3 4; do "$0" {mode} {iterations} 4 & done; wait'
    assert_whole(record("sh", "-c", script, storm), launches)


def test_recordings_side_by_side_stay_apart(record, storm):
    with ThreadPoolExecutor(6) as pool:
        traces = list(pool.map(lambda count: record(storm, "launch", count), range(1, 7)))
    for count, trace in enumerate(traces, 1):
        assert_whole(trace, count + 1)


def test_only_one_of_several_gets_the_same_folder(ldchecker, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: ldchecker("record", "-o", tmp_path / "t", "true"), range(4))
        assert sorted(result.returncode for result in results) == [0, 125, 125, 125]
    assert manifest(tmp_path / "t")["closed"]


@pytest.mark.parametrize("name", ["long" * 50, "a b:c"])
def test_an_awkward_tmpdir_and_home(record, storm, tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    settings = {"TMPDIR": str(folder), "HOME": str(folder), "LTTNG_HOME": str(folder),
                "POCL_CACHE_DIR": str(tmp_path / "cache")}
    assert_whole(record(storm, "launch", 3, env=settings), 4)
    assert not list(folder.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_reaches_the_program_and_the_trace_is_closed(ldchecker, start_paused, scratch,
                                                              tmp_path, number):
    with start_paused("env", "--default-signal") as process:
        process.send_signal(number)
        assert process.wait(HANG_SECONDS) == -number
    assert_nothing_left(scratch)
    assert manifest(tmp_path).items() >= {"closed": True, "signal": number}.items()
    assert Trace(ldchecker, tmp_path).check()["calls"] == 3


def test_control_c_at_a_terminal(ldchecker, start_paused, scratch, tmp_path):
    keyboard, terminal = pty.openpty()
    with start_paused("env", "--default-signal", "setsid", "--ctty", stdin=terminal) as process:
        os.write(keyboard, b"\x03")
        assert process.wait(HANG_SECONDS) == -signal.SIGINT
    os.close(keyboard)
    os.close(terminal)
    assert_nothing_left(scratch)
    assert Trace(ldchecker, tmp_path).check()["calls"] == 3


def test_a_killed_ldchecker_leaves_only_the_program(ldchecker, start_paused, scratch, tmp_path):
    with start_paused() as process:
        process.kill()
        wait_until(lambda: list(processes_with(scratch).values()) == ["pauses"])
        assert not list(scratch.iterdir())
        assert process.communicate(timeout=HANG_SECONDS) == ("done\n", "")
    report = Trace(ldchecker, tmp_path).check()
    assert (report["calls"], report["complete"]) == (3, False)


def test_a_killed_recorder_is_reported(start_paused, scratch, tmp_path):
    with start_paused() as process:
        [recorder] = [number for number, name in processes_with(scratch).items()
                      if name.startswith("ldchecker-rec")]
        os.kill(recorder, signal.SIGKILL)
        wait_until(lambda: sorted(processes_with(scratch).values()) == ["ldchecker", "pauses"])
        output, messages = process.communicate(timeout=HANG_SECONDS)
    assert (process.returncode, output) == (0, "done\n")
    assert "the trace may be incomplete" in messages
    assert not manifest(tmp_path)["closed"]
    assert_nothing_left(scratch)


def test_a_process_killed_while_lttng_sets_it_up_spoils_nothing(record, storm, pauses):
    script = """for delay in 01 02 03 04 06 08; do timeout -s KILL 0.$delay "$1" </dev/zero; done
                "$0" launch 3"""
    trace = record("sh", "-c", script, storm, pauses)
    assert "source lines" not in trace.result.stderr
    assert len(trace.launches()) == 4


def test_buffers_that_cannot_be_made_are_reported(ldchecker, compile_program, tmp_path):
    program = compile_program(ROOT / "tests/benchmarks/empty.c")
    result = execute("prlimit", "--fsize=900000", ldchecker.path, "record", "-o", tmp_path, program)
    assert result.returncode == 0
    assert "the trace may be incomplete" in result.stderr
    assert not manifest(tmp_path)["closed"]


def test_a_child_that_outlives_the_program_runs_on(ldchecker, pauses, scratch, tmp_path):
    script = ('exec 3<&0; "$0" <&3 >"$1" & until grep -qs ready "$1"; do sleep 0.02; done')
    output = tmp_path / "output"
    with subprocess.Popen([ldchecker.path, "record", "-o", tmp_path / "trace", "sh", "-c", script,
                           pauses, output], stdin=subprocess.PIPE,
                          env={**os.environ, "TMPDIR": str(scratch)}) as process:
        assert process.wait(HANG_SECONDS) == 0
    wait_until(lambda: not processes_with(scratch))
    assert output.read_text() == "ready\ndone\n"
    assert Trace(ldchecker, tmp_path / "trace").check()["calls"] == 3


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs without root")
def test_without_root(build, storm, scratch):
    subprocess.run(["cmake", "--install", build, "--prefix", scratch], check=True)
    os.chown(scratch, NOBODY, NOBODY)
    installed = Command(scratch / "bin/ldchecker")
    result = installed("record", "-o", "trace", shutil.copy(storm, scratch), "launch", 3,
                       cwd=scratch, user=NOBODY, group=NOBODY, extra_groups=[],
                       env={"HOME": str(scratch), "TMPDIR": str(scratch), "PATH": "/usr/bin:/bin",
                            "POCL_CACHE_DIR": str(scratch / "cache")})
    assert (result.returncode, result.stderr) == (0, "")
    assert processes_with(scratch) == {}
    assert_whole(Trace(installed, scratch / "trace"), 4)


@needs_namespaces("--map-root-user", "--mount")
def test_as_root_without_privileges_and_with_a_tiny_dev_shm(ldchecker, storm, tmp_path):
    script = """mount -t tmpfs -o size=1m none /dev/shm && mount -t tmpfs -o ro none /run &&
                setpriv --bounding-set=-all --no-new-privs "$@" >/dev/null && ls -A /dev/shm"""
    result = execute("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
                     ldchecker.path, "record", "-o", tmp_path, storm, "launch", 3)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert_whole(Trace(ldchecker, tmp_path), 4)


@needs_namespaces("--mount", "--pid", "--fork", "--mount-proc")
def test_beside_a_system_daemon(ldchecker, storm, tmp_path):
    """That daemon is this test's own: it sees a private /run and ends with the namespace."""
    script = """mount -t tmpfs none /dev/shm && mount -t tmpfs none /run &&
                lttng-sessiond --no-kernel --background && lttng create theirs --no-output &&
                "$@" && lttng --mi xml list && ls /dev/shm"""
    result = execute("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", script,
                     "sh", ldchecker.path, "record", "-o", tmp_path / "t", storm, "launch", 3,
                     env={"LTTNG_HOME": str(tmp_path)})
    assert result.returncode == 0, result.stderr
    assert "<name>theirs</name>" in result.stdout and result.stdout.count("<session>") == 1
    assert "lttng-ust-wait" in result.stdout
    assert_whole(Trace(ldchecker, tmp_path / "t"), 4)
