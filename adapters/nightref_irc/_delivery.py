"""A parcel on its way."""

import asyncio
from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

from nightref.adapter import Parcel
from nightref_irc._pacing import Priority

_SHORT_LINES = 2


class Destination(NamedTuple):
    room: str | None
    account: str | None

    @classmethod
    def of(cls, parcel: Parcel) -> "Destination":
        return cls(None if parcel.account else parcel.room, parcel.account)


class Delivery:
    __slots__ = ("begun", "cause", "lines", "parcel", "priority", "receipt", "written", "yields")

    def __init__(self, parcel: Parcel, lines: list[str], *, begun: bool) -> None:
        self.parcel = parcel
        self.lines = deque(lines)
        """Each line stays here until it is known to have arrived."""
        self.begun = begun
        """Some of the parcel has arrived."""
        self.cause: Hashable = parcel.cause or (parcel.room, parcel.account)
        self.priority = Priority.SHORT if len(lines) <= _SHORT_LINES else Priority.LONG
        if parcel.urgency != "answer":
            self.priority = Priority.CARD if parcel.urgency == "card" else Priority.LISTING
        elif parcel.chatter:
            self.priority = Priority.BACKGROUND
        self.yields = False
        """The parcel goes back to the host once its line in flight is settled."""
        self.receipt: asyncio.Future[None] = asyncio.Future()
        self.written: asyncio.Future[None] = asyncio.Future()
        """Done when the caller may go on to its next parcel."""

    def advance(self) -> None:
        """The first line has arrived."""
        self.lines.popleft()
        self.begun = True
        if not (self.lines or self.receipt.done()):
            self.receipt.set_result(None)

    def fail(self, error: Exception) -> None:
        if not self.receipt.done():
            self.receipt.set_exception(error)
            self.receipt.exception()  # or asyncio complains if the caller has gone
        self.let_caller_go()

    def let_caller_go(self) -> None:
        if not self.written.done():
            self.written.set_result(None)
