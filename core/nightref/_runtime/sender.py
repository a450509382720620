"""Sending one queue's letters, in their `Turns`, until none is left or a try fails.

Every row of a queue is in just one of three places: counted in `PlaceQueue.stored`, held in
`LetterSender.letters`, or with the network and named in `LetterSender.busy` until its removal is
committed. The store is read only when the last two are empty and no change is under way, so that
what it holds is exactly what remains to be sent. A card alone is fetched at any time, by its id.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

from nightref._base.messages import Parcel, Urgency
from nightref._base.spans import in_styles
from nightref._engine.addressing import Place
from nightref._engine.pictures import with_picture
from nightref._engine.runner import Runner
from nightref._engine.urgency import cut_short, is_recital
from nightref._game.services import Services
from nightref._runtime.backlog import KEEP_SECONDS
from nightref._runtime.chatter import take_earlier
from nightref._runtime.merging import merge_into
from nightref._runtime.turns import Turns
from nightref._runtime.writer import Writer
from nightref._store.database import Damaged, StoreFailure
from nightref._store.mail import Address, Letter, Mail
from nightref.adapter import Adapter, Unreachable

MAX_IN_MEMORY = 200
CHATTER_SECONDS = 300
SUSPECT_AFTER = 3
"""After so many refusals in a row, the fault may be the first letter's and not the place's."""

_KEEPING_UP_SECONDS = 5
_LETTERS_A_READ = 50
_SLOW_SEND = 0.5
_KEPT_APART = 5
"""While no more than so many letters wait, a reply stays a message of its own."""

_log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class PlaceQueue:
    """What is known of one room's or person's letters. While it rests, it holds none of them."""

    address: Address
    oldest: float
    """The time of the first letter."""
    stored: int = 0
    """How many letters wait only in the store."""
    inherited: bool = False
    """An earlier run left this queue, and may have tried the first letter of each urgency."""
    tried: dict[Urgency, int] = field(default_factory=dict)
    """The network may have had any letter up to this id, so those must stay as they are."""
    turns: Turns = field(default_factory=Turns)
    failures: int = 0
    refusals: int = 0
    overtaken: int = 0
    """How often the first letter was refused, and the newest then accepted."""
    retry_at: float = 0
    """By the event loop's clock."""
    changes: int = 0
    """How many jobs are about to change the queue's rows."""
    trim_due: bool = False
    chatter: list[Letter] | None = None
    sender: "LetterSender | None" = None

    @property
    def length(self) -> int:
        sender = self.sender
        return self.stored + (len(sender.letters) + len(sender.busy) if sender else 0)

    def reached(self) -> None:
        self.failures = self.refusals = self.overtaken = 0


class Owner(Protocol):
    """What a sender needs of the outbox."""

    sent: int
    services: Services
    mail: Mail
    writer: Writer
    clock: Callable[[], float]

    def remove(self, id: int, sender: "LetterSender") -> asyncio.Future[None]: ...

    def trim(self, queue: PlaceQueue) -> None: ...

    def move(self, queue: PlaceQueue, new: Place | None, before: int) -> None: ...

    def within_share(self, parcel: Parcel) -> Parcel: ...

    def set_aside(self, queue: PlaceQueue, ids: list[int]) -> None: ...


class LetterSender:
    def __init__(self, outbox: Owner, queue: PlaceQueue, adapter: Adapter[Any]) -> None:
        self._outbox = outbox
        self._queue = queue
        self._adapter = adapter
        self._loop = asyncio.get_running_loop()
        self._news: asyncio.Future[None] | None = None
        self._storing = False
        self._rationed = queue.failures > 0
        self._merged_up_to = 0
        self._refused_id: int | None = None
        self._probing: int | None = None
        """The id of the refused letter, while the newest is tried in its stead."""
        self._latest: Parcel | None = None
        """The last parcel that the network was given."""
        self._pressed: Urgency | None = None
        """What the network has been asked to make way for since."""
        self.letters: list[Letter] = []
        self.busy: set[int] = set()
        self.unsettled = 0
        """The sends that have neither been confirmed nor failed."""
        self.failed = self.refused = self.woken = False
        self.overtaken: int | None = None
        """The id of the first letter, if it was refused and then the newest was accepted."""
        self.moves: list[tuple[Place | None, int]] = []
        """The moves to repeat for the letters that were busy, if those come back."""

    def offer(self, letter: Letter) -> bool:
        """Hold a new letter in memory, if it is next in line and will soon be sent."""
        queue, held = self._queue, len(self.letters) + self.unsettled
        if queue.stored or queue.changes or queue.failures or self.failed or self.refused:
            return False
        if not held:
            queue.oldest = letter.time
        elif (
            held >= MAX_IN_MEMORY
            or letter.parcel.file
            or letter.time - queue.oldest > _KEEPING_UP_SECONDS
        ):
            return False
        self.letters.append(letter)
        return True

    def unload(self) -> None:
        """Hold no letter, and assume nothing of the rows."""
        self._queue.turns.passed = 0
        self._let_go()

    def _let_go(self) -> None:
        self._queue.stored += len(self.letters)
        self.letters = []

    def press(self, urgency: Urgency) -> None:
        """Ask the network to make way, if what it has in hand should yield to this."""
        parcel = self._latest
        if not (parcel and self.unsettled) or parcel.urgency == "card" or self._pressed == "card":
            return
        yields = parcel.chatter or parcel.urgency == "listing"
        if urgency == "card" or (urgency == "answer" and yields):
            self._pressed = urgency
            self._adapter.make_way(parcel, urgency)

    def removed(self, id: int) -> None:
        self.busy.discard(id)
        if not self.busy:
            self.notify()

    def notify(self) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)

    async def run(self) -> None:
        queue, writer = self._queue, self._outbox.writer
        while not (self.failed or self.refused):
            waits = self.busy or self._storing or queue.changes
            if queue.turns.first and not (self._storing or queue.changes) and self._fetch_first():
                await self._hand_over()
            elif self.letters and not self._storing:
                await self._send_letter()
            elif queue.chatter and (writer.failing or not (self.letters or queue.stored)):
                if self._outbox.clock() - (talk := queue.chatter.pop(0)).time <= CHATTER_SECONDS:
                    await self._send(talk)
            elif waits or self.unsettled:
                if queue.stored and not self.unsettled:
                    writer.hasten()
                elif self._latest and queue.turns.passed and queue.stored:
                    self._adapter.make_way(self._latest, "answer")
                await self._wait()
            elif not (queue.stored and self._adapter.connected and self._read()):
                return
        self.unload()
        await self._settled()
        if self.refused and queue.refusals >= SUSPECT_AFTER and queue.stored > 1:
            await self._try_newest()

    async def _wait(self) -> None:
        self._news = self._loop.create_future()
        await self._news

    async def _settled(self) -> None:
        while self.busy or self.unsettled or self._storing or self._queue.changes:
            await self._wait()

    def _read(self, *, newest: bool = False) -> bool:
        """Fetch the next letters, and say whether the store could be read."""
        queue, mail = self._queue, self._outbox.mail
        # While a commit is in doubt, the store may hold letters that have yet to be added.
        if self._outbox.writer.failing:
            return False
        limit = 1 if queue.failures or queue.refusals else _LETTERS_A_READ
        try:
            stored = mail.count(queue.address)
            after = queue.turns.passed if queue.turns.passing and not newest else 0
            rows = mail.rows(queue.address, limit, after=after, newest_first=newest)
            if rows and rows[0].large:
                rows = [rows[0]._replace(letter=mail.letter(rows[0].id), large=False)]
        except Damaged as damage:
            self._outbox.writer.give_up(damage)
            return False
        except StoreFailure:
            return False
        for row in rows:
            if row.letter is None:
                break
            self.letters.append(row.letter)
            queue.turns.note(row.letter)
        queue.stored = stored - len(self.letters)
        if not rows:
            queue.turns.stop_passing()
        if unreadable := [row.id for row in rows if not (row.letter or row.large)]:
            self._outbox.set_aside(queue, unreadable)
        return True

    def _fetch_first(self) -> bool:
        """Put the next letter that goes out of turn at the head, if there is one."""
        queue = self._queue
        for id in [id for id in queue.turns.first if id not in self.busy]:
            if letter := next((held for held in self.letters if held.id == id), None):
                self.letters.remove(letter)
            else:
                try:
                    letter = self._outbox.mail.letter(id)
                except StoreFailure:
                    return False
                if letter is None or letter.address != queue.address:
                    queue.turns.settle(id)
                    continue
                queue.stored -= 1
            self.letters.insert(0, letter)
            return True
        return False

    async def _try_newest(self) -> None:
        """Learn whether it is the place that refuses, or only the first letter that is refused."""
        if self._read(newest=True) and self.letters:
            self._probing, self._rationed = self._refused_id, False
            await self._send_letter()
            await self._settled()

    async def _send_letter(self) -> None:
        queue, turns, letter = self._queue, self._queue.turns, self.letters[0]
        assert letter.id is not None
        if self._outbox.clock() - letter.time > KEEP_SECONDS and not letter.dropped:
            self._outbox.trim(queue)
            return
        may_pass = (turns.passing or self._rationed) and self._probing is None
        if may_pass and letter.parcel.urgency == "listing":
            if turns.pass_over(letter.id):
                queue.stored += 1
                del self.letters[0]
                return
            if turns.stop_passing():
                self._let_go()
                return
        tried = queue.tried.setdefault(letter.parcel.urgency, letter.id if queue.inherited else 0)
        cut = letter.id < turns.cut_before and letter.parcel.urgency == "listing"
        if self._rationed and letter.id > tried and not cut and self._merge():
            return
        if queue.chatter and await self._send_earlier_talk(queue.chatter, letter.id):
            return
        await self._hand_over()

    async def _hand_over(self) -> None:
        queue, letter = self._queue, self.letters.pop(0)
        id, urgency = letter.id or 0, letter.parcel.urgency
        queue.tried[urgency], queue.oldest = max(id, queue.tried.get(urgency, 0)), letter.time
        self.busy.add(id)
        if urgency == "listing" and id < queue.turns.last_answer:
            self._loop.call_soon(self.press, "answer")
        if left := queue.turns.left_of(letter):
            await self._send(left)
        else:
            self._outbox.remove(id, self)

    async def _send_earlier_talk(self, chatter: list[Letter], id: int) -> bool:
        """An action comes before its roll, even one that has been merged into an earlier answer."""
        now = self._outbox.clock()
        chatter[:] = [each for each in chatter if now - each.time <= CHATTER_SECONDS]
        talk = take_earlier(chatter, max(id, self._merged_up_to)) if self._probing is None else None
        if talk:
            await self._send(talk)
            # Or each further wait could put more talk ahead of this answer.
            self._rationed = False
        return talk is not None

    async def _send(self, letter: Letter) -> None:
        started, troubled = self._loop.time(), self._queue.failures > 0
        if self._probing is None:
            self.woken = False
        self.unsettled, self._pressed = self.unsettled + 1, None
        try:
            parcel = with_picture(self._outbox.services, letter)
            if (spans := in_styles(parcel.spans, self._adapter.takes_styles)) is not parcel.spans:
                parcel = replace(parcel, spans=spans)
            self._latest = self._outbox.within_share(parcel)
            receipt = await self._adapter.send(self._latest)
        except Exception as error:
            if self._pressed and isinstance(error, Unreachable) and self._probing is None:
                self._give_way(letter)
                return
            if not (troubled or isinstance(error, Unreachable)):
                _log.warning("A message could not be sent, and will be tried again: %r", error)
            self.failed = True
            self._put_back(letter)
            return
        self._outbox.sent += 1
        self._rationed = troubled or self._loop.time() - started > _SLOW_SEND
        if receipt is not None:
            asyncio.ensure_future(receipt).add_done_callback(partial(self._settle, letter))
            return
        if removal := self._delivered(letter):
            # With only the head ever in doubt, a restart can merge the rest safely.
            self._hold_for(removal)

    def _give_way(self, letter: Letter) -> None:
        """The network has handed a letter back, so that another can go first."""
        talk = letter.id is None and self._pressed == "card" and is_recital(letter)
        self._put_back(cut_short(letter) if talk else letter)
        self._queue.turns.passing |= letter.parcel.urgency == "listing"
        self._let_go()
        moves, self.moves = self.moves, []
        for new, before in moves:
            self._outbox.move(self._queue, new, before)

    def _settle(self, letter: Letter, receipt: asyncio.Future[None]) -> None:
        if receipt.cancelled() or receipt.exception():
            self.refused, self._refused_id = True, letter.id
            self._put_back(letter)
        else:
            self._delivered(letter)
        if self.refused or self._queue.stored or not self.busy:
            self.notify()

    def _delivered(self, letter: Letter) -> asyncio.Future[None] | None:
        self.unsettled -= 1
        if self._probing is None:
            self._queue.reached()
        self.overtaken = self._probing
        self._queue.turns.settle(letter.id or 0)
        return None if letter.id is None else self._outbox.remove(letter.id, self)

    def _put_back(self, letter: Letter) -> None:
        queue = self._queue
        self.unsettled -= 1
        if letter.id is None:
            letter.parcel = replace(letter.parcel, chatter=True)
            queue.chatter = sorted([letter, *(queue.chatter or ())], key=lambda held: held.time)
        else:
            self.busy.discard(letter.id)
            queue.stored += 1

    def _merge(self) -> bool:
        """Merge the next few letters. The result is stored before it is sent."""
        self._rationed = False
        head = self.letters[0]
        absorbed = merge_into(head, self.letters[1:], few=self._queue.length <= _KEPT_APART)
        if not absorbed:
            return False
        del self.letters[1 : len(absorbed) + 1]
        self._merged_up_to = absorbed[-1].id or 0

        def store(run: Runner) -> None:
            run.services.store.mail.rewrite(head)
            run.services.store.mail.remove(absorbed)

        self._hold_for(self._outbox.writer.submit(store))
        return True

    def _hold_for(self, commit: asyncio.Future[None]) -> None:
        """Send no letter until a job is stored."""

        def stored(_: object) -> None:
            self._storing = False
            self.notify()

        self._storing = True
        commit.add_done_callback(stored)
        self._outbox.writer.hasten()
