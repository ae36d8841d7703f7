"""CUDA captures, as far as they go without a card. tests/gpu/replay has the rest."""
import json
import os
import shutil
import struct
import tarfile

import pytest

from conftest import ROOT, Command, execute

LOGS = ROOT / "tests/cli/sanitizer"
CAPTURED = ["wave-captured", "reduction-faulty", "medley-all"]
RUNNER = "lib/ldchecker/ldchecker-replay-cuda"
NO_CARD = {"CUDA_VISIBLE_DEVICES": ""}
# Stands in for compute-sanitizer and its runner: it leaves what the real ones left on an H100.
PLAYBACK = """#!/bin/bash
log=$LOGS/clean.log result='{"device": "H100"}'
if [[ $2 == "$TOOL" ]]; then
    log=$LOG
    [[ ! -f ${LOG%.log}.json ]] || result=$(<"${LOG%.log}.json")
fi
cp "$log" "$4" && echo "$result" >"${@: -1}/result.json"
"""


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    with tarfile.open(ROOT / "tests/traces/cuda.tar.xz") as archive:
        archive.extractall(folder, [member for member in archive if os.path.normpath(
            member.name).split("/")[0] in CAPTURED + ["wave-cuda"]])
    return folder


@pytest.fixture(scope="module")
def captures(ldchecker, traces, tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    for name in CAPTURED:
        result = ldchecker("extract", traces / name, "-o", folder)
        assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture
def damp(captures, tmp_path):
    return shutil.copytree(captures / "damp/17", tmp_path / "damp")


@pytest.fixture(scope="module")
def installation(build, tmp_path_factory):
    """A copy of the command whose CUDA runner the tests may remove."""
    folder = tmp_path_factory.mktemp("installation")
    (folder / "bin").mkdir()
    (folder / "lib/ldchecker").mkdir(parents=True)
    (folder / "lib/ldchecker/ldchecker-replay-opencl").touch()
    (folder / "bin/compute-sanitizer").write_text(PLAYBACK)
    (folder / "bin/compute-sanitizer").chmod(0o755)
    shutil.copy(build / "bin/ldchecker", folder / "bin")
    return folder


@pytest.fixture
def deep(installation):
    def play(status, folder, tool, log):
        (installation / RUNNER).touch()
        result = Command(installation / "bin/ldchecker")("replay", folder, "--deep", env={
            "PATH": f"{installation}/bin:{os.environ['PATH']}", "LOGS": str(LOGS), "TOOL": tool,
            "LOG": str(LOGS / log)})
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr
    return play


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def floats(path):
    return [value for value, in struct.iter_unpack("<f", path.read_bytes())]


def refusal(ldchecker, *arguments):
    result = ldchecker("replay", *arguments, env=NO_CARD)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


def test_a_capture_has_its_module_and_true_values(captures):
    folder = captures / "damp/17"
    manifest = manifest_of(folder)
    assert [manifest[key] for key in ("interface", "symbol", "shared", "complete")] == [
        "cuda", "_Z4dampPffPKi", 0, True]
    assert manifest["program"]["units"][0]["file"] == "module.fatbin"
    assert b"_Z4dampPffPKi" in (folder / "module.fatbin").read_bytes()
    assert (folder / "problem_size").read_text() == "<64><4096>"
    factor, = floats(folder / "arg1.in")
    before, after = floats(folder / "arg0.in"), floats(folder / "arg0.out")
    assert before != after == pytest.approx([value * factor for value in before], rel=1e-7)


def test_shared_memory_and_pointers_into_allocations(captures):
    assert manifest_of(captures / "total/1")["shared"] == 1024
    source, target, _ = manifest_of(captures / "root/1")["args"]
    assert [(each["kind"], each["origin"], each["size"]) for each in (source, target)] == [
        ("buffer", 256, 768)] * 2
    assert source["storage"] != target["storage"]
    assert floats(captures / "root/1" / target["out"])[:64] == [4] * 64


def test_a_pointer_in_a_struct_is_refused(ldchecker, captures, compile_program):
    folder, = captures.glob("*blend*/1")
    manifest = manifest_of(folder)
    assert not manifest["complete"]
    assert [each.get("stray") for each in manifest["args"]] == [
        {"offset": 0, "sure": True}, None, None, None]
    assert "'arg0' holds a pointer, at byte 0" in refusal(ldchecker, folder)
    result = execute(compile_program(folder / "replay.c", libraries=["-ldl"]), folder)
    assert result.returncode == 2 and "cannot relocate the pointer in arg0" in result.stderr


def test_the_reproducer_needs_only_a_compiler(captures, compile_program):
    folder = captures / "damp/17"
    program = compile_program(folder / "replay.c", "-Wall", "-Werror", libraries=["-ldl"])
    result = execute(program, folder, env=NO_CARD)
    assert result.returncode == 2 and "found no CUDA d" in result.stderr


def test_no_driver_or_device_is_said_once(ldchecker, build, damp, tmp_path):
    if not (build / RUNNER).exists():
        pytest.skip("built without CUDA")
    shutil.copytree(damp, tmp_path / "again")
    line, = refusal(ldchecker, tmp_path).splitlines()
    assert "there is no CUDA driver" in line or "cannot find a CUDA device" in line


def test_no_runner(installation, damp):
    (installation / RUNNER).unlink(missing_ok=True)
    assert "only by a build that found nvcc" in refusal(
        Command(installation / "bin/ldchecker"), damp)


@pytest.mark.parametrize("name, change, message", [
    ("module.fatbin", lambda old: old[:-9], "module.fatbin' is cut short"),
    ("module.fatbin", lambda old: b"", "is not PTX, a cubin or a fat binary"),
    ("problem_size", lambda old: b"<64><4097>", "must be a multiple of a block's"),
    ("problem_size", lambda old: b"<0><4096>", "must be a multiple of a block's"),
    ("manifest.json", lambda old: old.replace(b'"symbol"', b'"other"'), "needs a 'symbol'"),
    ("manifest.json", lambda old: old.replace(b'"buffer"', b'"end"'), "not one of CUDA's"),
    ("manifest.json", lambda old: old.replace(b'"program"', b'"other"'), "holds no module"),
])
def test_a_damaged_capture(ldchecker, damp, name, change, message):
    (damp / name).write_bytes(change((damp / name).read_bytes()))
    assert message in refusal(ldchecker, damp)


def test_sources(ldchecker, traces, damp):
    for source in (ROOT / "tests/gpu/wave.cu", "/bin/sh"):
        assert "nvcc makes those with -ptx" in refusal(ldchecker, damp, "--source", source)
    assert "no kernel '_Z4dampPffPKi'" in refusal(
        ldchecker, damp, "--source", traces / "reduction-faulty")
    # This one gets as far as the runner.
    assert "CUDA" in refusal(ldchecker, damp, "--source", ROOT / "tests/traces/wave-cuda")


def test_deep_words_a_race_and_a_barrier(deep, captures):
    text = deep(1, captures / "total", "racecheck", "reduction.log")
    assert ("kernel 'total' races on shared memory: a thread writes in line 33 what another reads "
            "in line 38, and nothing orders them [kernel-race]\n  total, line 33 of scenes.cu\n"
            "  total, line 38 of scenes.cu\n  first at 1@total, 512 times in all\n") in text
    assert "[barrier-divergence]\n  total, line 14 of variants.cu\n" in deep(
        1, captures / "total", "synccheck", "divergence.log")
    assert "1 sanitized, 0 errors" in deep(0, captures / "total", "memcheck", "clean.log")


def test_deep_words_an_overrun(deep, damp):
    text = deep(1, damp, "memcheck", "overrun.log")
    assert ("kernel 'damp' reads outside 'arg0' (16 KiB), at byte 16384, in thread 0 of block 64 "
            "[kernel-out-of-bounds]\n  damp, line 18 of wave.cu\n") in text
    assert "stopped at its fault" in text and "1 sanitized, 1 error" in text
    assert "build with -lineinfo" in deep(1, damp, "memcheck", "overrun-no-lines.log")


def test_deep_takes_a_stored_pointer_for_no_overrun(deep, damp):
    assert "writes outside global memory" in deep(1, damp, "memcheck", "stored-pointer.log")
    (damp / "arg2.in").write_bytes(struct.pack("<Q56x", 0x7123456000))
    text = deep(2, damp, "memcheck", "stored-pointer.log")
    assert "follows a pointer that is stored in 'arg2'" in text and "error:" not in text


@pytest.mark.parametrize("line, message", [
    ("COMPUTE-SANITIZER", "racecheck did not finish"),
    ("Error: Device not supported", "racecheck says: Error: Device not supported"),
])
def test_deep_takes_no_trouble_for_clean(deep, damp, tmp_path, line, message):
    (tmp_path / "log").write_text(f"========= {line}\n")
    assert message in deep(2, damp, "racecheck", tmp_path / "log")
