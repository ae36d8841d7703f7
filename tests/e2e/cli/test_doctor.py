"""`doctor` on a sound set-up, and with each part broken."""
import re
import shutil

from conftest import execute
from llvm import CLANG

# These depend on the machine, and are never failures.
OF_CUDA = ["CUDA", "driver", "CUPTI", "compute", "PyTorch"]


def verdicts(result):
    return {subject: verdict for verdict, subject
            in re.findall(r"(?m)^(ok|note|FAILED) +(\w+)", result.stdout)
            if subject not in OF_CUDA}


def test_a_sound_set_up(ldchecker, tmp_path):
    result = ldchecker("doctor", env={"TMPDIR": str(tmp_path), "OCL_ICD_VENDORS": "pocl.icd"})
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert verdicts(result) == dict.fromkeys(
        ["LTTng", "Clang", "SPIR", "loader", "platform", "layers"], "ok")
    assert "traced a launch on " in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_no_lttng_no_clang_and_no_platform(ldchecker, tmp_path):
    result = ldchecker("doctor", env={"PATH": str(tmp_path), "OCL_ICD_VENDORS": str(tmp_path)})
    assert result.returncode == 1
    assert verdicts(result) == {"LTTng": "FAILED", "Clang": "FAILED", "SPIR": "note",
                                "loader": "ok", "platforms": "FAILED"}
    assert re.findall(rf"fix: install .*?(lttng-tools|{CLANG}|pocl)", result.stdout) == [
        "lttng-tools", CLANG, "pocl"]


def test_cuda_is_told_and_no_failure(ldchecker, build, tmp_path):
    (tmp_path / "compute-sanitizer").touch(0o755)
    text = ldchecker("doctor", env={"PATH": str(tmp_path), "OCL_ICD_VENDORS": str(tmp_path),
                                    "CUDA_VISIBLE_DEVICES": ""}).stdout
    assert f"ok     compute-sanitizer: {tmp_path}/compute-sanitizer\n" in text
    if (build / "lib/ldchecker/ldchecker-replay-cuda").exists():
        assert re.search(r"ok +CUDA: built in.*\nnote +driver for CUDA: .*\n(ok|note) +CUPTI", text)
    else:
        assert re.search(r"note +CUDA: not built in.*build again with nvcc", text)


def test_a_platform_without_a_device(ldchecker):
    result = ldchecker("doctor", env={"POCL_DEVICES": "none", "OCL_ICD_VENDORS": "pocl.icd"})
    assert (result.returncode, verdicts(result)["platform"]) == (1, "FAILED")
    assert "clGetDeviceIDs failed with CL_DEVICE_NOT_FOUND" in result.stdout


def test_a_broken_loader_and_its_text(ldchecker, tmp_path):
    folder = tmp_path / "\x1b[2J"
    folder.mkdir()
    shutil.copy(__file__, folder / "libOpenCL.so.1")
    environment = {"LD_LIBRARY_PATH": str(folder)}
    result = ldchecker("doctor", env=environment)
    assert (result.returncode, verdicts(result)["loader"]) == (1, "FAILED")
    assert "\\x1b[2J" in result.stdout and "\x1b" not in result.stdout
    assert ldchecker("doctor", "--dispatch", env=environment).returncode == 2


def test_dispatch(ldchecker):
    result = ldchecker("doctor", "--dispatch", env={"OCL_ICD_VENDORS": "pocl.icd"})
    heading, *slots = result.stdout.splitlines()
    assert (result.returncode, heading[:20]) == (0, "platform 0: Portable")
    assert len(slots) > 120 and all(" lookup: " in s and " for platform: " in s for s in slots)
    assert re.search(r" 47 clFinish +0x\w+ \(libpocl", result.stdout)


def test_the_command_does_not_link_opencl_and_takes_no_operand(ldchecker):
    assert "libOpenCL" not in execute("ldd", ldchecker.path).stdout
    result = ldchecker("doctor", "now")
    assert (result.returncode, result.stderr) == (
        2, "ldchecker: usage: ldchecker doctor [OPTION...]\n")
