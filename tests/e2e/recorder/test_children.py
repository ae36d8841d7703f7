"""Every process that makes a call is followed, or else counted."""
import json
import os
import shutil
import subprocess

import pytest

from conftest import HANG_SECONDS, THE_FAULT, Trace, execute
from test_record import needs_namespaces

PYTHON = "/usr/bin/python3"


def python(statements):
    """A launcher of the words that follow it."""
    return [PYTHON, "-c",
            f"import ctypes, os, shlex, subprocess, sys; words = sys.argv[1:]; {statements}"]


def outcome(trace):
    report = trace.check()
    return trace.rules(), report["complete"], report["unrecorded_processes"]


@pytest.mark.parametrize("name", ["", ".NET TP Worker", "..", "a/b", "é" * 7])
def test_any_thread_name(record, hazards, name):
    trace = record(hazards, "last_launch", "faulty", env={"THREAD_NAME": name})
    assert outcome(trace) == ([THE_FAULT], True, 0)


@pytest.mark.parametrize("launcher", [
    ["env", "-i"],
    ["env", "-i", "sh", "-c", 'env -i "$@"', "sh"],
    ["env", "-i", "bash", "-c", '"$@"; :', "-"],
    ["env", "LD_PRELOAD=libm.so.6", "OPENCL_LAYERS="],
    ["env", "-u", "LTTNG_HOME"],
    python("os.waitpid(os.posix_spawn(words[0], words, {}), 0)"),
    python("subprocess.run(words, env={})"),
    python("os.environ.clear(); assert os.system(shlex.join(words) + '; exit 3') == 3 << 8"),
    python("os.environ.clear(); libc = ctypes.CDLL(None); libc.popen.restype = ctypes.c_void_p;"
           "libc.pclose(ctypes.c_void_p(libc.popen(shlex.join(words).encode(), b'r')))")])
def test_a_child_without_the_variables_is_followed(record, hazards, launcher):
    for_the_driver = [f"{name}={os.environ[name]}" for name in ("PATH", "XDG_CACHE_HOME")]
    trace = record(*launcher, "/usr/bin/env", *for_the_driver, hazards, "last_launch", "faulty",
                   options=["--sample-bytes", "8"])
    assert outcome(trace) == ([THE_FAULT], True, 0)
    assert trace.launches()[0]["args"][0]["before"] == [0, 0]


@pytest.mark.parametrize("command", [
    ["env", "-i", "env"], ["env", "-i", "A=1", "LD_PRELOAD=libm.so.6", "env"],
    ["env", "-i", "bash", "-c", "export; env"],
    ["env", "-i", PYTHON, "-c", "import os; print(os.environ)"]])
def test_such_a_child_lists_the_environment_that_it_was_given(record, command):
    result, bare = record(*command).result, execute(*command)
    assert (result.stdout, result.stderr) == (bare.stdout, "")


def test_a_library_bound_to_libc_alone_is_followed_there(record, compile_program):
    library = compile_program("asker.c", "-shared", "-fPIC")
    launcher = python("assert ctypes.CDLL(words[0], os.RTLD_DEEPBIND).ask()")
    assert record("env", "-i", *launcher, library).check()["calls"] == 1


def test_a_sanitized_child_with_options_of_its_own_starts(record, compile_program, tmp_path):
    source = tmp_path / "own.c"
    source.write_text('const char *__asan_default_options(void) { return ""; } int main() {}')
    program = compile_program(source, "-fsanitize=address", "-rdynamic", libraries=())
    assert record("env", "-i", program).result.stderr == ""


@pytest.fixture(scope="module")
def static(compile_program):
    return compile_program("signals.c", "-static", libraries=())


def test_children_out_of_reach_are_counted(record, hazards, static, tmp_path):
    script = f"""{static} && env -i {static} && LTTNG_HOME={tmp_path} {hazards} last_launch faulty
                 ./absent; :"""
    trace = record("sh", "-c", script, stdin=subprocess.DEVNULL)
    report = trace.check()
    # The driver's linker may be among them.
    assert report["complete"] and report["unrecorded_processes"] >= 3
    assert "processes were not recorded" in report["caveats"][0]
    assert not any("made no" in caveat for caveat in report["caveats"])


def test_the_c_librarys_own_static_tool_is_not_counted(record):
    assert not record("sh", "-c", "/sbin/ldconfig -p; :").check().get("unrecorded_processes")


def test_a_static_program_is_not_taken_for_a_quiet_one(record, static):
    assert outcome(record(static, stdin=subprocess.DEVNULL)) == ([], True, 1)


def test_the_ranks_of_other_hosts_are_counted(record):
    trace = record("env", "OMPI_COMM_WORLD_SIZE=8", "OMPI_COMM_WORLD_LOCAL_SIZE=2", "true")
    assert outcome(trace) == ([], True, 6)


@pytest.mark.parametrize("child", ["cat", "env -i cat"])
def test_a_child_that_outlives_the_program_is_counted(ldchecker, tmp_path, child):
    with subprocess.Popen([ldchecker.path, "record", "-o", tmp_path, "sh", "-c",
                           f"exec 3<&0; exec {child} <&3 &"], stdin=subprocess.PIPE) as process:
        assert process.wait(HANG_SECONDS) == 0
    assert outcome(Trace(ldchecker, tmp_path)) == ([], True, 1)


@pytest.fixture
def two_processes(record, hazards):
    trace = record("sh", "-c", '"$0" last_launch faulty; "$0" last_launch mended', hazards)
    return trace, min(trace.path.glob("ust/pid/*"), key=lambda path: int(path.name.split("-")[-3]))


def test_a_missing_folder_is_told(two_processes, ldchecker):
    trace, faulty = two_processes
    shutil.rmtree(faulty)
    assert outcome(trace) == ([], False, 0)
    assert "it lacks 1 of the 2 processes that made calls" in trace.check()["caveats"][0]
    shutil.rmtree(trace.path / "ust")
    assert outcome(trace) == ([], False, 0)
    assert "made no" not in ldchecker("check", trace.path).stdout


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_linked_folder_is_read_once(two_processes, tmp_path, depth):
    trace, faulty = two_processes
    moved = [faulty, *faulty.parents][depth]
    moved.symlink_to(shutil.move(moved, tmp_path / "elsewhere"))
    (faulty.parent / "again").symlink_to(faulty)
    (trace.path / "loop").symlink_to(trace.path)
    assert outcome(trace) == ([THE_FAULT], True, 0) and trace.check()["launches"] == 2


def test_a_folder_with_a_hidden_name_is_read(two_processes):
    trace, faulty = two_processes
    faulty.rename(faulty.with_name("." + faulty.name))
    assert outcome(trace) == ([THE_FAULT], True, 0)


@needs_namespaces("--map-root-user", "--mount")
@pytest.mark.parametrize("descriptors", [1024, 40])
def test_many_processors_and_few_descriptors(ldchecker, hazards, tmp_path, descriptors):
    (tmp_path / "possible").write_text("0-255\n")
    script = f"""mount -t tmpfs shared /dev/shm && ulimit -Sn {descriptors} &&
                 mount --bind possible /sys/devices/system/cpu/possible && exec "$@" """
    result = execute("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
                     ldchecker.path, "record", "-o", "trace", hazards, "last_launch", "faulty",
                     cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert outcome(Trace(ldchecker, tmp_path / "trace")) == ([THE_FAULT], True, 0)
    assert len(list(tmp_path.glob("trace/ust/pid/*/events_*"))) <= 16


@pytest.fixture(scope="module")
def suite(record, compile_program):
    """40 processes, two at a time."""
    return record("sh", "-c", 'for i in $(seq 20); do "$0" & "$0"; wait; done',
                  compile_program("linked.c"))


def peak_of(ldchecker, trace):
    script = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
              "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)")
    # Without Clang, which would be the largest process; and without a sanitizer's quarantine.
    result = execute(PYTHON, "-c", script, ldchecker.path, "show", trace.path, env={
        "PATH": "", "ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"})
    return int(result.stderr.split()[-1])


def test_reading_takes_room_only_for_the_processes_alive_at_once(ldchecker, record, suite,
                                                                 compile_program):
    result = execute("prlimit", "--nofile=48", ldchecker.path, "check", suite.path, "--format=json")
    report = json.loads(result.stdout)
    assert (report["complete"], report["launches"], report["unanalyzed_launches"]) == (True, 40, 0)
    one = peak_of(ldchecker, record(compile_program("linked.c")))
    assert peak_of(ldchecker, suite) < one + (60 << 10)


def test_too_little_memory_is_refused_in_plain_words(ldchecker, suite):
    if "libasan" in execute("ldd", ldchecker.path).stdout:
        pytest.skip("a sanitizer cannot start under such a limit")
    result = execute("prlimit", f"--data={20 << 20}", ldchecker.path, "check", suite.path)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("ldchecker: out of memory")


def test_only_the_first_process_gets_all_of_its_rings_at_once(record):
    script = r"""import ctypes, re
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
rings = re.findall(r"(?s)shm-ust-consumer.*?Size: +(\d+).*?Rss: +(\d+)",
                   open("/proc/self/smaps").read())
print(2 * sum(int(resident) for _, resident in rings) > sum(int(size) for size, _ in rings))"""
    trace = record("sh", "-c", '"$@"; "$@"', "sh", PYTHON, "-c", script)
    assert trace.result.stdout.split() == ["True", "False"] and trace.check()["complete"]
