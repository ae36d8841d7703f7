"""Programs in SYCL run as they did, and their findings stand at their own lines."""
import re
import shutil
from pathlib import Path

import pytest
from conftest import PROGRAMS, execute

SOURCE = PROGRAMS / "extensions/scenes.cpp"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    compiler = shutil.which("icpx")
    if not compiler:
        pytest.skip("icpx is not installed; tests/drivers brings it")
    output = tmp_path_factory.mktemp("sycl") / "scenes"
    # Unsplit, each scene would begin with the write of a device_global, which is not followed.
    execute(compiler, "-fsycl", "-fsycl-device-code-split=per_kernel", "-g", "-O1",
            f"-Wl,-rpath,{Path(compiler).parents[1]}/lib", SOURCE, "-o", output, check=True)
    return output


@pytest.mark.parametrize("scene, rule, pattern", [
    ("accessors", "kernel-out-of-bounds", r"'add'.* reads left\[1024\]"),
    ("captures", "kernel-out-of-bounds", r"'captures::lambda#1'.* reads \S+\[1000\]"),
    ("local_memory", "kernel-race", r"tile\[\d+\]"),
    ("specialized", "kernel-out-of-bounds", r"writes values\[1026\]"),
    ("reduction", "race", "which clEnqueueMemFillINTEL writes"),
])
def test_scene(program, record, scene, rule, pattern):
    mended = record(program, scene, "mended")
    assert mended.result.stdout == execute(program, scene, "mended").stdout
    assert mended.rules() == [] and mended.check()["unanalyzed_launches"] == 0
    [finding] = record(program, scene, "faulty", status=None).findings()
    assert finding["rule"] == rule and re.search(pattern, finding["message"])
    assert finding["host"]["file"].endswith(SOURCE.name)
    assert f"// {scene}" in SOURCE.read_text().splitlines()[finding["host"]["line"] - 1]


@pytest.mark.parametrize("scene", ["accessors", "captures", "local_memory", "specialized"])
def test_launch_is_guarded_captured_and_replayed(program, record, ldchecker, scene, tmp_path):
    trace = record(program, scene, "mended", options=["--guard", "--capture", "*"])
    assert trace.rules() == []
    assert {gap["cause"] for gap in trace.check()["guards"]["unguarded"]} <= {"host-pointer"}
    assert ldchecker("extract", trace.path, cwd=tmp_path).stderr == ""
    for options in [], ["--deep"]:
        result = ldchecker("replay", tmp_path / "kernel_test_data", *options)
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("options", [[], ["--deep"]])
def test_short_lived_queues_and_a_device_global(program, record, options):
    trace = record(program, "many_queues", "mended", options=options)
    assert trace.result.stdout == "123\n" and trace.rules() == []
