"""What a library keeps or tries is a note. What grows, or is the program's doing, is not."""
import textwrap

import pytest
from conftest import execute, program_path
from llvm import CLANG, OFFLOAD

SOURCE = "library_scenes.c"
PYTHON = "/usr/bin/python3"
LEAK, ERROR, BUILD = "leak", "api-error", "build-failure"


def levels(trace):
    return sorted({(finding["rule"], finding["severity"]) for finding in trace.check()["findings"]
                   if finding["rule"] in (LEAK, ERROR, BUILD)})


@pytest.fixture(scope="module")
def program(compile_program):
    def build(library_debug="-g0", *flags):
        library = compile_program(SOURCE, "-DLIBRARY", "-shared", "-fPIC", library_debug)
        named = library.with_name("libscenes.so.1")
        if not named.exists():
            named.hardlink_to(library)
        return compile_program(SOURCE, "-D_GNU_SOURCE", *flags, libraries=(str(named), "-lOpenCL"))

    return build


@pytest.mark.parametrize("scene, rounds, rule, level", [
    ("pool", 40, LEAK, "note"),
    ("cache_of_kernels", 10, LEAK, "note"),
    ("cache_of_binaries", 10, LEAK, "note"),
    ("stock_of_queues", 1, LEAK, "note"),
    ("retained_context", 1, LEAK, "note"),
    ("staging_buffer", 1, LEAK, "note"),
    ("staging_buffer", 20, LEAK, "warning"),
    ("lost_buffers", 2, LEAK, "note"),
    ("lost_buffers", 10, LEAK, "warning"),
    ("lost_buffers_of_all_sizes", 20, LEAK, "note"),
    ("lost_buffers_of_all_sizes", 50, LEAK, "warning"),
    ("buffers_lost_early", 1, LEAK, "warning"),
    ("lost_queues", 50, LEAK, "warning"),
    ("queues_lost_early", 1, LEAK, "warning"),
    ("lost_contexts", 10, LEAK, "warning"),
    ("lost_sources", 100, LEAK, "note"),
    ("lost_sources", 200, LEAK, "warning"),
    ("lost_kernels", 10, LEAK, "warning"),
    ("lost_programs", 10, LEAK, "warning"),
    ("lost_events", 1, LEAK, "note"),
    ("lost_events", 5, LEAK, "warning"),
    ("build_with_fallback", 1, BUILD, "note"),
    ("tried_build", 1, BUILD, "note"),
    ("second_build", 1, BUILD, "note"),
    ("tried_allocation", 1, ERROR, "note"),
    ("tried_launch", 1, ERROR, "note"),
    ("other_kernel", 1, ERROR, "note"),
    ("smaller_allocation", 1, ERROR, "note"),
    ("smaller_allocation", 10, ERROR, "warning"),
    ("smaller_group", 1, ERROR, "note"),
    ("ignored_launch", 1, ERROR, "warning"),
    ("probe_and_crash", 1, ERROR, "warning")])
def test_a_library(program, record, scene, rounds, rule, level):
    trace = record(program(), scene, rounds, status=None)
    assert (trace.result.returncode == 0) == (scene != "probe_and_crash")
    assert levels(trace) == [(rule, level)]


@pytest.mark.parametrize("scene", ["ignored_build", "abandoned_build"])
def test_other_work_does_not_make_up_for_a_failed_build(program, record, scene):
    assert record(program(), scene, 1).rules() == [BUILD]


def test_a_few_in_each_of_many_processes_do_not_add_up(ldchecker, program, record):
    loop = 'for i in 1 2 3 4; do "$0" lost_buffers 3; "$0" smaller_group 3; done'
    trace = record("sh", "-c", loop, program())
    assert levels(trace) == [(ERROR, "note"), (LEAK, "note")]
    assert ldchecker("check", trace.path).returncode == 0


@pytest.mark.parametrize("scene", ["own", "binding"])
@pytest.mark.parametrize("flags", [(), ("-s",)])
def test_the_programs_calls_stay_warnings(program, record, scene, flags):
    assert levels(record(program("-g0", *flags), scene, 1)) == [(ERROR, "warning"),
                                                                (LEAK, "warning")]


def test_a_shared_object_with_source_lines_is_the_programs_own(program, record):
    assert levels(record(program("-g"), "lost_buffers", 1)) == [(LEAK, "warning")]


@pytest.mark.parametrize("folder, level", [
    ("site-packages", "note"), ("dist-packages", "note"), ("project", "warning"),
    ("ros-packages", "warning")])
def test_a_python_package_is_a_library_once_it_is_installed(record, tmp_path, folder, level):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "solver.py").write_text(textwrap.dedent("""
        import ctypes
        import pyopencl as cl
        context = cl.create_some_context(interactive=False)
        try:
            cl.Program(context, "no kernel").build()
        except cl.Error:
            table = cl.Buffer(context, 0, 64)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(table))
        """))
    trace = record(PYTHON, "-c", "import solver", cwd=tmp_path / folder)
    assert levels(trace) == [(BUILD, "note" if level == "note" else "error"), (LEAK, level)]


def test_a_script_owns_what_it_makes_through_ctypes(record):
    trace = record(PYTHON, "-c", textwrap.dedent("""
        from ctypes import CDLL, byref, c_void_p
        cl, platform, device = CDLL("libOpenCL.so.1"), c_void_p(), c_void_p()
        cl.clGetPlatformIDs(1, byref(platform), None)
        cl.clGetDeviceIDs(platform, 1, 1, byref(device), None)
        cl.clCreateContext.restype = c_void_p
        context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
        cl.clCreateUserEvent(context, None)
        """))
    assert levels(trace) == [(LEAK, "warning")]


@pytest.mark.parametrize("debug, level", [("-g0", "note"), ("-g", "warning")])
def test_an_openmp_library(compile_program, record, tmp_path, debug, level):
    library = tmp_path / "libtable.so"
    built = execute(CLANG, debug, "-fopenmp", *OFFLOAD, "-shared", "-fPIC",
                    program_path("offload_library.c"), "-o", library)
    assert built.returncode == 0, built.stderr
    trace = record(compile_program("offload_opener.c", libraries=()), library)
    assert levels(trace) == [(LEAK, level)]
