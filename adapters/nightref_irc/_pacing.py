"""How many lines the server will take, and who gets the next."""

import heapq
import itertools
import time
from collections.abc import Hashable
from enum import IntEnum
from typing import Generic, TypeVar

T = TypeVar("T")

_LINES_BEFORE_A_LISTING = 4


class TokenBucket:
    """An allowance of lines. With a rate of 0 it never runs out."""

    def __init__(self, rate: float, burst: int) -> None:
        self.limited = rate > 0
        self._rate = rate
        self._burst = burst
        self._full_at = 0.0

    def wait(self, lines: int = 1) -> float:
        """The seconds until this many lines may go, or a whole burst if that is fewer."""
        if not self.limited:
            return 0
        spare = max(0, self._burst - lines)
        return max(0, self._full_at - spare / self._rate - time.monotonic())

    def spend(self, lines: int = 1) -> None:
        if self.limited:
            self._full_at = max(self._full_at, time.monotonic()) + lines / self._rate


class Priority(IntEnum):
    """Each value is the number of rounds between two of a cause's lines of that priority."""

    CARD = 0
    SHORT = 1
    LONG = 2
    LISTING = 3
    BACKGROUND = 4


class FairSendQueue(Generic[T]):
    """Start-time fair queueing: each cause is served once a round, however much it has queued.

    Within a round the better priority goes first, and then the cause that was served longest ago.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[int, Priority, int, int, T]] = []
        self._round = 0
        self._next_round: dict[tuple[Hashable, Priority], int] = {}
        self._arrivals = itertools.count()

    def __bool__(self) -> bool:
        return bool(self._heap)

    def add(self, item: T, cause: Hashable, priority: Priority) -> None:
        earned = self._next_round.get((cause, priority), 0)
        earliest = self._round + (priority if priority is Priority.BACKGROUND else 0)
        start = max(earned, earliest)
        self._next_round[cause, priority] = start + priority
        heapq.heappush(self._heap, (start, priority, earned, next(self._arrivals), item))

    def pop(self) -> T:
        self._round, _, _, _, item = heapq.heappop(self._heap)
        if not self._heap:
            self._next_round.clear()
        elif len(self._next_round) > 2 * len(self._heap) + 100:
            self._next_round = {k: at for k, at in self._next_round.items() if at > self._round}
        return item


class Agenda(Generic[T]):
    """Cards go first. While anything else waits, all listings together get one line in five."""

    def __init__(self) -> None:
        self._cards: FairSendQueue[T] = FairSendQueue()
        self._answers: FairSendQueue[T] = FairSendQueue()
        self._listings: FairSendQueue[T] = FairSendQueue()
        self._apart = {Priority.CARD: self._cards, Priority.LISTING: self._listings}
        self._since_listing = 0
        self.length = 0

    def add(self, item: T, cause: Hashable, priority: Priority) -> None:
        self._apart.get(priority, self._answers).add(item, cause, priority)
        self.length += 1

    def pop(self) -> T:
        self.length -= 1
        if self._cards:
            return self._cards.pop()
        if self._listings:
            if self._since_listing >= _LINES_BEFORE_A_LISTING or not self._answers:
                self._since_listing = 0
                return self._listings.pop()
            self._since_listing += 1
        return self._answers.pop()
