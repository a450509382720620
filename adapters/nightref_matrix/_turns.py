"""Sharing one account's allowance of messages among its rooms."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from nightref_matrix._client import RateLimited


class Turns:
    """Lets sends go freely until the server objects, and then one at a time, by rank."""

    def __init__(self) -> None:
        self._queue: dict[object, float] = {}
        self._opens_at = 0.0
        self._trying = False
        self._changed = asyncio.Event()

    async def take(self, attempt: Callable[[], Awaitable[None]], *, yields: float) -> None:
        """Repeat `attempt` until it meets no 429.

        Whatever comes up to `yields` seconds later may go first, so nothing waits for ever.
        """
        rank = time.monotonic() + yields
        if not self._queue and await self._passes(attempt):
            return
        ticket = object()
        self._queue[ticket] = rank
        try:
            while True:
                await self._turn_of(ticket)
                self._trying = True
                try:
                    if await self._passes(attempt):
                        return
                finally:
                    self._trying = False
                    self._announce()
        finally:
            del self._queue[ticket]
            self._announce()

    async def _passes(self, attempt: Callable[[], Awaitable[None]]) -> bool:
        try:
            await attempt()
        except RateLimited as limit:
            self._opens_at = time.monotonic() + limit.seconds
            return False
        return True

    async def _turn_of(self, ticket: object) -> None:
        while True:
            if (pause := self._opens_at - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self._trying or min(self._queue, key=self._queue.__getitem__) is not ticket:
                await self._changed.wait()
            else:
                return

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
