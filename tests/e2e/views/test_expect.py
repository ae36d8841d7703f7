"""`expect` on an OpenCL and an OpenMP trace, and marks."""
import shutil

import pytest
from conftest import PROGRAMS, ROOT, execute
from llvm import CLANG

INCLUDE = f"-I{ROOT / 'include'}"

# For each form: lines that pass, lines that fail, and what the failure says. ";" ends a line.
OPENCL = {
    "order": ("clEnqueueWriteBuffer; clEnqueueReadBuffer",
              "clEnqueueReadBuffer; clEnqueueWriteBuffer", "nearest, but too early: ["),
    "any order": ("any order {; clEnqueueReadBuffer; clEnqueueWriteBuffer; }",
                  "any order {; clEnqueueReadBuffer; clEnqueueReadBuffer; }", ":3: error: no"),
    "never": ("never clEnqueueCopyBuffer", "never clEnqueueRead*", "first: ["),
    "count": ("exactly 3 clEnqueueNDRangeKernel; at least 2 clCreateBuffer; at most 1 clSet*",
              "at most 2 clEnqueueNDRangeKernel", "found 3"),
    "fields": ("clEnqueue*(kernel 'b*', global=[*]) = 0 at marked_launches.c:*",
               "clEnqueueNDRangeKernel(global=[17])", "global=[16]) = 0"),
    "group": ("clCreateBuffer() = $b; clEnqueueWriteBuffer(to=$b) = $e; clEnqueueRead*(after=[$e])",
              "clEnqueueWriteBuffer(to=$b); never clReleaseMemObject($b)", "with $b = buffer #1"),
    "sync": ("clSetKernelArg; never clEnqueueND*; sync ready; exactly 3 clEnqueueND*; sync done",
             "clEnqueueReadBuffer; sync ready", "nearest, but after the sync point"),
}
OPENMP = {
    "order": ("task_create; work_begin(kind=loop_dynamic)",
              "work_begin(kind=loop_dynamic); task_create", "nearest, but too early: ["),
    "any order": ("any order {; dispatch(start=7); task_create; dispatch(start=0); }",
                  "any order {; dispatch(start=7); dispatch(start=7); }", ":3: error: no"),
    "never": ("never task_create(flags=*untied*)", "never task_depend(type=in)", "first: ["),
    "count": ("exactly 3 task_create; at least 2 dispatch; at most 2 parallel_begin",
              "at least 4 task_create", "found 3"),
    "fields": ("work_*(count=8, kind=loop_*)", "work_begin(kind=loop_dynamic, count=9)",
               "count=8)"),
    "group": ("task_depend(type=*out, variable=$v); task_depend(type=in, variable=$v)",
              "task_create(task=$t); task_depend(task=$t, type=in); task_depend(task=$t)",
              ":3: error: no event"),
    "sync": ("sync start; exactly 3 task_schedule(status=complete); sync tasks done; dispatch",
             "dispatch; sync tasks done", "nearest, but after the sync point"),
}


@pytest.fixture(scope="module")
def launches(compile_program):
    return compile_program("marked_launches.c", f"-I{ROOT}")


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    program = tmp_path_factory.mktemp("tasks") / "marked_tasks"
    result = execute(CLANG, "-g", "-fopenmp", f"-I{ROOT}", "marked_tasks.c", "-o", program,
                     cwd=PROGRAMS / "openmp")
    assert result.returncode == 0, result.stderr
    return program


@pytest.fixture(scope="module")
def traces(launches, tasks, record):
    return {"opencl": record(launches), "openmp": record(tasks, env={"OMP_NUM_THREADS": "2"})}


@pytest.fixture
def expect(ldchecker, tmp_path):
    def hold(trace, text):
        (tmp_path / "file").write_text(text)
        return ldchecker("expect", getattr(trace, "path", trace), "file", cwd=tmp_path)
    return hold


@pytest.mark.parametrize("form", OPENCL)
@pytest.mark.parametrize("interface, forms", [("opencl", OPENCL), ("openmp", OPENMP)])
def test_each_form_passes_and_fails(traces, expect, interface, forms, form):
    passing, failing, words = forms[form]
    result = expect(traces[interface], passing.replace(";", "\n"))
    assert result.returncode == 0, result.stdout + result.stderr
    result = expect(traces[interface], failing.replace(";", "\n"))
    assert result.returncode == 1 and words in result.stdout, result.stdout + result.stderr


def test_pasted_calls_pass(traces, expect):
    for trace in traces.values():
        text = trace.text("--calls")
        count = len(text.splitlines())
        assert expect(trace, text).stdout == f"ldchecker: {count} of {count} expectations met\n"
    assert r'ldchecker_mark("odd \x22name\x22, #1\x0a")' in text and ") = " not in text


def test_a_generated_file_passes_on_another_run(traces, launches, tasks, record, ldchecker, expect):
    def generate(trace):
        text = ldchecker("expect", trace.path, "--generate").stdout
        assert expect(trace, text).returncode == 0
        return text

    timed, threaded = record(launches, options=["--timing"]), record(launches, 2)
    assert expect(timed, generate(traces["opencl"])).returncode == 0
    assert expect(timed, traces["opencl"].text("--calls")).returncode == 0
    assert expect(traces["opencl"], generate(timed)).returncode == 0
    assert expect(record(launches, 2, options=["--timing"]), generate(threaded)).returncode == 0
    write, = (call for call in timed.show("--calls") if call["function"] == "clEnqueueWriteBuffer")
    assert write["result"].count("0x") == 1
    counts = generate(threaded)
    assert "exactly 9 clEnqueueNDRangeKernel(kernel 'bump')\n" in counts
    assert expect(timed, counts).returncode == 1
    counts = generate(traces["openmp"])
    assert "exactly 3 task_create()\n" in counts
    for threads in "13":
        assert expect(record(tasks, env={"OMP_NUM_THREADS": threads}), counts).returncode == 0


def test_an_incomplete_trace_is_not_passed_in_silence(traces, ldchecker, expect, tmp_path):
    copy = shutil.copytree(traces["opencl"].path, tmp_path / "copy")
    (copy / "ldchecker.json").write_text('{"closed": false}')
    assert "file:1: not checked" in expect(copy, "never clFlush").stdout
    assert expect(copy, "clFlush").returncode == 2
    assert expect(copy, "strict\nnever clFlush").returncode == 2
    assert expect(copy, ldchecker("show", "--calls", copy).stdout).returncode == 0


@pytest.mark.parametrize("line, meant", [
    ("never * = CL_OUT_OF_RESORCES", "CL_OUT_OF_RESOURCES"),
    ("at most 1 clCreateBuffer(flags=*cl_mem_write_only*)", "CL_MEM_WRITE_ONLY"),
    ("never * = cudaErrorIlegalAddress", "cudaErrorIllegalAddress"),
    ("never task_depend(type=mutexinuotset)", "mutexinoutset"),
    ("never clEnqueueCopyBuffer(blokcing)", "blocking")])
def test_a_misspelled_value_does_not_pass(traces, expect, line, meant):
    result = expect(traces["opencl"], f"never clFlush = {meant}\n{line}")
    assert (result.returncode, result.stdout) == (2, "")
    assert "file:2: no event can have" in result.stderr and f"mean '{meant}'?" in result.stderr


def test_bad_input_is_an_error(traces, ldchecker, expect):
    trace = traces["opencl"]
    result = expect(trace, "# fine\nclFinish(\n")
    assert (result.returncode, result.stdout) == (2, "")
    assert "file:2: a bracket" in result.stderr
    for arguments in [], ["absent"], ["/dev/zero"], ["file", "--generate"]:
        assert ldchecker("expect", trace.path, *arguments).returncode == 2


@pytest.mark.parametrize("compiler", [["cc", "-std=c89", "-fno-pic", "-no-pie"],
                                      [CLANG, "-xc++", "-O2"]])
def test_the_header_needs_no_library(record, tmp_path, compiler):
    (tmp_path / "a.c").write_text('#include <ldchecker.h>\nint main(void) {\nint n = 0;\n'
                                  'ldchecker_mark(&"here"[n++]);\nreturn n - 1; }\n')
    result = execute(*compiler, "-g", "-Wall", "-Wextra", "-pedantic", "-Werror", INCLUDE, "a.c",
                     cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert execute(tmp_path / "a.out").returncode == 0
    line, = record(tmp_path / "a.out").text("--calls").splitlines()
    assert 'ldchecker_mark("here")' in line and line.endswith("a.c:4")
