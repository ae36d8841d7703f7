"""LTTng as a user runs it, without `ldchecker record`."""
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from conftest import HANG_SECONDS, execute

NOBODY = 65534


class Lttng:
    """A session daemon of the test's own. Root would share the system's, so it is not root's."""

    def __init__(self, build):
        self.home = Path(tempfile.mkdtemp(prefix="lttng-", dir="/tmp"))
        self.user = {} if os.getuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        shutil.copytree(build / "lib/ldchecker", self.home / "lib")
        self.environment = {"LTTNG_HOME": str(self.home), "HOME": str(self.home),
                            "XDG_CACHE_HOME": str(self.home)}
        self.preload = {**self.environment,
                        "LD_PRELOAD": str(self.home / "lib/libldchecker-preload.so")}
        if self.user:
            os.chown(self.home, NOBODY, NOBODY)
        self.daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"], cwd=self.home,
                                       env={**os.environ, **self.environment},
                                       start_new_session=True, **self.user)
        deadline = time.monotonic() + HANG_SECONDS
        while self("list", check=False).returncode and time.monotonic() < deadline:
            time.sleep(0.05)

    def __call__(self, *arguments, check=True):
        result = execute("lttng", "--no-sessiond", *arguments, env=self.environment, cwd=self.home,
                         **self.user)
        assert not check or result.returncode == 0, result.stderr
        return result

    def start(self, name, *channel):
        self("create", name, "--output", self.home / name)
        if channel:
            self("enable-channel", "--userspace", "small", *channel)
        self("enable-event", "--userspace", "ldchecker*",
             *(["--channel", "small"] if channel else []))
        self("start")
        return self.home / name

    def run(self, program, *arguments):
        result = execute(shutil.copy(program, self.home), *arguments, env=self.preload,
                         cwd=self.home, **self.user)
        assert result.returncode == 0, result.stderr

    def spawn(self, program):
        return subprocess.Popen([shutil.copy(program, self.home)], text=True, cwd=self.home,
                                env={**os.environ, **self.preload}, stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE, **self.user)

    def close(self):
        os.killpg(self.daemon.pid, signal.SIGTERM)
        self.daemon.wait()
        shutil.rmtree(self.home, ignore_errors=True)
