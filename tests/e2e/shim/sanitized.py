"""The shim itself under the sanitizers. ctest runs this only with LDCHECKER_SANITIZE."""
import pytest
from conftest import BUILD, PROGRAMS, THE_FAULT, execute
from cuda_scenes import DRIVER, build_for_stand_in, read_faults
from llvm import CLANG, OFFLOAD

RUNTIMES = {"address": "libasan.so", "thread": "libtsan.so"}
# The drivers and LTTng are not instrumented, so their own leaks and their locking are not judged.
OPTIONS = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0:exitcode=99",
           "UBSAN_OPTIONS": "print_stacktrace=1:exitcode=99",
           "TSAN_OPTIONS": f"suppressions='{__file__.removesuffix('.py')}.supp':exitcode=99"}
EVERYTHING = ["--sample", "full", "--guard", "--timing", "--capture", "*:1-2"]
HAZARDS = ("hazards.c", "-D_GNU_SOURCE")


@pytest.fixture(scope="module")
def record_under(record, tmp_path_factory):
    """Like `record`, but the program starts with a sanitized shim in place of the usual one."""
    # LD_PRELOAD cannot take a space in the checkout's path.
    shims = tmp_path_factory.mktemp("sanitized") / "shims"
    shims.symlink_to(BUILD / "tests/preload")

    def record_sanitized(sanitizer, *command, options=(), **run_options):
        runtime = execute("cc", f"-print-file-name={RUNTIMES[sanitizer]}").stdout.strip()
        trace = record("env", "-u", "OPENCL_LAYERS",
                       f"LD_PRELOAD={shims / sanitizer}/libldchecker-preload.so:{runtime}",
                       *(f"{name}={value}" for name, value in OPTIONS.items()), *command,
                       options=options, status=None, **run_options)
        if "unexpected memory mapping" in trace.result.stderr:
            pytest.skip("this kernel's addresses are too random for ThreadSanitizer")
        assert "Sanitizer" not in trace.result.stderr, trace.result.stderr
        assert trace.result.returncode == 0, trace.result.stderr
        assert trace.check()["complete"]
        return trace

    return record_sanitized


@pytest.mark.parametrize("sanitizer", RUNTIMES)
@pytest.mark.parametrize("options", [[], ["--sample", "all", "--timing"], EVERYTHING])
def test_threads_with_a_queue_each(record_under, compile_program, sanitizer, options):
    trace = record_under(sanitizer, compile_program(*HAZARDS), "three_threads", "faulty",
                         options=options)
    assert THE_FAULT in trace.rules()


@pytest.mark.parametrize("sanitizer", RUNTIMES)
def test_threads_that_share_a_queue(record_under, compile_program, sanitizer):
    trace = record_under(sanitizer, compile_program("shared_queue.c"), options=["--sample", "all"])
    assert len(trace.launches()) == 600


@pytest.mark.parametrize("sanitizer", RUNTIMES)
def test_callbacks_and_polls(record_under, compile_program, sanitizer):
    trace = record_under(sanitizer, compile_program("observant.c"), options=EVERYTHING)
    assert [launch["args"][0]["after"][1] for launch in trace.launches()] == [6, 7, 8] * 2


@pytest.mark.parametrize("scene", ["quits_among_threads", "execs_among_threads"])
def test_an_end_among_busy_threads(record_under, compile_program, scene):
    assert THE_FAULT in record_under("thread", compile_program(*HAZARDS), scene, "faulty").rules()


@pytest.mark.parametrize("scene", ["through_part", "images"])
def test_guard_zones(record_under, compile_program, scene):
    assert record_under("address", compile_program("guard_scenes.c"), scene, "mended",
                        options=EVERYTHING).launches()


def test_sources_headers_and_captures(record_under, compile_program, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/near.h").write_text('#include "../up.h"\n#define NEAR (UP + ONE)\n')
    (tmp_path / "up.h").write_text("#define UP 10\n")
    (tmp_path / "far.h").write_text("#define FAR 100\n")
    assert record_under("address", compile_program("capture_scenes.c"), "kinds", tmp_path,
                        options=["--capture", "*"]).launches()


@pytest.mark.parametrize("way", ["fork", "exec"])
def test_children(record_under, compile_program, way):
    assert record_under("address", compile_program("family.c"), way).check()["calls"]


def test_offload(record_under, tmp_path):
    program = tmp_path / "program"
    result = execute(CLANG, "-fopenmp", "-g", *OFFLOAD, "offload_scenes.c", "-o", program,
                     cwd=PROGRAMS / "openmp")
    assert result.returncode == 0, result.stderr
    trace = record_under("address", program, options=["--timing", "--sample", "full"])
    assert len(trace.launches()) == 39


@pytest.mark.parametrize("options", [[], ["--deep"], EVERYTHING])
def test_cuda_on_the_stand_in(record_under, tmp_path_factory, options):
    program = build_for_stand_in("modern.cu", tmp_path_factory.getbasetemp())
    for scene in read_faults("modern.cu"):
        trace = record_under("address", program, scene, "mended", options=options, env=DRIVER)
        assert trace.findings() == [], scene
