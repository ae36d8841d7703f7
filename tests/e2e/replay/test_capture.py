"""`--capture`, `extract`, `show --full`, and the C file in each capture."""
import json
import os
import shutil
import struct

import pytest
from conftest import execute


def integers(path):
    data = path.read_bytes()
    return list(struct.unpack(f"<{len(data) // 4}i", data))


def manifest_of(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    return manifest, {argument["name"]: argument for argument in manifest["args"]}


def folders_in(captures):
    return sorted(str(path.relative_to(captures)) for path in captures.glob("*/*"))


def extract(trace, captures, status=0, **options):
    result = trace.ldchecker("extract", trace.path, "-o", captures, **options)
    assert result.returncode == status, result.stderr
    return result


def reproduce(folder):
    built = execute("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "replay.c", "-o", "replay",
                    "-lOpenCL", cwd=folder)
    assert built.returncode == 0, built.stderr
    return execute(folder / "replay", folder)


@pytest.fixture(scope="module")
def scenes(compile_program):
    return compile_program("capture_scenes.c")


@pytest.fixture(scope="module")
def wave(record, compile_program):
    return record(compile_program("wave.c"), 20, options=["--capture", "*", "--sample", "full"],
                  env={"LD_KERNEL_FILTER": "damp:17-18"})


@pytest.fixture(scope="module")
def kinds(record, scenes, tmp_path_factory):
    home = tmp_path_factory.mktemp("sources")
    (home / "headers").mkdir()
    (home / "headers/near.h").write_text('#include "../up.h"\n#define NEAR (UP + ONE)\n')
    (home / "up.h").write_text("#define UP 10\n")
    (home / "far.h").write_text("#define FAR 100\n")
    trace = record(scenes, "kinds", home, options=["--capture", "*"])
    shutil.rmtree(home)
    captures = tmp_path_factory.mktemp("captures")
    assert extract(trace, captures).stderr == ""
    return captures


def test_the_layout_is_that_of_gputrace(wave, tmp_path):
    assert wave.ldchecker("extract", wave.path, cwd=tmp_path).returncode == 0
    captures = tmp_path / "kernel_test_data"
    assert folders_in(captures) == ["damp/17", "damp/18"]
    folder = captures / "damp/17"
    assert (folder / "problem_size").read_text() == "<64><4096>"
    [factor] = struct.unpack("<f", (folder / "factor.in").read_bytes())
    before, after = (struct.unpack("<4096f", (folder / name).read_bytes())
                     for name in ("field.in", "field.out"))
    assert after == pytest.approx([value * factor for value in before], rel=1e-6)
    manifest, arguments = manifest_of(folder)
    assert manifest["complete"] and manifest["host"]["file"] == "wave.c"
    assert (arguments["field"]["dtype"], arguments["field"]["shape"]) == ("<f4", [4096])

    assert reproduce(folder).returncode == 0
    with open(folder / "field.out", "r+b") as file:
        file.seek(4 * 3000)
        file.write(struct.pack("<f", 42))
    result = reproduce(folder)
    assert result.returncode == 1 and "the first at index 3000" in result.stdout


def test_a_capture_is_private(wave, tmp_path):
    extract(wave, tmp_path, umask=0)
    assert (tmp_path / "damp/17").stat().st_mode & 0o777 == 0o700


def test_nothing_is_overwritten_and_a_prefix_stays_inside(wave, tmp_path):
    extract(wave, tmp_path)
    (tmp_path / "damp/17/field.in").write_text("mine")
    assert "damp/17' exists" in extract(wave, tmp_path, 2).stderr
    assert (tmp_path / "damp/17/field.in").read_text() == "mine"
    extract(wave, tmp_path, env={"LD_KERNEL_SUBDIR_PREFIX": "v1.2"})
    extract(wave, tmp_path, env={"LD_KERNEL_SUBDIR_PREFIX": "../../" + "x" * 300})
    assert len(folders_in(tmp_path)) == 6 and "damp/v1.2_17" in folders_in(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["damp"]
    assert "cannot make" in extract(wave, tmp_path / "damp/17/field.in/below", 2).stderr


def test_show_prints_whole_arguments_and_digests(wave, tmp_path):
    extract(wave, tmp_path)
    sampled, whole = wave.launches("--full", "--kernel", "damp:16-17")
    assert (sampled["captured"], len(sampled["args"][0]["after"])) == (False, 8)
    field, _, fault = whole["args"]
    assert struct.pack("<4096f", *field["after"]) == (tmp_path / "damp/17/field.out").read_bytes()
    assert whole["captured"] and fault["after"] == [0] * 16
    digest = field["digest_after"]
    assert (digest["minimum"], digest["maximum"]) == (min(field["after"]), max(field["after"]))

    text = wave.text("--full", "--kernel", "damp:17")
    assert "<out> const volatile int *fault=<buffer #2 0, " in text and "..." not in text
    assert f"digest of 16 KiB: hash {digest['hash']}, minimum {digest['minimum']}, " in text
    for options, sentence in ((["--full", "--kernel", "damp:1"], "none of these launches was"),
                              (["--kernel", "dump"], "no launch matches 'dump'"),
                              (["--buffer", 99], "the trace holds no buffer #99")):
        assert sentence in wave.ldchecker("show", wave.path, *options).stderr


@pytest.mark.parametrize("kernel", ["mixed", "shift", "linked", "größe"])
def test_the_c_file_reproduces(kinds, kernel):
    result = reproduce(kinds / kernel / "1")
    assert result.returncode == 0 and ": equal" in result.stdout, result.stderr


def test_every_kind_of_argument_is_described(kinds):
    folder = kinds / "mixed/1"
    manifest, arguments = manifest_of(folder)
    assert (folder / "problem_size").read_text() == "<4,2><8,4>" and manifest["offset"] == [0, 1]
    assert [argument["kind"] for argument in manifest["args"]] == [
        "buffer", "buffer", "buffer", "local", "null", "value", "buffer", "svm", "value"]
    part, shift = arguments["part"], arguments["shift"]
    assert (part["storage"], part["origin"]) == (arguments["whole"]["storage"], 512)
    assert integers(folder / "hidden.out")[7:10] == [7, 146, 147]
    assert integers(folder / "shared.in") == [9] * 192
    assert (shift["shape"], shift["undefined"]) == ([4], [[12, 16]])
    assert arguments["items"]["undefined"] == [[1, 16], [28, 32], [40, 48]]
    assert arguments["items"]["dtype"] == {
        "names": ["tag", "at", "span[0].low", "span[0].high", "span[1].low", "span[1].high"],
        "formats": ["|i1", "(3,)<f4", "<i2", "<i2", "<i2", "<i2"],
        "offsets": [0, 16, 32, 34, 36, 38], "itemsize": 48}

    _, arguments = manifest_of(kinds / "shift/1")
    assert (kinds / "shift/1/problem_size").read_text() == "<0,0><4,3>"
    assert (arguments["in"]["shape"], arguments["in"]["image"]["type"]) == ([2, 3, 4, 4], 0x10F3)
    assert arguments["how"]["sampler"] == {"normalized": False, "addressing": 0x1131,
                                           "filter": 0x1140}
    assert integers(kinds / "linked/1/data.out") == [232]


def test_a_binary_has_no_names_and_each_process_a_folder(record, scenes, tmp_path):
    binary, captures = tmp_path / "binary", tmp_path / "captures"
    assert execute(scenes, "save", binary).returncode == 0
    trace = record("sh", "-c", '"$0" load "$1" && "$0" load "$1"', scenes, binary,
                   env={"LDCHECKER_CAPTURE": "bu", "LD_KERNEL_SUBDIR_PREFIX": "old"})
    extract(trace, captures)
    assert folders_in(captures) == ["bump/old_1", "bump/old_process2_1"]
    folder = captures / "bump/old_1"
    assert (folder / "program.bin").read_bytes() == binary.read_bytes()
    assert integers(folder / "arg0.out")[:2] == [5, 1]
    assert reproduce(folder).returncode == 0


def test_what_is_not_captured_is_said(record, scenes, tmp_path):
    trace = record(scenes, "obstacles", options=["--capture", "bump", "--capture-limit", "3K"])
    result = extract(trace, tmp_path)
    assert folders_in(tmp_path) == ["bump/1", "bump/3"]
    for sentence in ("1@bump lacks data.in: it is mapped", "2@bump was not captured: no read",
                     "4@bump was not captured: its 2 KiB would pass the --capture-limit of 3 KiB"):
        assert sentence in result.stderr
    manifest, arguments = manifest_of(tmp_path / "bump/1")
    assert not manifest["complete"] and arguments["data"]["in"] is None
    assert reproduce(tmp_path / "bump/1").returncode == 2
    assert trace.text("--full").count("not captured: ") == 4


def test_a_queue_may_be_released_with_a_capture_in_flight(record, scenes, tmp_path):
    extract(record(scenes, "released", options=["--capture", "bump"]), tmp_path)
    assert integers(tmp_path / "bump/1/data.out") == list(range(5, 261))


def test_a_crash_leaves_its_inputs(record, scenes, tmp_path):
    trace = record(scenes, "crash", options=["--capture", "crash"], status=None)
    assert trace.result.returncode != 0
    assert "(incomplete)" in extract(trace, tmp_path).stdout
    manifest, _ = manifest_of(tmp_path / "crash/1")
    assert "data.out: the launch was never seen to finish" in manifest["missing"]
    assert integers(tmp_path / "crash/1/data.in") == list(range(256))


@pytest.mark.parametrize("options, missing", [
    ("", []), ("-w", ["the options of the link"])])
def test_a_capture_lacks_the_options_of_a_link(record, compile_program, tmp_path, options, missing):
    (tmp_path / "k.cl").write_text("kernel void k(global int *p) {}")
    extract(record(compile_program("binaries.c"), "source=k.cl", "compile", f"link={options}",
                   "run=k", options=["--capture", "k"], cwd=tmp_path), tmp_path)
    assert manifest_of(tmp_path / "k/1")[0]["missing"] == missing


def test_many_chunks_pass_through_a_ring(record, scenes, tmp_path):
    trace = record(scenes, "large", 100, options=["--capture", "bump", "--ring", "64M"])
    extract(trace, tmp_path)
    assert integers(tmp_path / "bump/1/data.out") == [12] * 25600
    assert trace.launches("--full")[0]["args"][0]["before"] == [7] * 25600
    assert f"<buffer #0 {', '.join(['12'] * 25600)}>" in trace.text("--full")


def test_a_capture_that_overflows_a_ring_is_not_passed_off(record, scenes, tmp_path):
    ring = 128 * min(os.sysconf("SC_NPROCESSORS_CONF"), 16)
    trace = record(scenes, "large", 4 * ring, options=["--capture", "bump", "--ring", f"{ring}K"])
    result = trace.ldchecker("extract", trace.path, "-o", tmp_path)
    assert "--ring that is too small" in result.stderr or "(incomplete)" in result.stdout
    assert not list(tmp_path.glob("*/*/data.*"))


def test_the_sink_writes_a_program_alone(wave, tmp_path):
    plugins = wave.ldchecker("path", "plugins").stdout.strip()
    result = execute("babeltrace2", "--plugin-path", plugins, wave.path, "--component",
                     "sink.ldchecker.extract", "--params", f'folder="{tmp_path}",program-of="damp"')
    assert result.returncode == 0, result.stderr
    [unit] = json.loads((tmp_path / "program.json").read_text())["units"]
    assert "void damp" in (tmp_path / unit["file"]).read_text()


@pytest.mark.parametrize("options, env, message", [
    (["--capture", "damp:0"], {}, "--capture: malformed filter"),
    (["--capture", ""], {}, "--capture takes"),
    (["--capture", "*"], {"LD_KERNEL_FILTER": "a:b"}, "LD_KERNEL_FILTER: malformed"),
    (["--capture", "a", "--capture-limit", "1X"], {}, "--capture-limit takes a size"),
    (["--capture-limit", "1M"], {}, "needs --capture")])
def test_bad_options_are_refused(record, options, env, message):
    assert message in record("true", options=options, env=env, status=125).result.stderr


def test_a_trace_without_captures_is_an_error(record, tmp_path):
    assert "holds no capture" in extract(record("true"), tmp_path / "captures", 2).stderr
    assert not list(tmp_path.iterdir())
