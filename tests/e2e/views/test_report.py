"""`export --format html`, driven in Chromium and in Firefox."""
import functools
import os
import signal
import tarfile
import time

import pytest
from browsers import Chromium, Firefox, Page
from conftest import PROGRAMS, ROOT, Trace, program_path
from selenium.webdriver import Keys
from skips import require_program

BROWSERS = {"chromium": Chromium, "firefox-esr": Firefox}
OPEN_FINDING = "#findings [aria-expanded=true]"


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    require_program(request.param)
    with BROWSERS[request.param].start(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.complaints() == []


def export(trace, name="report", **options):
    path = trace.path.with_name(f"{trace.path.name}-{name}.html")
    result = trace.ldchecker("export", trace.path, "--format", "html", "-o", path, **options)
    assert result.returncode == 0, result.stderr
    return path


@pytest.fixture(scope="module")
def timed(record, compile_program):
    trace = record(compile_program("markup.c"), options=["--timing", "--sample", "full"])
    return export(trace, cwd=PROGRAMS / "views")


@pytest.fixture(scope="module")
def untimed(record, compile_program):
    return record(compile_program("markup.c"))


@pytest.fixture(scope="module")
def scene(record, compile_program):
    """scene(name) gives the report of a scene of report_scenes.c."""
    @functools.cache
    def exported(name, *options, status=0):
        trace = record(compile_program("report_scenes.c"), name, "faulty", options=options,
                       status=status)
        return export(trace, cwd=PROGRAMS / "views")

    return exported


@pytest.fixture(scope="module")
def stored(ldchecker, tmp_path_factory):
    """stored(archive, name) gives a Trace of tests/traces."""
    folder = tmp_path_factory.mktemp("stored")

    @functools.cache
    def unpacked(archive, name):
        with tarfile.open(ROOT / f"tests/traces/{archive}.tar.xz") as tar:
            tar.extractall(folder, (each for each in tar
                                    if each.name.removeprefix("./").split("/")[0] == name))
        return Trace(ldchecker, folder / name)

    return unpacked


def site(comment):
    lines = program_path("report_scenes.c").read_text().splitlines()
    number, = (n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))
    return f"report_scenes.c:{number}"


def test_markup_in_sources_stays_text(page, timed):
    page.open(timed)
    assert ("// </script><script>document.title = 'markup'</script> <!-- <script> \u2028 &lt; "
            "@SCRIPT@") in page.text("#details .code")
    assert page.text("title") == "markup · ldchecker"
    assert page.texts("img") == []
    assert "default-src 'none'" in page.each("meta[http-equiv]", "e.content")[0]
    host, _, kernel = page.texts("#findings .marked pre:last-child")
    assert host.endswith("NULL)); // <!--") and kernel.endswith("// </script><img src=x>")
    assert kernel in page.text("#details .marked")


def test_a_selection_shows_in_every_pane(page, timed):
    page.open(timed)
    assert page.selected() == {"3@twice"}
    assert "race" in page.text(OPEN_FINDING)

    page.click("#launches .launch")
    assert page.selected() == {"1@twice"}
    assert page.texts(OPEN_FINDING) == []
    assert page.text("#statistics .chosen").startswith("twice3")
    for text in ("before: 1, 2, 3, 4", "after: 2, 4, 6, 8", "range 2 to 8", str(2**64 - 2)):
        assert text in page.text("#details table")

    page.click("#plot", x=0.55)
    assert page.selected() == {"2@twice"}
    page.click("#findings button")
    assert page.selected() == {"3@twice"}
    page.click("#launches .write")
    assert page.text("#history .row").startswith("buffer #0 created")
    page.click("#statistics td button")
    assert page.selected() == {"1@twice"} and page.text("#matches") == "3 of 3"


def test_the_timeline_zooms_and_selects(page, timed):
    page.open(timed)
    page.press("0")
    whole = page.text("#timeline-range")
    page.press("+")
    assert page.text("#timeline-range") != whole
    page.press("-")
    assert page.text("#timeline-range") == whole

    # The launch fills the middle fifth of its track, above that of the other queue.
    page.press("f")
    page.browser.run("window.choose({entry: null})")
    assert page.text("#details") == "This finding has no launch or transfer in the report."
    page.click("#timeline", x=0.54, y=0.68)
    assert page.selected() == {"3@twice"}


def test_search_and_keys(page, timed):
    page.open(timed)
    page.press("/", f"tag={2**64 - 3}")
    assert page.texts("#launches .row > :first-child") == ["2@twice"]
    page.press(Keys.ENTER)
    assert page.selected() == {"2@twice"}
    page.press("5", Keys.UP)
    assert page.text("#details h3 b") == "1@twice"
    page.press("/", "(")
    assert page.text("#launches p") == "Nothing matches."

    page.press(Keys.ESCAPE)
    assert page.focus() == "launches"
    light = page.each("body", "getComputedStyle(e).backgroundColor")
    page.press("t")
    assert page.each("body", "getComputedStyle(e).backgroundColor") != light


def test_what_is_unknown_is_said(page, untimed, tmp_path):
    page.open(export(untimed, cwd=tmp_path))
    assert page.selected() == {"3@twice"}
    assert "--timing" in page.text("#timeline-note")
    assert "--sample full" in page.text("#plot-note")
    assert "time on the device is not known" in page.text("#details")
    assert set(page.texts("#launches .row > :last-child")) == {""}
    assert "µs" not in page.text("#statistics")
    assert "it was not found" in page.text("#findings")


def test_a_host_file_that_changed_is_not_shown(page, untimed, tmp_path):
    edited = tmp_path / "markup.c"
    edited.write_text("edited\n" * 100)
    os.utime(edited, (time.time() + 5,) * 2)
    page.open(export(untimed, "edited", cwd=tmp_path))
    assert "it has changed since the recording" in page.text("#findings")
    assert "edited" not in page.text("#findings")


def test_a_link_does_not_bring_another_file_into_the_report(untimed, tmp_path):
    (tmp_path / "notes").write_text("for nobody else\n" * 100)
    os.utime(tmp_path / "notes", (0, 0))
    (tmp_path / "markup.c").symlink_to("notes")
    text = export(untimed, "linked", cwd=tmp_path).read_text()
    assert "its name is not that of a source file" in text and "for nobody else" not in text


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_a_finding_tells_its_test(page, record, compile_program):
    page.open(export(record(compile_program("scope_scenes.c", f"-I{ROOT}"), "named", "faulty")))
    assert "(in test 'first', after mark 'warm')" in page.text(OPEN_FINDING)


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_past_its_size_the_report_counts_and_says_so(page, record, compile_program):
    page.open(export(record(compile_program("crowd.c"))))
    assert "first 240000 entries and the last 10000: the 6 between" in page.text("#caveat-list")
    assert page.browser.run(
        "return data.lanes.filter(lane => lane.sums).map(lane => lane.sums.counts)") == [[1]]
    assert "clCreateBuffer125,002" in page.text("#statistics")
    assert 0 < len(page.texts("#launches .row")) < 100
    page.press("3", Keys.END)
    assert page.selected() == {"buffer #125001 released"}


def test_a_race_links_to_the_very_commands_and_marks_both(page, scene):
    page.open(scene("late_race"))
    assert page.selected() == {"30@k"}
    upload, launch = page.texts("#launches .party")
    assert upload == "buffer #0 written, 4 bytes at +0:30" and launch.startswith("30@k")
    frames = page.painted("#timeline", "error")
    page.click("#findings .link", site("upload"))
    assert page.text("#launches [aria-selected=true]") == upload
    assert page.text("#details td div") == "30" and "race" in page.text(OPEN_FINDING)
    page.click("#findings .link", "scenes.h")
    assert page.selected() == {"30@k"} and page.each("#search", "e.value") == [""]

    # The last two tracks are those of the two queues, and each has a frame.
    bottom, = page.each("#timeline", "e.getBoundingClientRect().bottom")
    assert {0, 1} <= {(bottom - 4 - y) // 22 for _, y in frames}
    page.click("#launches .row", "29@k")
    assert page.texts("#launches .party") == []


@pytest.mark.parametrize("name", ["late_race", "no_barrier"])
def test_a_small_screen_shows_all_of_a_race(page, scene, name):
    page.open(scene(name), 1280, 680)  # what a browser leaves of a screen of 1280 by 800
    assert page.in_sight("#findings .marked") == [True] * 3
    assert page.in_sight(f"{OPEN_FINDING}, #findings .fix") == [True, True]


def test_both_work_items_of_a_race_are_marked_in_the_source(page, scene):
    page.open(scene("no_barrier"))
    marks = dict(page.each("#details .marked",
                           "[e.children[0].textContent, e.children[2].textContent]"))
    assert marks.keys() == {"3", "10"}
    writer = int(marks["3"].removeprefix("work-item ").removesuffix(" writes"))
    assert marks["10"] == f"work-item {63 - writer} reads"
    assert f"k, line 3: {marks['3']}" in page.text("#findings")
    assert f"k, line 10: {marks['10']}" in page.text("#findings")


def test_a_sampled_nan_is_marked_in_the_buffer_that_has_it(page, scene):
    page.open(scene("second_output"))
    assert "nan-produced" in page.text(OPEN_FINDING) and page.selected() == {"3@k"}
    assert "root" in page.text("#details tr:has(.spoilt) th")
    buffer = page.text("#details tr:has(.spoilt) .link")
    assert page.text("#buffers :checked").startswith(buffer)
    for pane in "#launches", "#history":
        assert page.texts(f"{pane} .row:has(.spoilt) > :first-child") == ["3@k"]
    assert "Red marks a NaN" in page.text("#plot-note")
    mark = page.painted("#plot", "error")[0]
    page.press("k")
    page.click_point(mark[0] + 2, mark[1])
    assert page.selected() == {"3@k"}

    page.click("#details tr:not(:has(.spoilt)) .link")
    assert page.painted("#plot", "error") == [] and page.texts("#history .spoilt") == []


def test_the_page_opens_where_the_program_stopped(page, scene):
    page.open(scene("stuck", status=-signal.SIGALRM))
    assert page.selected() == {"3@k"}
    assert "SIGALRM" in page.text("#summary") and "0 errors" in page.text("#summary")
    assert "SIGALRM" in page.text(OPEN_FINDING) and "3@k was never" in page.text(OPEN_FINDING)
    assert f"{site('never returns')}: clFinish never returned" in page.text("#findings")
    assert page.texts("#launches .unfinished > :first-child") == ["3@k", "clFinish never returned"]
    for known in "SIGALRM", "3@k", "clFinish":
        assert known not in page.text("#caveats")

    # The launch is on the lowest track that has a mark, and the call on the one above.
    x, y = max(page.painted("#timeline", "error"), key=lambda point: point[1])
    page.click("#findings .link", site("never returns"))
    assert page.text("#details h3 b") == "clFinish never returned"
    frame = [x for x, row in page.painted("#timeline", "error") if row == y]
    page.click_point((min(frame) + max(frame)) / 2, y - 10)
    assert page.selected() == {"3@k"}


def test_a_crash_outside_any_call_names_the_last_one(page, stored):
    page.open(export(stored("1.0", "crash")))
    assert page.selected() == {"17@advance"} and "SIGSEGV" in page.text(OPEN_FINDING)
    assert "clEnqueueNDRangeKernel was the last call" in page.text("#findings")


def test_a_launch_is_found_by_its_number_and_a_value_only_whole(page, scene):
    page.open(scene("many"))
    for words in "777", "blend:777", "blend 777", "777@blend", "BLE:777":
        assert page.search(words) == ["777@blend"], words
    assert page.search("blend:7-9") == ["7@blend", "8@blend", "9@blend"]
    for words, count in ("weight=0.1", 200), ("weight=1e-1", 200), ("weight=0", 0), ("0.15", 200), \
            ("counterweight=0.1", 800), ("scenes.h:6", 0):
        page.search(words)
        assert page.text("#matches") == f"{count} of 800", words
    page.search("800")
    page.press(Keys.ENTER)
    assert page.text("#details h3 b") == "800@blend"


def test_a_link_leaves_no_filter_that_hides_a_later_selection(page, timed):
    page.open(timed)
    page.click("#launches .write")
    page.click("#details .link")
    assert page.texts("#launches .launch") == []
    page.press("n")
    assert page.selected() == {"3@twice"} and page.each("#search", "e.value") == [""]


def test_zooming_to_the_selection_scrolls_to_its_lane(page, scene):
    page.open(scene("many"))
    page.press("3", Keys.END)
    page.each("#timeline-scroll", "e.scrollTop = 0")
    page.press("f")
    scrolled, = page.each("#timeline-scroll", "e.scrollHeight - e.clientHeight - e.scrollTop")
    assert page.each("#timeline-scroll", "e.scrollTop > 0") == [True] and scrolled < 22


def test_tasks_are_selected_searched_and_reached_by_keys(page, stored):
    page.open(export(stored("1.0", "tasks")))
    assert page.search("task diamond.c:12") == ["task diamond.c:12"]
    page.press(Keys.ENTER)
    assert page.text("#details h3 b") == "task diamond.c:12" and " ms." in page.text("#details")
    page.search(" ")
    page.press(Keys.ESCAPE, "j")
    assert page.text("#details h3 b") != "task diamond.c:12"
    # The task takes the middle of the first of two tracks.
    page.click("#timeline", y=0.45)
    assert page.text("#details h3 b") == "task diamond.c:12"


def test_a_graph_lists_its_nodes_and_a_race_among_them_marks_both(page, stored):
    page.open(export(stored("cuda-2", "graph_branches-faulty")))
    assert page.texts("#launches .party.node > :first-child") == ["1@fill", "1@add"]
    assert "Command 2 of 2 in the graph that was launched at ./modern.cu" in page.text("#details")
    page.click("#details .link", "graph that")
    assert page.text("#launches [aria-selected=true]").startswith("graph launched, 2 nodes")
    assert page.texts("#details .nodes .link") == ["1@fill", "1@add"]
    assert page.search("@fill") == ["1@fill", "2@fill", "3@fill"]


def test_coverage_says_what_stayed_open(page, scene):
    page.open(scene("gather"))
    page.click("#details .link", "see why")
    assert page.focus() == "coverage"
    assert page.texts("#coverage td.number") == ["1", "0", "1"]
    assert "--deep" in page.text("#coverage td .warning")


def test_the_statistics_have_the_sites(page, scene):
    page.open(scene("late_race"))
    assert f"{site('upload')} clEnqueueWriteBuffer50200 B" in page.texts("#statistics .sites tr")


def test_the_export_says_what_the_trace_lacks(ldchecker, stored, untimed, tmp_path):
    def said(trace):
        return ldchecker("export", trace.path, "--format", "html", "-o", tmp_path / "a").stderr

    assert "ldchecker: the trace lacks the earlier calls" in said(stored("1.0", "ring"))
    assert "left no end marker" in said(stored("1.0", "crash"))
    assert "lacks" not in said(untimed) and "incomplete" not in said(untimed)


def test_an_operator_is_listed_found_and_counted(page, stored):
    page.open(export(stored("pytorch", "eager-mended")))
    page.search("@aten::gelu")
    rows = page.texts("#launches .row")
    assert len(rows) == 4 and all(row.startswith("aten::gelu ") for row in rows)
    page.click("#launches .row")
    details = page.text("#details")
    assert "f32[32,64] self" in details and "in range forward" in details
    assert "Not analyzed" not in details
    assert {"aten::gelu", "forward"} <= set(page.each(".figures tr", "e.dataset.name"))
