"""Chromium and Firefox behind one small interface, and a report as a user sees it in either."""
import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

from conftest import HANG_SECONDS
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.command import Command

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-sync", "--disable-background-networking",
                  "--disable-component-update", "--disable-dev-shm-usage"]
# With port 0 Firefox picks one, and writes it into its profile.
FIREFOX_SETTINGS = {"marionette.port": 0, "network.dns.disabled": True,
                    "network.captive-portal-service.enabled": False,
                    "network.connectivity-service.enabled": False, "fission.autostart": False}


class Chromium:
    def __init__(self, driver):
        self.driver = driver

    @classmethod
    @contextlib.contextmanager
    def start(cls, _folder):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = Service(shutil.which("chromedriver"))
        with webdriver.Chrome(service=service, options=options) as driver:
            driver.get("about:blank")
            driver.get_log("performance")
            yield cls(driver)

    def navigate(self, url):
        self.driver.get(url)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def perform(self, source):
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [source]})

    def resize(self, width, height):
        self.driver.set_window_size(width, height)

    def complaints(self):
        """Messages on the console, and requests for anything but a report, since the last time."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
        assert urls
        return self.driver.get_log("browser") + [
            url for url in urls
            if url != "data:," and not (url.startswith("file:") and url.endswith(".html"))]


class Firefox:
    """Debian has no geckodriver, so this speaks Firefox's own protocol, Marionette."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    @classmethod
    @contextlib.contextmanager
    def start(cls, folder):
        (folder / "user.js").write_text("".join(f'user_pref("{name}", {json.dumps(value)});\n'
                                                for name, value in FIREFOX_SETTINGS.items()))
        command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder]
        with subprocess.Popen(command, env={**os.environ, "HOME": str(folder)},
                              stdout=subprocess.DEVNULL) as process:
            try:
                port, deadline = folder / "MarionetteActivePort", time.time() + HANG_SECONDS
                while not (port.exists() and port.read_text()):
                    assert process.poll() is None and time.time() < deadline
                    time.sleep(0.05)
                address = "127.0.0.1", int(port.read_text())
                with socket.create_connection(address, HANG_SECONDS) as connection:
                    yield cls(connection.makefile("rwb"))
            finally:
                process.terminate()

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def navigate(self, url):
        self.send("Navigate", url=url)
        self.run("addEventListener('error', event => document.body.dataset.error = event.message)")

    def run(self, script, *arguments):
        return self.send("ExecuteScript", script=script, args=arguments)["value"]

    def perform(self, source):
        self.send("PerformActions", actions=[source])

    def resize(self, width, height):
        self.send("SetWindowRect", width=width, height=height)

    def complaints(self):
        """Errors of the page's script since it was loaded."""
        return self.run("return Object.values(document.body.dataset)")


class Page:
    """One browser, which shows one report at a time."""

    def __init__(self, browser):
        self.browser = browser

    def open(self, path, width=1400, height=1200):
        """The sizes are those of the page, without the window's frame."""
        inner, outer = self.browser.run(
            "return [[innerWidth, innerHeight], [outerWidth, outerHeight]]")
        if inner != [width, height]:
            self.browser.resize(width + outer[0] - inner[0], height + outer[1] - inner[1])
        self.browser.navigate(path.as_uri())

    def each(self, selector, expression):
        """The value of an expression in `e` for each element."""
        return self.browser.run(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def focus(self):
        return self.browser.run("return document.activeElement.id")

    def press(self, *keys):
        self.browser.perform({"type": "key", "id": "keys", "actions": [
            {"type": stroke, "value": key}
            for key in "".join(keys) for stroke in ("keyDown", "keyUp")]})

    def search(self, text):
        """Gives the names of the rows in sight. Keys are slow, so only the last is pressed."""
        self.each("#search", f"{{ e.focus(); e.value = {json.dumps(text[:-1])}; }}")
        self.press(text[-1])
        return self.texts("#launches .row > :first-child")

    def click_point(self, x, y):
        self.browser.perform({"type": "pointer", "id": "mouse", "actions": [
            {"type": "pointerMove", "x": int(x), "y": int(y), "duration": 0},
            {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]})

    def click(self, selector, text="", x=0.5, y=0.5):
        """On the first such element that has the text. `x` and `y` are fractions of its size."""
        self.click_point(*self.browser.run("""
            const [selector, text, x, y] = arguments;
            const e = [...document.querySelectorAll(selector)].find(
                each => each.textContent.includes(text));
            e.scrollIntoView({block: "nearest"});
            const box = e.getBoundingClientRect();
            return [box.x + x * box.width, box.y + y * box.height]""", selector, text, x, y))

    def in_sight(self, selector):
        """For each element, whether its top and its bottom can be seen without scrolling."""
        return self.each(selector, """{
            const {x, top, bottom} = e.getBoundingClientRect();
            const isSeen = y => e.contains(document.elementFromPoint(x + 8, y));
            return isSeen(top + 2) && isSeen(bottom - 2);
        }""")

    def painted(self, selector, colour):
        """The points of the window at which a canvas shows one of the theme's colours."""
        return self.browser.run("""
            const canvas = document.querySelector(arguments[0]);
            const hex = getComputedStyle(canvas).getPropertyValue(`--${arguments[1]}`).trim();
            return new Promise(done => requestAnimationFrame(() => setTimeout(() => {
                const {width, height} = canvas, box = canvas.getBoundingClientRect(), points = [];
                const copy = new OffscreenCanvas(width, height).getContext("2d");
                copy.drawImage(canvas, 0, 0);
                const {data} = copy.getImageData(0, 0, width, height);
                const frame = canvas.parentElement.getBoundingClientRect();
                const wanted = parseInt(hex.slice(1), 16);
                for (let i = 0; i < width * height; i++) {
                    const x = box.x + i % width, y = box.y + Math.floor(i / width);
                    if ((data[4 * i] << 16 | data[4 * i + 1] << 8 | data[4 * i + 2]) === wanted &&
                        data[4 * i + 3] === 255 && y >= frame.top && y < frame.bottom)
                        points.push([x, y]);
                }
                done(points);
            })))""", selector, colour)

    def selected(self):
        """The selection's name in the list of launches, the buffer's history and the details."""
        return {self.text(selector).removesuffix(":") for selector in (
            "#launches [aria-selected=true] > :first-child",
            "#history [aria-selected=true] > :first-child", "#details h3 b")}
