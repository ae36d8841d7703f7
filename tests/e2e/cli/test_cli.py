"""The command line: help, bad input, exit statuses, and an installation that was moved."""
import os
import re
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from conftest import ROOT, Command, Trace, execute

VERBS = ["run", "record", "snapshot", "show", "check", "stats", "export", "diff", "extract",
         "replay", "tasks", "expect", "doctor", "explain", "path"]
RULE = "kernel-writes-read-only"
EXAMPLE = ROOT / "docs/examples/scale.c"


@pytest.fixture(scope="module")
def scale(compile_program):
    return compile_program(EXAMPLE)


@pytest.fixture(scope="module")
def scale_trace(record, scale):
    return record(scale)


def assert_one_line(result, status, *words):
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert re.fullmatch(r"ldchecker: [^\x00-\x1f]+\n", result.stderr)
    for word in words:
        assert word in result.stderr


def test_help_lists_every_verb(ldchecker):
    result = ldchecker("--help")
    assert result.returncode == 0
    assert re.findall(r"^  ([a-z]+)  ", result.stdout, re.MULTILINE) == VERBS


@pytest.mark.parametrize("verb", VERBS)
def test_the_manual_has_every_option_of_the_help(ldchecker, verb):
    result = ldchecker(verb, "--help")
    assert result.returncode == 0
    assert f"ldchecker {verb} [OPTION" in result.stdout
    manual = (ROOT / "docs/commands.md").read_text()
    for option in re.findall(r"--[a-z][a-z-]+", result.stdout):
        assert option in manual


def test_version(ldchecker):
    assert re.fullmatch(r"ldchecker \d+\.\d+\.\d+\n", ldchecker("--version").stdout)


def test_output_that_cannot_be_written_is_an_error(ldchecker, scale_trace):
    for arguments in (["--version"], ["show", scale_trace.path]):
        result = execute("sh", "-c", '"$@" >/dev/full', "sh", ldchecker.path, *arguments)
        assert_one_line(result, 2)


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "--help"),
    (["trace"], 2, "'trace' is not a command"),
    (["show"], 2, "usage: ldchecker show"),
    (["check", "a", "b"], 2, "usage: ldchecker check"),
    (["check", "--colour", "a"], 2, "--colour"),
    (["show", "a", "--format", "xml"], 2, "--format takes text|json, not 'xml'"),
    (["check", "a", "--format"], 2, "--format"),
    (["path", "home"], 2, "preload|plugins"),
    (["run"], 125, "usage: ldchecker run"),
    (["run", "--error-exitcode", "256", "true"], 125, "from 0 to 255"),
    (["record", "true"], 125, "-o DIR"),
    (["record", "-o", "t", "--"], 125, "usage: ldchecker record"),
    (["record", "-o", "", "true"], 125, "cannot create the folder ''"),
    (["record", "-o", "t", "--sample", "some", "true"], 125, "auto|all|full|none"),
    (["record", "-o", "t", "--sample-bytes", "0", "true"], 125, "from 1 to 4096"),
    (["record", "-o", "t", "--sample-bytes", "4097", "true"], 125, "from 1 to 4096"),
    (["record", "-o", "t", "--sample-bytes", "1k", "true"], 125, "not '1k'"),
    (["record", "-o", "new/t", "./absent"], 127, "cannot run './absent'"),
    (["record", "-o", "t", "."], 126, "cannot run '.'"),
    (["run", "--", "absent\n\x1b[2J"], 127, r"'absent\x0a\x1b[2J'"),
    (["show", "absent"], 2, "cannot read 'absent'"),
    (["check", "."], 2, "'.' holds no trace"),
])
def test_bad_input_gets_one_line_and_leaves_nothing(ldchecker, tmp_path, arguments, status, words):
    result = ldchecker(*arguments, cwd=tmp_path, env={"TMPDIR": str(tmp_path)})
    assert_one_line(result, status, words)
    assert not list(tmp_path.iterdir())


def test_a_bad_variable_is_named(ldchecker):
    assert_one_line(ldchecker("run", "true", env={"LDCHECKER_SAMPLE": "most"}), 125,
                    "LDCHECKER_SAMPLE takes")


def test_nothing_is_overwritten(ldchecker, tmp_path):
    kept = tmp_path / ".kept"
    kept.write_text("mine")
    tmp_path.chmod(0o755)
    assert_one_line(ldchecker("record", "-o", tmp_path, "echo", "ran"), 125, "is not empty")
    assert_one_line(ldchecker("record", "-o", kept, "echo", "ran"), 125, "Not a directory")
    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], "mine")
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


def test_a_failed_start_gives_an_empty_folder_back(ldchecker, tmp_path):
    tmp_path.chmod(0o755)
    assert_one_line(ldchecker("record", "-o", tmp_path, EXAMPLE), 126, "Permission denied")
    assert not list(tmp_path.iterdir())
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


def test_missing_lttng(ldchecker, tmp_path):
    result = ldchecker("record", "-o", tmp_path / "t", "/bin/echo", env={"PATH": str(tmp_path)})
    assert_one_line(result, 125, "install lttng-tools")
    assert not list(tmp_path.iterdir())


def test_a_daemon_that_does_not_start_is_quoted(ldchecker, tmp_path):
    daemon = tmp_path / "lttng-sessiond"
    daemon.write_text("#!/bin/sh\necho 'out of order' >&2\nexit 1\n")
    daemon.chmod(0o755)
    result = ldchecker("record", "-o", tmp_path / "t", "/bin/echo", env={"PATH": str(tmp_path)})
    assert_one_line(result, 125, "did not start: out of order")
    assert list(tmp_path.iterdir()) == [daemon]


def test_a_malformed_filter(ldchecker, scale_trace):
    assert_one_line(ldchecker("show", scale_trace.path, "--kernel", "scale:x"), 2, "scale:x")
    assert_one_line(ldchecker("show", scale_trace.path, env={"LD_KERNEL_FILTER": "scale:3-"}), 2,
                    "scale:3-")


@pytest.mark.parametrize("verb", ["show", "check"])
def test_a_newer_format_version(ldchecker, scale, scale_trace, tmp_path, verb):
    copy = shutil.copytree(scale_trace.path, tmp_path / "trace")
    # In the `process` event, the version stands nine bytes before the program's name.
    pattern = re.compile(b"....(?=....." + re.escape(bytes(scale)) + b"\0)", re.DOTALL)
    for stream in copy.glob("ust/pid/*/events_*"):
        stream.write_bytes(pattern.sub(struct.pack("=I", 999), stream.read_bytes(), count=1))
    for seal in copy.rglob(".checksums"):
        seal.unlink()
    assert_one_line(ldchecker(verb, copy), 2, "999")


def test_a_folder_that_only_looks_like_a_trace(ldchecker, tmp_path):
    (tmp_path / "metadata").write_text("not CTF")
    assert_one_line(ldchecker("check", tmp_path), 2, "is not a readable trace")


def test_a_run_without_a_call_says_so(ldchecker, tmp_path):
    result = ldchecker("run", "-o", tmp_path, "--error-exitcode", "9", "--", "true")
    assert (result.returncode, result.stdout) == (0, "")
    assert "no OpenCL, CUDA or OpenMP call" in result.stderr
    trace = Trace(ldchecker, tmp_path)
    assert (trace.check()["calls"], trace.launches()) == (0, [])


def test_an_unfinished_recording_is_not_taken_for_one_without_calls(ldchecker, tmp_path):
    result = ldchecker("record", "-o", tmp_path, "--", ldchecker.path, "check", tmp_path)
    assert "is still running" in result.stdout and "made no OpenCL" not in result.stdout


def test_run_reports_on_standard_error_and_names_the_trace(ldchecker, scale, tmp_path):
    result = ldchecker("run", scale, env={"TMPDIR": str(tmp_path)})
    assert (result.returncode, result.stdout) == (0, "4, 8, 12, ...\n")
    assert f"[{RULE}]" in result.stderr
    [folder] = tmp_path.iterdir()
    assert folder.name.startswith("ldchecker-scale-")
    assert result.stderr.endswith(f"ldchecker: the trace is in {folder}\n")


def test_error_exitcode_replaces_the_status_only_for_a_finding(ldchecker, scale, tmp_path):
    options = ["run", "--error-exitcode", "9", "-o"]
    assert ldchecker(*options, tmp_path / "a", scale).returncode == 9
    assert ldchecker(*options, tmp_path / "b", "sh", "-c", "exit 3").returncode == 3


def test_check_gives_1_for_a_finding(ldchecker, scale_trace):
    result = ldchecker("check", scale_trace.path)
    assert (result.returncode, result.stderr) == (1, "")
    assert f"[{RULE}]" in result.stdout


def test_show_passes_its_options_on(scale_trace):
    assert [launch["number"] for launch in scale_trace.launches()] == [1, 2]
    assert [launch["number"] for launch in scale_trace.launches("--kernel", "scale:2")] == [2]
    assert "factor" in scale_trace.text()
    assert "factor" not in scale_trace.text("--names-only")


def test_options_after_the_program_are_its_own(ldchecker, tmp_path):
    words = ["--help", "--", "-o", "", "a b"]
    result = ldchecker("record", "-o", tmp_path, "printf", "%s|", *words)
    assert result.stdout.split("|")[:-1] == words


def test_source_lines_outlast_the_binary_and_the_folders_place(ldchecker, scale, tmp_path):
    program = Path(shutil.copy(scale, tmp_path))
    assert ldchecker("record", "-o", tmp_path / "here", program).returncode == 0
    program.unlink()
    moved = Trace(ldchecker, (tmp_path / "here").rename(tmp_path / "there"))
    lines = EXAMPLE.read_text().splitlines()
    [finding] = moved.findings(RULE)
    assert finding["host"]["file"] == "scale.c"
    assert "clEnqueueNDRangeKernel" in lines[finding["host"]["line"] - 1]


def test_a_bare_lttng_folder_reads_the_same(ldchecker, scale_trace, tmp_path):
    shutil.copytree(scale_trace.path / "ust", tmp_path / "session/ust")
    assert Trace(ldchecker, tmp_path).launches() == scale_trace.launches()


def test_a_moved_installation(build, scale, tmp_path):
    subprocess.run(["cmake", "--install", build, "--prefix", tmp_path / "first"], check=True)
    prefix = (tmp_path / "first").rename(tmp_path / "my tools: 1")
    os.symlink(prefix / "bin/ldchecker", tmp_path / "ldchecker")
    moved = Command(tmp_path / "ldchecker")
    private = prefix / "lib/ldchecker"
    assert moved("path", "preload").stdout == f"{private}/libldchecker-preload.so\n"
    assert moved("path", "plugins").stdout == f"{private}/plugins\n"

    result = moved("run", "-o", tmp_path / "100% a: trace", "--error-exitcode", "9", scale)
    assert (result.returncode, f"[{RULE}]" in result.stderr) == (9, True)

    (private / "libldchecker-preload.so").unlink()
    assert_one_line(moved("run", scale), 125, "the installation lacks")
