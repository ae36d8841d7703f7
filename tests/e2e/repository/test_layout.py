"""The sources lie as docs/architecture.md says."""
import ctypes
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, execute

FOLDERS = re.findall(r"(?m)^\| `([\w/]+/)` \|", (ROOT / "docs/architecture.md").read_text())
SOURCES = {str(path.relative_to(ROOT)): path.read_text()
           for top in {folder.split("/")[0] for folder in FOLDERS}
           for path in (ROOT / top).rglob("*.[ch]")}

INTERFACES = [path.name for path in (ROOT / "analyzer/apis").iterdir() if path.is_dir()]
# The `tasks` view is about OpenMP alone.
NEUTRAL = [name for name in SOURCES if not name.startswith("analyzer/views/tasks/")
           and re.match("analyzer/(intake|model|rules|views)/|plugins/", name)]
TEXT = r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\''
MAX_FOLDER = 22

# These walk a tree, with a file for each kind of node.
MAY_HAVE_CIRCLES = ("analyzer/kernels/evaluate/", "analyzer/kernels/frontends/compile/")


def place_of(name):
    """The row of a file's folder. Those within cli/ are in no order."""
    rows = [row for row, folder in enumerate(FOLDERS) if name.startswith(folder)]
    return rows[-1] if name.startswith(("analyzer/", "preload/")) else rows[0]


def includes_of(text):
    return re.findall(r'(?m)^#include ["<](.*)[">]', text)


def test_includes_point_one_way():
    assert [(name, header) for name, text in SOURCES.items() for header in includes_of(text)
            if header in SOURCES and place_of(header) > place_of(name)] == []


def test_the_analyzer_knows_nothing_of_tracing():
    assert [(name, header) for name, text in SOURCES.items() if name.startswith("analyzer/")
            for header in includes_of(text)
            if header.startswith(("lttng/", "babeltrace2/", "preload/"))] == []


def test_each_file_opens_with_its_job():
    assert SOURCES
    assert [name for name, text in SOURCES.items() if not text.startswith("// ")] == []


def code_of(text):
    """Without comments, and with empty strings."""
    return re.sub(rf"(?s)//[^\n]*|/\*.*?\*/|({TEXT})", lambda match: '""' if match[1] else "", text)


def questions_in(text):
    """The places where code asks which interface it serves, and does not read a descriptor."""
    of_code = [
        rf"(?i)\w*(?:{'|'.join(INTERFACES)})\w*",
        r"\bTRACE_(?:MEMORY|FUNCTION)_(?!none)\w+",
        r"(?:api|_api\(\w*\)) *[!=]= *(?:&|LDC_BASE_API|ldc_apis)",
        r"(?:!|if \(|&& |\|\| )[\w>.-]*[>.]symbol\b(?!,)|[>.]symbol\s*(?:\?|&&|\|\|)",
    ]
    # A comparison with the name of a function or an interface, or with a device's version.
    of_text = (r"\b(?:str\w*|g_str\w*|g_ascii_strn?casecmp|g_pattern_match_simple)(?<!printf)\("
               r'[^;"]*(?:function->name|api->name|"(?:cl[A-Z]|cu[A-Z]|cuda|CL_|CUDA|sm_))')
    return ([found for pattern in of_code for found in re.findall(pattern, code_of(text))]
            + [found for found in re.findall(of_text, text)
               if not found.startswith(("g_string_", "g_strdup", "g_str_hash", "strlen"))]
            + [header for header in includes_of(text) if header.startswith("analyzer/apis/")])


@pytest.mark.parametrize("line", [
    "if (call->function->is_cuda)", "if (command->call.function->api == &ldc_hip_api)",
    'launch->symbol ? "thread" : "work-item"', "if (!launch->symbol)",
    "memory->flags & TRACE_MEMORY_PINNED", 'g_str_has_prefix(device->version, "sm_")',
    'strstr(call->function->name, "Stream")', 'g_str_equal(name, "clLinkProgram")',
    '#include "analyzer/apis/hip/streams.h"'])
def test_a_question_about_the_interface_is_recognized(line):
    assert questions_in(line)


def test_only_an_interface_knows_which_it_is():
    assert NEUTRAL
    assert [(name, found) for name in NEUTRAL for found in questions_in(SOURCES[name])] == []


def test_no_interface_uses_another():
    assert [(name, header) for name, text in SOURCES.items() if name.startswith("analyzer/apis/")
            for header in includes_of(text) if header.startswith("analyzer/apis/")
            and Path(header).parent != Path(name).parent] == []


def test_no_part_of_the_shim_uses_another_interfaces():
    assert [(name, header) for name, text in SOURCES.items() for header in includes_of(text)
            if header.startswith(tuple(f"preload/{part}/" for part in INTERFACES))
            and name.startswith("preload/") and header.split("/")[1] != name.split("/")[1]] == []


def types_of(text):
    """Those that a file defines. `typedef struct LdcFoo LdcFoo` only declares one."""
    code = re.sub(r"typedef struct (\w+) \1;", "", code_of(text))
    patterns = [r"(?m)^\} (Ldc\w+);", r"(?m)^struct (Ldc\w+) \{",
                r"(?m)^typedef [^;(\n]*?\(?\*?\b(Ldc\w+)\)?(?:;|\([^*])"]
    return {name for pattern in patterns for name in re.findall(pattern, code)}


def test_a_type_name_has_one_meaning():
    homes = defaultdict(list)
    for name, text in SOURCES.items():
        for type_name in types_of(text):
            homes[type_name].append(name)
    assert {"LdcRange", "LdcCommand", "LdcSeverity", "LdcPairHandler"} <= homes.keys()
    del homes["LdcRunner"]  # one opaque type, which each interface's runner defines for itself
    assert {type_name: names for type_name, names in homes.items() if len(names) > 1} == {}


def test_no_folder_is_a_heap():
    sizes = Counter(Path(name).parent for name in SOURCES if name.endswith(".c"))
    assert {folder: size for folder, size in sizes.items() if size > MAX_FOLDER} == {}


def read_calls():
    """For each source file, those whose functions its object file names."""
    sources = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        output = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
        name = str(Path(entry["file"]).resolve()).removeprefix(f"{ROOT}/")
        if name in SOURCES and output.exists() and "tests" not in output.relative_to(BUILD).parts:
            sources[str(output)] = name
    listing = execute("nm", "--print-file-name", "--extern-only", "--portability", *sources)
    definers, uses, libc = defaultdict(set), [], ctypes.CDLL(None)
    for output, symbol, kind in re.findall(r"(?m)^(.*): (\S+) (\w)", listing.stdout):
        # The shim, the analyzer and the command may each have a function of one name.
        key = (sources[output].partition("/")[0], symbol)
        if kind == "T" and not hasattr(libc, symbol):  # the shim stands in for some of libc's
            definers[key].add(sources[output])
        elif kind == "U":
            uses.append((sources[output], key))
    calls = {name: set() for name in sources.values()}
    for name, key in uses:
        calls[name] |= definers[key] - {name}
    return calls


def reached_from(calls, name):
    reached, todo = set(), [name]
    while todo:
        new = calls[todo.pop()] - reached
        reached |= new
        todo += new
    return reached


def test_files_do_not_call_each_other_in_circles():
    """A table may name rows that call the table's file: that is data, and is not counted."""
    calls = read_calls()
    assert calls["analyzer/model/model.c"]
    assert sorted(name for name in calls if not name.startswith(MAY_HAVE_CIRCLES)
                  and name in reached_from(calls, name)) == []
