"""Failed builds and calls, and the numbers in their explanations."""
import re

import pytest
from conftest import program_path

# The line of each refused call, its severity, and its explanation with * for any text.
REFUSALS = [(number, "warning" if match[1] == "says" else "note", match[2])
            for number, line in enumerate(program_path("refusals.c").read_text().splitlines())
            if (match := re.search(r"// (says|notes): (.*)", line))]


@pytest.fixture(scope="module")
def refusals(compile_program, record):
    return record(compile_program("refusals.c")).findings("api-error")


@pytest.mark.parametrize("line, severity, reason", REFUSALS, ids=lambda value: str(value)[:30])
def test_a_refusal_is_explained(refusals, line, severity, reason):
    finding, = [finding for finding in refusals if finding["host"]["line"] == line]
    pattern = r"cl\w+ failed with CL_\w+: " + re.escape(reason).replace(r"\*", ".*")
    assert re.fullmatch(pattern, finding["message"]), finding["message"]
    assert finding["severity"] == severity


def test_no_other_call_is_blamed(refusals):
    assert [finding["host"]["line"] for finding in refusals] == [line for line, _, _ in REFUSALS]


def test_a_refused_launch_names_its_function_status_and_kernel(refusals):
    assert refusals[0]["message"].startswith(
        "clEnqueueNDRangeKernel failed with CL_INVALID_WORK_GROUP_SIZE: ")
    assert refusals[0]["kernel"]["name"] == "bump"


@pytest.mark.parametrize("callback", [[], ["callback"]])
def test_a_failed_build_is_one_finding_with_its_log(compile_program, record, callback):
    failure, consequence = record(compile_program("unbuildable.c"), "-DOTHER", *callback).findings()
    assert (failure["rule"], failure["severity"], failure["count"]) == ("build-failure", "error", 2)
    assert failure["message"] == \
        "the program does not build: line 3: use of undeclared identifier 'FACTOR'"
    assert "just a remark" in failure["log"]
    assert failure["related"][0]["message"] == "the options were '-DOTHER'"
    assert consequence["message"].endswith("the program's last build failed")
    assert consequence["host"]["line"] == failure["host"]["line"] + 1


def test_a_call_that_a_more_exact_rule_explains_is_not_repeated(compile_program, record):
    case = "../cases/transfer-out-of-bounds--last-chunk-not-shortened.c"
    findings = record(compile_program(case), status=None).findings()
    assert {finding["rule"] for finding in findings} == {"transfer-out-of-bounds"}
