"""The one writer. Whatever is waiting shares a transaction, and nothing is said before it ends."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from nightref._engine.engine import Engine
from nightref._engine.runner import Runner, RunResult
from nightref._runtime.shares import FairQueue, Job, Lanes, Ticket, Work
from nightref._store.database import Damaged, InDoubt, StoreFailure
from nightref.adapter import Message

MAX_WAITING = 50_000
BATCH_SECONDS = 0.02
"""After this long no further job joins a transaction."""
CLOSE_SECONDS = 5

_BATCH = 200
_REST = 1 / 8
"""After a long batch, the event loop gets this part of its time before the next is begun."""
_LONGEST_RETRY = 1.0
_LINGER_SECONDS = 0.02

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class MessageJob:
    """The job of obeying one message."""

    engine: Engine
    network: int
    message: Message

    def __call__(self, run: Runner) -> None:
        self.engine.hear(run, self.network, self.message)


class Writer:
    def __init__(
        self,
        engine: Engine,
        clock: Callable[[], float],
        committed: Callable[[RunResult], None],
        apart: Callable[[Work], Awaitable[object]],
    ) -> None:
        self._engine = engine
        self._clock = clock
        self._committed = committed
        self._apart = apart
        self._loop = asyncio.get_running_loop()
        self.stopwatch: Callable[[], float] = time.monotonic
        self._queue = FairQueue()
        self._taken: list[Ticket] = []
        """The tickets that have been run, and are not stored yet."""
        self._preparing: dict[Ticket, asyncio.Task[None]] = {}
        self._batch_ends = self._rest_until = 0.0
        self._scheduled: asyncio.Handle | None = None
        self._lingering = self._closed = False
        self._retry = 0.0
        self._in_doubt: RunResult | None = None
        self.failing_since: float | None = None
        """By the event loop's clock."""
        self.damage: asyncio.Future[Damaged] = self._loop.create_future()
        self.commits = 0
        self.seconds = 0.0
        """The time spent on those commits."""

    @property
    def waiting(self) -> int:
        return len(self._taken) + len(self._queue)

    @property
    def failing(self) -> bool:
        return self.failing_since is not None

    def unstored(self) -> Iterator[MessageJob]:
        tickets = (*self._taken, *self._queue)
        return (ticket.job for ticket in tickets if isinstance(ticket.job, MessageJob))

    def submit(
        self,
        job: Job,
        lanes: Lanes = (),
        *,
        urgent: bool = True,
        last: bool = False,
        prepare: Callable[[], Work | None] | None = None,
    ) -> asyncio.Future[None]:
        """Queue a job. The future is done once it is stored, however long that takes.

        A job with no lanes is never held back.
        """
        done: asyncio.Future[None] = self._loop.create_future()
        self._queue.add(Ticket(job, done, self.stopwatch(), lanes, last, prepare))
        if urgent:
            self.hasten()
        elif not self._scheduled:
            self._schedule(_LINGER_SECONDS)
            self._lingering = True
        return done

    def hasten(self) -> None:
        if self._lingering or not self._scheduled:
            self._schedule(0)

    def has_time(self) -> bool:
        """For a job of many steps: whether another may join this transaction."""
        return self.stopwatch() < self._batch_ends

    def tidy(self) -> None:
        self._queue.prune(self.stopwatch())

    def close(self) -> None:
        """Store what is waiting, if the store can be written.

        That goes on for a few seconds at most, or while there are messages that would be lost.
        """
        for ticket in self._queue:
            ticket.prepare = None
        while self._preparing:
            ticket, task = self._preparing.popitem()
            task.cancel()
            self._queue.release(ticket)
        deadline = self.stopwatch() + CLOSE_SECONDS
        while self.waiting and not self._closed:
            # A network can deliver again only a message that has an id.
            if self.stopwatch() >= deadline and all(job.message.id for job in self.unstored()):
                break
            self._rest_until = 0
            self._write()
            if self.failing:
                break
        self._closed = True
        self._schedule(None)

    def give_up(self, damage: Damaged) -> None:
        """Write no more, and have the bot stop."""
        self._closed = True
        self._schedule(None)
        if not self.damage.done():
            self.damage.set_result(damage)

    def _schedule(self, delay: float | None) -> None:
        if self._scheduled:
            self._scheduled.cancel()
        self._scheduled, self._lingering = None, False
        if delay is not None and not self._closed:
            loop = self._loop
            self._scheduled = (
                loop.call_later(delay, self._write) if delay else loop.call_soon(self._write)
            )

    def _write(self) -> None:
        self._schedule(None)
        started = self.stopwatch()
        if not (self._taken or self.failing or self._next(started)):
            self._go_on()
            return
        try:
            outcome = self._resolve_doubt() or self._commit()
        except StoreFailure as failure:
            self._fail(failure)
            return
        ended = self.stopwatch()
        self.commits += 1
        self.seconds += ended - started
        if ended - started > BATCH_SECONDS or len(self._taken) >= _BATCH:
            self._rest_until = ended + min(ended - started, 1) * _REST
        if self.failing:
            _log.warning("The store can be written again.")
        self._retry, self.failing_since = 0, None
        stored, self._taken = self._taken, []
        for ticket in stored:
            if not ticket.done.cancelled():
                ticket.done.set_result(None)
        try:
            self._committed(outcome)
        finally:
            # Last, so that these answers are sent before the next batch holds the loop.
            self._go_on()

    def _go_on(self) -> None:
        now = self.stopwatch()
        if self._taken or self._next(now):
            self._schedule(0)
        elif self._queue.peek():
            self._schedule(max(self._rest_until - now, 0))
            self._lingering = True

    def _next(self, now: float) -> Ticket | None:
        """The next ticket. During a rest, only one whose owner has not had their share."""
        ticket, rank = self._queue.peek() or (None, now)
        return None if now < self._rest_until and rank > now else ticket

    def _fail(self, failure: StoreFailure) -> None:
        if isinstance(failure, Damaged):
            self.give_up(failure)
        elif not self.failing:
            _log.error("The store cannot be written, so commands wait. %s", failure)
            self.failing_since = self._loop.time()
        self._retry = min(2 * self._retry or 0.1, _LONGEST_RETRY)
        self._schedule(self._retry)

    def _resolve_doubt(self) -> RunResult | None:
        """A commit that landed unconfirmed is announced as it was, and not run again."""
        if self._in_doubt is None:
            return None
        landed = self._engine.services.store.database.landed()
        doubted, self._in_doubt = self._in_doubt, None
        return doubted if landed else None

    def _commit(self) -> RunResult:
        """Run some jobs together. After a bug they run again carefully, to find whose it is."""
        services = self._engine.services
        skipped: set[Ticket] = set()
        careful = False
        while True:
            run, running = Runner(services, self._clock()), None
            try:
                with services.store.database.transaction(careful=careful):
                    for ticket in self._batch(run):
                        if ticket not in skipped:
                            running, run.arrival = ticket, ticket.number
                            ticket.job(run)
                            running = None
            except Exception as error:
                self._engine.rolled_back(run)
                if isinstance(error, InDoubt):
                    self._in_doubt = run.outcome
                if isinstance(error, StoreFailure):
                    raise
                if not careful:
                    careful = True
                    continue
                if running is None:
                    raise StoreFailure(repr(error)) from None
                _log.exception("A bug outside any command; what caused it is skipped")
                skipped.add(running)
            else:
                return run.outcome

    def _batch(self, run: Runner) -> Iterator[Ticket]:
        """The tickets of a transaction that failed, and then more for as long as there is time."""
        self._batch_ends = self.stopwatch() + BATCH_SECONDS
        yield from tuple(self._taken)
        now = self.stopwatch()
        while now < self._batch_ends and len(self._taken) < _BATCH:
            ticket = self._next(now)
            if ticket is None:
                return
            prepare, ticket.prepare = ticket.prepare, None
            work = prepare and prepare()
            self._queue.take()
            if work:
                self._preparing[ticket] = asyncio.create_task(self._prepare(ticket, work))
                continue
            self._queue.finish(ticket)
            self._taken.append(ticket)
            run.campaign = None
            yield ticket
            started, now = now, self.stopwatch()
            self._queue.charge(ticket.lanes, run.campaign, started, now)

    async def _prepare(self, ticket: Ticket, work: Work) -> None:
        started = self.stopwatch()
        try:
            await self._apart(work)
        except Exception as error:
            # The job will meet the error again, and knows whom to tell.
            _log.debug("Work ahead of a job failed: %r", error)
        self._queue.charge(ticket.lanes, None, started, self.stopwatch())
        del self._preparing[ticket]
        self._queue.release(ticket)
        self.hasten()
