"""Cancellation, timers, errno, sanitizers and an early exit: the program acts as it does bare."""
import shutil

import pytest

from conftest import THE_FAULT, execute, program_path
from skips import skip_for_package


def assert_recorded_whole(trace):
    assert (trace.check()["complete"], trace.rules()) == (True, [THE_FAULT])


@pytest.fixture(scope="module")
def with_slow_fills(compile_program):
    slow = compile_program("slow.c", "-shared", "-fPIC", "-D_GNU_SOURCE", libraries=())
    return compile_program("hazards.c", "-D_GNU_SOURCE", libraries=(slow, "-lOpenCL"))


@pytest.mark.parametrize("scene", ["cancelled_between_calls", "keeps_errno"])
@pytest.mark.parametrize("options", [[], ["--guard", "--timing"]])
def test_a_scene_that_checks_itself(record, hazards, scene, options):
    assert execute(hazards, scene, "faulty").returncode == 0
    assert_recorded_whole(record(hazards, scene, "faulty", options=options))


def test_the_clean_up_of_a_thread_cancelled_in_the_driver_is_recorded(record, with_slow_fills):
    assert_recorded_whole(record(with_slow_fills, "cancelled_in_the_driver", "faulty"))


def test_a_second_thread_on_a_queue_leaves_no_stale_sample(record, with_slow_fills):
    trace = record(with_slow_fills, "second_thread_joins", "faulty")
    assert_recorded_whole(trace)
    assert trace.launches()[2]["args"][0]["before"][0] == "nan"


@pytest.mark.parametrize("scene", ["last_launch"] * 5 + ["keeps_errno"])
def test_a_fast_timer_loses_no_event(record, hazards, scene):
    # PoCL's linker would be interrupted too.
    assert execute(hazards, scene, "faulty").returncode == 0
    assert_recorded_whole(record(hazards, scene, "faulty", env={"FAST_TIMER": "1"}))


@pytest.mark.parametrize("scene", ["exits_at_once", "exits_after_releasing"] * 3)
def test_an_exit_while_the_driver_compiles(record, hazards, tmp_path, scene):
    trace = record(hazards, scene, "faulty", env={"POCL_CACHE_DIR": str(tmp_path)})
    assert trace.check()["complete"] and THE_FAULT in trace.rules()
    assert list(tmp_path.rglob("k.so")), "the driver was not let finish"


def test_an_exit_gives_no_read_the_time_to_land(record, hazards, tmp_path):
    trace = record(hazards, "exits_before_a_read", "faulty", env={"POCL_CACHE_DIR": str(tmp_path)})
    assert_recorded_whole(trace)


@pytest.mark.parametrize("scene", ["quits_among_threads", "execs_among_threads"] * 3)
def test_an_end_among_busy_threads_loses_nothing(record, hazards, scene):
    assert_recorded_whole(record(hazards, scene, "faulty"))


def test_an_exit_from_a_handler_that_interrupts_an_event(record, hazards):
    for _ in range(5):
        assert THE_FAULT in record(hazards, "exits_in_a_handler", "faulty").rules()


def test_the_process_ends_with_its_last_thread(record, hazards):
    trace = record(hazards, env={"MAIN_LEAVES": "1"})
    assert (trace.result.stdout, trace.check()["complete"]) == ("last\n", True)


def test_an_exit_does_not_wait_for_an_endless_kernel(record, hazards):
    assert record(hazards, "exits_beside_an_endless_kernel", "mended").check()["complete"]


@pytest.mark.parametrize("scene, options, status", [
    ("three_threads", [], 0), ("three_threads", ["--sample", "all", "--timing"], 0),
    ("data_race", [], 66)])
def test_thread_sanitizer_finds_what_it_finds_bare(record, compile_program, scene, options, status):
    program = compile_program("hazards.c", "-D_GNU_SOURCE", "-fsanitize=thread")
    bare = execute(program, scene, "mended")
    if "unexpected memory mapping" in bare.stderr:
        pytest.skip("this kernel's addresses are too random for ThreadSanitizer")
    assert bare.returncode == status, bare.stderr
    trace = record(program, scene, "mended", options=options, status=status)
    assert trace.result.stderr.count("WARNING") == bare.stderr.count("WARNING")
    assert trace.check()["complete"]


@pytest.mark.parametrize("python", ["/usr/bin/python3", "python3.14t"])
def test_pythons_threads_do_not_deadlock(record, compile_program, tmp_path, python):
    if not shutil.which(python):
        # Debian has no such package, and CI takes it from conda-forge where it can.
        (skip_for_package if shutil.which("micromamba") else pytest.skip)(python)
    (tmp_path / "pyopencl").mkdir()
    library = shutil.copy(compile_program("asker.c", "-shared", "-fPIC"),
                          tmp_path / "pyopencl/_cl.so")
    trace = record(python, program_path("busy_threads.py"), library)
    assert trace.result.stdout == "done True\n"
    calls = [item for item in trace.show("--calls") if item["type"] == "call"]
    assert [call["host"] for call in calls] == [{"file": "generated.py", "line": 1}] * 6000


def test_findings_name_the_library_that_was_loaded_at_the_time(record, compile_program):
    def plugin(name, flags):
        return compile_program("plugin.c", "-shared", "-fPIC", f'-DNAME="{name}"',
                               f"-DFLAGS={flags}")

    trace = record(compile_program("plugin_host.c"), plugin("a.c", "CL_MEM_READ_WRITE"),
                   plugin("b.c", "CL_MEM_READ_ONLY"))
    first, second = trace.result.stdout.split()
    assert first == second
    assert [(finding["rule"], finding["host"]["file"][-3:], finding["host"]["line"])
            for finding in trace.check()["findings"] if finding["rule"] != "leak"] == [
        ("api-error", "a.c", 200), (THE_FAULT, "b.c", 100), ("api-error", "b.c", 200)]
