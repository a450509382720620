"""A parcel on its way, and the record of lines that the server has yet to confirm."""

import asyncio
import time
from collections import deque
from typing import NamedTuple

from nightref_irc._pacing import Rank

_SHORT_LINES = 2
_LONGEST_PAUSE = 60
_MEMORY_SECONDS = 600


class Address(NamedTuple):
    room: str | None
    account: str | None


class Delivery:
    __slots__ = ("address", "lines", "rank", "receipt", "unconfirmed", "written")

    def __init__(self, address: Address, lines: list[str], *, chatter: bool) -> None:
        self.address = address
        self.lines = deque(lines)
        """Those still to be written."""
        short = len(lines) <= _SHORT_LINES
        self.rank = Rank.CHATTER if chatter else Rank.SHORT if short else Rank.LONG
        self.unconfirmed = 0
        self.receipt: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.written: asyncio.Event | None = None

    def release(self) -> None:
        """Let the caller go on to its next parcel."""
        if self.written:
            self.written.set()

    def fail(self, error: Exception) -> None:
        self.lines.clear()
        if not self.receipt.done():
            self.receipt.set_exception(error)
            self.receipt.exception()  # or asyncio complains if the caller has gone
        self.release()


class Sent(NamedTuple):
    serial: int
    at: float
    target: str
    text: str
    delivery: Delivery


class Ledger:
    """The lines in flight, oldest first. A server handles them in that order."""

    def __init__(self) -> None:
        self._lines: deque[Sent] = deque()
        self.serial = 0

    def age(self) -> float | None:
        """How long the oldest has waited."""
        return time.monotonic() - self._lines[0].at if self._lines else None

    def add(self, target: str, text: str, delivery: Delivery) -> None:
        self.serial += 1
        delivery.unconfirmed += 1
        self._lines.append(Sent(self.serial, time.monotonic(), target, text, delivery))

    def confirm(self, serial: int) -> None:
        while self._lines and self._lines[0].serial <= serial:
            delivery = self._lines.popleft().delivery
            delivery.unconfirmed -= 1
            if not (delivery.unconfirmed or delivery.lines or delivery.receipt.done()):
                delivery.receipt.set_result(None)

    def echo(self, target: str) -> None:
        if self._lines and self._lines[0].target == target:
            self.confirm(self._lines[0].serial)

    def strike(self, target: str, *, oldest_only: bool) -> list[Sent]:
        """Take out the lines to a target."""
        struck = [line for line in self._lines if line.target == target]
        if oldest_only:
            del struck[1:]
        for line in struck:
            self._lines.remove(line)
            line.delivery.unconfirmed -= 1
        return struck

    def rewind(self) -> list[Delivery]:
        """Give every line back to its delivery, to be written again. The latest comes first."""
        deliveries = []
        while self._lines:
            line = self._lines.pop()
            line.delivery.unconfirmed -= 1
            if not line.delivery.receipt.done():
                line.delivery.lines.appendleft(line.text)
                deliveries.append(line.delivery)
        return list(dict.fromkeys(deliveries))


class Refusals:
    """Where the server has lately refused lines, so that tries there do not use up the pace."""

    def __init__(self) -> None:
        self._latest: dict[Address, tuple[float, float]] = {}

    def add(self, address: Address) -> None:
        """The second try may go at once. After that each pause is twice the last."""
        now = time.monotonic()
        self._latest = {
            place: (until, pause)
            for place, (until, pause) in self._latest.items()
            if now < until + _MEMORY_SECONDS
        }
        if address not in self._latest:
            self._latest[address] = (now, 1)
        elif not self.bars(address):
            pause = self._latest[address][1]
            self._latest[address] = (now + pause, min(2 * pause, _LONGEST_PAUSE))

    def bars(self, address: Address) -> bool:
        return address in self._latest and time.monotonic() < self._latest[address][0]

    def forgive(self, address: Address) -> None:
        self._latest.pop(address, None)
