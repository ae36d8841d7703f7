"""--suppress and --gen-suppressions."""
import json
import shutil

import pytest
from conftest import ROOT


@pytest.fixture(scope="module")
def program(compile_program):
    library = compile_program("cache.c", "-DLIBRARY", "-shared", "-fPIC", "-g0")
    library = library.rename(library.with_name("libcache.so"))
    return compile_program("cache.c", libraries=(str(library), "-lOpenCL"))


@pytest.fixture(scope="module")
def leaks(program, record):
    return record(program)


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="known.supp"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name
    return write_file


@pytest.mark.parametrize("lines, left", [
    ("", ["buffer", "event"]),
    ("leak", []),
    ("rule:race\nkernel:*\nfile:other.c\nrule:leak library:libother.so", ["buffer", "event"]),
    ("rule:leak library:libcache.so*", ["event"]),
    ("library:cache", []),
    ("file:cach?.c function:main", []),
    ("\ufeff# Kept on purpose\r\n\r\nRULE:Leak\tLibrary=libcache.so\t# it's ours\r\n", ["event"]),
])
def test_lines_leave_out_what_they_match(ldchecker, leaks, write, lines, left):
    result = ldchecker("check", leaks.path, "--format", "json", "--suppress", write(lines))
    report = json.loads(result.stdout)
    assert [kind for finding in report["findings"] for kind in ("buffer", "event")
            if finding["rule"] == "leak" and kind in finding["message"]] == left
    assert report["suppressed"] + len(report["findings"]) == len(leaks.check()["findings"])
    assert result.returncode == bool(left)


def test_files_add_up_and_may_be_pipes(ldchecker, leaks, write):
    result = ldchecker("check", leaks.path, "--suppress", write("unused-buffer"),
                       "--suppress", "/dev/stdin", input="\ufeffleak")
    assert result.returncode == 0
    assert result.stdout.startswith("ldchecker: 0 errors, 0 warnings, 3 suppressed in ")


def test_run_does_not_fail_for_suppressed_findings(ldchecker, program, write, tmp_path):
    statuses = [ldchecker("run", "-o", tmp_path / rule, "--error-exitcode", "9",
                          "--suppress", write(rule), program).returncode
                for rule in ("race", "leak")]
    assert statuses == [9, 0]


@pytest.mark.parametrize("content, words", [
    ("# fine\r\nleak\r\nrule:leek\r\n", "known.supp:3: 'leek' matches no rule"),
    ("\nkernal:blend", "known.supp:2: 'kernal' is not one of"),
    ("kernel: blend", "known.supp:1: 'kernel:' needs a pattern"),
    ("file:my file.c", "known.supp:1: 'file.c' is neither"),
    ("file:'a.c", "known.supp:1: a quote is not closed"),
    ("leak race", "known.supp:1: more than one rule"),
    ("leak".encode("utf-16"), "save it as UTF-8"),
    ("#" * 2**20 + "\n", "limit of 1 MiB"),
    (None, "cannot read"),
], ids=lambda value: repr(value)[:24])
def test_a_bad_file_is_told_before_anything_runs(ldchecker, leaks, program, write, tmp_path,
                                                 content, words):
    path = write(content) if content else tmp_path
    checked = ldchecker("check", leaks.path, "--suppress", path)
    ran = ldchecker("run", "-o", tmp_path / "trace", "--suppress", path, program)
    assert (checked.returncode, ran.returncode, checked.stdout, ran.stdout) == (2, 125, "", "")
    assert words in checked.stderr and ran.stderr == checked.stderr
    assert not (tmp_path / "trace").exists()


def test_ready_made_lines_name_the_library_that_made_the_call(ldchecker, leaks):
    lines = ldchecker("check", leaks.path, "--gen-suppressions", "--notes").stdout.splitlines()
    assert sorted(line for line in lines[1::2] if "leak" in line) == [
        "rule:leak file:cache.c function:main",
        "rule:leak file:cache.c function:main library:libcache.so"]
    assert all(line.startswith("# cache.c:") for line in lines[::2])


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_ready_made_lines_match_odd_names(ldchecker, compile_program, record, write, tmp_path,
                                          debug):
    source = shutil.copy(ROOT / "docs/examples/scale.c", tmp_path / "it's #1 [é]\033.c")
    trace = record(compile_program(source, debug))
    lines = ldchecker("check", trace.path, "--gen-suppressions", "--notes").stdout
    assert "rule:kernel-writes-read-only kernel:scale " in lines and "\033" not in lines
    report = trace.check("--suppress", write(lines))
    assert report["findings"] == [] and report["suppressed"] == len(trace.check()["findings"])
