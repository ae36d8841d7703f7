"""The rules and the views on what tests/gpu/record-torch has recorded."""
import json
import os
import tarfile
from pathlib import Path

import pytest
from conftest import ROOT, Trace
from cuda_scenes import places, problems, read_faults

# Read now, as the tests run with such variables cleared.
FRESH = os.environ.get("LDCHECKER_TORCH_TRACES")
FAULTS = read_faults("torch_scenes.py")


@pytest.fixture(scope="module")
def stored(ldchecker, tmp_path_factory):
    folder = Path(FRESH or tmp_path_factory.mktemp("pytorch"))
    if not FRESH:
        with tarfile.open(ROOT / "tests/traces/pytorch.tar.xz") as archive:
            archive.extractall(folder)
    return lambda name: Trace(ldchecker, folder / name)


@pytest.mark.parametrize("scene", FAULTS)
def test_a_fault_is_found_at_its_line_and_its_mending_is_silent(stored, scene):
    assert places(stored(f"{scene}-faulty").check()) == [FAULTS[scene]]
    mended = stored(f"{scene}-mended").check()
    assert (problems(mended), mended["complete"]) == ([], True)


def test_no_correct_program_has_a_finding(stored):
    traces = sorted(stored("eager-mended").path.parent.glob("*-mended"))
    assert len(traces) > len(FAULTS)
    assert [path.name for path in traces if stored(path.name).findings()] == []


@pytest.mark.parametrize("scene", ["eager", "compiled"])
def test_training_is_analyzed(stored, scene):
    coverage = stored(f"{scene}-mended").check()["coverage"]
    assert sum(row["launches"] for row in coverage) > 50
    assert [row["kernel"] for row in coverage if row["unanalyzed"]] == []


def test_a_blocks_next_owner_is_told_to_record_the_stream(stored):
    finding, = stored("dropped_while_in_use-faulty").findings()
    assert "record_stream" in finding["fix"] and finding["kernel"]["operator"] == "aten::fill_"


def test_a_triton_kernel_has_its_parameters_name_and_its_line(stored):
    finding, = stored("triton_overrun-faulty").findings()
    assert "writes target[3000]" in finding["message"] and "holds 3000 floats" in finding["message"]
    lines = (ROOT / "tests/gpu/torch_scenes.py").read_text().splitlines()
    assert "tl.store(target" in lines[finding["kernel"]["line"] - 1]


def test_a_backward_launch_has_the_line_of_its_forward_one(stored):
    launches = stored("eager-mended").launches("--kernel", "aten::gelu")
    assert {(each["operator"], each.get("backward", False)) for each in launches} == {
        ("aten::gelu", False), ("aten::gelu_backward", True)}
    assert len({each["host"]["line"] for each in launches}) == 1


def test_statistics_and_exports_name_operators_and_ranges(stored, tmp_path):
    trace = stored("eager-mended")
    stats = json.loads(trace.ldchecker("stats", trace.path, "--format", "json").stdout)
    assert [row["name"] for row in stats["ranges"]] == ["forward"]
    assert {row["name"]: row["launches"] for row in stats["operators"]}["aten::gelu"] == 4
    for form, words in (("perfetto", [b"aten::gelu", b"forward"]), ("dot", [b"aten::gelu"])):
        trace.ldchecker("export", trace.path, "--format", form, "-o", tmp_path / form)
        assert all(word in (tmp_path / form).read_bytes() for word in words)


def test_a_number_that_is_wrapped_on_the_device_is_a_buffer(stored):
    power, = stored("wrapped_number-mended").launches("--kernel", "aten::pow")
    assert [each["name"] for each in power["tensors"]][:2] == ["self", "exponent"]


def test_a_hooks_kernel_is_not_its_operators(stored):
    launch, = stored("kernel_in_a_hook-mended").launches("--kernel", "double")
    assert launch["args"][0]["name"] == "source"


def test_a_triton_kernels_digest_knows_its_narrow_floats(stored):
    finding, = stored("root").findings()
    assert "'take_root' leaves a NaN in values[700]" in finding["message"]


def test_an_operator_is_sampled_beside_many_streams(stored):
    launch, = stored("side_stream-mended").launches("--kernel", "aten::mul_")
    assert (launch["tensors"][0]["before"][0], launch["tensors"][0]["after"][0]) == (1, 5)
