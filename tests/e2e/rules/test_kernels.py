"""What is said of a kernel's own code: where a NaN comes from, and what was left unchecked."""
import json

import pytest


SETTER = "kernel void set(float x) { kept = x; }"


@pytest.fixture
def launch(compile_program, record, newer_opencl_c):
    """launch(body) records one launch. The body starts at line 2, and p[i] is i - 4."""
    def launch_body(body, before="", second="ulong", options=()):
        source = (f"{before} kernel void k(global float *p, global {second} *q) {{"
                  f" int i = get_global_id(0);\n{body} }}")
        return record(compile_program("launch_once.c"), source, newer_opencl_c(source),
                      options=options)

    return launch_body


@pytest.mark.parametrize("before, body", [
    ("constant float t[8] = {1, 0.0f / 0.0f};", "p[i] = t[i];"),
    ("constant float t[100] = {1, 0.0f / 0.0f};", "p[i] = t[i] * p[i] + 1;"),
    ("constant float t[8] = {INFINITY};", "p[i] = t[i];"),
    ("", "p[i] = p[i] < 0 ? NAN : p[i];"),
    ("global float kept = 0.0f / 0.0f;", "p[i] = kept;"),
], ids=["table", "scaled", "infinity", "literal", "variable"])
def test_a_constant_is_not_produced(launch, before, body):
    trace = launch(body, before)
    assert trace.check()["unanalyzed_launches"] == 0
    assert trace.findings("nan-produced") == []


@pytest.mark.parametrize("before, body, reason", [
    (f"global float kept = 0.0f / 0.0f; {SETTER}", "p[i] = kept;", "a variable at program scope"),
    ("", "p[i] = p[i] < 0 ? NAN : sqrt(p[i]);", "a constant of the kernel's source"),
], ids=["variable", "either"])
def test_a_nan_that_may_have_been_given_is_a_note(launch, before, body, reason):
    finding, = launch(body, before).findings("nan-produced")
    assert finding["severity"] == "note" and reason in finding["message"]


@pytest.mark.parametrize("before, body", [
    ("", "p[i] = i > 1000 ? NAN : sqrt(p[i]);"),
    ("constant float t[4] = {1, 2, 3, 0.0f / 0.0f};", "p[i] = t[0] * sqrt(p[i]);"),
    ("global float kept = 2;", "p[i] = kept * sqrt(p[i]);"),
], ids=["literal", "table", "variable"])
def test_a_constant_that_is_not_taken_excuses_nothing(launch, before, body):
    assert launch(body, before).rules() == ["nan-produced"]


@pytest.mark.parametrize("body, findings, undecided", [
    ("p[i] = i == 0 ? NAN : sqrt(p[i] * p[i] - 0.5f);", 1, 0),
    ("p[i] = i == 0 && p[i] < 0 ? NAN : sqrt(p[i] * p[i] - 0.5f);", 1, 1),
    ("p[i] = i == 0 ? NAN : sqrt(p[i] * p[i]);", 0, 0),
    ("p[i] = i % 7 == 0 ? NAN : p[i];", 0, 0),
    ("p[i] = i % 7 == 0 ? NAN : sqrt(p[i] * p[i]);", 0, 1),
], ids=["made", "made after either", "one constant", "only constants", "either"])
def test_a_constant_hides_no_nan_from_a_digest(launch, body, findings, undecided):
    trace = launch(body, options=["--sample", "full", "--sample-bytes", "8"])
    assert ["p[1] or beyond" in each["message"] for each in trace.findings()] == [True] * findings
    assert trace.check()["undecided_launches"] == undecided


@pytest.mark.parametrize("before, missing", [
    ("global float kept = 2;", []),
    (f"global float kept = 2; {SETTER}", ["the values of the variables at program scope"])])
def test_a_capture_lacks_a_variable_that_can_change(ldchecker, launch, tmp_path, before, missing):
    trace = launch("p[i] *= kept;", before, options=["--capture", "k"])
    assert ldchecker("extract", trace.path, "-o", tmp_path).returncode == 0
    assert json.loads((tmp_path / "k/1/manifest.json").read_text())["missing"] == missing


@pytest.mark.parametrize("body, element, lines", [
    ("if (i == 0) p[i] = NAN;\nelse p[i] = sqrt(p[i]);", 1, [3]),
    ("p[i] = sqrt(p[i]);\np[i] *= 2;", 0, [2]),
    ("float x = p[i];\np[i] = x * x;\nif (x < 0) p[i] = log(x);", 0, [4]),
    ("float x = p[i];\nif (x < -2) p[i] = sqrt(x);\nif (x > 2) p[i] = acos(x);", 0, [3, 4]),
], ids=["behind a constant", "first", "last", "either"])
def test_the_stores_that_can_have_made_a_nan_are_named(launch, body, element, lines):
    finding, = launch(body).findings()
    assert f"leaves a NaN in p[{element}]" in finding["message"]
    others = [each["message"] for each in finding["related"]]
    assert finding["kernel"]["line"] == lines[0] and len(others) == len(lines) - 1
    assert all(f"line {line}:" in other for line, other in zip(lines[1:], others))


def test_the_waves_nan_stands_at_the_root(compile_program, record):
    finding, = record(compile_program("wave.c"), 20, "nan", 17,
                      options=["--sample", "full"]).findings()
    assert "sqrt(-factor)" in finding["kernel"]["text"] and finding["related"] == []


@pytest.mark.parametrize("before, body, second, undecided", [
    ("", "p[i] = 1;", "ulong", 0),
    ("", "((global float *)*q)[i] = 1;", "ulong", 1),
    ("typedef struct { global float *data; } Span;", "q->data[i] = 1;", "Span", 1),
    ("", "float a = 1, b = 2; private float *own[] = {&a, &b}; p[i] = *own[i % 2];", "ulong", 0),
], ids=["plain", "integer", "struct", "private"])
def test_a_pointer_from_memory_leaves_its_launch_undecided(launch, before, body, second, undecided):
    report = launch(body, before, second).check()
    assert (report["unanalyzed_launches"], report["undecided_launches"]) == (0, undecided)
