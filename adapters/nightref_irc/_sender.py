"""Everything that the bot says on one network: paced, in turns, and kept until it is confirmed.

It outlives each connection. A line's target is settled at the moment that it is written, so no
wait can send a whisper to a nick that has changed hands.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from nightref.adapter import Unreachable
from nightref_irc._delivery import Address, Delivery, Ledger, Refusals
from nightref_irc._pacing import Allowance, Rank, Turns, cost
from nightref_irc._server import Server
from nightref_irc._text import split

_PING_GAP = 1.0
_OVERDUE = 10.0
_PING = "PING"
_WITHHELD = "(The server would not let an answer through.)"


class Link(Protocol):
    """A connection, as the sender sees it."""

    server: Server

    def write(self, line: str) -> None: ...

    def target(self, address: Address) -> str | None:
        """The channel or nick, or None if that is not settled yet. May raise `Unreachable`."""

    def verify(self, account: str, then: Callable[[str | None], None]) -> str:
        """A command that asks where an account is. The answer calls `then` with their nick."""


@dataclass(slots=True, eq=False)
class _Lane:
    """What waits for one room or person."""

    address: Address
    deliveries: deque[Delivery] = field(default_factory=deque)
    parked: bool = False


class Sender:
    def __init__(self, rate: float, burst: int) -> None:
        self._allowance = Allowance(rate, burst)
        self._link: Link | None = None
        self._lanes: dict[Address, _Lane] = {}
        self._turns: Turns[_Lane | str] = Turns()
        self._urgent: deque[str] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = 0.0
        self._pinged_at = float("-inf")
        self._pinged_serial = 0
        self._ping_queued = False
        self._refusals = Refusals()
        self.ledger = Ledger()

    async def send(self, delivery: Delivery) -> asyncio.Future[None]:
        """Wait until the lines are written, and return their receipt."""
        if self._refusals.bars(delivery.address):
            raise Unreachable("the server refuses what the bot says there")
        self._lane(delivery).deliveries.append(delivery)
        self._pump()
        if delivery.lines:
            delivery.written = asyncio.Event()
            try:
                await delivery.written.wait()
            except asyncio.CancelledError:
                delivery.lines.clear()
                delivery.receipt.cancel()
                raise
        if delivery.receipt.done():
            delivery.receipt.result()
        return delivery.receipt

    def command(self, line: str, *, urgent: bool = False) -> None:
        """Queue a line of the protocol's own. It goes with the connection."""
        if urgent:
            self._urgent.append(line)
        else:
            self._turns.add(line, Rank.CHORE)
        self._pump()

    def ping(self) -> None:
        """Ask for a sign of life at once."""
        self._pinged_at, self._pinged_serial = time.monotonic(), self.ledger.serial
        self.at_once(f"PING :{self.ledger.serial}")

    def at_once(self, line: str) -> None:
        if self._link:
            self._allowance.spend(cost(line))
            self._link.write(line)

    def attach(self, link: Link) -> None:
        """Use a new connection, starting with what the last one left unconfirmed."""
        self._link = link
        self._allowance.refill()
        self._turns = Turns()
        for lane in list(self._lanes.values()):
            self._requeue(lane)
        self._pump()

    def detach(self) -> None:
        self._link = None
        self._urgent.clear()
        self._ping_queued = False
        if self._timer:
            self._timer.cancel()
            self._timer = None
        for delivery in self.ledger.rewind():
            self._put_back(delivery)

    def resume(self, room: str) -> None:
        """Something has changed for a room: its modes, or whether we are in it."""
        self._refusals.forgive(Address(room, None))
        lane = self._lanes.get(Address(room, None))
        if lane and lane.parked:
            self._requeue(lane)
            self._pump()

    def refused(self, target: str, reason: str, plain_after: int | None) -> None:
        """The server would not pass on a line. Those behind it go back too, to keep the order.

        Lines with a serial past `plain_after` were second tries, without formatting.
        """
        # Without echoes there is no telling which of the lines in flight it was.
        exact = self._link is not None and "echo-message" in self._link.server.caps
        for line in self.ledger.strike(target, oldest_only=exact):
            delivery = line.delivery
            if delivery.receipt.done():
                continue
            again = plain_after is not None and line.serial > plain_after
            if exact and again and line.text != _WITHHELD:
                # If this passes, a filter dislikes the words, and they must not block the room.
                delivery.lines.appendleft(_WITHHELD)
                self._put_back(delivery)
            else:
                self._refusals.add(delivery.address)
                delivery.fail(error := Unreachable(reason))
                if lane := self._lanes.get(delivery.address):
                    self._fail(lane, error)
        self._pump()

    def _lane(self, delivery: Delivery) -> _Lane:
        lane = self._lanes.get(delivery.address)
        if lane is None:
            lane = self._lanes[delivery.address] = _Lane(delivery.address)
            self._turns.add(lane, delivery.rank)
        return lane

    def _put_back(self, delivery: Delivery) -> None:
        waiting = self._lane(delivery).deliveries
        if delivery not in waiting:
            waiting.appendleft(delivery)

    def _pump(self) -> None:
        while link := self._link:
            if self._urgent:
                if wait := self._allowance.wait(cost(self._urgent[0])):
                    return self._pump_in(wait)
                self.at_once(self._urgent.popleft())
                continue
            self._plan_ping(link)
            if not self._turns:
                break
            if wait := self._allowance.wait():
                return self._pump_in(wait)
            turn = self._turns.pop()
            if isinstance(turn, _Lane):
                self._serve(link, turn)
            elif turn == _PING:
                self._ping_queued = False
                self.ping()
            else:
                self.at_once(turn)
        return None

    def _plan_ping(self, link: Link) -> None:
        """A PING confirms all before it. It costs a line, so it waits for a lull if it can."""
        if self._ping_queued or self.ledger.serial == self._pinged_serial:
            return
        if (age := self.ledger.age()) is None:
            return
        gap = self._pinged_at + _PING_GAP - time.monotonic()
        wait = _OVERDUE - min(age, _PING_GAP - gap)
        if not (self._turns or "echo-message" in link.server.caps):
            wait = min(wait, self._allowance.wait(3))
        if (wait := max(wait, gap)) > 0:
            self._pump_in(wait)
        else:
            self._ping_queued = True
            self._turns.add(_PING, Rank.CHORE)

    def _pump_in(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        if self._timer:
            if self._timer_due <= due + 0.001:
                return
            self._timer.cancel()
        self._timer_due = due
        self._timer = asyncio.get_running_loop().call_later(seconds, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._pump()

    def _serve(self, link: Link, lane: _Lane) -> None:
        try:
            if target := link.target(lane.address):
                self._allowance.spend()
                self._write(link, lane, target)
            else:
                if account := lane.address.account:
                    self.at_once(link.verify(account, lambda nick: self._verified(lane, nick)))
                lane.parked = True
                return
        except Exception as error:
            self._fail(lane, error)
        self._requeue(lane)

    def _verified(self, lane: _Lane, nick: str | None) -> None:
        """The answer holds only for this moment, so a line goes now, on credit if need be."""
        if link := self._link:
            if nick is None:
                self._fail(lane, Unreachable("they are not online"))
            while nick and lane.deliveries:
                self._allowance.spend()
                self._write(link, lane, nick)
                if self._allowance.wait():
                    break
            self._requeue(lane)
            self._pump()

    def _write(self, link: Link, lane: _Lane, target: str) -> None:
        if not lane.deliveries:
            return
        delivery = lane.deliveries[0]
        if delivery.lines:
            text = delivery.lines.popleft()
            # Our own name may have grown since the lines were cut.
            if len(text.encode()) > (space := link.server.space(target)):
                text, *rest = split(text, space)
                delivery.lines.extendleft(reversed(rest))
            link.write(f"PRIVMSG {target} :{text}")
            self.ledger.add(link.server.fold(target), text, delivery)
        if not delivery.lines:
            lane.deliveries.popleft().release()

    def _fail(self, lane: _Lane, error: Exception) -> None:
        while lane.deliveries:
            lane.deliveries.popleft().fail(error)

    def _requeue(self, lane: _Lane) -> None:
        lane.parked = False
        if lane.deliveries:
            self._turns.add(lane, lane.deliveries[0].rank)
        else:
            del self._lanes[lane.address]
