"""Judges the OpenCL and PyTorch traces that `run` has made on a GPU."""
import os
from pathlib import Path

import pytest
from conftest import BUILD_VARIABLE, PROGRAMS, Command, Trace, execute
from test_cases import expected_rule, marked_lines

FOLDER = Path(os.environ["LDCHECKER_CUDA_TRACES"]).parent
LDCHECKER = Command(Path(os.environ[BUILD_VARIABLE]) / "bin/ldchecker")
TORCH = FOLDER / "torch"
needs_torch = pytest.mark.skipif(not TORCH.exists(), reason="PyTorch was not recorded")


def traces(pattern):
    return pytest.mark.parametrize("path", sorted(FOLDER.glob(pattern)), ids=lambda path: path.name)


def source_of(path):
    return PROGRAMS.parent / "cases" / (path.name.rsplit("-", 2)[0] + ".c")


@traces("opencl/*-FAULTY-*")
def test_fault_is_found_at_its_line(path):
    findings = Trace(LDCHECKER, path).findings(expected_rule(source_of(path)))
    assert findings
    assert {finding["host"]["line"] for finding in findings} <= marked_lines(source_of(path))


@traces("opencl/*-FIXED-*")
def test_correct_program_is_silent(path):
    trace = Trace(LDCHECKER, path)
    report = trace.check()
    assert report["complete"] and report["calls"] > 0 and trace.findings() == []


@traces("opencl/wave-*")
def test_wave_is_as_on_the_processor(path, tmp_path):
    execute("cc", "-g", PROGRAMS / "wave.c", "-o", tmp_path / "wave", "-lOpenCL")
    LDCHECKER("record", "-o", tmp_path / "here", "--sample", "full", "--", tmp_path / "wave", 40)
    result = LDCHECKER("diff", tmp_path / "here", path, "--rtol", "1e-4", "--atol", "1e-5")
    assert result.returncode == 0 and "compared 80 launches" in result.stdout


@traces("hang")
def test_the_launch_that_hangs_is_named(path):
    assert "running: 2@spin" in path.with_suffix(".out").read_text()
    [process] = Trace(LDCHECKER, path).check()["post_mortem"]
    assert process["running"]["command"] == "2@spin"


def printed(name, word):
    return [line for line in (TORCH / f"{name}.out").read_text().splitlines() if word in line]


@needs_torch
@pytest.mark.parametrize("name", ["plain", "all", "profiled"])
def test_training_is_unchanged_and_has_no_finding(name):
    assert printed(name, "loss") == printed("bare", "loss") and len(printed(name, "loss")) == 3
    trace = Trace(LDCHECKER, TORCH / name)
    report = trace.check()
    assert trace.findings() == [] and report["launches"] > 1000
    assert report["complete"]


@needs_torch
def test_the_profiler_gets_cupti():
    assert printed("profiled", "profiled") == ["profiled True"]
