"""The events as plain Babeltrace2 prints them: which calls have one, its form, and its labels."""
import re

import pytest
from conftest import execute


def events_of(trace):
    return execute("babeltrace2", trace.path).stdout


@pytest.fixture(scope="module")
def repeats(compile_program, record):
    return record(compile_program("repeats.c"))


def test_a_repeated_question_is_recorded_only_where_it_tells_something(repeats):
    assert events_of(repeats).count('"clGetMemObjectInfo"') == 16 + 2
    findings = [(finding["rule"], finding["message"]) for finding in repeats.check()["findings"]]
    assert sorted(rule for rule, message in findings if "clGetMemObjectInfo" in message) == [
        "api-error", "use-after-release"]


def test_timing_records_every_question(compile_program, record):
    trace = record(compile_program("repeats.c"), options=["--timing"])
    assert events_of(trace).count('"clGetMemObjectInfo"') == 100 + 2


def test_the_short_forms_lose_nothing(repeats):
    assert re.findall(r"ldchecker:(argument\d*|launch\d*):", events_of(repeats)) == [
        "argument32", "argument64", "argument32", "launch32", "launch", "launch"]
    assert [argument["value"] for argument in repeats.launches()[0]["args"]] == [-2, -2**40]
    messages = " ".join(finding["message"] for finding in repeats.findings("api-error"))
    assert "65536" in messages and "4294967296" in messages


@pytest.mark.parametrize("scene", ["unnoticed", "images", "gated", "shared_memory"])
def test_each_function_has_its_label(compile_program, record, scene):
    assert "<unknown>" not in events_of(record(compile_program("guard_scenes.c"), scene, "mended"))
