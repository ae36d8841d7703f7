"""The test, range and mark of a finding, and the pauses of ldchecker.h."""
import json

import pytest
from conftest import ROOT, execute
from cuda_scenes import DRIVER, build_for_stand_in

SOURCE = "scope_scenes.c"


@pytest.fixture(scope="module")
def program(compile_program):
    return compile_program(SOURCE, f"-I{ROOT}")


def test_a_pause_is_neither_sampled_nor_checked_and_is_told(program, record, ldchecker):
    trace = record(program, "paused", "mended", options=["--guard"])
    assert [each["args"][0]["after"] is not None for each in trace.launches()] == [
        True, False, True]
    report = trace.check()
    assert (report["findings"], report["paused_calls"], report["unanalyzed_launches"]) == ([], 2, 1)
    assert [gap["cause"] for gap in report["guards"]["unguarded"]] == ["paused"]
    result = ldchecker("check", trace.path, "--fail-on", "unanalyzed")
    assert result.returncode == 1
    assert result.stdout.splitlines()[0].endswith("; checking was paused for 2 calls")


def test_checking_goes_on_after_a_pause(program, record):
    finding, = record(program, "paused", "faulty").findings()
    assert (finding["count"], finding["kernel"]["first"]) == (1, "3@k")


def test_what_was_done_in_a_pause_is_known_after_it(program, record):
    assert record(program, "prepared_in_pause", "mended").check()["findings"] == []


def test_each_test_has_its_own_finding(program, record, ldchecker):
    trace = record(program, "named", "faulty")
    assert [(each["test"], each["mark"], each["count"]) for each in trace.findings()] == [
        ("first", "warm", 1), ("\033[2J\nthird", None, 1), (None, None, 1)]
    text = ldchecker("check", trace.path).stdout
    assert "\n  in test 'first', after mark 'warm'\n" in text and "\033" not in text
    assert text.startswith("\n".join(each["text"] for each in trace.findings()))
    sarif = json.loads(ldchecker("check", trace.path, "--format", "sarif").stdout)
    assert sarif["runs"][0]["results"][0]["properties"]["test"] == "first"


@pytest.mark.parametrize("flags", [("-fno-pic", "-no-pie", "-O2"), ("-static",),
                                   ("-x", "c++"), ("-std=c89", "-pedantic")])
def test_the_header_needs_no_library(compile_program, tmp_path, flags):
    (tmp_path / "bare.c").write_text(
        '#include "ldchecker.h"\nint main(void) { ldchecker_test("a"); ldchecker_pause(); '
        "ldchecker_resume(); return 7; }\n")
    program = compile_program(tmp_path / "bare.c", f"-I{ROOT}/include", "-Wall", "-Werror", *flags,
                              libraries=())
    assert execute(program).returncode == 7


def test_findings_have_their_nvtx_range_and_mark(record, tmp_path):
    trace = record(build_for_stand_in("ranges.cu", tmp_path), env=DRIVER)
    assert [(each["kernel"]["name"], each["range"], each["mark"]) for each in trace.findings()] == [
        ("nested", "step / f\xf6rward", None), ("popped", "step", None),
        ("started", "epoch", "loaded"), ("in_domain", "solve", "loaded"),
        ("outside", None, "loaded")]
    assert [each["kernel"] for each in trace.launches() if not each["args"][0]["after"]] == [
        "paused"]
    # Another tool keeps its place.
    other = record(build_for_stand_in("ranges.cu", tmp_path),
                   env={**DRIVER, "NVTX_INJECTION64_PATH": str(tmp_path / "tool.so")})
    assert {each["range"] for each in other.findings()} == {None}


def test_each_leaked_kernel_has_its_own_name(program, record):
    assert [(each["message"].split("'")[1], each["kernel"]["name"], each["count"])
            for each in record(program, "lost_kernels", "faulty").findings()] == [
        ("add", "add", 1), ("blur", "blur", 2)]
