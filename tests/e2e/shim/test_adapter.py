"""The real PyTorch and CuPy of $PYTORCH_PREFIX, which need no GPU, and the adapter."""
import json
import os
from pathlib import Path

import pytest
from conftest import execute, line_of, program_path
from cuda_scenes import DRIVER, places, require_stand_in

PREFIX = os.environ.get("PYTORCH_PREFIX")
SCRIPT = program_path("operators.py")
FULL = ["--sample", "full"]


@pytest.fixture(scope="module")
def python():
    require_stand_in()
    if not PREFIX:
        pytest.skip("PYTORCH_PREFIX names no environment with PyTorch")
    return Path(PREFIX, "bin/python3")


@pytest.fixture(scope="module")
def program(python, compile_program):
    return python, SCRIPT, compile_program("launcher.c", "-shared", "-fPIC", "-g0",
                                           "-fno-asynchronous-unwind-tables", libraries=())


@pytest.fixture(scope="module")
def play(record, program):
    return lambda *scene, env={}, **options: record(*program, *scene, env={**DRIVER, **env},
                                                    **options)


@pytest.fixture(scope="module")
def scaled(play):
    return play("scale", 2)


def test_a_launch_is_shown_as_its_operator(scaled):
    first = scaled.launches()[0]
    assert (first["kernel"], first["operator"]) == ("work", "aten::mul_")
    assert first["host"] == {"file": str(SCRIPT), "line": line_of(SCRIPT, "scaled")}
    tensor, = first["tensors"]
    assert [tensor[key] for key in ("name", "dtype", "shape", "buffer", "offset", "written")] == [
        "self", "bf16", [3, 4], 0, 0, True]
    assert tensor["after"] == [5 * value for value in tensor["before"]]
    text = scaled.text()
    assert "\naten::mul_  1@work<32><32>(" in text and "\n     other=<5>\n" in text
    assert "\n     <out> bf16[3,4] self=<buffer #0 2.5, 5, 7.5, 10, " in text
    assert scaled.findings() == []


def test_filters_and_statistics_go_by_operator(scaled):
    assert [each["number"] for each in scaled.launches("--kernel", "aten::neg")] == [2, 4]
    stats = json.loads(scaled.ldchecker("stats", scaled.path, "--format", "json").stdout)
    assert {table: {row["name"]: row["launches"] for row in stats[table]}
            for table in ("kernels", "operators")} == {
        "kernels": {"work": 4}, "operators": {"aten::mul_": 2, "aten::neg_": 2}}


@pytest.mark.parametrize("dtype", ["bfloat16", "half"])
def test_a_nan_stands_at_the_operator_that_made_it(play, dtype):
    report = play("root", dtype, options=FULL).check()
    assert places(report) == [("nan-produced", line_of(SCRIPT, "root"))]
    assert "'aten::sqrt' leaves a NaN in element 4000" in report["findings"][0]["message"]


def test_a_nan_of_an_infinity_says_so(play):
    finding, = play("overflow", options=FULL).findings()
    assert "its input 'self' held an infinity" in finding["text"]


@pytest.fixture(scope="module")
def narrowed(play):
    return play("narrow", options=FULL)


def test_a_nan_in_the_data_is_one_note(narrowed):
    note, = narrowed.findings("nan-produced")
    assert (note["severity"], note["count"]) == ("note", 1)
    assert "is given the first NaN that was seen, in element 300 of 'self'" in note["message"]


def test_floats_of_eight_bits_are_sampled_and_digested(narrowed):
    results = [launch["tensors"][-1] for launch in narrowed.launches()]
    assert [each["dtype"] for each in results] == ["f8e4m3fn", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz"]
    for result in results:
        digest = result["digest_after"]
        assert result["after"][:3] == [0.5, -1.5, 3]
        assert (digest["minimum"], digest["maximum"], digest["first_nan"]) == (-1.5, 3, 300)


def test_two_runs_differ_first_where_the_inputs_agree(play, ldchecker):
    runs = [play("accumulate", order, options=FULL).path for order in ("012", "021")]
    report = json.loads(ldchecker("diff", *runs, "--format", "json").stdout)
    assert report["first"]["operator"] == "aten::index_add_"
    assert report["details"]["verdict"].startswith("same inputs, different output")
    assert report["details"]["a"]["site"] == f"{SCRIPT}:{line_of(SCRIPT, 'accumulated')}"


def test_a_backward_launch_is_marked(play):
    launches = play("learn").launches()
    assert [(each["operator"], each.get("backward", False)) for each in launches] == [
        ("aten::sin", False), ("aten::sum", False), ("aten::ones_like", False),
        ("aten::cos", True), ("aten::mul", True)]


def test_the_program_and_its_profiler_are_undisturbed(play, program):
    trace = play("strain")
    assert trace.result.stdout == execute(*program, "strain", env=DRIVER).stdout
    assert "'aten::mul_'" in trace.result.stdout and "must match" in trace.result.stdout
    assert trace.findings() == []
    assert [each["host"]["line"] for each in trace.launches("--kernel", "aten::mul_")] == [
        line_of(SCRIPT, "scaled")] * 3


def test_a_ring_that_has_wrapped_still_names_operators(play):
    first = play("scale", 10000, options=["--ring", "1M"]).launches()[0]
    assert first["number"] > 1 and first["operator"] in ("aten::mul_", "aten::neg_")


def test_frameworks_can_be_left_alone(play, tmp_path):
    trace = play("scale", 1, options=["--frameworks", "none"],
                 env={"XDG_CACHE_HOME": str(tmp_path)})
    assert [(each.get("operator"), each["host"]["line"]) for each in trace.launches()][0] == (
        None, line_of(SCRIPT, "launched"))
    assert not list(tmp_path.glob("ldchecker/pytorch-*"))


@pytest.mark.parametrize("compiler, reason", [("missing", "needs a C++ compiler"),
                                              ("false", "does not compile")])
def test_without_an_adapter_the_reason_is_told(play, python, ldchecker, tmp_path, compiler, reason):
    environment = {"XDG_CACHE_HOME": str(tmp_path), "CXX": compiler}
    trace = play("scale", 1, env=environment)
    assert (trace.result.stdout, len(trace.launches())) == ("-2.5\n", 2)
    checked = ldchecker("check", trace.path)
    assert reason in checked.stdout + checked.stderr
    assert reason in ldchecker(
        "doctor", env={**environment, "PATH": f"{python.parent}:{os.environ['PATH']}"}).stdout


def test_cupys_hook_makes_blocks(python, record):
    trace = record(python, program_path("cupy_pool.py"), env={**DRIVER, "CONDA_PREFIX": PREFIX})
    assert places(trace.check()) == [("transfer-out-of-bounds", line_of("cupy_pool.py", "overrun"))]
