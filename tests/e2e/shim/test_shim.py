"""The shim sees each call once, however the program reaches OpenCL, and changes nothing."""
from pathlib import Path

import pytest
from conftest import KILLED, execute

CALLS_OF_BUMP = 16


@pytest.fixture(scope="module")
def opener(compile_program):
    return compile_program("opener.c", libraries=())


def assert_saw_bump(trace):
    launch, = trace.launches()
    assert launch["args"][0]["after"] == [2, 3, 4, 5]
    assert launch["host"]["file"].endswith("bump.h")
    report = trace.check()
    assert (report["calls"], report["complete"]) == (CALLS_OF_BUMP, True)


def test_linked(compile_program, record):
    assert_saw_bump(record(compile_program("linked.c")))


def test_looked_up_with_dlsym(opener, record):
    assert_saw_bump(record(opener, "dlsym"))


def test_looked_up_in_a_loader_that_runs_no_layers(opener, record, tmp_path):
    # Runs after the shim's constructor, which has set the variable.
    source = tmp_path / "forget.c"
    source.write_text('#include <stdlib.h>\n__attribute__((constructor)) static void forget(void)'
                      '{ unsetenv("OPENCL_LAYERS"); }\n')
    assert execute("cc", "-shared", source, "-o", tmp_path / "forget.so").returncode == 0
    assert_saw_bump(record(opener, "dlsym", env={"LD_PRELOAD": str(tmp_path / "forget.so")}))


@pytest.mark.parametrize("binding", ["local", "deep"])
def test_loaded_late_with_a_library(opener, compile_program, record, binding):
    assert_saw_bump(record(opener, binding, compile_program("linked.c", "-shared", "-fPIC")))


def test_a_layer_of_the_programs_own_keeps_its_functions(compile_program, record):
    layer = compile_program("layer.c", "-shared", "-fPIC", libraries=())
    trace = record(compile_program("linked.c"), env={"OPENCL_LAYERS": str(layer)})
    assert trace.result.stdout == "the layer saw a build\n"
    assert_saw_bump(trace)


def test_a_wait_proves_samples_whose_events_lag(compile_program, record):
    layer = compile_program("layer.c", "-shared", "-fPIC", "-DLAGS", libraries=())
    assert_saw_bump(record(compile_program("linked.c"), env={"OPENCL_LAYERS": str(layer)}))


def test_the_layer_has_what_newer_loaders_ask_for(preload):
    layer = Path(preload).with_name("libldchecker-layer.so")
    names = execute("nm", "--dynamic", "--defined-only", "--just-symbols", layer).stdout.split()
    assert {"clGetLayerInfo", "clInitLayerWithProperties", "clDeinitLayer"} <= set(names)


def test_a_child_that_has_lost_the_preload_is_reached_by_the_layer(compile_program, record):
    launch, = record("env", "-u", "LD_PRELOAD", compile_program("linked.c")).launches()
    assert launch["args"][0]["after"] == [2, 3, 4, 5]


def test_dlsym_answers_as_it_would_without_the_shim(opener, preload):
    result = execute(opener, "probe", env={"LD_PRELOAD": preload})
    assert result.stdout == f"absent {preload}\n"


def test_without_a_session_the_program_just_runs(compile_program, preload, tmp_path):
    wave = compile_program("wave.c")
    traced = execute(wave, 3, env={"LD_PRELOAD": preload, "LTTNG_HOME": str(tmp_path)})
    assert (traced.returncode, traced.stdout, traced.stderr) == (0, execute(wave, 3).stdout, "")


def test_a_process_that_makes_no_call_does_not_load_lttng(preload):
    maps = execute("cat", "/proc/self/maps", env={"LD_PRELOAD": preload}).stdout
    assert "libldchecker-preload" in maps and "lttng" not in maps


@pytest.mark.parametrize("way, calls, processes",
                         [("fork", 111, 2), ("exec", 12, 2), ("execveat", 2, 2), ("daemon", 1, 1),
                          ("_exit", 1, 1)])
def test_each_process_ends_with_its_marker(compile_program, record, way, calls, processes):
    trace = record(compile_program("family.c"), way)
    report = trace.check()
    assert (report["calls"], report["complete"]) == (calls, True)
    assert execute("babeltrace2", trace.path).stdout.count("ldchecker:process:") == processes


def test_events_answer_for_the_launch_and_not_for_its_samples(compile_program, record):
    trace = record(compile_program("observant.c"), options=["--sample", "all"])
    assert [(launch["args"][0]["before"][1], launch["args"][0]["after"][1], launch["finished"])
            for launch in trace.launches()] == [(5, 6, True), (6, 7, True), (7, 8, True)] * 2
    assert trace.findings() == []
    # Of the many polls, only those with a new answer are in the trace.
    assert execute("babeltrace2", trace.path).stdout.count("ldchecker:polled:") <= 8


@pytest.mark.parametrize("scene", ["cancelled", "cancelled_out_of_order", "refused_behind_a_gate",
                                   "released_by_build_callback"])
def test_samples_neither_crash_nor_hang_the_program(compile_program, record, scene):
    program = compile_program("event_scenes.c")
    trace = record(program, scene, "mended", options=["--sample", "all"],
                   env={"MALLOC_PERTURB_": "165"})
    assert trace.result.stdout == execute(program, scene, "mended").stdout != ""
    assert trace.launches()[-1]["args"][0]["after"] == [1] * 8


@pytest.mark.parametrize("way, after", [("link", [4, 20]), ("cache", [4, 20]),
                                        ("clone", [4, 20]), ("svm", [23])])
def test_other_ways_to_a_launch(compile_program, record, way, after):
    trace = record(compile_program("origins.c"), way)
    assert trace.launches()[0]["args"][0]["after"] == after
    finding, = trace.findings()
    assert (finding["rule"], finding["kernel"]["line"]) == ("kernel-writes-read-only", 3)


def test_a_binary_is_said_to_be_unanalyzed(compile_program, record):
    report = record(compile_program("origins.c"), "binary").check()
    assert (report["launches"], report["unanalyzed_launches"]) == (1, 1)
    assert "loaded as a binary" in report["caveats"][0]


@pytest.mark.parametrize("options, count", [
    (["--sample", "none"], None), (["--sample-bytes", "6"], 1), (["--sample-bytes", "4096"], 1024)])
def test_sample_settings(compile_program, record, options, count):
    trace = record(compile_program("wave.c"), 1, options=options)
    before = trace.launches()[0]["args"][0]["before"]
    assert before == (count and [i % 7 / 4 for i in range(count)])
    read, = [item for item in trace.show() if item["type"] == "read"]
    assert len(read["values"]) == (count or 8)


def test_auto_samples_each_kernels_first_launches(compile_program, record):
    launches = record(compile_program("wave.c"), 20).launches("--kernel", ":1-16")
    assert len(launches) == 32 and all(launch["args"][0]["before"] for launch in launches)


@pytest.mark.parametrize("wait", ["finish", "read", "event", "other-queue"])
def test_a_wait_brings_all_samples_of_a_burst(compile_program, record, wait):
    trace = record(compile_program("bursts.c"), wait, options=["--sample", "all"], status=KILLED)
    launches = trace.launches()
    assert len(launches) == 123
    for number, launch in enumerate(launches):
        counter, one, abused = launch["args"]
        assert (counter["before"], counter["after"], one["before"]) == ([number], [number + 1], [1])
        assert abused["before"] in ([number], None) and abused["after"] in ([number + 1], None)


def test_a_command_under_way_in_another_thread_leaves_no_false_sample(compile_program, record):
    layer = compile_program("layer.c", "-shared", "-fPIC", libraries=())
    trace = record(compile_program("overtaken.c", "-rdynamic"), options=["--sample", "all"],
                   env={"OPENCL_LAYERS": str(layer)})
    assert [(launch["args"][0]["before"], launch["args"][0]["after"])
            for launch in trace.launches()] == [([0], [1]), (None, None), ([100], [101])]


def test_a_vendors_flags_are_not_taken_for_cudas_or_openmps(compile_program, record):
    layer = compile_program("layer.c", "-shared", "-fPIC", libraries=())
    leak, = record(compile_program("vendor_flags.c"), env={"OPENCL_LAYERS": str(layer)}).findings()
    assert leak["message"] == "buffer #0 that is created here is still referenced at exit"
