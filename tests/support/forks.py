"""The command line as a process, forked from an interpreter that has done the imports already.

Those take most of a second, and the tests start nightref hundreds of times.
"""

import atexit
import contextlib
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import wait
from multiprocessing.reduction import DupFd
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["tests.support.preloaded"])

# Starting a process reads the status of all the others, and each status can be read only once.
_STATUS = threading.Lock()


def _read_at_start(environment):
    return {k: v for k, v in environment.items() if not k.startswith(("PYTEST", "XDG", "NIGHTREF"))}


_USUAL = _read_at_start(os.environ)


def can_fork(env=None):
    """Not for a benchmark, nor if the test has set a variable that Python or an import may read."""
    usual = _read_at_start(os.environ) == _read_at_start(env or os.environ) == _USUAL
    return usual and "PYTEST_CURRENT_TEST" in os.environ


class _Inherited:
    """A file that arrives in the child as a descriptor."""

    def __init__(self, file):
        self._file = file

    def __reduce__(self):
        return _detach, (DupFd(self._file.fileno()),)


def _detach(duplicate):
    return duplicate.detach()


def _main(arguments, streams, cwd, env):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["nightref", *arguments]
    try:
        runpy.run_module("nightref", run_name="__main__")
    finally:
        # multiprocessing would leave without them.
        atexit._run_exitfuncs()


class Fork:
    """`nightref` with these arguments. It has what the tests use of `subprocess.Popen`."""

    def __init__(self, arguments, *, stdin, stdout, stderr, cwd=None, env=None):
        self.args = [str(argument) for argument in arguments]
        streams = [_Inherited(file) for file in (stdin, stdout, stderr)]
        given = self.args, streams, cwd or Path.cwd(), dict(env or os.environ)
        self._process = CONTEXT.Process(target=_main, args=given, daemon=True)
        with _STATUS:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _STATUS:
            return self._process.exitcode

    def wait(self, timeout=None):
        if not wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
