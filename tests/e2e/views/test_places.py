"""Where a call was made, if a library made it: functions, short stacks and debuginfod."""
import functools
import http.server
import re
import shutil
import threading

import pytest
from conftest import execute, program_path

SOURCE = "engine.cpp"
PYTHON = "/usr/bin/python3"
STEP = "engine::Integrator::step"


def line_of(mark):
    lines = program_path(SOURCE).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if mark in line)


@pytest.fixture(scope="module")
def unstripped(compile_program):
    return compile_program(SOURCE, "-DLIBRARY", "-shared", "-fPIC",
                           libraries=("-lOpenCL", "-lstdc++"))


@pytest.fixture(scope="module")
def library(unstripped, tmp_path_factory):
    stripped = tmp_path_factory.mktemp("library") / "libengine.so.8.1"
    assert execute("strip", unstripped, "-o", stripped).returncode == 0
    return stripped


@pytest.fixture(scope="module")
def program(compile_program, library):
    return lambda debug: compile_program(SOURCE, debug, libraries=(str(library), "-lstdc++"))


@pytest.fixture(scope="module")
def without_lines(program, record):
    return record(program("-g0"))


def test_each_launch_of_a_library_has_the_programs_line(program, record, ldchecker, library):
    trace = record(program("-g"))
    assert [each["host"]["line"] for each in trace.launches()] == [
        *[line_of("// sound")] * 3, line_of("// faulty")]
    text = ldchecker("check", trace.path).stdout
    assert text.startswith(f"{SOURCE}:{line_of('// faulty')}: error: ")
    assert (f"  through {library}\n    in {STEP}\n"
            f"  {SOURCE}:{line_of('// outer')}: called from here\n") in text


def test_functions_stand_in_for_lines(without_lines, ldchecker):
    text = re.sub(r"\+0x\w+", "", ldchecker("check", without_lines.path).stdout)
    stack = [f"libengine.so.8.1 ({STEP}): called from here", "engine (simulate): called from here",
             "engine (main): called from here"]
    assert text.startswith(f"libengine.so.8.1 (under {STEP}): error: ")
    assert [line.strip() for line in text.splitlines()[2:5]] == stack
    finding, = without_lines.findings()
    assert [frame["name"] for frame in finding["backtrace"][:4]] == [None, STEP, "simulate", "main"]

    shown = re.sub(r"\+0x\w+", "", without_lines.text())
    assert shown.count(f"(under {STEP})\n") == 4 and shown.count(stack[-1]) == 1
    assert all(each["site"].endswith(f"(under {STEP})") for each in without_lines.launches())


def write_script(folder, library):
    """A script that reaches the library through a package of its own, and that through ctypes."""
    package = folder / "python3.99/site-packages/engine"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(
        f"import ctypes\nlibrary = ctypes.CDLL({str(library)!r})\n"
        "def step(items):\n    library.engine_step(ctypes.c_size_t(items))\n")
    script = folder / "run\N{GREEK SMALL LETTER PI}.py"
    script.write_text("import engine\ndef simulate():\n    engine.step(4)\n    engine.step(5)\n"
                      "simulate()\nengine.step(0)\n")
    return script, {"PYTHONPATH": str(package.parent)}


def test_any_binding_leads_to_the_scripts_line(library, record, ldchecker, tmp_path):
    script, environment = write_script(tmp_path, library)
    trace = record(PYTHON, script, env=environment)
    assert [each["host"] for each in trace.launches()] == [
        {"file": str(script), "line": line} for line in (3, 4)]
    text = ldchecker("check", trace.path).stdout
    assert text.startswith(f"{script}:4: error: ") and f"    in {STEP}\n" in text
    assert f"engine_step\n    in step (__init__.py:4)\n  {script}:5: called from here\n" in text


def test_a_thread_without_the_interpreters_lock_has_its_line(library, record, tmp_path):
    script, environment = write_script(tmp_path, library)
    script.write_text("import engine, threading\ndef serve():\n    engine.step(3)\n"
                      "worker = threading.Thread(target=serve)\nworker.start(), worker.join()\n")
    launches = record(PYTHON, script, env=environment).launches()
    assert [each["host"]["line"] for each in launches] == [3]


def test_a_package_on_pyopencl_leads_to_the_scripts_line(record, ldchecker, tmp_path):
    package = tmp_path / "env-1.2/site-packages/blurring"
    package.mkdir(parents=True)
    shutil.copy(program_path("blur.py"), package / "filters.py")
    script = tmp_path / "user.py"
    script.write_text("\nfrom blurring import filters\n")
    trace = record(PYTHON, script, 1, env={"PYTHONPATH": str(package.parent)})
    assert [each["host"] for each in trace.findings()] == [{"file": str(script), "line": 2}] * 2
    # The kernel is a string in that file.
    kernel = trace.findings()[0]["kernel"]
    assert (kernel["file"], kernel["line"], kernel["recorded_line"]) == (
        str(package / "filters.py"), 12, 5)

    lines = ldchecker("check", trace.path, "--gen-suppressions").stdout
    assert lines.splitlines()[1:] == [
        "rule:kernel-out-of-bounds kernel:blur file:blurring/filters.py function:<module>"]
    assert str(tmp_path) not in lines
    # The second is what release 1.0 wrote.
    for text in lines, f"kernel:blur file:{package}/filters.py function:<module>":
        (tmp_path / "known").write_text(text)
        assert ldchecker("check", trace.path, "--suppress", tmp_path / "known").returncode == 0


def test_suppressions_outlive_an_upgrade(without_lines, compile_program, library, record, ldchecker,
                                         tmp_path):
    lines = ldchecker("check", without_lines.path, "--gen-suppressions").stdout
    assert "library:libengine.so*\n" in lines and "8.1" not in lines
    (tmp_path / "known").write_text(lines)
    newer = shutil.copy(library, tmp_path / "libengine.so.9")
    trace = record(compile_program(SOURCE, "-g0", libraries=(str(newer), "-lstdc++")))
    assert trace.findings() and trace.check("--suppress", tmp_path / "known")["findings"] == []


@pytest.fixture
def server(unstripped, tmp_path):
    """A debuginfod on loopback that has the library: its variables, and the paths asked of it."""
    build_id = re.search(r"Build ID: (\w+)", execute("readelf", "-n", unstripped).stdout)[1]
    folder = tmp_path / "served/buildid" / build_id
    folder.mkdir(parents=True)
    shutil.copy(unstripped, folder / "debuginfo")
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{running.server_port}", "no_proxy": "*",
               "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}, asked
        running.shutdown()


def test_debuginfod_is_asked_only_under_its_option(program, ldchecker, server, tmp_path):
    environment, asked = server
    trace, place = tmp_path / "trace", f"{SOURCE}:{line_of('clEnqueueNDRangeKernel')}: error: "
    assert f"(under {STEP})" in ldchecker("run", "-o", trace, program("-g0"),
                                          env=environment).stderr
    assert (ldchecker("show", trace, env=environment).returncode, asked) == (0, [])
    assert ldchecker("check", "--debuginfod", trace, env=environment).stdout.startswith(place)
    assert asked


def test_lines_from_debuginfod_are_stored_with_the_trace(program, record, server):
    trace = record(program("-g0"), options=["--debuginfod"], env=server[0])
    assert trace.findings()[0]["host"] == {"file": SOURCE,
                                           "line": line_of("clEnqueueNDRangeKernel")}


def test_a_served_file_of_another_build_is_not_used(without_lines, program, ldchecker, server,
                                                    tmp_path):
    shutil.copy(program("-g"), next(tmp_path.glob("served/buildid/*/debuginfo")))
    result = ldchecker("check", "--debuginfod", without_lines.path, env=server[0])
    assert result.stdout.startswith("libengine.so.8.1+0x") and server[1]


def test_debuginfod_needs_a_server(without_lines, ldchecker):
    result = ldchecker("check", "--debuginfod", without_lines.path, env={"DEBUGINFOD_URLS": ""})
    assert result.returncode == 2 and "DEBUGINFOD_URLS" in result.stderr
