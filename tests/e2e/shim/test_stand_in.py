"""The real shim between programs that nvcc built and a stand-in for the driver."""
import json
import lzma
import re

import pytest
from conftest import ROOT, execute, line_of
from cuda_scenes import (DRIVER, SOURCES, STAND_IN, build_for_stand_in, places, problems,
                         read_faults, require_stand_in)

FAULTS = {source: read_faults(source) for source in ("scenes.cu", "modern.cu", "pools.cu")}
# These need kernels that run, or a failure that the stand-in lacks.
NEED_A_CARD = {"root_of_negative", "bad_table", "sticky", "no_such_device"}
FAULTING = {"wild_index": "gather", "assert_in_graph": "insist"}


@pytest.fixture(scope="module")
def play(record, tmp_path_factory):
    """play(scene, form) gives a Trace."""
    folder = tmp_path_factory.mktemp("cuda")

    def record_scene(scene, form, env={}, **options):
        source = next((name for name in FAULTS if scene in FAULTS[name]), "scenes.cu")
        return record(build_for_stand_in(source, folder), scene, form, env={**DRIVER, **env},
                      **options)

    return record_scene


@pytest.mark.parametrize("scene, place", [
    (scene, place) for faults in FAULTS.values() for scene, place in faults.items()
    if scene not in {*NEED_A_CARD, *FAULTING}])
def test_a_fault_is_found_at_its_line_and_its_mending_is_silent(play, scene, place):
    assert places(play(scene, "faulty").check()) == [place]
    mended = play(scene, "mended").check()
    assert (problems(mended), mended["complete"]) == ([], True)


@pytest.mark.parametrize("scene", FAULTING)
@pytest.mark.parametrize("options", [[], ["--sample", "none"]])
def test_a_fault_on_the_device_stands_at_its_launch(play, scene, options):
    trace = play(scene, "faulty", {"STAND_IN_FAULT": FAULTING[scene]}, options=options)
    report = trace.check()
    assert places(report) == [FAULTS["modern.cu"][scene]] and trace.result.stdout == "700\n700\n"
    assert "arg0=buffer #" in str(problems(report)[0]["related"])


def test_deep_sees_the_host_read_a_download(play, need_watchpoints):
    need_watchpoints()
    finding, = problems(play("read_too_early", "faulty", options=["--deep"]).check())
    assert finding["rule"] == "host-memory-in-flight" and "byte 1016" in finding["message"]
    assert finding["related"][0]["host"]["line"] == finding["host"]["line"] + 4
    assert problems(play("read_too_early", "mended", options=["--deep"]).check()) == []


def test_samples_tell_which_of_three_launches_faulted(play):
    finding, = problems(play("wild_index", "mended", {"STAND_IN_FAULT": "fill"}).check())
    assert (finding["rule"], finding["kernel"]["first"]) == ("kernel-fault", "1@fill")


def test_a_fault_that_cannot_be_placed_names_its_suspects(play):
    finding, = problems(play("beside_a_graph", "mended", {"STAND_IN_FAULT": "fill"},
                             options=["--sample", "none"]).check())
    assert finding["rule"] == "api-error"
    assert [each["message"].split()[0] for each in finding["related"]] == ["1@fill", "1@add"]


@pytest.fixture
def dumping(tmp_path):
    with lzma.open(ROOT / "tests/traces/assert.nvcudmp.xz") as stored:
        (tmp_path / "card").write_bytes(stored.read())
    return {"STAND_IN_FAULT": "insist", "STAND_IN_DUMP": str(tmp_path / "card"),
            "CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1", "CUDA_COREDUMP_FILE": f"{tmp_path}/dump%p"}


@pytest.mark.parametrize("scene, words", [("again", "'insist' in thread 37"),
                                          ("ahead", "'insist', in some launch up to here")])
def test_a_dumped_fault_is_blamed_on_no_later_launch(record, dumping, tmp_path, scene, words):
    trace = record(build_for_stand_in("unreported.cu", tmp_path), scene,
                   options=["--sample", "none"],
                   env={**DRIVER, **dumping, "STAND_IN_UNREPORTED": "1"})
    finding, = trace.findings("kernel-fault")
    assert words in finding["message"] and "may have caused" not in finding["text"]
    is_placed = finding["host"]["line"] == line_of(SOURCES / "unreported.cu", "faulted")
    assert is_placed == (scene == "again")


@pytest.mark.parametrize("waits", [{}, {"STAND_IN_UNREPORTED": "1"}], ids=["fail", "succeed"])
def test_the_users_core_dump_gives_the_thread_and_the_line(play, dumping, tmp_path, waits):
    trace = play("assert_in_graph", "faulty", {**dumping, **waits})
    finding, = problems(trace.check())
    assert "in thread 37" in finding["message"] and any(tmp_path.glob("dump*"))
    assert (finding["kernel"]["file"][-9:], finding["kernel"]["line"]) == ("modern.cu", 71)


def test_a_graph_is_recorded_once_and_shown_at_each_launch(play):
    trace = play("graph_branches", "mended")
    assert [(each["kernel"], each["number"], each["in_graph"]) for each in trace.launches()] == [
        (kernel, number, True) for number in (1, 2, 3) for kernel in ("fill", "add")]
    assert [each["nodes"] for each in trace.show() if each["type"] == "graph"] == [2] * 3
    assert trace.launches()[0]["host"]["line"] < FAULTS["modern.cu"]["graph_branches"][1]
    assert execute("babeltrace2", trace.path).stdout.count("ldchecker:grid:") == 2
    stats = json.loads(trace.ldchecker("stats", trace.path, "--format", "json").stdout)
    assert [each["launches"] for each in stats["kernels"]] == [3, 3]


@pytest.mark.parametrize("view", [["diff", "SELF"], ["expect", "--generate"], ["show", "--calls"],
                                  *(["export", "--format", form, "-o", "FILE"]
                                    for form in ("dot", "html", "perfetto"))])
def test_each_view_takes_a_graph(play, view, tmp_path):
    trace = play("graph_memory", "mended", options=["--timing"])
    words = [{"SELF": trace.path, "FILE": tmp_path / "out"}.get(word, word) for word in view]
    result = trace.ldchecker(words[0], trace.path, *words[1:])
    written = (tmp_path / "out").read_text(errors="replace") if "FILE" in view else ""
    text = result.stdout + written
    assert result.returncode == 0 and re.search("fill|cudaGraphLaunch|compared 4 launches", text)


def test_a_pointer_in_a_struct_is_shown_and_sampled(play):
    launch, = play("struct_overrun", "mended").launches()
    member = launch["args"][-1]
    assert (member["name"], member["buffer"], member["written"]) == ("arg0.at8", 0, True)
    assert member["before"] and member["after"]


def test_calls_have_the_runtimes_names(play):
    names = {each["function"] for each in play("pageable_upload", "mended").show("--calls")}
    assert {"cudaMalloc", "cudaMemcpy", "cudaLaunchKernel", "cudaDeviceSynchronize"} < names


def test_a_version_that_is_not_known_makes_the_order_unknown(play):
    trace = play("pageable_upload", "mended", {"STAND_IN_RELEASE": "14000"})
    assert problems(trace.check()) == [] and "cuCtxSynchronize(...)" in trace.text("--calls")
    assert "cudaMalloc(" in trace.text("--calls")


def test_deep_takes_the_inputs(play):
    trace = play("bad_table", "faulty", options=["--deep"])
    assert places(trace.check()) == [FAULTS["scenes.cu"]["bad_table"]]
    assert "thread 7 writes arg1[261]" in problems(trace.check())[0]["message"]


def test_a_profiler_sees_no_sample(play):
    launch, = play("pageable_upload", "mended", {"CUDA_INJECTION64_PATH": "tool"}).launches()
    assert (launch["args"][0]["before"], launch["finished"]) == (None, True)


@pytest.mark.parametrize("binding", ["plain", "deep"])
def test_a_library_that_links_the_driver(record, binding):
    require_stand_in()
    trace = record(STAND_IN / "stand-in-host", STAND_IN / "libstand-in-plugin.so", binding,
                   env=DRIVER)
    calls = [each["text"].split("(")[0] for each in trace.show("--calls")]
    assert (calls, trace.findings()) == (["cuMemAlloc", "cuCtxSynchronize_v9", "cuMemFree"], [])
