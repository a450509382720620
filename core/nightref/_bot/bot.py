"""Starting, running and stopping."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from nightref._bot.alarm_clock import AlarmClock
from nightref._bot.config import Config
from nightref._bot.host import NetworkHost
from nightref._bot.outbox import Outbox
from nightref._bot.writer import Writer
from nightref._dice import Die, secure_die
from nightref._engine.addressing import Question, letter_to
from nightref._engine.engine import Engine
from nightref._engine.runner import Outcome, Runner, answer
from nightref._engine.world import World
from nightref._errors import SetupError
from nightref._spans import Span
from nightref._store import Store
from nightref._store.database import STORE_FAILURES
from nightref.adapter import Adapter

DRAIN_SECONDS = 10
MAX_QUESTIONS = 20
"""Slow questions that one room or person may have waiting."""

_THINKERS = 8
_TIMERS_A_COMMIT = 50
_RESTART_SECONDS = 5

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class Bot:
    """Make it inside a running event loop."""

    def __init__(self, config: Config, store: Store, die: Die = secure_die) -> None:
        self.config = config
        self.store = store
        self.skipped = 0.0
        """How far the terminal table's clock has been moved on."""
        self.stopping = False
        self.heard = 0
        self.bugs = 0
        self.adapters: dict[int, Adapter[Any]] = {}
        operators = frozenset(name.lower() for name in config.settings.operators)
        world = World(store, config.catalog(), self.adapters, self.now(), operators, die)
        self.engine = Engine(world, config.settings.limits.commands_per_minute)
        self.writer = Writer(self.engine, self.now, self._committed)
        self.outbox = Outbox(self.adapters, self.writer, self.now)
        self.watchers: list[Callable[[set[int]], None]] = []
        """Each is told, after a commit, which campaigns may have changed."""
        self._stop = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._thinkers = ThreadPoolExecutor(_THINKERS, "question")
        self._asking: dict[object, tuple[asyncio.Lock, list[Question]]] = {}
        self._scrub_due = False
        with store.database.transaction():
            ids = store.rooms.register(
                [(n.kind, n.name, n.adapter.address(n.config)) for n in config.networks]
            )
        for id, network in zip(ids, config.networks, strict=True):
            host = NetworkHost(self, id, network.kind, network.name)
            self.adapters[id] = network.adapter(network.config, host)

    def now(self) -> float:
        return time.time() + self.skipped

    def stop(self) -> None:
        self._stop.set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def run(self) -> None:
        """Play until `stop`, until an adapter's `run` returns, or until one raises `SetupError`."""
        self._alarm = AlarmClock(self.now, self.ring, self._sweep)
        self.outbox.resume(self.store.mail.waiting())
        self.ring()
        running = [asyncio.create_task(self._keep(adapter)) for adapter in self.adapters.values()]
        stopped = asyncio.create_task(self._stop.wait())
        try:
            done, _ = await asyncio.wait([stopped, *running], return_when=asyncio.FIRST_COMPLETED)
            self.stopping = True
            for task in done:
                task.result()
            await self.drain()
        finally:
            self._alarm.stop()
            await self.outbox.close()
            for task in (stopped, *running, *self._tasks):
                task.cancel()
            await asyncio.gather(*running, *self._tasks, return_exceptions=True)
            self.writer.close()
            self._thinkers.shutdown(cancel_futures=True)

    async def drain(self) -> None:
        """Wait a while for all that has been heard to be answered."""
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                while self.writer.waiting or self._tasks or self.outbox.busy:
                    if not any(adapter.connected for adapter in self.adapters.values()):
                        return
                    await asyncio.sleep(0.01)

    def ring(self) -> asyncio.Future[None]:
        """Fire the timers that are due."""

        def fire(run: Runner) -> None:
            for _ in range(_TIMERS_A_COMMIT):
                if not self.engine.ring(run):
                    break
            run.outcome.timers_moved = True

        return self.writer.submit(fire)

    async def think(self, work: Callable[[], _T]) -> _T:
        """Run slow work that only reads, on another thread."""

        def then_disconnect() -> _T:
            try:
                return work()
            finally:
                # Connections belong to threads.
                self.store.database.peewee.close()

        return await asyncio.get_running_loop().run_in_executor(self._thinkers, then_disconnect)

    async def _keep(self, adapter: Adapter[Any]) -> None:
        while True:
            try:
                return await adapter.run()
            except SetupError:
                raise
            except Exception:
                _log.exception(
                    "The adapter for %s crashed, and will start again", adapter.host.name
                )
                await asyncio.sleep(_RESTART_SECONDS)

    def _committed(self, outcome: Outcome) -> None:
        self.bugs += len(outcome.bugs)
        for old, new in outcome.moved:
            self.outbox.redirect(old, new)
        self.outbox.add(outcome.letters)
        for question in outcome.questions:
            self.spawn(self._answer(question))
        for watcher in self.watchers if outcome.campaigns else ():
            watcher(outcome.campaigns)
        # The sweep makes up for a store that fails here.
        with suppress(*STORE_FAILURES):
            if outcome.erased:
                self._scrub_due = True
                self.store.database.scrub()
            if outcome.timers_moved:
                due = self.store.campaigns.next_due()
                self._alarm.set(due and due[1])

    def _sweep(self) -> None:
        self.writer.submit(lambda run: self.engine.tidy(run.now))
        if self._scrub_due:
            # Again, now that the answer to the forgotten person has gone too.
            with suppress(*STORE_FAILURES):
                self.store.database.scrub()
                self._scrub_due = False

    async def _answer(self, question: Question) -> None:
        """One at a time for each asker, so that no table can take every thread."""
        key = question.asker[:3]
        turn, waiting = self._asking.setdefault(key, (asyncio.Lock(), []))
        if len(waiting) >= MAX_QUESTIONS:
            busy = [
                Span(f"I am still working on {MAX_QUESTIONS} questions from here. Ask again soon.")
            ]
            outcome = Outcome([letter_to(question.asker, busy, self.now(), refused=True)])
        else:
            waiting.append(question)
            async with turn:
                outcome = await self.think(lambda: answer(question, self.now()))
            waiting.pop()
            if not waiting:
                del self._asking[key]
        self.bugs += len(outcome.bugs)
        await self.writer.submit(lambda run: run.post(*outcome.letters))
