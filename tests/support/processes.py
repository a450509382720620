"""Free ports, missing programs, and the bot as a process of its own."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.forks import Fork, can_fork
from tests.support.tiers import leave_out_if_quick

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
    leave_out_if_quick()
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def _start(arguments, *, fresh=False, **options):
    if fresh or "preexec_fn" in options or not can_fork(options.get("env")):
        return subprocess.Popen([*NIGHTREF, *map(str, arguments)], **options)
    return Fork(arguments, **options)


def run_nightref(*arguments, input=b"", merged=False, **options):
    """Run the command line to its end. With `merged`, errors go to `stdout` too."""

    def feed():
        with contextlib.suppress(BrokenPipeError), os.fdopen(pipes[0][1], "wb") as pipe:
            pipe.write(input.encode() if isinstance(input, str) else input)

    def read(descriptor):
        with os.fdopen(descriptor, "rb") as pipe:
            return pipe.read().decode()

    pipes = [os.pipe() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        pool.submit(feed)
        output = [pool.submit(read, descriptor) for descriptor, _ in pipes[1:]]
        with (
            os.fdopen(pipes[0][0], "rb") as stdin,
            os.fdopen(pipes[1][1], "wb") as stdout,
            os.fdopen(pipes[2][1], "wb") as stderr,
        ):
            errors = stdout if merged else stderr
            process = _start(arguments, stdin=stdin, stdout=stdout, stderr=errors, **options)
        try:
            status = process.wait(120)
        finally:
            process.kill()
    return subprocess.CompletedProcess(arguments, status, *(each.result() for each in output))


class BotProcess:
    """`nightref run` on a configuration, with its data and its log in `folder`.

    With `fresh` it is a new interpreter, which must find each import by itself, and not a fork.
    """

    def __init__(self, folder: Path, config: str, *, fresh=False):
        self._fresh = fresh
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
        with self._log.open("a") as log, Path(os.devnull).open() as nothing:
            streams = {"stdin": nothing, "stdout": log, "stderr": log}
            self.process = _start(["run", "--config", self.config], fresh=self._fresh, **streams)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(120)

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log)  # pytest shows it when a test fails
