"""The decoder, the model, the rules and the views on traces from a real GPU."""
import functools
import json
import os
import re
import tarfile
from pathlib import Path

import pytest
from conftest import ROOT, Trace
from cuda_scenes import places, problems, read_faults

# Read now, as the tests run with such variables cleared.
FRESH = os.environ.get("LDCHECKER_CUDA_TRACES")
KEPT = ROOT / "tests/traces"
ARCHIVES = {1: "cuda.tar.xz", 2: "cuda-2.tar.xz"}
TOLERANCE = ("--rtol", "1e-4", "--atol", "1e-5")
OPENCL_WORDS = re.compile(r"OpenCL|\bcl[A-Z]|\bCL_|work-item|wait list")
FAULTS = read_faults("scenes.cu")
MODERN_FAULTS = read_faults("modern.cu")


@pytest.fixture(scope="module")
def archived(ldchecker, tmp_path_factory):
    """archived(version) gives a function from a name to a Trace in that format."""
    @functools.cache
    def unpack(version):
        if FRESH and version == 2:
            return lambda name: Trace(ldchecker, Path(FRESH, name))
        folder = tmp_path_factory.mktemp("cuda")
        with tarfile.open(KEPT / ARCHIVES[version]) as archive:
            archive.extractall(folder)
        return lambda name: Trace(ldchecker, (folder if (folder / name).exists() else KEPT) / name)

    return unpack


@pytest.fixture(params=ARCHIVES)
def version(request):
    return request.param


@pytest.fixture
def cuda(archived, version):
    return archived(version)


def shown(trace, kind):
    lines = trace.ldchecker("show", trace.path, "--format", "json").stdout.splitlines()
    return [entry for entry in map(json.loads, lines) if entry["type"] == kind]


@pytest.mark.parametrize("scene", FAULTS)
def test_a_fault_is_found_at_its_line_and_its_mending_is_silent(cuda, version, scene):
    report = cuda(f"{scene}-faulty").check()
    # The runtime refuses a device without asking the driver, where the shim stands.
    changed = {"no_such_device": [], "sticky": [("kernel-fault", FAULTS["sticky"][1] - 3)]}
    assert places(report) == (changed if version == 2 else {}).get(scene, [FAULTS[scene]])
    assert not OPENCL_WORDS.search(json.dumps(report))
    mended = cuda(f"{scene}-mended").check()
    assert (problems(mended), mended["complete"]) == ([], True)


@pytest.mark.parametrize("scene", MODERN_FAULTS)
def test_a_fault_with_graphs_pools_or_structs_is_found(archived, scene):
    assert places(archived(2)(f"{scene}-faulty").check()) == [MODERN_FAULTS[scene]]
    mended = archived(2)(f"{scene}-mended").check()
    assert (problems(mended), mended["complete"]) == ([], True)


def test_a_fault_that_only_a_dump_shows_stands_at_its_launch(ldchecker, tmp_path):
    with tarfile.open(KEPT / "dumped.tar.xz") as archive:
        archive.extractall(tmp_path)
    report = Trace(ldchecker, tmp_path / "wild_index-dumped").check()
    assert places(report) == [MODERN_FAULTS["wild_index"]]


@pytest.mark.parametrize("name, rule", [("reduction-faulty", "kernel-race"),
                                        ("table-deep", "kernel-out-of-bounds")])
def test_the_inside_of_a_kernel_is_checked(archived, name, rule):
    assert [each["rule"] for each in problems(archived(2)(name).check())] == [rule]


@pytest.mark.parametrize("name", ["wave-cuda", "wave-guarded", "wave-named", "medley-all",
                                  "medley-mended", "reduction-mended", "crash-mended",
                                  "handshake-mended", "liberties-mended"])
def test_a_correct_program_is_silent(cuda, name):
    report = cuda(name).check()
    assert (problems(report), report["complete"]) == ([], True)


def test_recording_changes_no_output(cuda):
    outputs = list(cuda("spin").path.parent.glob("*-mended.out"))
    assert len(outputs) >= len(FAULTS)
    for output in outputs:
        assert output.read_text() == output.with_suffix(".bare").read_text(), output.name


def test_the_wave_shows_its_launches_with_their_values(cuda):
    launches = shown(cuda("wave-cuda"), "launch")
    assert [(each["kernel"], each["number"]) for each in launches] == [
        (kernel, number) for number in range(1, 41) for kernel in ("advance", "damp")]
    first = launches[0]
    assert first["signature"] == "advance(float const*, float*, float, int)"
    assert (first["local"], first["global"], first["finished"]) == ([64], [4096], True)
    assert first["args"][0]["before"] == [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 0]
    assert [each["value"] for each in first["args"][2:]] == [0.25, 4096]
    for damp in launches[1::2]:
        field, factor = damp["args"][0], damp["args"][1]["value"]
        assert field["after"] == pytest.approx([value * factor for value in field["before"]])


def test_the_wave_is_compared_with_its_opencl_twin(ldchecker, cuda, compile_program, record):
    def compare(*runs):
        return json.loads(ldchecker("diff", *runs, *TOLERANCE, "--format", "json").stdout)

    port, program = cuda("wave-cuda").path, compile_program("wave.c")
    for options in (("--sample", "full"), ()):
        twin = record(program, 40, options=options).path
        for report in compare(port, twin), compare(twin, port):
            assert (report["equal"], report["compared"]["launches"]) == (True, 80)
    first = compare(port, record(program, 40, "drift", 17).path)["first"]
    assert (first["kernel"], first["number"]) == ("damp", 17)


def test_show_tells_offsets_graphs_and_shared_memory(ldchecker, cuda):
    text = ldchecker("show", cuda("medley-all").path).stdout
    assert re.search(r"<buffer #\d\+256b 16, 16,", text) and "1 KiB, managed" in text
    assert "graph launched" in text
    assert "1@total<256><256><1 KiB shared>(" in ldchecker(
        "show", cuda("reduction-mended").path).stdout


@pytest.mark.parametrize("command", [["show"], ["show", "--calls"], ["check", "--notes"],
                                     ["stats"]])
def test_no_view_speaks_of_opencl(ldchecker, cuda, command):
    result = ldchecker(command[0], cuda("medley-all").path, *command[1:])
    assert result.returncode == 0 and result.stdout
    assert not OPENCL_WORDS.search(result.stdout + result.stderr)


def test_a_sticky_error_is_one_finding_that_names_launches(archived):
    finding, = problems(archived(1)("sticky-faulty").check())
    suspects = [each["message"].split()[0] for each in finding["related"]]
    assert (finding["count"], suspects) == (1, ["2@fill", "3@fill"])


def test_a_crash_names_the_unfinished_launch(cuda):
    report = cuda("crash-faulty").check()
    assert (report["complete"], problems(report)) == (False, [])
    assert [each["command"] for each in report["post_mortem"][0]["unfinished"]] == ["4@fill"]


def test_memory_without_zones_is_told(cuda, version):
    assert cuda("wave-guarded").check()["guards"]["guarded_launches"] == 80
    gaps = cuda("medley-all").check()["guards"]["unguarded"]
    # Release 1.0 did not check the zones at a struct's pointers.
    assert [(gap["cause"], gap["kernel"]) for gap in gaps] == [
        ("allocator", "root"),
        ("not-checked", "solver::blend") if version == 1 else ("list", "fill")]


def test_times_that_come_late_reach_their_launches(ldchecker, cuda):
    stats = json.loads(ldchecker("stats", cuda("wave-guarded").path, "--format", "json").stdout)
    assert [(each["launches"], each["device_ns"] > 0) for each in stats["kernels"]] == [
        (40, True)] * 2


@pytest.mark.parametrize("scene, edge", [("through_legacy", "queue"), ("staging_shared", "event")])
def test_the_graph_has_the_edges_between_streams(ldchecker, cuda, tmp_path, scene, edge):
    def count(form):
        ldchecker("export", cuda(f"{scene}-{form}").path, "--format", "dot", "-o", tmp_path / form)
        return (tmp_path / form).read_text().count(f"class={edge}")

    assert count("mended") >= count("faulty") + (2 if edge == "queue" else 1)


def test_a_pointer_in_a_struct_is_analyzed(cuda):
    assert cuda("medley-mended").check()["undecided_launches"] == 0
    assert cuda("wave-cuda").check()["undecided_launches"] == 0
