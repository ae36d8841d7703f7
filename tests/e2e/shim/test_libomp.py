"""Programs on GCC's libgomp, and `--libomp`."""
import pytest

MESSAGE = "uses GCC's libgomp, which has no OMPT"


@pytest.fixture(scope="module")
def gcc(compile_program):
    return lambda *flags: compile_program("gomp_scenes.c", "-fopenmp", *flags, libraries=())


@pytest.fixture(scope="module")
def caller(compile_program, gcc):
    """A program that leaves OpenMP to a library."""
    return lambda *flags, inner=(): compile_program(
        "gomp_scenes.c", "-DCALLER", *flags,
        libraries=(gcc("-shared", "-fPIC", *inner), "-lOpenCL"))


def test_libgomp_is_named(gcc, caller, record):
    for program in gcc(), caller():
        result = record(program).result
        assert result.stdout == "10\n"
        assert result.stderr.count(MESSAGE) == 1 and "--libomp" in result.stderr


def test_an_opencl_programs_libraries_are_not_remarked_on(caller, record):
    assert record(caller("-DOPENCL")).result.stderr == ""


def test_libomp_stands_in(gcc, caller, record):
    for program in gcc(), caller():
        trace = record(program, options=["--libomp"])
        assert (trace.result.stdout, trace.result.stderr) == ("10\n", "")
        assert trace.text("--calls").count("flags=explicit") == 4


def test_what_is_not_safe_is_refused(gcc, caller, ldchecker, tmp_path):
    for command, env, cause in [
            ([gcc("-DTARGET")], {}, "calls GOMP_target_ext"),
            ([gcc("-DSCAN")], {}, "calls GOMP_loop_start"),
            ([caller(inner=["-DALLOCATOR"])], {}, "@OMP_5.0.1, which LLVM's libomp does not"),
            ([gcc()], {"OMP_PROC_BIND": "true"}, "not safe with OMP_PROC_BIND"),
            (["env", gcc()], {}, "name the OpenMP program itself")]:
        result = ldchecker("run", "--libomp", "-o", tmp_path / "trace", "--", *command, env=env)
        assert (result.returncode, result.stdout) == (125, "")
        assert cause in result.stderr
        assert not (tmp_path / "trace").exists()
    assert ldchecker("run", "--libomp", "--", tmp_path / "absent").returncode == 127
