"""How `check` words and counts what it finds."""
import re

from conftest import ROOT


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
    assert re.match(r"scale\+0x[0-9a-f]+: error: ", ldchecker("check", trace.path).stdout)
