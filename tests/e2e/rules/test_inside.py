"""What is said of faults inside a kernel, by default and under --deep."""
import pytest

HEAD = ("kernel void k(global float *p, global ulong *q) { local float tile[4];"
        " int i = get_global_id(0);\n")


@pytest.fixture
def launch(compile_program, record):
    """launch(body) records eight work-items. p[i] is i - 4, and the body is line 2."""
    return lambda body, *options: record(compile_program("launch_once.c"), f"{HEAD}{body} }}", "",
                                         options=options, status=None)


@pytest.mark.parametrize("body, rule, words", [
    ("p[0] +=\ni;", "kernel-race",
     "work-item 7 reads p[0] at line 2, which work-item 0 writes at line 2,"
     " and nothing orders them"),
    ("volatile float a[7]; a[i] = 1;", "kernel-out-of-bounds",
     "work-item 7 writes a[7]; the array holds 7 elements"),
    ("float a[8]; a[i] = 1;\np[i] = a[i ^ 1];", "uninitialized-read",
     "work-item 0 reads a[1], which nothing has written; the value reaches an output at line 3"),
    ("if (i == 1) *(global float2 *)(p + i) = 0;", "misaligned-access",
     "work-item 1 writes at byte 4 of 'p',"
     " but the access needs an address that is a multiple of 8"),
    ("int j = mul24(i << 23, 0);\np[j + i] = 0;", "index-overflow",
     "work-item 7 gives mul24 or mad24 a factor that does not fit into 24 bits at line 2,"
     " and the result indexes 'p' at line 3"),
])
def test_a_fault_is_worded(launch, body, rule, words):
    finding, = launch(body).findings()
    assert (finding["rule"], finding["message"]) == (rule, f"in kernel 'k', {words}")


def test_what_data_decides_is_undecided_until_deep(launch):
    body = "volatile float a[7]; a[(int)p[i] + 4] = 1;"
    report = launch(body).check()
    assert (report["findings"], report["undecided_launches"]) == ([], 1)
    assert any("--deep" in caveat for caveat in report["caveats"])
    finding, = launch(body, "--deep").findings()
    assert finding["message"].endswith("work-item 7 writes a[7]; the array holds 7 elements")


def test_long_padding_is_not_an_output(launch):
    assert launch("typedef struct { int tag; union { int i; float m[7]; } u; } S;"
                  " S s; s.tag = 0; s.u.i = 1; if (i == 0) *(global S *)p = s;").findings() == []


@pytest.mark.parametrize("body", [
    "if (atomic_inc((global int *)q) < 100) p[0] += i;",
    "volatile global float *v = p; for (int s = 4; s; s /= 2)"
    " if (i < s && v[i + s] > v[i]) v[i] = 1;"])
def test_a_race_that_a_signal_may_prevent_is_undecided(launch, body):
    report = launch(body).check()
    assert (report["findings"], report["undecided_launches"]) == ([], 1)


def test_deep_counts_a_fault_once(launch):
    finding, = launch("p[0] += i;", "--deep").findings()
    assert (finding["rule"], finding["count"]) == ("kernel-race", 1)


def test_deep_captures_the_first_launches_within_its_limit(record, compile_program, ldchecker,
                                                           tmp_path):
    trace = record(compile_program("wave.c"), 5, options=["--deep"])
    assert trace.findings() == []
    assert ldchecker("extract", trace.path, "-o", tmp_path).returncode == 0
    assert sorted(path.name for path in (tmp_path / "damp").iterdir()) == ["1", "2"]
    options = ["--deep", "--capture-limit", "1"]
    report = record(compile_program("wave.c"), 5, options=options).check()
    assert report["undecided_launches"] == 4
    assert any("inputs" in caveat for caveat in report["caveats"])


def test_deep_settles_what_data_decides(launch):
    body = "volatile float a[8]; a[(int)p[i] + 4] = 1; q[0] = i ? 0 : (int)p[(int)p[i] + 4] + 4;"
    assert launch(body).check()["undecided_launches"] == 1
    report = launch(body, "--deep").check()
    assert (report["findings"], report["undecided_launches"]) == ([], 0)
    assert not any("in part" in caveat for caveat in report["caveats"])


def test_a_crash_suggests_deep_once(launch):
    body = "p[(long)p[i] << 40] = 1;"
    for options, is_suggested in ([], True), (["--deep"], False):
        caveats = launch(body, *options).check()["caveats"]
        assert any("SIGSEGV" in caveat for caveat in caveats)
        assert any("crash, record with --deep" in caveat for caveat in caveats) == is_suggested
        assert any("--deep" in caveat for caveat in caveats) == is_suggested
