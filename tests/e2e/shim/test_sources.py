"""The trace gets a kernel's source: with headers that macros name, and behind cached binaries."""
import shutil

import pytest

from conftest import execute

STORE = "kernel void k(global int *p) { p[0] = 1; }\n"
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}


@pytest.fixture(scope="module")
def driver_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("pocl")


@pytest.fixture
def environment(tmp_path, driver_cache):
    return {"XDG_CACHE_HOME": str(tmp_path / "cache"), "POCL_CACHE_DIR": str(driver_cache)}


@pytest.fixture
def steps(compile_program, record, tmp_path, environment):
    """steps(*steps) records binaries.c in a folder whose k.cl includes its kernel from k.h."""
    (tmp_path / "k.cl").write_text('#include "k.h"\n')
    (tmp_path / "k.h").write_text(f"#ifdef SECOND\n{STORE}#else\n{STORE}#endif\n")
    return lambda *words, env=None: record(compile_program("binaries.c"), *words, cwd=tmp_path,
                                           env={**environment, **(env or {})})


def line_of_store(trace):
    report = trace.check()
    assert report["unanalyzed_launches"] == 0, report["caveats"]
    finding, = trace.findings()
    assert finding["rule"] == "kernel-writes-read-only"
    return finding["kernel"]["line"]


def why_unanalyzed(trace):
    report = trace.check()
    assert (report["unanalyzed_launches"], trace.findings()) == (1, [])
    return report["caveats"][0]


def test_each_binary_brings_its_own_source_into_a_later_trace(steps, tmp_path):
    made = steps("source=k.cl", "build=-DSECOND", "save=a", "source=k.cl", "build", "save=b")
    assert made.result.stdout == "errno stays\n" * 2
    (tmp_path / "k.h").write_text("#error changed since\n")
    traces = [steps(f"load={name}", "build", "run=k") for name in "ab"]
    shutil.rmtree(tmp_path / "cache")
    assert [line_of_store(trace) for trace in traces] == [2, 4]


@pytest.mark.parametrize("runs", [
    ["source=k.cl compile=-DSECOND link save=a", "load=a build run=k"],
    ["source=k.cl compile=-DSECOND save=a", "load=a link run=k"],
    ["source=k.cl build=-DSECOND save=a", "load=a build run=k save=b", "load=b build run=k"],
    ["source=k.cl build=-DSECOND borrow=k save=a", "load=a build run=k"],
    ["source=k.cl build=-DSECOND borrow=k run=k"],
], ids=["linked", "linked later", "fetched again", "through a kernel", "kernel through a kernel"])
def test_other_ways_to_a_binary(steps, runs):
    traces = [steps(*run.split()) for run in runs]
    assert line_of_store(traces[-1]) == 2


def test_a_binary_may_be_padded_with_zeros(steps, tmp_path):
    steps("source=k.cl", "build=-DSECOND", "save=a")
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes() + bytes(16))
    assert line_of_store(steps("load=a", "build", "run=k")) == 2


def test_binaries_of_several_devices_must_share_their_source(steps, tmp_path):
    steps("source=k.cl", "build=-DSECOND", "save=a", "source=k.cl", "build", "save=b",
          env=TWO_DEVICES)
    assert line_of_store(steps("load=a", "build", "run=k", env=TWO_DEVICES)) == 2
    shutil.copy(tmp_path / "b.1", tmp_path / "a.1")
    assert "as a binary" in why_unanalyzed(steps("load=a", "build", "run=k", env=TWO_DEVICES))


def test_a_program_whose_devices_have_other_options_is_not_guessed(steps):
    same = steps("source=k.cl", "build=-DSECOND", "first=-DSECOND", "run=k", env=TWO_DEVICES)
    assert line_of_store(same) == 2
    other = steps("source=k.cl", "build", "first=-DSECOND", "run=k", env=TWO_DEVICES)
    assert "differs between its devices" in why_unanalyzed(other)


def test_a_binary_of_an_unrecorded_run_is_told_the_cure(steps, compile_program, tmp_path,
                                                        environment):
    execute(compile_program("binaries.c"), "source=k.cl", "build", "save=a", cwd=tmp_path,
            env=environment)
    assert "empty the program's cache" in why_unanalyzed(steps("load=a", "build", "run=k"))


def test_without_a_cache_folder_a_process_knows_its_own_binaries(steps, tmp_path):
    trace = steps("source=k.cl", "build", "save=a", "load=a", "build", "run=k",
                  env={"XDG_CACHE_HOME": str(tmp_path / "k.cl")})
    assert (line_of_store(trace), trace.result.stdout) == (4, "errno stays\n")


def test_caches_that_have_a_switch_are_off(record):
    paths = ["CLBLAS_CACHE_PATH", "CLFFT_CACHE_PATH", "VIENNACL_CACHE_PATH"]
    lines = record("env", env=dict.fromkeys(paths, "/cache")).result.stdout.splitlines()
    assert {"PYOPENCL_NO_CACHE=1", "OPENCV_OPENCL_CACHE_ENABLE=0"} <= set(lines)
    assert [line for line in lines if line.split("=")[0] in paths] == []


@pytest.mark.parametrize("source, options", [
    ("#include NAME\n", "-DNAME=<v2/k.h> -I lib"),
    ("#ifdef OLD\n#define NAME \"k.h\"\n#else\n#define NAME \"lib/v2/k.h\"\n#endif\n"
     "#include NAME\n", ""),
    ("#include \"lib/names.h\"\n#include VERSIONED(VERSION)\n", "-D VERSION=2"),
    ("#define FIRST \"lib/names.h\"\n#include FIRST\n# /* */ include \\\n VERSIONED(2) // k\n", ""),
    ("#if __has_include(<names.h>)\n#include <v2//k.h>\n#endif\n", "-Ilib"),
    ("#include \"link/../v2/k.h\"\n", ""),
    ("#include \"lib/names.h\"\n#include VERSIONED(__ENDIAN_LITTLE__)\n", ""),
    ("#include \"lib/names.h\"\n#include VERSIONED(__OPENCL_C_VERSION__)\n", "-cl-std=CL1.2"),
], ids=["option", "conditional", "pasted", "in turn", "tested", "linked", "standard", "version"])
def test_a_header_is_recorded_however_it_is_named(steps, tmp_path, source, options):
    (tmp_path / "lib/v2").mkdir(parents=True)
    for link in "link", "lib/v1", "lib/v120":
        (tmp_path / link).symlink_to(tmp_path / "lib/v2")
    (tmp_path / "lib/v2/k.h").write_text("\n" * 6 + STORE)
    (tmp_path / "lib/names.h").write_text(
        "#define S(x) #x\n#define PATH(n) S(lib/v##n/k.h)\n#define VERSIONED(n) PATH(n)\n")
    (tmp_path / "k.cl").write_text(source)
    trace = steps("source=k.cl", f"build={options}", "run=k")
    shutil.rmtree(tmp_path / "lib")
    assert line_of_store(trace) == 7


@pytest.mark.parametrize("name, value", [("shuffle", "1"), ("rotate", "rotate(p[1], 3)")])
def test_a_kernel_may_have_the_name_of_a_builtin(steps, tmp_path, name, value):
    (tmp_path / "k.cl").write_text(f"kernel void {name}(global int *p) {{\np[0] = {value}; }}")
    assert line_of_store(steps("source=k.cl", "build", f"run=_cl_{name}")) == 2
