"""The sources lie as docs/architecture.md says."""
import re

from conftest import ROOT

FOLDERS = re.findall(r"(?m)^\| `([\w/]+/)` \|", (ROOT / "docs/architecture.md").read_text())
SOURCES = {str(path.relative_to(ROOT)): path.read_text()
           for top in {folder.split("/")[0] for folder in FOLDERS}
           for path in (ROOT / top).rglob("*.[ch]")}


def place_of(name):
    """The row of a file's folder. Only the analyzer's inner folders are in order."""
    rows = [row for row, folder in enumerate(FOLDERS) if name.startswith(folder)]
    return rows[-1] if name.startswith("analyzer/") else rows[0]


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
