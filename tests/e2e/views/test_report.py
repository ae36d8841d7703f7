"""`export --format html`, driven in Chromium."""
import json
import os
import shutil
import time

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from conftest import PROGRAMS

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--window-size=1400,1300"]


class Page:
    """One browser, which shows one report at a time."""

    def __init__(self, browser):
        self.browser = browser

    def open(self, path):
        self.browser.get(path.as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def click_at(self, selector, x, y):
        """`x` and `y` are fractions of the element's size."""
        box = self.find(selector).rect
        actions = ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(
            int(box["x"] + x * box["width"]), int(box["y"] + y * box["height"])).click()
        actions.perform()

    def selected(self):
        """The selection's name in the list of launches, the buffer's history and the details."""
        return {self.text(selector) for selector in (
            "#launches [aria-selected=true] > :first-child",
            "#history [aria-selected=true] > :first-child", "#details h3 b")}

    def requests(self):
        messages = [json.loads(entry["message"])["message"]
                    for entry in self.browser.get_log("performance")]
        return [message["params"]["request"]["url"] for message in messages
                if message["method"] == "Network.requestWillBeSent"]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        driver.get("about:blank")
        Page(driver).requests()
        yield driver


@pytest.fixture
def page(browser):
    """No test may cause a message on the console, or a request for anything but a report."""
    page = Page(browser)
    yield page
    assert browser.get_log("browser") == []
    requests = [url for url in page.requests() if url != "data:,"]
    assert requests and all(url.startswith("file:") and url.endswith(".html") for url in requests)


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


def test_markup_in_sources_stays_text(page, timed):
    page.open(timed)
    assert ("// </script><script>document.title = 'markup'</script> <!-- <script> \u2028 &lt; "
            "@SCRIPT@") in page.text("#details .code")
    assert page.browser.title == "markup · ldchecker"
    assert page.texts("img") == []
    assert "default-src 'none'" in page.find("meta[http-equiv]").get_attribute("content")
    host, kernel = page.texts("#findings .marked pre:last-child")
    assert host.endswith("NULL)); // <!--") and kernel.endswith("// </script><img src=x>")
    assert kernel in page.text("#details .marked")


def test_a_selection_shows_in_every_pane(page, timed):
    page.open(timed)
    assert page.selected() == {"3@twice"}
    assert "race" in page.text("#findings [aria-expanded=true]")

    page.find("#launches .launch").click()
    assert page.selected() == {"1@twice"}
    assert page.texts("#findings [aria-expanded=true]") == []
    assert page.text("#statistics .chosen").startswith("twice3")
    for text in ("before: 1, 2, 3, 4", "after: 2, 4, 6, 8", "range 2 to 8", str(2**64 - 2)):
        assert text in page.text("#details table")

    page.click_at("#plot", 0.55, 0.5)
    assert page.selected() == {"2@twice"}
    page.find("#findings button").click()
    assert page.selected() == {"3@twice"}
    page.find("#launches .write").click()
    assert page.text("#history .row").startswith("buffer #0 created")
    page.find("#statistics td button").click()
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
    page.browser.execute_script("choose({entry: null})")
    page.click_at("#timeline", 0.54, 0.68)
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
    assert page.find("#launches p").text == "Nothing matches."

    page.press(Keys.TAB)
    light = page.find("body").value_of_css_property("background-color")
    page.press("t")
    assert page.find("body").value_of_css_property("background-color") != light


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


def test_past_its_size_the_report_counts_and_says_so(page, record, compile_program):
    page.open(export(record(compile_program("crowd.c"))))
    assert "first 240,000 entries and the last 10,000: the 6 between" in page.text("#caveat-list")
    assert page.browser.execute_script(
        "return data.lanes.filter(lane => lane.sums).map(lane => lane.sums.counts)") == [[1]]
    assert "clCreateBuffer125,002" in page.text("#statistics")
    assert 0 < len(page.texts("#launches .row")) < 100
    page.press("3", Keys.END)
    assert page.selected() == {"buffer #125001 released"}
