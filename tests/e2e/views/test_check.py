"""How `check` words and counts what it finds."""
import re

import pytest
from conftest import ROOT, execute


def test_a_finding_reads_like_a_compilers(compile_program, record, ldchecker):
    trace = record(compile_program(ROOT / "docs/examples/scale.c"))
    result = ldchecker("check", trace.path)
    assert result.returncode == 1
    assert re.sub(r"\d+", "N", result.stdout).splitlines()[:5] == [
        "scale.c:N: error: kernel 'scale' writes 'in', buffer #N, which is CL_MEM_READ_ONLY "
        "[kernel-writes-read-only]",
        "  scale, line N:   in[i] *= factor;",
        "  scale.c:N: buffer #N (N KiB) was created here",
        "  first at N@scale, N times in all",
        "  fix: create the buffer with CL_MEM_READ_WRITE"]
    finding, = trace.findings()
    assert finding["count"] == trace.check()["launches"]


def test_a_store_that_data_decides_is_a_may(compile_program, record):
    case = "../cases/kernel-writes-read-only--helper-clamps-input-in-place.c"
    finding, = record(compile_program(case)).findings()
    assert finding["message"].startswith("kernel 'halve' may write 'samples'")
    assert (finding["kernel"]["line"], finding["kernel"]["text"]) == (3, "*p = top;")


def test_notes_are_printed_on_request_and_do_not_fail(compile_program, record, ldchecker):
    trace = record(compile_program("../cases/none--host-ignores-kernel-access-flags.c"))
    quiet, noted = ldchecker("check", trace.path), ldchecker("check", trace.path, "--notes")
    assert (quiet.returncode, noted.returncode) == (0, 0)
    for rule in ("host-writes-write-only", "host-reads-read-only"):
        assert f"[{rule}]" in noted.stdout and rule not in quiet.stdout
        assert [finding["severity"] for finding in trace.findings(rule)] == ["note"]


def test_without_debug_information_the_host_is_null(compile_program, record, ldchecker):
    trace = record(compile_program(ROOT / "docs/examples/scale.c", "-g0"))
    assert trace.findings()[0]["host"] is None
    assert re.match(r"scale\+0x[0-9a-f]+ \(main\): error: ", ldchecker("check", trace.path).stdout)


@pytest.mark.parametrize("printed, redirection, start", [
    ("50%", "", "50%\nhazards.c:"), ("50%", ">log 2>&1; cat log >&2", "50%\nhazards.c:"),
    ("done\n", "2>log; cat log >&2", "done\nhazards.c:")])
def test_a_finding_begins_a_line(hazards, ldchecker, tmp_path, printed, redirection, start):
    script = 'printf %s "$1" >&2; exec "$0" last_launch faulty'
    result = execute("sh", "-c", f'"$@" {redirection}', "sh", ldchecker.path, "run", "-o", "trace",
                     "sh", "-c", script, hazards, printed, cwd=tmp_path)
    assert re.sub(r"\S*scenes.h", "hazards.c", result.stderr).startswith(start)


RACE = """// The second file.
#include "first.cl"

kernel void k(global int *a)
{
    local int cell;
    put(&cell);
    a[get_global_id(0)] = cell;
}
"""


def test_a_kernels_line_is_that_of_the_file_it_came_from(compile_program, record, ldchecker,
                                                         tmp_path):
    first, second = tmp_path / "first.cl", tmp_path / "kernels/second.cl"
    second.parent.mkdir()
    first.write_text("\n" * 100 + "void put(local int *to)\n{\n    if (!get_local_id(0))\n"
                     "        *to = 1;\n}\n")
    second.write_text(RACE)
    trace = record(compile_program("joined.c"), first, second, cwd=tmp_path)
    kernel = trace.findings("kernel-writes-read-only")[0]["kernel"]
    assert (kernel["file"], kernel["line"], kernel["recorded_line"]) == (str(second), 8, 112)
    text = ldchecker("check", trace.path).stdout
    assert f"  {second}, line 8:   a[get_global_id(0)] = cell;\n" in text
    assert f"at line 104 of {first}" in text or f"at line 8 of {second}" in text
    # A file that no longer has the text is not named.
    second.write_text(RACE.replace("local int", "local uint"))
    assert "  k, line 112:   a[" in ldchecker("check", trace.path).stdout


def test_a_line_directive_is_honoured(compile_program, record, tmp_path):
    (tmp_path / "all.cl").write_text(
        '\n#line 208 "preprocess.cl" /* as in the library */\nkernel void k(global int *a) {\n'
        "    a[get_global_id(0)] = 1;\n}\n")
    finding, = record(compile_program("joined.c"), "all.cl", cwd=tmp_path).findings()
    assert "\n  preprocess.cl, line 209:   a[get_global_id(0)] = 1;\n" in finding["text"]
