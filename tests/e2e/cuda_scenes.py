"""The programs of tests/gpu, and their building for the stand-in driver."""
import functools
import re

import pytest
from conftest import BUILD, ROOT, execute

SOURCES = ROOT / "tests/gpu"
STAND_IN = BUILD / "tests/gpu/stand_in"
DRIVER = {"LD_LIBRARY_PATH": str(STAND_IN)}


def read_faults(source):
    """The rule and the line of each scene that has a fault."""
    faults = {}
    for number, line in enumerate((SOURCES / source).read_text().splitlines(), 1):
        if match := re.match(r"static void (\w+)\(\)|SCENE\((\w+)\)|def (\w+)\(\)", line):
            scene = match[match.lastindex]
        elif match := re.search(r"(?://|#) finding: (\S+)", line):
            faults[scene] = (match[1], number + 1)
    return faults


def problems(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def places(report):
    return [(each["rule"], each["host"]["line"]) for each in problems(report)]


def require_stand_in():
    if not (STAND_IN / "libcuda.so.1").exists():
        pytest.skip("the build found no CUDA toolkit of release 13 or later")


@functools.cache
def build_for_stand_in(source, folder):
    require_stand_in()
    nvcc = re.search(r"(?m)^LDCHECKER_NVCC:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    program = folder / source.removesuffix(".cu")
    result = execute(nvcc, "-g", "-lineinfo", "-arch=compute_90", "--extended-lambda",
                     "--no-compress", "-cudart", "none", "--no-device-link", source, "-o", program,
                     f"-L{STAND_IN}", "-lstand-in-runtime", "-lcuda", cwd=SOURCES)
    assert result.returncode == 0, result.stderr
    return program
