"""Free ports, missing programs, and the bot as a process of its own."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

NIGHTREF = [sys.executable, "-m", "nightref"]
PEERS = Path(__file__).parents[2] / ".peers"
"""Where `scripts/test-peers` installs."""


def _ports():
    """Below those that the system gives to connections, and in a block for each test worker."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    for count in itertools.count(os.getpid() * 97):
        yield 11_000 + worker % 20 * 1000 + count % 1000


_PORTS = _ports()


def free_port():
    for port in itertools.islice(_PORTS, 1000):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("No port is free for a test.")


def missing(what, remedy):
    """Skip a test aloud for want of a server. In CI that is a failure."""
    reason = f"{what} is not installed: {remedy}"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


class BotProcess:
    """`nightref run` on a configuration, with its data and its log in `folder`."""

    def __init__(self, folder: Path, config: str):
        folder.mkdir(parents=True, exist_ok=True)
        self.data = folder / "data"
        self.config = folder / "nightref.toml"
        self.config.write_text(f'data = "data"\n{config}')
        self._log = folder / "bot.log"
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*NIGHTREF, "run", "--config", self.config],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log)  # pytest shows it when a test fails
