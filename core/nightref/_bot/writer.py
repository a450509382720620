"""The one writer. Whatever is waiting shares a transaction, and nothing is said before it ends."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from itertools import islice

from nightref._engine.engine import Engine
from nightref._engine.runner import Outcome, Runner
from nightref._store.database import STORE_FAILURES

MAX_WAITING = 50_000
_BATCH = 200
_LONGEST_RETRY = 5.0

Job = Callable[[Runner], object]

_log = logging.getLogger(__name__)


class Writer:
    def __init__(
        self, engine: Engine, clock: Callable[[], float], committed: Callable[[Outcome], None]
    ) -> None:
        self._engine = engine
        self._clock = clock
        self._committed = committed
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[tuple[Job, asyncio.Future[None]]] = deque()
        self._scheduled: asyncio.Handle | None = None
        self._retry = 0.0

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def failing(self) -> bool:
        return self._retry > 0

    def submit(self, job: Job) -> asyncio.Future[None]:
        """Queue a job. The future is done once it is stored, however long the store is down."""
        done: asyncio.Future[None] = self._loop.create_future()
        self._waiting.append((job, done))
        self._scheduled = self._scheduled or self._loop.call_soon(self._write)
        return done

    def close(self) -> None:
        """Store what is waiting, if the store can be written."""
        while self._waiting:
            self._write()
            if self.failing:
                break
        if self._scheduled:
            self._scheduled.cancel()

    def _write(self) -> None:
        if self._scheduled:
            self._scheduled.cancel()
            self._scheduled = None
        batch = list(islice(self._waiting, _BATCH))
        try:
            outcome = self._commit([job for job, _ in batch])
        except STORE_FAILURES as error:
            if not self.failing:
                _log.error("The store cannot be written (%s). Commands wait until it can.", error)
            self._retry = min(2 * self._retry or 0.1, _LONGEST_RETRY)
            self._scheduled = self._loop.call_later(self._retry, self._write)
            return
        if self.failing:
            _log.warning("The store can be written again.")
        self._retry = 0
        for _ in batch:
            _, done = self._waiting.popleft()
            if not done.cancelled():
                done.set_result(None)
        if self._waiting:
            self._scheduled = self._loop.call_soon(self._write)
        self._committed(outcome)

    def _commit(self, jobs: list[Job]) -> Outcome:
        """Run the jobs together. One with a bug is left out, and the rest run again without it."""
        world = self._engine.world
        while True:
            run = Runner(world, self._clock())
            place = None
            try:
                with world.store.database.transaction():
                    for place, job in enumerate(jobs):  # noqa: B007
                        job(run)
                    place = None
            except Exception as error:
                self._engine.forget_recent()
                if isinstance(error, STORE_FAILURES):
                    raise
                _log.exception("A bug outside any command; what caused it is skipped")
                jobs = [] if place is None else jobs[:place] + jobs[place + 1 :]
            else:
                return run.outcome
