"""`run` checks the trace while it grows, and with `--keep` deletes its oldest part."""
import contextlib
import json
import os
import re
import signal
import time
from pathlib import Path

import pytest
from conftest import KILLED, THE_FAULT, Trace, children_of
from test_ring import size_of
from test_streaming import processes_naming, read_until, started, wait_for

ENDED = "ldchecker: the program has ended; this is the report of the whole run:\n"
KEPT = 4 << 20
# Their trace is under half of what is kept.
LAUNCHES = 12000


@pytest.fixture(scope="module")
def stages(compile_program):
    return compile_program("stages.c")


def play(run, *lines):
    for line in lines:
        print(line, file=run.stdin, flush=True)
        assert run.stdout.readline() == "done\n"


def finish(run):
    """What `run` prints as its verdict, less the newline that ends any line of the program's."""
    run.stdin.close()
    text = run.stderr.read()
    run.wait()
    verdict = text.rpartition(ENDED)[2].rpartition("ldchecker: the trace is in ")[0]
    return verdict.removeprefix("\n")


def threads_of(pid):
    """By name."""
    threads = {}
    for path in Path(f"/proc/{pid}/task").glob("*/comm"):
        with contextlib.suppress(OSError):
            threads[path.read_text().strip()] = int(path.parent.name)
    return threads


def find_checker(run):
    """Waits until it reads. Where that is allowed, gives it the priority that other tests have."""
    def candidates():
        return [pid for pid in children_of(run.pid) if "model" in threads_of(pid)]
    wait_for(candidates)
    [checker] = candidates()
    for name in "follower", "model":
        thread = threads_of(checker)[name]
        assert os.getpriority(os.PRIO_PROCESS, thread) == 19
        with contextlib.suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, 0))
    return checker


def seconds_used(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def occupy(run, checker):
    """`run` drops a checker that has done little, and reads the trace itself."""
    while seconds_used(checker) < 0.3:
        play(run, "launch 1000")
        time.sleep(0.05)


@pytest.fixture
def trace(ldchecker, tmp_path):
    return Trace(ldchecker, tmp_path / "trace")


@pytest.fixture
def keeping(ldchecker, trace, stages, request):
    """A run under --keep that has told of its first finding, and its checker."""
    gate = getattr(request, "param", "incomplete")
    with started(ldchecker.path, "run", "--keep", KEPT, "--fail-on", gate, "-o", trace.path,
                 "--", stages) as run:
        play(run, "write")
        checker = find_checker(run)
        read_until(run.stderr, f"[{THE_FAULT}]")
        yield run, checker


def outgrow(run):
    """Writes more than is kept. Each finding shows that the checker has come so far."""
    for stage in range(5):
        play(run, f"launch {LAUNCHES}", f"fail {stage}")
        read_until(run.stderr, "[api-error]")


def stored(trace, name):
    return json.loads((trace.path / f"ldchecker-{name}.json").read_text())


def rules_in(report):
    return [finding["rule"] for finding in report["findings"] if finding["severity"] != "note"]


def flip_first_bytes(paths):
    for path in paths:
        with path.open("r+b") as file:
            first = file.read(1)[0]
            file.seek(0)
            file.write(bytes([first ^ 0xFF]))


def test_a_long_run_tells_its_findings_and_is_not_read_again(ldchecker, trace, stages):
    with started(ldchecker.path, "run", "--coverage", "--error-exitcode", 7, "-o", trace.path, "--",
                 stages) as run:
        play(run, "write", "leak")
        occupy(run, find_checker(run))
        assert "found so far" in read_until(run.stderr, f"[{THE_FAULT}]")
        play(run, "fail 0")
        assert THE_FAULT not in read_until(run.stderr, "[api-error]")
        # A second reading would find these damaged.
        streams = [path for path in trace.path.glob("ust/pid/*/events_*") if path.stat().st_size]
        flip_first_bytes(streams)
        play(run, "launch 1000", "write", "fail 1")
        read_until(run.stderr, "[api-error]")
        verdict = finish(run)
    flip_first_bytes(streams)
    (streams[0].parent / ".checksums").unlink()
    assert run.returncode == 7 and "2 times in all" in verdict and "[leak]" in verdict
    assert verdict == ldchecker("check", "--coverage", trace.path).stdout


def test_processes_that_come_and_go_get_the_verdict_of_check(ldchecker, trace, stages):
    script = ('"$0"; printf "leak\\nfail 1\\nlaunch 9000\\n" | "$0" & '
              'printf "launch 9000\\nwrite\\nleak\\n" | "$0"; wait; echo "fail 2" | "$0"')
    with started(ldchecker.path, "run", "-o", trace.path, "--", "sh", "-c", script, stages) as run:
        play(run, "fail 0", "leak")
        occupy(run, find_checker(run))
        verdict = finish(run)
    assert verdict.count("[api-error]") == 3
    assert verdict == ldchecker("check", trace.path).stdout


def test_a_checker_that_gets_no_time_does_not_hold_up_the_verdict(ldchecker, trace, stages):
    with started(ldchecker.path, "run", "-o", trace.path, "--", stages) as run:
        play(run, "write")
        checker = find_checker(run)
        occupy(run, checker)
        os.kill(checker, signal.SIGSTOP)
        verdict = finish(run)
    assert THE_FAULT in verdict and verdict == ldchecker("check", trace.path).stdout
    assert not Path(f"/proc/{checker}").exists()


def test_the_reports_of_a_trace_that_is_all_kept_are_those_of_the_commands(ldchecker, trace,
                                                                           keeping):
    run, _ = keeping
    play(run, "launch 2000", "fail 0")
    read_until(run.stderr, "[api-error]")
    play(run, "launch 3000", "leak")
    assert finish(run) == (trace.path / "ldchecker-check.txt").read_text()
    for verb in "check", "stats":
        for extension, form in ("txt", "text"), ("json", "json"):
            result = ldchecker(verb, "--format", form, trace.path)
            assert (result.stdout, result.stderr) == (
                (trace.path / f"ldchecker-{verb}.{extension}").read_text(), "")


def test_findings_and_statistics_cover_what_is_deleted(ldchecker, trace, keeping):
    run, _ = keeping
    outgrow(run)
    assert ldchecker("snapshot", trace.path).returncode == 0
    play(run, "fail 5")
    launches = 5 * LAUNCHES + 1
    assert f" and {launches} launches\n" in finish(run) and run.returncode == 0
    report = stored(trace, "check")
    assert report["complete"] and rules_in(report) == [THE_FAULT] + ["api-error"] * 6
    assert [row["launches"] for row in stored(trace, "stats")["kernels"]] == [launches]
    assert size_of(trace.path) < KEPT + (1 << 20)

    kept = trace.check()
    assert kept["complete"] and set(rules_in(kept)) == {"api-error"}
    assert kept["findings"][-1]["host"] == report["findings"][-1]["host"]
    assert "ldchecker-check" in ldchecker("check", trace.path).stderr
    shown = trace.launches()
    assert 1 < shown[0]["number"] < launches - LAUNCHES
    assert [(item["number"], item["args"][1]["value"]) for item in shown] == [
        (number, number) for number in range(shown[0]["number"], launches + 1)]


def test_a_checker_that_falls_behind_says_what_it_skipped(trace, keeping):
    run, checker = keeping
    os.kill(checker, signal.SIGSTOP)
    try:
        play(run, "fail 0", f"launch {6 * LAUNCHES}", "fail 1")
        wait_for(lambda: size_of(trace.path) < KEPT + (1 << 20))
    finally:
        os.kill(checker, signal.SIGCONT)
    read_until(run.stderr, "[api-error]")
    play(run, "write")
    verdict = finish(run)
    assert re.search(r"checking fell behind --keep, and skipped about [\d.]+ s", verdict)
    assert "end marker" not in verdict and run.returncode == 1
    report = stored(trace, "check")
    assert not report["complete"] and rules_in(report) == [THE_FAULT, "api-error"]
    assert report["findings"][0]["count"] == 2


@pytest.mark.parametrize("victim", ["program", "ldchecker", "checker"])
def test_a_kill_leaves_the_findings_and_a_readable_trace(trace, keeping, stages, victim):
    run, checker = keeping
    outgrow(run)
    [program] = [pid for pid in children_of(run.pid)
                 if Path(f"/proc/{pid}/exe").resolve() == stages.resolve()]
    os.kill({"program": program, "ldchecker": run.pid, "checker": checker}[victim], signal.SIGKILL)
    if victim == "ldchecker":
        wait_for(lambda: not processes_naming(trace.path))
    verdict = finish(run)
    assert run.returncode == (1 if victim == "checker" else KILLED)
    assert ("the check of the whole run has failed" in verdict) == (victim == "checker")
    text = (trace.path / "ldchecker-check.txt").read_text()
    assert (text.count(f"[{THE_FAULT}]"), text.count("[api-error]")) == (1, 5)
    assert {"program": "killed by SIGKILL", "ldchecker": "has not been closed",
            "checker": "this check has not ended"}[victim] in text
    assert trace.launches("--last", 1)[0]["number"] == 5 * LAUNCHES + 1


@pytest.mark.parametrize("keeping", ["error"], indirect=True)
def test_an_error_fails_the_run_though_its_checker_and_its_events_are_gone(keeping):
    run, checker = keeping
    outgrow(run)
    os.kill(checker, signal.SIGKILL)
    assert "ldchecker: 0 errors" in finish(run) and run.returncode == 1


def test_a_child_that_dies_inside_a_tracepoint_is_followed(ldchecker, trace, compile_program,
                                                           stages):
    torn = compile_program("torn.c", "-rdynamic", "-fno-builtin")
    with started(ldchecker.path, "run", "--keep", "64M", "-o", trace.path, "--", "sh", "-c",
                 '"$0" 10 10; exec "$1"', torn, stages) as run:
        play(run, "fail 0")
        find_checker(run)
        read_until(run.stderr, "[api-error]")
        assert any(trace.path.rglob("recovered_*"))
        finish(run)
    assert stored(trace, "check") == trace.check()


@pytest.mark.parametrize("options, message", [
    (["--keep", "1M"], "--keep takes a size from 4M on"), (["--keep", "much"], "not 'much'"),
    (["--keep", "8M", "--ring", "8M"], "neither --live nor --keep")])
def test_a_bad_size_keeps_the_program_from_starting(ldchecker, trace, options, message):
    result = ldchecker("run", *options, "-o", trace.path, "echo")
    assert (result.returncode, result.stdout) == (125, "") and message in result.stderr
    assert not trace.path.exists()
