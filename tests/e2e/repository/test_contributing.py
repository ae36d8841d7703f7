"""The guide's rule and traced call work, once added to a copy of the sources just as it says."""
import re
import shutil
import textwrap

import pytest
from conftest import ROOT, Command, Trace, execute

GUIDE = (ROOT / "CONTRIBUTING.md").read_text()
SOURCES = ["analyzer", "cli", "docs", "include", "packaging", "plugins", "preload", "tracepoints"]

# A whole build would take minutes, so objects that the change leaves alone are taken as built.
LAUNCHER = """#!/bin/bash
object=$PWD/${@: -3:1}
built=$BUILT/${object#"$COPY"/}
[[ -f $built && $built != */rules/rules.c.o && $built != */check/manual.c.o ]] &&
    exec cp "$built" "$object"
exec "$@"
"""

PROGRAM = """#include "example.h"
int main(void) {
    set_up();
    cl_uint formats;
    MUST(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &formats));
    printf("%u", formats);
    cl_kernel idle = new_kernel("kernel void idle() {}");
    for (size_t local = 1, global = 1024; local <= 64; local *= 64)
        MUST(clEnqueueNDRangeKernel(queue, idle, 1, NULL, &global, &local, 0, NULL, NULL));
    return tear_down();
}
"""


def follow_guide(copy):
    files = re.findall(r"(?ms)`([\w/]+\.c)`[^\n]*\n\n *```c\n(.*?)^ *```", GUIDE)
    assert len(files) == 2
    for name, code in files:
        assert not (copy / name).exists()
        (copy / name).write_text(textwrap.dedent(code))
    (row, table, name), = re.findall(r"Add the row `(.*?)` to `(\w+)` in `(.*?)`", GUIDE)
    head = f"#define {table}(RULE)"
    (copy / name).write_text((copy / name).read_text().replace(head, f"{head} {row}"))
    (heading, name), = re.findall(r"Add a section `(.*?)` to `(.*?)`", GUIDE)
    with (copy / name).open("a") as page:
        page.write(f"\n{heading}\n\nWork-groups have one item.\n")


@pytest.fixture(scope="module")
def trace(build, compile_program, tmp_path_factory):
    cache = (build / "CMakeCache.txt").read_text()
    if "LDCHECKER_SANITIZE:BOOL=ON" in cache:
        pytest.skip("the plain build proves it")
    copy = tmp_path_factory.mktemp("copy").resolve()
    for name in SOURCES:
        shutil.copytree(ROOT / name, copy / name)
    for path in filter(lambda path: path.is_file(), ROOT.iterdir()):
        shutil.copy(path, copy)
    follow_guide(copy)

    launcher = copy / "launcher"
    launcher.write_text(LAUNCHER)
    launcher.chmod(0o755)
    options = re.findall(r"(?m)^(?:LDCHECKER_(?:WERROR|CUDA|LLVM_VERSION)|CMAKE_C_COMPILER):.*",
                         cache)
    for arguments in (["-S", copy, "-B", copy / "build", f"-DCMAKE_C_COMPILER_LAUNCHER={launcher}",
                       "-DCMAKE_RULE_MESSAGES=OFF", *(f"-D{option}" for option in options)],
                      ["--build", copy / "build"]):
        result = execute("cmake", *arguments,
                         env={"BUILT": str(build), "COPY": str(copy / "build")})
        assert result.returncode == 0, result.stdout + result.stderr

    (copy / "program.c").write_text(PROGRAM)
    ldchecker = Command(copy / "build/bin/ldchecker")
    result = ldchecker("record", "-o", copy / "trace", "--", compile_program(copy / "program.c"))
    assert result.returncode == 0, result.stderr
    return Trace(ldchecker, copy / "trace", result)


def test_a_rule_is_one_file_and_one_row(trace):
    assert [(finding["message"], finding["count"]) for finding in trace.findings("tiny-groups")] \
        == [("kernel 'idle' has work-groups of one item", 1)]
    assert trace.ldchecker("explain", "tiny-groups").stdout.startswith("tiny-groups (note)\n")


def test_a_traced_call_is_one_file(trace):
    events = execute("babeltrace2", trace.path).stdout
    result, = re.findall(r'"clGetSupportedImageFormats".*\n(?:.*:site: .*\n)*'
                         r".*:returned: .* result = (\w+)", events)
    assert int(result, 16) == int(trace.result.stdout) > 0
    assert trace.check()["complete"]
