"""Each program of cases/ gets its finding at its marked line, and none once it is mended."""

import pytest
from conftest import PROGRAMS

CASES = sorted((PROGRAMS.parent / "cases").glob("*.c"))


def expected_rule(source):
    return source.read_text().splitlines()[0].removeprefix("// expect:").strip()


def marked_lines(source):
    """The lines of each statement that ends with the mark."""
    lines = source.read_text().splitlines()
    marked = set()
    for number, line in enumerate(lines, 1):
        if "// <- here" in line:
            marked.add(number)
            while lines[number - 2].rstrip().endswith((",", "(", "=")):
                number -= 1
                marked.add(number)
    return marked


FAULTY = [source for source in CASES if expected_rule(source) != "none"]


@pytest.mark.parametrize("source", FAULTY, ids=lambda source: source.stem)
def test_fault_is_found_at_its_line(source, compile_program, record):
    findings = record(compile_program(source), status=None).findings(expected_rule(source))
    assert findings
    assert {finding["host"]["line"] for finding in findings} <= marked_lines(source)


@pytest.mark.parametrize("source", CASES, ids=lambda source: source.stem)
def test_correct_program_is_silent(source, compile_program, record):
    trace = record(compile_program(source, "-DFIXED"), options=["--sample", "all"])
    report = trace.check()
    assert report["complete"] and report["calls"] > 0
    assert [finding["message"] for finding in report["findings"]
            if finding["severity"] != "note" or finding["rule"] == expected_rule(source)] == []
