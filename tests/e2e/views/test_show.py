"""What `show` prints of real runs."""
import os
import pty
import re
import shutil
import struct
import subprocess

import pytest

from conftest import KILLED


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


@pytest.fixture(scope="module")
def wave(compile_program, record):
    return record(compile_program("wave.c"), 40, options=["--sample", "all"])


@pytest.fixture(scope="module")
def values(compile_program, record, tmp_path_factory):
    """The headers are gone by the time that the trace is read."""
    headers = tmp_path_factory.mktemp("headers")
    (headers / "parts").mkdir()
    (headers / "shapes.h").write_bytes(b'#  include "parts/real.h"\r\n'
                                       b"typedef struct { int low; real high; } span;\r\n")
    (headers / "parts/real.h").write_text("typedef REAL real;\n")
    trace = record(compile_program("values.c"), f"-I {headers} -DREAL=float")
    shutil.rmtree(headers)
    return trace


def arguments_of(trace, kernel):
    launch, = trace.launches("--kernel", kernel)
    return {argument["name"]: argument for argument in launch["args"]}


def test_values_agree_with_the_same_arithmetic_on_the_host(wave):
    cells, factor = 64, 0.9990234375  # a cell's influence spreads by one at each step
    now = [i % 7 / 4 for i in range(cells)]
    then = list(now)
    launches = wave.launches()
    assert len(launches) == 80
    for step in range(40):
        advance, damp = launches[2 * step:2 * step + 2]
        assert [(launch["kernel"], launch["number"], launch["finished"], launch["local"])
                for launch in (advance, damp)] == [("advance", step + 1, True, [64]),
                                                   ("damp", step + 1, True, [64])]
        assert advance["args"][0]["before"] == pytest.approx(now[:8], abs=1e-4)
        assert advance["args"][0]["after"] is None
        assert advance["args"][1]["before"] == pytest.approx(then[:8], abs=1e-4)
        for i in range(1, cells - 1):
            then[i] = single(2 * now[i] - then[i] + (now[i - 1] - 2 * now[i] + now[i + 1]) / 4)
        assert advance["args"][1]["after"] == pytest.approx(then[:8], abs=1e-4)
        assert damp["args"][0]["before"] == advance["args"][1]["after"]
        then = [single(value * factor) for value in then]
        assert damp["args"][0]["after"] == pytest.approx(then[:8], abs=1e-4)
        assert single(damp["args"][1]["value"]) == factor
        now, then = then, now


def test_text_has_the_shape_of_gputrace(wave):
    text = re.sub(r"  +wave\.c:\d+", " @", wave.text("--kernel", "advance:1"))
    assert text == """\
1@advance<64><4096>( @
     const float *now=<buffer #0 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 0, ...>
     float *then=<buffer #1 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 0, ...>
     float courant=<0.25>
     int cells=<4096>
     ----
     <out> float *then=<buffer #1 0, 0.25, 0.5, 0.75, 1, 1.25, 1.0625, 0.4375, ...>
);
"""


def test_scalars_print_by_their_real_types(values):
    arguments = arguments_of(values, "scalars")
    assert {name: arguments[name]["value"] for name in "csludrvp"} == {
        "c": -5, "s": 65535, "l": -9000000000, "u": 2**64 - 1, "d": 0.1, "r": 1.5,
        "v": [1, -2, 3], "p": {"low": 7, "high": 2.5}}
    assert (arguments["r"]["type"], arguments["r"]["declared"]) == ("float", "real")
    text = values.text()
    for line in ["int3 v=<(1, -2, 3)>", "span p=<{low=7, high=2.5}>",
                 "local uint *scratch=<local, 256 bytes>", "float *nothing=<NULL>",
                 "sampler_t sampler=<sampler>"]:
        assert f"     {line}\n" in text


def test_buffers_print_by_their_real_types(values):
    arguments = arguments_of(values, "buffers")
    assert {name: (item["before"], item["after"]) for name, item in arguments.items()} == {
        "halves": ([1.5, -2], None),
        "pairs": (None, [[1.5, 8], [-2, 8]]),
        "spans": ([{"low": 1, "high": 2}, {"low": 3, "high": 4}],
                  [{"low": 1, "high": 12}, {"low": 3, "high": 14}]),
        "odd": (["nan", "inf", "-inf", 8], None),
        "closed": (None, None)}
    text = values.text()
    assert "1@buffers<auto><2>(" in text
    assert "     float2 *pairs=<buffer #1 no value>\n" in text
    assert "     <out> int *closed=<buffer #4 not sampled>\n" in text


def test_transfers_print_by_the_type_that_a_kernel_gives_them(values):
    text = values.text()
    assert "buffer #3 written, 16 bytes at +0: nan, inf, -inf, 8 " in text
    assert "buffer #1 read, 16 bytes at +0: (1.5, 8), (-2, 8) " in text


def test_images_and_sub_buffers(values):
    text = values.text("--kernel", "paint")
    assert "1@paint<1,2><2,4>(" in text
    assert "const uint *inks=<buffer #5+256b 40, 0>\n" in text
    assert "canvas=<image #6 40, 0, 0, 255, 41, 0, 0, 255, ...>\n" in text


@pytest.mark.parametrize("text, expected", [
    ("damp:2", ["2@damp"]),
    ("adv:39-99, amp:1", ["1@damp", "39@advance", "40@advance"]),
    ("nothing", [])])
def test_filters(wave, text, expected):
    def names(*options, **run_options):
        lines = wave.text("--names-only", *options, **run_options).splitlines()
        return [line.partition("<")[0] for line in lines]

    assert names("--kernel", text, env={"LD_KERNEL_FILTER": "damp"}) == expected
    assert names(env={"LD_KERNEL_FILTER": text}) == expected


@pytest.mark.parametrize("variables, has_color", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_color_on_a_terminal_only(wave, ldchecker, variables, has_color):
    ours, theirs = pty.openpty()
    subprocess.run([ldchecker.path, "show", wave.path, "--kernel", "damp:1"], stdout=theirs,
                   env={**os.environ, "TERM": "xterm", **variables}, check=True)
    output = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"1@damp" in output and (b"\033[" in output) == has_color
    assert "\033" not in wave.text()


def test_a_killed_program_shows_its_last_launch(compile_program, record):
    trace = record(compile_program("wave.c"), 40, "kill", 17, status=KILLED)
    last = trace.launches()[-1]
    assert (last["kernel"], last["number"], last["finished"]) == ("advance", 17, False)
    assert not trace.check()["complete"]
    assert "left no end marker" in trace.text()


def test_without_the_kernel_analysis_show_works_and_check_says_so(wave, build, tmp_path):
    for part in ("bin", "lib"):
        shutil.copytree(build / part, tmp_path / part)
    (tmp_path / "lib/ldchecker/ldchecker-compile").unlink()
    bare = type(wave)(type(wave.ldchecker)(tmp_path / "bin/ldchecker"), wave.path)
    assert "     param #1=<buffer #1 0x00000000, 0x3e800000, " in bare.text("--kernel", "advance:1")
    assert bare.check()["unanalyzed_launches"] == 80
    result = bare.ldchecker("check", wave.path)
    assert result.returncode == 0 and "80 launches were not analyzed" in result.stdout
