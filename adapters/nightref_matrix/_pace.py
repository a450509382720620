"""Sharing one account's allowance of messages among the people who cause them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from nightref.adapter import Unreachable
from nightref_matrix._client import RateLimited

# Synapse's default limit. No server tells its own.
_BURST, _PER_SECOND = 10, 0.2
_RESERVE = 2
_LULL_SECONDS = 0.2
_QUIET_SECONDS = 6


class _Allowance:
    """A guess at how many more events the server would take at once."""

    def __init__(self) -> None:
        self._full_at = 0.0
        self._ample = False
        """The server has taken more than the default allows, and refused nothing since."""
        self._limited = False
        self._spent_at = 0.0
        self._short = False
        """The allowance has not been full since the last aside."""

    def spend(self) -> None:
        self._spent_at = now = time.monotonic()
        self._short &= self._full_at > now
        self._full_at = max(self._full_at, now) + 1 / _PER_SECOND
        self._ample |= self._left() < -0.5

    def exhaust(self, opens_at: float) -> None:
        """Note a refusal. The server will have room for one event at `opens_at`."""
        self._full_at = opens_at + (_BURST - 1) / _PER_SECOND
        self._ample, self._limited = False, True

    def note_aside(self) -> None:
        self._short = True

    def is_rested(self) -> bool:
        """Whether earlier asides have left no trace, so that one more costs answers only one slot.

        Until the server has shown that it has a limit at all, a pause in the game will do.
        """
        now = time.monotonic()
        if self._ample or not self._short or self._full_at <= now:
            return True
        return not self._limited and now - self._spent_at >= _QUIET_SECONDS

    def has_spare(self) -> bool:
        return self._ample or self._left() >= _RESERVE + 1

    def _left(self) -> float:
        return _BURST - max(0, self._full_at - time.monotonic()) * _PER_SECOND


@dataclass(eq=False)
class _Send:
    cause: str
    since: float
    yields: float
    key: str


class SendingPace:
    """Lets sends go freely until the server objects, and then one at a time, cause by cause."""

    def __init__(self) -> None:
        self._queues: dict[str, list[_Send]] = {}
        self._last_sent: dict[str, float] = {}
        self._opens_at = 0.0
        self._trying: _Send | None = None
        self._next: _Send | None = None
        self._changed = asyncio.Event()
        self._allowance = _Allowance()
        self._under_way = 0
        self._lull_at = 0.0
        self.dismissed: set[str] = set()
        """The keys of the sends that give up rather than wait."""

    def dismiss(self, key: str) -> None:
        self.dismissed.add(key)
        self._choose()

    async def send(
        self, attempt: Callable[[], Awaitable[None]], cause: str, yields: float, key: str = ""
    ) -> None:
        """Repeat `attempt` until it meets no 429, or `key` is dismissed.

        Whatever comes up to `yields` seconds later may go first, so nothing waits for ever.
        """
        self._under_way += 1
        try:
            await self._send(attempt, _Send(cause, time.monotonic(), yields, key))
        finally:
            self._under_way -= 1
            self._lull_at = time.monotonic() + _LULL_SECONDS

    async def until_spare(self) -> None:
        """Wait until no answer is on its way, and one more event would leave room for the next."""
        while True:
            pause = max(self._lull_at, self._opens_at) - time.monotonic()
            if pause <= 0 and not self._under_way and self._allowance.has_spare():
                return
            await asyncio.sleep(pause if pause > 0 else _LULL_SECONDS)

    async def until_rested(self) -> None:
        """As `until_spare`, and until the allowance has made up for the last `aside`."""
        await self.until_spare()
        while not self._allowance.is_rested():
            await asyncio.sleep(_LULL_SECONDS)
            await self.until_spare()

    async def aside(self, attempt: Callable[[], Awaitable[object]]) -> bool:
        """As `passes`, for something that is no answer."""
        if passed := await self.passes(attempt):
            self._allowance.note_aside()
        return passed

    async def _send(self, attempt: Callable[[], Awaitable[None]], send: _Send) -> None:
        cause = send.cause
        if not self._queues and await self.passes(attempt):
            return
        self._queues.setdefault(cause, []).append(send)
        self._choose()
        try:
            while True:
                await self._wait_until_next(send)
                self._trying = send
                if await self.passes(attempt):
                    self._last_sent[cause] = time.monotonic()
                    return
                self._trying = None
                self._choose()
        finally:
            if self._trying is send:
                self._trying = None
            self._queues[cause].remove(send)
            if not self._queues[cause]:
                del self._queues[cause]
                self._last_sent.pop(cause, None)
            self._choose()

    async def passes(self, attempt: Callable[[], Awaitable[object]]) -> bool:
        """Try once, now, and say whether the server had room."""
        try:
            await attempt()
        except RateLimited as limit:
            self._opens_at = time.monotonic() + limit.seconds
            self._allowance.exhaust(self._opens_at)
            return False
        self._allowance.spend()
        return True

    async def _wait_until_next(self, send: _Send) -> None:
        while True:
            if send.key in self.dismissed:
                raise Unreachable("something more urgent goes first")
            if (pause := self._opens_at - time.monotonic()) > 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._changed.wait()
            elif self._trying or self._next is not send:
                await self._changed.wait()
            else:
                return

    def _choose(self) -> None:
        """Each cause has one place in line, and goes to the back whenever it has sent."""
        firsts = (min(queue, key=lambda s: s.since + s.yields) for queue in self._queues.values())
        self._next = min(
            firsts,
            key=lambda s: max(s.since, self._last_sent.get(s.cause, 0)) + s.yields,
            default=None,
        )
        self._changed.set()
        self._changed = asyncio.Event()
