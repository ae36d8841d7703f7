"""A program in SPIR-V is analyzed, captured and replayed as one in OpenCL C is."""
import json
import random
import shutil

import pytest
from conftest import PROGRAMS, execute
from llvm import CLANG, LLVM_VERSION
from skips import require_program
from test_cases import CASES, expected_rule, marked_lines

TRANSLATOR = f"llvm-spirv-{LLVM_VERSION}"
# The other cases have no kernel, or their fault is in its build. SPIR-V allows any work-group size.
WITH_KERNELS = [source for source in CASES
                if "new_kernel" in source.read_text() and expected_rule(source) != "api-error"]


@pytest.fixture(scope="module")
def module(compile_program, tmp_path_factory):
    """A module with a specialization constant. Skips the test where the driver takes none."""
    path = tmp_path_factory.mktemp("spirv") / "specialized.spv"
    require_program("spirv-as")
    execute("spirv-as", "--target-env", "spv1.1", PROGRAMS / "extensions/specialized.spvasm",
            "-o", path, check=True)
    assert execute(compile_program("extensions/specialized.c"), path, 0).returncode == 0
    return path


def ahead_of_time(options):
    require_program(TRANSLATOR)
    return {"TO_SPIRV": f"eval {CLANG} -x cl -cl-std=CL1.2 -target spir64 {options} -emit-llvm -c "
                        f"$1 - -o - | {TRANSLATOR} --spirv-max-version=1.2 - -o -"}


@pytest.mark.usefixtures("module")
@pytest.mark.parametrize("source", WITH_KERNELS, ids=lambda source: source.stem)
def test_case_gives_the_same_rule(source, compile_program, record):
    flags = ("-include", "extensions/ahead_of_time.h")
    mended = record(compile_program(source, *flags, "-DFIXED"), env=ahead_of_time("-O2"))
    assert mended.rules() == [] and mended.check()["unanalyzed_launches"] == 0
    if expected_rule(source) != "none":
        trace = record(compile_program(source, *flags), env=ahead_of_time("-O0 -g"), status=None)
        lines = {finding["host"]["line"] for finding in trace.findings(expected_rule(source))}
        assert lines and lines <= marked_lines(source)


@pytest.mark.usefixtures("module")
def test_debug_information_gives_names_types_and_lines(compile_program, record):
    program = compile_program("../cases/kernel-reads-write-only--second-stage-reads-structs.c",
                              "-include", "extensions/ahead_of_time.h")
    trace = record(program, env=ahead_of_time("-O0 -g"))
    [finding] = trace.findings()
    assert "reads 'spans'" in finding["message"] and finding["kernel"]["line"] == 9
    assert "span *spans=<buffer #0 {low=0, high=0}, {low=1, high=3}" in trace.text()


def test_latest_value_of_a_constant_counts(module, compile_program, record):
    program = compile_program("extensions/specialized.c")
    assert record(program, module, 4).rules() == []
    [finding] = record(program, module, 5, status=None).findings()
    assert "writes v[5]; buffer #0 holds 5" in finding["message"]


def test_missing_translator_is_no_clean_result(module, compile_program, record, ldchecker):
    trace = record(compile_program("extensions/specialized.c"), module, 4)
    result = ldchecker("check", trace.path, env={"PATH": "/nowhere"})
    assert "0 of 1 launch" in result.stdout and "llvm-spirv" in result.stdout


@pytest.fixture(scope="module")
def capture(module, compile_program, record, ldchecker, tmp_path_factory):
    trace = record(compile_program("extensions/specialized.c"), module, 4,
                   options=["--capture", "*"])
    folder = tmp_path_factory.mktemp("captures")
    assert ldchecker("extract", trace.path, cwd=folder).returncode == 0
    return folder / "kernel_test_data/k/1"


def test_capture_replays_with_its_constants(capture, ldchecker, compile_program):
    manifest = json.loads((capture / "manifest.json").read_text())
    assert manifest["complete"] and manifest["version"] == 2
    assert manifest["program"]["units"][0]["constants"].split() == ["7:i32:4"]
    assert ldchecker("replay", capture).returncode == 0
    assert ldchecker("replay", capture, "--source", capture / "program.spv").returncode == 0
    assert ldchecker("replay", capture, "--deep").returncode == 0
    assert execute(compile_program(capture / "replay.c"), capture).returncode == 0


def test_deep_replay_finds_a_fault(capture, ldchecker, tmp_path):
    manifest = shutil.copytree(capture, tmp_path / "k/1") / "manifest.json"
    manifest.write_text(manifest.read_text().replace("7:i32:4", "7:i32:9"))
    result = ldchecker("replay", manifest.parent, "--deep")
    assert result.returncode == 1 and "writes v[9]" in result.stdout
    manifest.write_text(manifest.read_text().replace("7:i32:9", "7:i32:9 --help"))
    assert "'constants' are not valid" in ldchecker("replay", manifest.parent).stderr


def test_damaged_module_gets_an_answer(capture, ldchecker, tmp_path):
    path = shutil.copytree(capture, tmp_path / "k/1") / "program.spv"
    whole, statuses = path.read_bytes(), set()
    for seed in range(20):
        chance, damaged = random.Random(seed), bytearray(whole)
        damaged[chance.randrange(20, len(whole))] = chance.randrange(256)
        path.write_bytes(damaged[:chance.choice([len(whole), chance.randrange(len(whole))])])
        result = ldchecker("replay", path.parent, "--deep")
        assert result.returncode in (0, 1) or "ldchecker: " in result.stderr
        statuses.add(result.returncode)
    assert 2 in statuses and statuses <= {0, 1, 2}
