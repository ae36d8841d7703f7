"""`check --format sarif`."""
import json
import shutil
from urllib.parse import unquote

import pytest
from conftest import ROOT, program_path

SCALE = ROOT / "docs/examples/scale.c"


def run_of(trace, *options):
    log = json.loads(trace.ldchecker("check", trace.path, "--format", "sarif", *options).stdout)
    assert log["version"] == "2.1.0"
    run, = log["runs"]
    hold_to_github(run)
    return run


def hold_to_github(run):
    """What GitHub's page "SARIF support for code scanning" requires of a run."""
    for rule in run["tool"]["driver"]["rules"]:
        assert rule["shortDescription"]["text"] and rule["help"]["text"]
        assert 0 < len(rule["fullDescription"]["text"]) <= 1000
    for result in run["results"]:
        frames = [frame["location"] for stack in result.get("stacks", [])
                  for frame in stack["frames"]]
        assert result["message"]["text"] and len(result["locations"]) == 1
        for location in result["locations"] + result["relatedLocations"] + frames:
            place = location["physicalLocation"]
            assert place["artifactLocation"]["uri"] and place["region"]["startLine"] >= 1


def test_a_result_says_what_the_finding_does(compile_program, record):
    trace = record(compile_program(SCALE))
    run, (finding,) = run_of(trace), trace.findings()
    result, = run["results"]
    assert (result["level"], result["message"]["text"], result["occurrenceCount"]) == (
        "error", finding["message"], finding["count"])
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "scale.c"}, "region": {"startLine": finding["host"]["line"]}}
    kernel, creation = result["relatedLocations"]
    assert kernel["message"]["text"] == "kernel 'scale', line 3: in[i] *= factor;"
    assert kernel["physicalLocation"] == result["locations"][0]["physicalLocation"]
    assert creation["physicalLocation"]["region"]["startLine"] == \
        finding["related"][0]["host"]["line"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == finding["rule"]
    assert rule["shortDescription"]["text"].startswith("A kernel writes a buffer")
    assert "It cannot see" in rule["help"]["text"] and "Faulty" not in rule["help"]["text"]


def test_paths_are_encoded_as_uris(compile_program, record, tmp_path):
    source = shutil.copy(SCALE, tmp_path / "c:a b#é%.c")
    result, = run_of(record(compile_program(source)))["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == \
        "c%3Aa%20b%23%C3%A9%25.c"

    program = compile_program(source, "-g0")
    result, = run_of(record(program))["results"]
    place = result["locations"][0]["physicalLocation"]
    assert " " not in place["artifactLocation"]["uri"]
    assert unquote(place["artifactLocation"]["uri"]) == f"file://{program}"
    assert place["address"]["relativeAddress"] > 0


def test_a_script_has_its_lines(record):
    script = program_path("blur.py")
    results = run_of(record("/usr/bin/python3", script, 1))["results"]
    assert [unquote(location["physicalLocation"]["artifactLocation"]["uri"])
            for location in results[0]["locations"] + results[0]["relatedLocations"]] == \
        [f"file://{script}"] * 3


def test_a_call_from_no_file_stands_at_the_program(compile_program, record):
    program = compile_program("generated_code.c")
    trace = record(program, status=None)
    if trace.result.returncode == 77:
        pytest.skip("the program generates code for x86-64 only")
    assert [(finding["rule"], finding["host"]) for finding in trace.findings()[:2]] == [
        ("api-error", None), ("use-after-release", None)]
    refused, late = run_of(trace)["results"][:2]
    assert refused["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == \
        f"file://{program}"
    assert late["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == \
        "generated_code.c"
    assert late["relatedLocations"][1]["message"]["text"] == "unknown location: it was created here"


def test_notes_come_on_request_and_braces_are_doubled(compile_program, record):
    trace = record(compile_program("refusals.c"))
    assert {result["level"] for result in run_of(trace)["results"]} == {"warning"}
    results = run_of(trace, "--notes")["results"]
    assert [result["level"] for result in results] == \
        [finding["severity"] for finding in trace.check()["findings"]]
    assert any("{{CL_RGBA, CL_FLOAT}}" in result["message"]["text"] for result in results)


def test_caveats_are_notifications(record):
    run = run_of(record("true"))
    assert run["results"] == []
    assert run["invocations"][0]["toolExecutionNotifications"] == [
        {"level": "warning",
         "message": {"text": "the program made no OpenCL, CUDA or OpenMP call"}}]
