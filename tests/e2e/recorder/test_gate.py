"""--fail-on, --coverage, and the folders that `run` names: a green run is one that was checked."""
import os
import shutil

import pytest

from conftest import KILLED
from test_record import scratch  # noqa: F401


@pytest.fixture(scope="module")
def without_clang(tmp_path_factory):
    """An environment in which no kernel can be analyzed."""
    folder = tmp_path_factory.mktemp("bin")
    for name in ("lttng-sessiond", "ld"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder)}


@pytest.fixture(scope="module")
def traces(record, hazards, compile_program):
    return {"clean": record(hazards, "last_launch", "mended"),
            "error": record(hazards, "last_launch", "faulty"),
            "warning": record(hazards, "exits_at_once", "mended"),
            "incomplete": record(compile_program("wave.c"), 3, "kill", 2, status=KILLED),
            "undecided": record(compile_program("gather.c")),
            "no-launches": record("true")}


@pytest.mark.parametrize("condition",
                         ["error", "warning", "incomplete", "undecided", "no-launches"])
def test_each_condition_fails_only_its_trace(ldchecker, traces, condition):
    statuses = {name: ldchecker("check", trace.path, "--fail-on", condition).returncode
                for name, trace in traces.items()}
    assert statuses == {name: int(name == condition) for name in traces}


def test_check_fails_on_findings_by_default(ldchecker, traces):
    assert [name for name, trace in traces.items()
            if ldchecker("check", trace.path).returncode] == ["error", "warning"]


@pytest.mark.parametrize("words, status", [
    ("none-analyzed", 1), ("Error, UNANALYZED", 1), ("error,warning", 0), ("", 2), ("error,", 2),
    ("eror", 2)])
def test_a_trace_that_was_not_analyzed(ldchecker, traces, without_clang, words, status):
    result = ldchecker("check", traces["error"].path, "--fail-on", words, env=without_clang)
    assert result.returncode == status
    if status == 2:
        assert "--fail-on takes error|warning|incomplete|" in result.stderr
    else:
        assert result.stdout.startswith(
            "ldchecker: 0 errors, 0 warnings; 0 of 1 launch was analyzed (see --coverage)\n")


@pytest.mark.parametrize("options, script, status", [
    (["--error-exitcode", 9], "$0 last_launch mended", 0),
    (["--error-exitcode", 9], "true", 0),
    (["--error-exitcode", 9], "$0 last_launch faulty; exit 3", 9),
    (["--error-exitcode", 9], "$1 3 kill 2; true", 9),
    (["--error-exitcode", 9], "$1 3 kill 2; exit 3", 3),
    (["--error-exitcode", 9], "exec $1 3 kill 2", KILLED),
    (["--error-exitcode", 9, "--fail-on", "error"], "$1 3 kill 2; true", 0),
    (["--fail-on", "no-launches"], "true", 1),
    (["--fail-on", "no-launches", "--error-exitcode", 0], "true", 0),
    ([], "$0 last_launch faulty", 0)])
def test_the_status_of_run(ldchecker, hazards, compile_program, tmp_path, options, script, status):
    result = ldchecker("run", "-o", tmp_path, *options, "sh", "-c", script, hazards,
                       compile_program("wave.c"))
    assert result.returncode == status, result.stderr


def test_an_idle_worker_that_is_killed_passes_the_gate(ldchecker, compile_program, tmp_path):
    script = ('mkfifo said; "$0" <>said >lines & '
              'until grep -qs ready lines; do :; done; kill $!; wait')
    result = ldchecker("run", "-o", "trace", "--error-exitcode", 9, "sh", "-c", script,
                       compile_program("pauses.c"), cwd=tmp_path)
    assert result.returncode == 0 and "left no end marker" in result.stderr


def test_the_gate_fails_where_no_kernel_was_analyzed(ldchecker, hazards, without_clang, tmp_path):
    result = ldchecker("run", "-o", tmp_path, "--error-exitcode", 9, hazards, "last_launch",
                       "mended", env=without_clang)
    assert result.returncode == 9 and "failing on: none-analyzed" in result.stderr


def test_coverage_tells_each_kernel_and_the_step_that_would_settle_it(ldchecker, traces):
    whole, gather = traces["undecided"].check()["coverage"]
    assert whole == {"kernel": "count", "launches": 1, "unanalyzed": 0, "undecided": 0,
                     "reasons": []}
    assert (gather["kernel"], gather["launches"], gather["undecided"]) == ("gather", 2, 2)
    assert "--deep" in gather["reasons"][0]
    text = ldchecker("check", traces["undecided"].path, "--coverage").stdout
    assert f"2 undecided: {gather['reasons'][0]}\n" in text
    assert "0 warnings; 3 of 3 launches were analyzed, 2 only in part\n" in text


def test_a_run_with_no_call_leaves_no_folder(ldchecker, scratch):  # noqa: F811
    result = ldchecker("run", "true", env={"TMPDIR": str(scratch)})
    assert "the trace is in" not in result.stderr and os.listdir(scratch) == []


def test_a_large_pile_of_traces_is_told_and_kept(ldchecker, hazards, scratch):  # noqa: F811
    def run():
        return ldchecker("run", hazards, "last_launch", "mended", env={"TMPDIR": str(scratch)})

    assert " hold " not in run().stderr
    [first] = scratch.iterdir()
    with (first / "sparse").open("wb") as large:
        large.truncate(2 << 30)
    assert f"has left in {scratch} hold 2048 MiB" in run().stderr
    assert len(os.listdir(scratch)) == 2
