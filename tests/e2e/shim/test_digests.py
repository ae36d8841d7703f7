"""`--sample full`: digests against the host's own arithmetic, and the NaNs that they show."""
import json
import math
import random
import struct

import pytest

MASK = 2**64 - 1
FULL = ["--sample", "full"]
CODES = {"float": "f", "pixels": "f", "row": "f", "rows": "f", "double": "d"}


def mix(word):
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9 & MASK
    word = (word ^ word >> 27) * 0x94d049bb133111eb & MASK
    return word ^ word >> 31


def hash_of(data):
    words = struct.iter_unpack("<Q", data + bytes(-len(data) % 8))
    total = sum(mix(word + place * 0x9e3779b97f4a7c15 & MASK)
                for place, (word,) in enumerate(words, 1))
    return f"{mix(total + len(data) & MASK):016x}"


def contents(kind, count, style, rest=0):
    chance = random.Random(count)
    low, high = {"negative": (-9, -1), "positive": (1, 9)}.get(style, (-1000, 1000))
    values = [0.1 if style == "even" else chance.uniform(low, high) for _ in range(count)]
    for odd in [math.nan, math.inf, -math.inf, -math.nan] * 2 if style == "odd" else []:
        values[chance.randrange(count)] = odd
    return struct.pack(f"<{count}{CODES[kind]}", *values) + chance.randbytes(rest)


CASES = [("plain", kind, count, style, rest) for kind in ("float", "double")
         for count, style, rest in [(1, "any", 0), (3, "negative", 3), (7, "odd", 1),
                                    (16, "positive", 0), (1029, "negative", 0), (5000, "odd", 2),
                                    (70001, "odd", 0), (150000, "even", 0)]]
CASES += [(place, "float", 40003, "odd", 0)
          for place in ("host", "sub", "write-only", "hidden", "unordered")]
CASES += [("image", "pixels", 16 * 30, "any", 0), ("row", "row", 100, "any", 0),
          ("rows", "rows", 16 * 5, "any", 0)]


def check_digest(digest, kind, data):
    code = CODES[kind]
    count = len(data) // struct.calcsize(code)
    values = struct.unpack_from(f"<{count}{code}", data)
    finite = [value for value in values if math.isfinite(value)]
    nans = [i for i, value in enumerate(values) if math.isnan(value)]
    infinities = [i for i, value in enumerate(values) if math.isinf(value)]
    assert digest == {
        "size": len(data), "hash": hash_of(data),
        "nans": len(nans), "first_nan": min(nans, default=None),
        "infinities": len(infinities), "first_infinity": min(infinities, default=None),
        "minimum": pytest.approx(min(finite), rel=1e-7),
        "maximum": pytest.approx(max(finite), rel=1e-7),
        "norm": pytest.approx(math.hypot(*finite), rel=2e-6 if code == "f" else 1e-13)}


def test_digests_agree_with_the_host(record, compile_program, tmp_path):
    requests = []
    for number, (place, kind, *recipe) in enumerate(CASES):
        (tmp_path / str(number)).write_bytes(contents(kind, *recipe))
        requests.append(f"{place}:{kind}:{tmp_path / str(number)}")
    launches = record(compile_program("digests.c"), *requests, options=FULL).launches()
    assert len(launches) == len(CASES)
    for launch, (_, kind, *recipe) in zip(launches, CASES):
        check_digest(launch["args"][0]["digest_before"], kind, contents(kind, *recipe))


@pytest.mark.parametrize("values, extremes", [([0.0] * 99 + [-0.0], "-0 0"), ([-0.0], "-0 -0"),
                                              ([-0.0] * 99 + [0.0, -1.0], "-1 0")])
def test_zeros_keep_their_signs(record, compile_program, tmp_path, values, extremes):
    (tmp_path / "zeros").write_bytes(struct.pack(f"<{len(values)}d", *values) * 64)
    trace = record(compile_program("digests.c"), f"plain:double:{tmp_path / 'zeros'}", options=FULL)
    # Python would read "-0" as the integer 0.
    lines = trace.text("--format", "json").splitlines()
    items = [json.loads(line, parse_int=str) for line in lines]
    [launch] = [item for item in items if item["type"] == "launch"]
    digest = launch["args"][0]["digest_before"]
    assert f"{digest['minimum']} {digest['maximum']}" == extremes


def test_a_digest_follows_a_change_of_a_few_bytes(record, compile_program, tmp_path):
    launches = record(compile_program("patches.c"), tmp_path, options=FULL).launches()
    for number, launch in enumerate(launches[:6] + launches[-2:]):
        check_digest(launch["args"][0]["digest_before"], "float",
                     (tmp_path / str(number)).read_bytes())


def test_an_image_of_a_hidden_buffer_is_captured(ldchecker, record, compile_program, tmp_path):
    pixels = tmp_path / "pixels"
    pixels.write_bytes(contents("row", 100, "any"))
    trace = record(compile_program("digests.c"), f"row:row:{pixels}", options=["--capture", "*"])
    assert ldchecker("extract", trace.path, "-o", tmp_path).returncode == 0
    assert (tmp_path / "keep_row/1/p.out").read_bytes() == pixels.read_bytes()


def test_each_launch_starts_from_the_digest_that_the_last_one_left(record, compile_program):
    trace = record(compile_program("wave.c"), 20, "nan", 17, options=FULL)
    latest = {}
    for launch in trace.launches():
        for argument in launch["args"]:
            if argument["name"] in ("now", "then", "field"):
                before = argument["digest_before"]["hash"]
                assert latest.setdefault(argument["buffer"], before) == before
                if argument["written"]:
                    latest[argument["buffer"]] = argument["digest_after"]["hash"]
                    assert argument["digest_after"]["hash"] != before
    [finding] = trace.findings()
    assert (finding["rule"], finding["kernel"]["name"]) == ("nan-produced", "damp")
    assert "field[3000]" in finding["message"] and finding["count"] == 1


@pytest.mark.parametrize("scene", ["root", "twice_as_wide", "among_integers", "left_in_place",
                                   "const_cast_away"])
def test_a_nan_is_found_anywhere_but_only_where_it_is_made(record, compile_program, scene):
    program = compile_program("nan_scenes.c")
    [finding] = record(program, scene, "faulty", options=FULL).findings()
    assert finding["rule"] == "nan-produced" and "out[4321]" in finding["message"]
    assert record(program, scene, "mended", options=FULL).findings() == []


def test_the_program_does_not_see_the_shims_objects(record, compile_program):
    launches = record(compile_program("observant.c"), options=FULL, status=0).launches()
    assert any("digest_after" in launch["args"][0] for launch in launches)
