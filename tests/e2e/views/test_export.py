"""`export --format perfetto` and `export --format dot`."""
import json
import os
import shutil
import signal
import subprocess
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest
from conftest import KILLED, ROOT, execute
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
ODD_NAME = 'odd "name" \\N &lt; \\x1b\\xff.c'


def export(trace, kind, *options):
    path = trace.path.with_suffix("." + kind)
    result = trace.ldchecker("export", trace.path, "--format", kind, "-o", path, *options)
    assert result.returncode == 0, result.stderr
    return path, result.stderr


class Timeline:
    """Reads as Perfetto does: texts by number, events by time, and a stack for each track."""

    def __init__(self, packets, messages):
        self.messages, self.tracks, self.texts = messages, {}, {}
        self.slices, self.counts = [], []
        for packet in packets:
            if packet.HasField("track_descriptor"):
                self.tracks[packet.track_descriptor.uuid] = packet.track_descriptor
            for field, entry in packet.interned_data.ListFields():
                self.texts[field.name, entry.iid] = entry.text
        stacks = defaultdict(list)
        events = [packet for packet in packets if packet.HasField("track_event")]
        for packet in sorted(events, key=lambda packet: packet.timestamp):
            event, stack = packet.track_event, stacks[packet.track_event.track_uuid]
            if event.type == COUNTER:
                self.counts.append(event.counter_value)
            elif event.type == END:
                stack.pop().end = packet.timestamp
            else:
                self.slices.append(SimpleNamespace(
                    name=self.texts["event_names", event.name_iid],
                    category=self.texts["event_categories", event.category_iid],
                    track=self.tracks[event.track_uuid], depth=len(stack), begin=packet.timestamp,
                    end=packet.timestamp if event.type == INSTANT else None, event=event,
                    args=self.arguments(event.debug_annotations)))
                stack += self.slices[-1:] if event.type == BEGIN else []

    def arguments(self, annotations):
        return {self.texts["debug_annotation_names", item.name_iid]:
                self.arguments(item.dict_entries) or item.string_value or self.texts.get(
                    ("debug_annotation_string_values", item.string_value_iid), item.uint_value)
                for item in annotations}

    def of(self, category):
        return [item for item in self.slices if item.category == category]


@pytest.fixture(scope="module")
def timeline(tmp_path_factory):
    schema = tmp_path_factory.mktemp("schema") / "schema"
    result = execute("protoc", "-o", schema, "trace.proto", cwd=ROOT / "analyzer/views/exports")
    assert result.returncode == 0, result.stderr
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString(schema.read_bytes()).file[0])
    kind = message_factory.MessageFactory(pool).GetPrototype(pool.FindMessageTypeByName("pb.Trace"))

    def read(trace):
        path, messages = export(trace, "perfetto")
        return Timeline(kind.FromString(path.read_bytes()).packet, messages)

    return read


def graph(trace):
    """The export as Graphviz lays it out. A node's name is the first line that is drawn."""
    path, messages = export(trace, "dot")
    result = execute("dot", "-Tjson", path)
    assert (result.returncode, result.stderr) == (0, "")
    whole = json.loads(result.stdout)
    # Newer releases of Graphviz double each backslash in this format alone.
    probe = execute("dot", "-Tjson", input=r'graph { a [label="\\"] }').stdout
    backslash = json.loads(probe)["objects"][0]["_ldraw_"][-1]["text"]

    def lines(item):
        return [step["text"].replace(backslash, "\\")
                for step in item["_ldraw_"] if step["op"] == "T"]

    nodes = {item["_gvid"]: lines(item) for item in whole["objects"] if "nodes" not in item}
    edges = [(nodes[edge["tail"]][0], nodes[edge["head"]][0], edge["class"])
             for edge in whole["edges"]]
    return SimpleNamespace(nodes=list(nodes.values()), edges=edges, caption=lines(whole),
                           messages=messages)


@pytest.fixture(scope="module")
def waves(record, compile_program):
    program = compile_program("wave.c")
    return {True: record(program, 40, options=["--timing"]), False: record(program, 40)}


@pytest.fixture(scope="module")
def scene(record, compile_program):
    return lambda name, *options: record(compile_program("export_scenes.c"), name, "faulty",
                                         options=options)


@pytest.fixture(scope="module")
def late_race(scene):
    return scene("late_race")


@pytest.mark.parametrize("is_timed", [True, False])
def test_each_launch_is_a_slice_with_its_values_and_a_flow(waves, timeline, is_timed):
    read = timeline(waves[is_timed])
    kernels = read.of("kernel")
    assert [(item.name, item.args["launch"]) for item in kernels] == [
        (name, step) for step in range(1, 41) for name in ("advance", "damp")]
    assert all(item.end is not None and item.depth == 0 for item in read.slices)
    first = kernels[0].args
    assert (first["global"], first["local"]) == (4096, 64)
    assert first["arguments"]["now"].startswith("buffer #0: 0, 0.25, 0.5")
    assert (first["arguments"]["courant"], first["arguments"]["cells"]) == ("0.25", "4096")
    assert list(first["results"]) == ["then"] and "wave.c:" in first["source"]

    open_flows = {}
    for item in read.slices:
        if item.event.flow_id:
            open_flows[item.event.flow_id] = item
        if item.category in ("kernel", "transfer"):
            call = open_flows.pop(item.event.terminating_flow_id)
            assert call.track.HasField("thread") and call.args["source"] == item.args["source"]
    assert not open_flows
    assert read.counts == [16384, 32768, 32832, 16448, 64, 0]
    assert [item.end > item.begin for item in read.slices if item.name == "clFinish"] == [True] * 40


def test_device_times_are_measured_or_said_to_be_unknown(waves, timeline):
    timed, untimed = timeline(waves[True]), timeline(waves[False])
    assert all(item.end > item.begin for item in timed.of("kernel"))
    assert {item.track.name for item in timed.of("kernel")} == {"queue #0"}
    assert not timed.of("caveat") and timed.messages == ""

    assert all(item.end == item.begin and "device times unknown" in item.track.name
               for item in untimed.of("kernel"))
    assert "--timing" in untimed.of("caveat")[0].name and "--timing" in untimed.messages
    assert sum(item.args["commands"] for item in untimed.of("in flight")) == 121


def test_commands_that_run_side_by_side_are_not_nested(scene, timeline):
    kernels = timeline(scene("overlapping", "--timing")).of("kernel")
    assert [(item.depth, item.track.name) for item in kernels] == [(0, "queue #2")] * 12


def test_processes_with_one_pid_stay_apart(waves, timeline, tmp_path):
    for name in ("first", "second"):
        shutil.copytree(waves[True].path, tmp_path / "both" / name)
    read = timeline(type(waves[True])(waves[True].ldchecker, tmp_path / "both"))
    pids = Counter(read.tracks[item.track.parent_uuid].process.pid for item in read.of("kernel"))
    assert list(pids.values()) == [80, 80]


def test_a_finding_is_a_marker_and_a_sub_buffer_takes_no_memory(late_race, timeline):
    read = timeline(late_race)
    [marker] = read.of("error")
    call = next(item for item in read.of("call") if item.name == "clEnqueueReadBuffer")
    assert (marker.name, marker.track.name, marker.begin) == ("race", "findings", call.begin)
    assert marker.args["message"] == late_race.findings("race")[0]["message"]
    assert ODD_NAME in marker.args["source"]
    assert read.counts == [256, 0]


def test_a_killed_program_keeps_its_last_launch(record, compile_program, timeline):
    read = timeline(record(compile_program("wave.c"), 3, "kill", 2, status=KILLED))
    assert "never seen to finish" in read.of("kernel")[-1].args["device_time"]
    assert any("no end marker" in item.name for item in read.of("caveat"))


def test_the_graph_has_each_direct_order_and_no_other(scene):
    barrier = "clEnqueueBarrierWithWaitList"
    assert Counter(graph(scene("orders")).edges) == Counter([
        ("1@a", "1@b", "event"), ("1@a", "1@c", "event"),
        ("1@b", "1@d", "event"), ("1@c", "1@d", "event"),
        ("1@b", barrier, "queue"), ("1@c", barrier, "queue"), ("1@e", barrier, "queue"),
        (barrier, "1@f", "queue"),
        ("1@d", "clFinish", "host"), ("clFinish", "user event", "host"),
        ("user event", "1@g", "event"), ("clFinish", "1@h", "host"),
        ("1@f", "clFinish", "host"), ("1@h", "clFinish", "host"), ("1@g", "clFinish", "host"),
        *[("clFinish", "clFinish", "host")] * 3])


def test_the_graph_of_one_queue_is_a_chain(waves):
    drawn = graph(waves[True])
    assert (len(drawn.nodes), len(drawn.edges), drawn.messages) == (161, 160, "")
    assert drawn.edges[:4] == [("1@advance", "clEnqueueWriteBuffer", "queue"),
                               ("clEnqueueWriteBuffer", "1@damp", "queue"),
                               ("1@damp", "clFinish", "host"), ("clFinish", "2@advance", "host")]


def test_a_large_graph_keeps_its_races_and_says_that_it_is_cut(late_race):
    drawn = graph(late_race)
    assert len(drawn.nodes) == 512
    assert [edge for edge in drawn.edges if edge[2] == "race"] == [
        ("clEnqueueFillBuffer", "clEnqueueReadBuffer", "race")] * 2
    # From the first race to the second, and from there to the last clFinish, its neighbour.
    assert [edge for edge in drawn.edges if edge[2] == "indirect"] == [
        ("clEnqueueFillBuffer", "clEnqueueFillBuffer", "indirect")] * 2
    assert "cut to 512 of 1503 nodes" in drawn.messages
    assert any("cut to 512 of 1503 nodes" in line for line in drawn.caption)
    read = next(node for node in drawn.nodes if node[0] == "clEnqueueReadBuffer")
    assert read[1].endswith(ODD_NAME + ":7")


@pytest.mark.parametrize("kind", ["perfetto", "dot", "html"])
def test_a_suppressed_finding_is_left_out_and_counted(late_race, kind, tmp_path):
    lines = tmp_path / "known"
    lines.write_text(late_race.ldchecker("check", late_race.path, "--gen-suppressions").stdout)
    words = late_race.findings("race")[0]["message"][:40].encode()
    assert words in export(late_race, kind)[0].read_bytes()
    content = export(late_race, kind.upper(), "--suppress", lines)[0].read_bytes()
    assert words not in content
    assert b"1 finding suppressed" in content or b'"suppressed":1' in content


@pytest.mark.parametrize("kind", ["html", "perfetto", "dot"])
def test_a_new_file_is_private(waves, ldchecker, tmp_path, kind):
    ldchecker("export", waves[True].path, "--format", kind, "-o", tmp_path / "new", umask=0)
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o600


def test_a_replaced_file_keeps_its_mode(waves, ldchecker, tmp_path):
    old = tmp_path / "old"
    old.touch()
    old.chmod(0o664)
    ldchecker("export", waves[True].path, "--format", "dot", "-o", old, umask=0o077)
    assert old.read_text().startswith("digraph") and old.stat().st_mode & 0o777 == 0o664


def test_an_interrupted_export_leaves_no_draft(late_race, ldchecker, tmp_path):
    trace = late_race.path
    old = tmp_path / "out" / "old"
    old.parent.mkdir()
    old.write_text("old")
    # A full pipe holds the export back where it says its caveats, with the draft still open.
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    with subprocess.Popen([ldchecker.path, "export", trace, "--format", "dot", "-o", old],
                          stderr=writer) as process:
        while len(os.listdir(old.parent)) == 1 and process.poll() is None:
            pass
        process.terminate()
        os.read(reader, 1 << 20)
    os.close(reader)
    os.close(writer)
    assert process.returncode == -signal.SIGTERM and os.listdir(old.parent) == ["old"]
    assert old.read_text() == "old" or old.read_text().endswith("}\n")
