"""Delivering letters: in order for each room or person, and none waiting on another's trouble.

The store holds every letter. A queue that is moving has a `LetterSender`, with its next few in
memory. A stuck queue rests as a few numbers, and is read from the store again when its time comes.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Set
from contextlib import suppress
from dataclasses import replace

from nightref._base.messages import Parcel
from nightref._engine.addressing import Place
from nightref._engine.guards import RateLimit
from nightref._engine.runner import Runner, RunResult
from nightref._engine.urgency import cut_short, is_recital
from nightref._game.services import Services
from nightref._runtime import backlog
from nightref._runtime.backlog import KEEP_SECONDS, MAX_STUCK, QueueChange
from nightref._runtime.sender import SUSPECT_AFTER, LetterSender, PlaceQueue
from nightref._runtime.writer import Writer
from nightref._store.mail import Address, Letter

MAX_CHATTER = 50
OFFLINE_SECONDS = 60
LATE_SECONDS = 600
"""A full queue whose head has waited this long is stuck, even if it creeps."""

_LONGEST_RETRY = 300
_RETRIES_AT_ONCE = 100
_OVERTAKEN_LIMIT = 3
_OVERTAKEN_RETRY = 10
_POLL_SECONDS = 0.25
_CARDS_A_MINUTE = 10

_log = logging.getLogger(__name__)


def retry_delay(failures: int) -> float:
    return min(2.0 ** min(failures - 1, 20), _LONGEST_RETRY)


class Outbox:
    def __init__(
        self,
        services: Services,
        writer: Writer,
        clock: Callable[[], float],
    ) -> None:
        self.services = services
        self.mail = mail = services.store.mail
        self.writer = writer
        self.clock = clock
        self.sent = 0
        self._networks = services.networks
        self._loop = asyncio.get_running_loop()
        self._queues = {
            address: PlaceQueue(address, oldest, count, inherited=True)
            for address, count, oldest in mail.queues()
        }
        self._tasks: set[asyncio.Task[None]] = set()
        self._wakers: dict[int, asyncio.Event] = {}
        self._offline_since: dict[int, float] = {}
        self._removing: tuple[list[tuple[int, LetterSender]], asyncio.Future[None]] | None = None
        self._cards: dict[Address, int] = {}
        """The arrival of each room's latest X-card."""
        self._card_share = RateLimit(_CARDS_A_MINUTE)
        self._closed = False
        # Read the last id now, before a removal can lower it.
        mail.last_id()

    @property
    def waiting(self) -> int:
        return sum(queue.length for queue in self._queues.values())

    @property
    def busy(self) -> bool:
        """Whether anything is on its way that could arrive now."""
        return any(
            not queue.failures and self._connected(queue.address[0])
            for queue in self._queues.values()
        )

    def is_stuck(self, network: int, room: str | None, account: str | None) -> bool:
        """Whether a room or person cannot be reached. The store is not read."""
        if self._long_offline(network):
            return True
        queue = self._queues.get((network, room, account))
        if queue is None:
            return False
        late = queue.length >= MAX_STUCK and self.clock() - queue.oldest > LATE_SECONDS
        return late or queue.failures > 0

    def start(self) -> None:
        """Take up what an earlier run left."""
        self._trim_stuck()
        for network in self._networks:
            self._wakers[network] = asyncio.Event()
            self._keep(asyncio.create_task(self._retry(network)))

    async def close(self) -> None:
        self._closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def take(self, outcome: RunResult) -> None:
        """Deliver what a commit has stored."""
        self.add(outcome.letters)
        for old, new in outcome.moved:
            # A room that has gone takes no more, but a person is answered where they spoke.
            ids = [] if old.room else [letter.id for letter in outcome.letters if letter.id]
            if queue := self._queues.get(old[:3]):
                self.move(queue, new, min(ids, default=self.mail.last_id() + 1))

    def add(self, letters: Iterable[Letter]) -> None:
        """Queue letters that are stored, or chatter."""
        if self._closed:
            return
        for letter in letters:
            address = letter.address
            queue = self._queues.get(address)
            if queue is None:
                queue = self._queues[address] = PlaceQueue(address, letter.time)
            if queue.sender is None and not queue.failures and self._connected(letter.network):
                self._start_sender(queue)
            if letter.parcel.chatter:
                queue.chatter = [*(queue.chatter or ()), letter][-MAX_CHATTER:]
            elif not (queue.sender and queue.sender.offer(letter)):
                queue.stored += 1
                due = letter.sender or letter.parcel.file or queue.length > MAX_STUCK
                if due and self.is_stuck(*address):
                    self.trim(queue)
                if queue.refusals >= SUSPECT_AFTER:
                    self.wake(*address)
            if not letter.parcel.chatter:
                self._take_turn(queue, letter)
            if queue.sender:
                if letter.id or letter.parcel.urgency == "card":
                    queue.sender.press(letter.parcel.urgency)
                queue.sender.notify()

    def _take_turn(self, queue: PlaceQueue, letter: Letter) -> None:
        turns, urgency = queue.turns, letter.parcel.urgency
        turns.note(letter)
        if urgency == "card" and letter.parcel.room:
            self._cards[queue.address] = letter.arrival
            for place, talk in enumerate(chatter := queue.chatter or []):
                chatter[place] = cut_short(talk) if is_recital(talk) else talk
            self.wake(*queue.address)
        elif 0 < letter.arrival <= self._cards.get(queue.address, 0) and is_recital(letter):
            # The card passed this letter's command, or the work on its slow answer.
            turns.cut_before = (letter.id or 0) + 1

    def within_share(self, parcel: Parcel) -> Parcel:
        """A flood of X-cards from one person must not silence the network's other rooms."""
        if parcel.urgency != "card" or self._card_share.admits(parcel.cause, self.clock(), None):
            return parcel
        return replace(parcel, urgency="answer")

    def wake(self, network: int, room: str | None, account: str | None) -> None:
        for address in [(network, room, account)] if room or account else self._queues:
            if address[0] == network and (queue := self._queues.get(address)):
                queue.retry_at = 0
                if queue.sender:
                    queue.sender.woken = True
                elif (room or account) and self._connected(network):
                    self._start_sender(queue)
        if not (room or account) and network in self._wakers:
            self._wakers[network].set()

    def expire(self) -> None:
        """Drop old letters, even from queues that are never tried."""
        before = self.clock() - KEEP_SECONDS
        self._cards.clear()
        self._card_share.prune(self.clock())
        self.writer.submit(lambda run: self.mail.expire_set_aside(before))
        for queue in self._queues.values():
            if queue.oldest < before:
                self.trim(queue)

    def remove(self, id: int, sender: LetterSender) -> asyncio.Future[None]:
        """Delete a letter that has arrived. The deletion waits to share a command's commit."""
        if self._removing is None:
            batch: list[tuple[int, LetterSender]] = []

            def delete(run: Runner) -> None:
                if self._removing and self._removing[0] is batch:
                    self._removing = None
                self.mail.remove_rows([id for id, _ in batch])

            def deleted(_: object) -> None:
                for id, sender in batch:
                    sender.removed(id)

            self._removing = batch, self.writer.submit(delete, urgent=False)
            self._removing[1].add_done_callback(deleted)
        self._removing[0].append((id, sender))
        return self._removing[1]

    def trim(self, queue: PlaceQueue, *, stuck: bool = False, rejected: int | None = None) -> None:
        """Bring a queue within its bounds, and tell those whose whispers have to wait."""
        if queue.trim_due and not (stuck or rejected):
            return
        queue.trim_due = True
        stuck = stuck or self.is_stuck(*queue.address)

        def job(run: Runner, busy: Set[int]) -> QueueChange:
            queue.trim_due = False
            bounded = stuck or self.is_stuck(*queue.address)
            return backlog.trim(run, queue.address, busy, stuck=bounded, rejected=rejected)

        def trimmed(change: QueueChange) -> None:
            if change.unfinished:
                self.trim(queue, stuck=stuck)

        self._change([queue], job, trimmed)

    def set_aside(self, queue: PlaceQueue, ids: list[int]) -> None:
        self._change([queue], lambda run, _: backlog.set_aside(run, ids), lambda _: None)

    def _trim_stuck(self) -> None:
        for queue in self._queues.values():
            if queue.length > MAX_STUCK + 1 and self.is_stuck(*queue.address):
                self.trim(queue)

    def move(self, queue: PlaceQueue, new: Place | None, before: int) -> None:
        """Send what waits for one place to another, or with None drop it."""
        if new and new[:3] == queue.address:
            return
        if queue.sender and queue.sender.unsettled:
            queue.sender.moves.append((new, before))
        targets = (
            [self._queues.setdefault(new[:3], PlaceQueue(new[:3], queue.oldest))] if new else []
        )

        def moved(change: QueueChange) -> None:
            queue.retry_at = 0
            for target in targets:
                target.oldest = min(target.oldest, queue.oldest)
                target.stored += change.removed - len(change.unreadable)
                if self.is_stuck(*target.address):
                    self.trim(target)

        def job(run: Runner, busy: Set[int]) -> QueueChange:
            return backlog.move(run, queue.address, new, before, busy)

        self._change([queue, *targets], job, moved)

    def _change(
        self,
        queues: list[PlaceQueue],
        job: Callable[[Runner, Set[int]], QueueChange],
        then: Callable[[QueueChange], None],
    ) -> None:
        """Change the first queue's rows. Until that is stored, none of the queues is read."""
        first, change = queues[0], QueueChange()
        for queue in queues:
            queue.changes += 1
            if queue.sender:
                queue.sender.unload()

        def store(run: Runner) -> None:
            nonlocal change
            change = job(run, first.sender.busy if first.sender else frozenset())

        def stored(_: object) -> None:
            first.stored -= change.removed
            first.oldest = change.oldest or first.oldest
            for id in change.unreadable:
                _log.error("Row %d of the outbox cannot be read, and has been set aside.", id)
            then(change)
            for queue in queues:
                queue.changes -= 1
                self._proceed(queue)

        self.writer.submit(store).add_done_callback(stored)

    def _proceed(self, queue: PlaceQueue) -> None:
        if queue.sender:
            queue.sender.notify()
        elif not self._forget_if_empty(queue) and self._is_due(queue):
            self._start_sender(queue)

    def _forget_if_empty(self, queue: PlaceQueue) -> bool:
        empty = not (queue.stored > 0 or queue.chatter or queue.changes)
        if empty:
            del self._queues[queue.address]
        return empty

    def _is_due(self, queue: PlaceQueue) -> bool:
        resting = queue.sender or queue.changes or queue.retry_at > self._loop.time()
        return not (resting or self._closed) and self._connected(queue.address[0])

    async def _retry(self, network: int) -> None:
        """Start the resting queues whose time has come, only so many at once."""
        waker, slots = self._wakers[network], asyncio.Semaphore(_RETRIES_AT_ONCE)
        offline = False
        while True:
            waker.clear()
            was_offline, offline = offline, self._long_offline(network)
            if offline and not was_offline:
                self._trim_stuck()
            now = self._loop.time()
            queues = self._queues.values() if self._connected(network) else ()
            for queue in [q for q in queues if q.retry_at <= now and q.address[0] == network]:
                await slots.acquire()
                if self._queues.get(queue.address) is queue and self._is_due(queue):
                    self._start_sender(queue).add_done_callback(lambda _: slots.release())
                else:
                    slots.release()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await waker.wait()

    def _start_sender(self, queue: PlaceQueue) -> asyncio.Task[None]:
        queue.sender = LetterSender(self, queue, self._networks[queue.address[0]])
        return self._keep(asyncio.create_task(self._send(queue, queue.sender)))

    async def _send(self, queue: PlaceQueue, sender: LetterSender) -> None:
        await sender.run()
        queue.sender = None
        if not (sender.failed or sender.refused):
            self._forget_if_empty(queue)
            return
        queue.refusals += sender.refused
        queue.overtaken += sender.overtaken is not None
        was_stuck = queue.failures > 0
        # One refusal is usually a connection that broke, so it is tried again at once.
        queue.failures += sender.failed or queue.refusals > 1
        pause = retry_delay(queue.failures) if queue.failures and not sender.woken else 0
        if sender.overtaken:
            pause = min(pause, _OVERTAKEN_RETRY)
        queue.retry_at = self._loop.time() + pause
        for new, before in sender.moves:
            self.move(queue, new, before)
        if queue.overtaken >= _OVERTAKEN_LIMIT:
            # The network takes other letters, and will never take this one.
            queue.reached()
            queue.retry_at = 0
            self.trim(queue, rejected=sender.overtaken)
        elif queue.failures and (not was_stuck or queue.stored > MAX_STUCK + 1):
            self.trim(queue)
        self._proceed(queue)

    def _keep(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _connected(self, network: int) -> bool:
        adapter = self._networks.get(network)
        return adapter is not None and adapter.connected

    def _long_offline(self, network: int) -> bool:
        if self._connected(network):
            self._offline_since.pop(network, None)
            return False
        now = self._loop.time()
        since = self._offline_since.setdefault(network, now)
        return network not in self._networks or now - since > OFFLINE_SECONDS
