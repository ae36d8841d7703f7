"""`replay`, on captures that are written here and on those of real programs."""
import json
import re
import shutil
from struct import pack

import pytest
from conftest import Command

SCALE = """kernel void scale(global float *data, float factor) {
    data[get_global_id(0)] *= factor;
}
"""
SUM = """kernel void sum(global const int *in, global int *out, local int *part) {
    int i = get_local_id(0);
    part[i] = in[get_global_id(0)];
    for (int step = 4; step > 0; step /= 2) {
        BARRIER;
        if (i < step)
            part[i] += part[i + step];
    }
    if (i == 0)
        out[get_group_id(0)] = part[0];
}
"""


def floats(*values):
    return pack(f"<{len(values)}f", *values)


def ints(*values):
    return pack(f"<{len(values)}i", *values)


def memory(name, before, after=None, dtype="<f4", kind="buffer", **more):
    return {"name": name, "type": "some*", "kind": kind, "size": len(before or after),
            "dtype": dtype, "in": before, "out": after, **more}


def value(name, contents, dtype="<f4"):
    return memory(name, contents, dtype=dtype, kind="value")


def write(root, source, arguments, sizes="<0><4>", number=1, options="", include=(), **more):
    """Writes a capture of the source's first kernel, and gives its folder."""
    kernel = re.search(r"kernel void (\w+)", source)[1]
    folder = root / kernel / str(number)
    folder.mkdir(parents=True)
    for argument in arguments:
        for side in ("in", "out"):
            if argument.get(side):
                (folder / f"{argument['name']}.{side}").write_bytes(argument[side])
                argument[side] = f"{argument['name']}.{side}"
    (folder / "source.cl").write_text(source)
    (folder / "problem_size").write_text(sizes)
    unit = {"file": "source.cl", "options": options, "include": include}
    (folder / "manifest.json").write_text(json.dumps({
        "version": 1, "interface": "opencl", "kernel": kernel, "number": number,
        "program": {"origin": "source", "units": [unit]}, "args": arguments, **more}))
    return folder


def write_scale(root, after=(2, 4, 6, 8), source=SCALE, **more):
    return write(root, source, [memory("data", floats(1, 2, 3, 4), floats(*after)),
                                value("factor", floats(2))], **more)


def edit(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture
def replay(ldchecker, tmp_path_factory):
    """replay(status, *arguments) gives all that is printed, and leaves no scratch folder."""
    def run(status, *arguments, command=ldchecker, **env):
        scratch = tmp_path_factory.mktemp("scratch")
        result = command("replay", *arguments, env={"TMPDIR": str(scratch), **env})
        assert result.returncode == status, result.stdout + result.stderr
        assert list(scratch.glob("ldchecker*")) == []
        return result.stdout + result.stderr
    return run


@pytest.fixture(scope="module")
def wave(ldchecker, compile_program, record, tmp_path_factory):
    trace = record(compile_program("wave.c"), 40, options=["--capture", "damp:17"])
    captures = tmp_path_factory.mktemp("wave") / "captures"
    assert ldchecker("extract", trace.path, "-o", captures).returncode == 0
    return trace, captures


def test_a_real_capture_matches_until_a_float_is_changed(wave, replay, tmp_path):
    assert "17@damp matches exactly" in replay(0, wave[1])
    folder = shutil.copytree(wave[1] / "damp/17", tmp_path / "copy")
    with open(folder / "field.out", "r+b") as file:
        file.seek(4 * 1234)
        file.write(floats(99))
    assert "field: 1 of 4096 values differs, first at index 1234: " in replay(1, folder)


def test_a_trace_serves_as_the_source(wave, replay, tmp_path):
    trace, captures = wave
    folder = shutil.copytree(captures / "damp/17", tmp_path / "damp/run_17")
    (folder / "manifest.json").unlink()
    (folder / "source.cl").unlink()
    assert "17@damp matches exactly" in replay(0, tmp_path, "--source", trace.path)
    assert "scale" in replay(2, write_scale(tmp_path), "--source", trace.path)


def test_differences_and_tolerances(replay, tmp_path):
    write_scale(tmp_path, after=(2, 4 + 2**-21, 6, 10))
    text = replay(1, tmp_path)
    assert "data: 2 of 4 values differ, first at index 1: 4, captured 4.00000048\n" in text
    assert re.findall(r"largest (\w+) difference: (\S+) at index 3", text) == [
        ("absolute", "2"), ("relative", "0.2"), ("ULP", str(2**21))]
    assert "first at index 3: 8, captured 10; 1 unequal" in replay(1, tmp_path, "--rtol", "1e-6")
    assert "matches within the tolerance" in replay(0, tmp_path / "scale", "--atol", "2")


def test_every_kind_of_argument(replay, tmp_path):
    source = """typedef struct { char tag; float weight; } item;
    kernel void mix_all(global int *whole, global int *part, global int *again, local int *room,
                        global item *items, item extra, global int *none, global int *shared,
                        global int *further, read_only image2d_t in, sampler_t sampler,
                        write_only image2d_t out) {
        int i = get_global_id(0) - 10;
        room[i] = N + !none;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[i] = again[i] + room[1 - i];
        items[i].weight += extra.weight;
        further[i] += shared[0];
        write_imagef(out, (int2)(i, 0), read_imagef(in, sampler, (int2)(i + 1, 0)));
    }"""
    item = {"names": ["tag", "weight"], "formats": ["|i1", "<f4"], "offsets": [0, 4], "itemsize": 8}
    image = {"type": 0x10F1, "width": 2, "height": 1, "depth": 1, "channel_order": 0x10B5,
             "channel_type": 0x10DE, "element_size": 16}
    before, after = ints(*range(258)), ints(*range(256), 6, 7)
    folder = write(tmp_path, source, [
        memory("whole", before, after, "<i4", storage=0, origin=0),
        memory("part", before[1024:], after[1024:], "<i4", storage=0, origin=1024),
        memory("again", before, after, "<i4", storage=0, origin=0),
        {"name": "room", "kind": "local", "size": 8},
        memory("items", pack("<bxxxfbxxxf", 1, 1, 2, 2),
               pack("<b3sfb3sf", 1, b"pad", 4, 2, b"pad", 5), item, storage=1),
        value("extra", pack("<bxxxf", 0, 3), item),
        {"name": "none", "kind": "null"},
        memory("shared", ints(1, 2, 3), ints(1, 3, 4), "<i4", "svm", storage=2, origin=4),
        memory("further", ints(2, 3), ints(3, 4), "<i4", "svm", storage=2, origin=8),
        memory("in", floats(*range(8)), kind="image", image=image, element_size=16, storage=3),
        {"name": "sampler", "kind": "sampler",
         "sampler": {"normalized": False, "addressing": 0x1131, "filter": 0x1140}},
        memory("out", None, floats(4, 5, 6, 7) * 2, kind="image", image=image, element_size=16),
    ], "<2><2>", options='-D N="2 + 3" -cl-mad-enable', offset=[10])
    text = replay(0, folder, "--repeat", "3", "--device", "cpu")
    assert "matches exactly" in text and "in: not compared" in text
    assert "time of 3 runs: median " in text and "the repeats agree" in text
    (folder / "items.out").write_bytes(pack("<bxxxfbxxxf", 1, 4, 2, 6))
    (folder / "out.out").write_bytes(floats(4, 5, 6, 7, 4, 5, 0, 7))
    text = replay(1, folder)
    assert "first at index 1, field weight: 5, captured 6" in text
    assert "first at index 1 (x 1, y 0), component 2: 6, captured 0" in text
    edit(folder, lambda manifest: manifest["args"][9]["image"].update(height=9))
    assert "the 'image' and 'size' of 'in' differ" in replay(2, folder)


def test_a_struct_that_holds_a_pointer(replay, tmp_path, newer_opencl_c):
    source = """typedef struct { global int *next; float weight; } node;
    kernel void grow(global node *nodes) { nodes->weight += 1; }"""
    node = {"names": ["next", "weight"], "formats": ["|V8", "<f4"], "offsets": [0, 8],
            "itemsize": 16}
    folder = write(tmp_path, source, [memory("nodes", pack("<Qf4x", 0, 1), pack("<Qf4x", 0, 3),
                                             node)], "<1><1>", options=newer_opencl_c(source))
    assert "index 0, field weight: 2, captured 3" in replay(1, folder)


def test_repeats_that_disagree(replay, tmp_path, newer_opencl_c):
    source = "global int runs; kernel void count(global int *out) { *out = ++runs; }"
    write(tmp_path, source, [memory("out", ints(0), ints(1), "<i4")], "<1><1>",
          options=newer_opencl_c(source))
    assert "disagree: 2 of 2 differ from the first run, in 'out'" in replay(
        1, tmp_path, "--repeat", "3")


def test_a_changed_kernel_must_fit(replay, tmp_path):
    folder, changed = write_scale(tmp_path / "captures"), tmp_path / "new.cl"
    (tmp_path / "body.h").write_text("data[get_global_id(0)] += by;")
    for parameters, status, expected in [
            ("float by, global float *data", 2, "'by' was not captured"),
            ("global float *data, float by", 1, "first at index 0: 3, captured 2"),
            ("global int *data, float by", 2, "'data' is now int*"),
            ("global float *data, float by, int more", 2, "it has 3 parameters"),
            ("global float *data", 2, "body.h:1:")]:
        changed.write_text(f'kernel void scale({parameters}) {{\n#include "body.h"\n}}')
        assert expected in replay(status, folder, "--source", changed)


def test_the_layout_of_gputrace(replay, tmp_path):
    folder, source = tmp_path / "shift/run_3", tmp_path / "shift.cl"
    folder.mkdir(parents=True)
    source.write_bytes(b"\xef\xbb\xbftypedef float realw;\r\n"
                       b"kernel void shift(global realw *data, short by) {\r\n"
                       b"  data[get_global_id(0) + 2 * get_global_id(1)] += by; }\r\n")
    (folder / "problem_size").write_bytes(b"\xef\xbb\xbf<1, 2><2, 2>\r\n\r\n")
    (folder / "data.in").write_bytes(floats(1, 2, 3, 4))
    (folder / "data.out").write_bytes(floats(6, 7, 8.5, 9))
    assert "manifest.json' is missing" in replay(2, tmp_path)
    assert "by.in': No such file" in replay(2, tmp_path, "--source", source)
    (folder / "by.in").write_bytes(pack("<h6s", 5, b"filler"))
    text = replay(1, tmp_path, "--source", source)
    assert "3@shift differs" in text and "first at index 2: 8, captured 8.5" in text
    (folder / "data.out").unlink()
    assert "data.out' is missing" in replay(2, tmp_path, "--source", source)
    assert "1 not compared" in replay(0, tmp_path, "--source", source, "--repeat", "1")
    for size in (14, 0):
        (folder / "data.in").write_bytes(bytes(size))
        assert f"data.in' has the wrong size: {size} bytes, where the launch" in replay(
            2, tmp_path, "--source", source)


def test_units_are_linked_and_headers_found(replay, tmp_path):
    source = '#include <a.h>\n#if 0\n#include "absent.h"\n#endif\n' + SCALE.replace(
        "*= factor", "*= same(factor)")
    folder = write_scale(tmp_path, source=source, include=["include/1/me"])
    (folder / "include/1/me").mkdir(parents=True)
    (folder / "include/1/me/a.h").write_text('#pragma once\n#include "../b.h"\n')
    (folder / "include/1/b.h").write_text('#include "/me/a.h"\nfloat same(float);')
    (folder / "source_2.cl").write_text("float same(float x) { return x; }")
    edit(folder, lambda manifest: manifest["program"]["units"].append({"file": "source_2.cl"}))
    assert "matches exactly" in replay(0, folder)


@pytest.mark.parametrize("name, contents, expected", [
    ("data.in", None, "data.in': No such file"),
    ("data.out", None, "data.out': No such file"),
    ("data.out", b"abc", "data.out' has the wrong size: 3 bytes, where 'data' has 16"),
    ("factor.in", bytes(8), "factor.in' has the wrong size"),
    ("source.cl", None, "source.cl': No such file"),
    ("problem_size", None, "problem_size': No such file"),
    ("problem_size", b"<2,2><4>", "problem_size' is malformed"),
    ("problem_size", b"<1><-4>", "problem_size' is malformed"),
    ("manifest.json", b'{"version": 1', "manifest.json' is malformed"),
    ("manifest.json", b"[" * 9999, "manifest.json' is malformed: nesting too deep"),
    ("manifest.json", b'{"version": 2}', "manifest.json' is not a manifest of 'version' 1"),
], ids=lambda item: str(item)[:16])
def test_a_bad_file_is_named(replay, tmp_path, name, contents, expected):
    path = write_scale(tmp_path) / name
    path.unlink()
    if contents:
        path.write_bytes(contents)
    assert expected in replay(2, tmp_path)


def test_nothing_outside_the_folder_is_read(replay, tmp_path):
    outside, root = tmp_path / "outside.h", tmp_path / "captures"
    outside.write_text("#error PRIVATE\n")
    spellings = ['#include "{}"', '#inc\\\nlude <{}>', '%: include "{}"', '??=include "{}"',
                 '#/**/include "{}"', '#define F "{}"\n#include F', '#include "outside.h"',
                 '#include "../../../outside.h"']
    write_scale(root, source="\n".join(spellings).replace("{}", str(outside)) + "\n" + SCALE,
                include=["../../..", str(tmp_path)], options=f"-I {tmp_path}")
    write_scale(root, number=2, options=f"-include {outside}")
    edit(write_scale(root, number=3),
         lambda manifest: manifest["args"][0].update({"in": "../../../outside.h"}))
    link = write_scale(root, number=4) / "source.cl"
    link.unlink()
    link.symlink_to(outside)
    text = replay(2, root)
    assert "PRIVATE" not in text and "outside.h is not in the capture" in text
    assert "the build option '-include' is not supported" in text
    assert text.count("leads out of the capture's folder") == 2


def test_other_options_are_left_out_and_names_stay_text(replay, tmp_path):
    folder = write_scale(tmp_path / "\x1b[2J", options="-fplugin=absent.so")
    text = replay(0, folder)
    assert "the build option '-fplugin=absent.so' was left out" in text and "\x1b" not in text


def test_a_crash_costs_one_capture(replay, tmp_path):
    write(tmp_path, "kernel void crash(volatile global int *none) { *none = 1; }",
          [{"name": "none", "kind": "null"}])
    for number in (10, 9):
        write_scale(tmp_path, number=number)
    text = replay(2, tmp_path)
    assert "crash/1': the driver crashed while running the kernel: it was killed" in text
    assert re.findall(r"(\d+)@scale matches", text) == ["9", "10"]
    assert "3 captures: 2 matched, 1 not replayed" in text


def test_what_the_machine_lacks(replay, build, tmp_path):
    folder = write_scale(tmp_path / "captures")
    assert "no device matches 'abacus'; there are:" in replay(2, folder, "--device", "abacus")
    assert "there is no OpenCL device" in replay(2, folder, OCL_ICD_VENDORS=str(folder))
    assert "cannot be simulated" in replay(2, folder, "--deep", PATH=str(folder))
    for part in ("bin/ldchecker", "lib/ldchecker/ldchecker-replay-opencl"):
        (tmp_path / part).parent.mkdir(parents=True)
        shutil.copy(build / part, tmp_path / part)
    assert "matches exactly" in replay(0, folder, command=Command(tmp_path / "bin/ldchecker"))
    (tmp_path / "libOpenCL.so.1").write_text("broken")
    assert "OpenCL does not start" in replay(2, folder, LD_LIBRARY_PATH=str(tmp_path))
    assert "holds no capture" in replay(2, tmp_path / "bin")
    edit(folder, lambda manifest: manifest["program"].update(origin="il"))
    assert "cannot load the SPIR-V" in replay(2, folder)


def write_sum(root, barrier, number=1):
    return write(root, SUM.replace("BARRIER", barrier), [
        memory("in", ints(*range(1, 17)), dtype="<i4"),
        memory("out", ints(0, 0), ints(36, 100), "<i4"),
        {"name": "part", "kind": "local", "size": 32},
    ], "<8><16>", number, host={"file": "sum.c", "line": 7})


def test_deep_finds_a_missing_barrier_once(replay, tmp_path):
    for number in (1, 2):
        write_sum(tmp_path / "faulty", "", number)
    text = replay(1, tmp_path / "faulty", "--deep", OCL_ICD_VENDORS=str(tmp_path))
    assert re.search(r"sum.c:7: error: in kernel 'sum', work-item 1 writes part\[1\] .*"
                     r" \[kernel-race\]\n"
                     r"  sum, line 3:   part\[i\] = in\[get_global_id\(0\)\];\n"
                     r"  sum, line 7:   part\[i\] \+= part\[i \+ step\];\n"
                     r"  first at 1@sum, 2 times in all\n  fix: ", text), text
    assert text.count("line 3:") == 1
    mended = write_sum(tmp_path / "mended", "barrier(CLK_LOCAL_MEM_FENCE)")
    assert replay(0, mended, "--deep").splitlines()[1:] == [
        "ldchecker: 1 capture: 1 simulated, 0 errors"]


def test_deep_finds_divergence_and_overruns(replay, tmp_path):
    write_sum(tmp_path, "if (i < 4) barrier(CLK_LOCAL_MEM_FENCE)")
    write(tmp_path, """kernel void scatter(global const int *table, global int *out) {
        out[table[get_global_id(0)]] = 1;
    }""", [memory("table", ints(0, -2, 1, 70), dtype="<i4"),
           memory("out", ints(0, 0), dtype="<i4")], "<4><4>")
    text = replay(1, tmp_path, "--deep")
    assert ("in kernel 'scatter', work-item 1 writes out[-2]; the argument holds 2 elements "
            "[kernel-out-of-bounds]\n  scatter, line 2:   out[table[get_global_id(0)]] = 1;\n"
            "  at 1@scatter\n") in text
    assert re.search(r"work-item 4 .* without it \[barrier-divergence\]\n  sum, line 5: ", text)


def test_deep_gives_up_at_its_time_limit(replay, tmp_path):
    write(tmp_path, "kernel void spin(global int *flag) { while (!flag[0]); }",
          [memory("flag", ints(0), dtype="<i4")], "<1><1>")
    text = replay(0, tmp_path, "--deep", "--time-limit", 1)
    assert "passes --time-limit" in text and "1 simulated in part, 0 errors" in text
    assert "--time-limit is for --deep" in replay(2, tmp_path, "--time-limit", 1)


def test_deep_runs_every_work_group(replay, tmp_path):
    count = 1 << 20
    table = bytearray(4 * count)
    table[4 * 700001] = 9
    write(tmp_path, """kernel void look(global const int *table, global int *out) {
        int a[2] = {1, 2}, i = get_global_id(0); out[i] = a[table[i]];
    }""", [memory("table", bytes(table), dtype="<i4"), memory("out", bytes(table), dtype="<i4")],
          f"<256><{count}>")
    assert "work-item 700001 reads a[9]" in replay(1, tmp_path, "--deep")
