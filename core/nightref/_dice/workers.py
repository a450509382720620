"""Puts questions about odds to worker processes.

icepool has no limit on its work, and a thread can be neither stopped nor kept from slowing the
others. A process can. Each question has one to itself, so a large one delays no other.
"""

import atexit
import contextlib
import logging
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from nightref._base.errors import Refusal
from nightref._dice.limits import ODDS_IDLE_SECONDS, ODDS_SECONDS, TOO_LARGE
from nightref._dice.tree import Expression

_MAX_WORKERS = 8
_WORK_SECONDS = ODDS_SECONDS * 0.75
"""The work's time, from the call. The rest is for stopping the worker and wording the answer."""
_LEAST_SECONDS = ODDS_SECONDS * 0.25
"""What a question gets however long its worker took to start."""
_QUEUE_SECONDS = ODDS_SECONDS * 0.4
_START_SECONDS = 30
_LIFE_SECONDS = 1.0
"""icepool's caches only grow, so a worker retires after this much work."""

# The empty stand-in for `nightref` spares the worker from importing the whole framework.
_PROGRAM = """\
import sys, types
sys.modules["nightref"] = package = types.ModuleType("nightref")
package.__path__, sys.path[:] = sys.argv[1:2], sys.argv[2:]
from nightref._dice.worker import serve
serve()
"""

_log = logging.getLogger(__name__)


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(Path(__file__).parents[1]), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # out of the reach of Ctrl-C
        )
        self._worked = 0.0
        self._rested_from = time.monotonic()
        self._stopped = False

    @property
    def fit(self) -> bool:
        return (
            not self._stopped
            and self._worked < _LIFE_SECONDS
            and time.monotonic() - self._rested_from < ODDS_IDLE_SECONDS / 2
            and self._process.poll() is None
        )

    def await_start(self) -> None:
        self._exchange(b"", _START_SECONDS)

    def ask(self, question: object, seconds: float) -> Any:
        start = time.monotonic()
        answer = self._exchange(pickle.dumps(question), seconds)
        self._rested_from = time.monotonic()
        self._worked += self._rested_from - start
        return answer

    def close(self) -> None:
        self._stop()
        # Leaving the block closes the pipes and reaps the process.
        with contextlib.suppress(OSError), self._process:
            pass

    def _stop(self) -> None:
        self._stopped = True
        self._process.kill()

    def _exchange(self, message: bytes, seconds: float) -> Any:
        questions, answers = self._process.stdin, self._process.stdout
        assert questions and answers
        alarm = threading.Timer(seconds, self._stop)
        alarm.daemon = True
        alarm.start()
        try:
            questions.write(message)
            questions.flush()
            return pickle.load(answers)
        except BaseException as error:
            too_slow = self._stopped and message
            self.close()
            if too_slow and isinstance(error, Exception):
                raise Refusal(TOO_LARGE) from None
            raise
        finally:
            alarm.cancel()


class _Workers:
    def __init__(self) -> None:
        self._seats = threading.Semaphore(_MAX_WORKERS)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._starting: set[_Worker] = set()

    def ask(self, questions: list[tuple[Expression, int]]) -> list[dict[int, int]]:
        """`distribution.weights` for each set of arguments, all under one deadline."""
        deadline = time.monotonic() + _WORK_SECONDS
        while not self._seats.acquire(timeout=_QUEUE_SECONDS):
            if not self._starting:
                raise Refusal("I am working out too many odds at once. Ask again in a moment.")
        try:
            worker = self._rested() or self._started()
            answer: list[dict[int, int]] | Refusal = worker.ask(
                questions, max(deadline - time.monotonic(), _LEAST_SECONDS)
            )
            self._put_by(worker)
        except (OSError, EOFError, pickle.UnpicklingError):
            _log.exception("The process that works out odds failed")
            raise Refusal("I could not work out those odds. Ask again in a moment.") from None
        finally:
            self._seats.release()
        if isinstance(answer, Refusal):
            raise answer
        return answer

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _rested(self) -> _Worker | None:
        with self._lock:
            for worker in [worker for worker in self._idle if not worker.fit]:
                self._idle.remove(worker)
                worker.close()
            return self._idle.pop() if self._idle else None

    def _started(self) -> _Worker:
        worker = _Worker()
        self._starting.add(worker)
        try:
            worker.await_start()
        finally:
            self._starting.discard(worker)
        return worker

    def _put_by(self, worker: _Worker) -> None:
        if not worker.fit:
            worker.close()
            return
        with self._lock:
            self._idle.append(worker)


workers = _Workers()
atexit.register(workers.close)
