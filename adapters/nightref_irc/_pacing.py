"""How many lines the server will take, and whose turn it is."""

import time
from collections import deque
from enum import IntEnum
from typing import Generic, TypeVar

T = TypeVar("T")

# What InspIRCd, the strictest of the common servers, counts a command as. The rest count one.
_COSTS = {"JOIN": 2, "WHOIS": 2, "NICK": 5}
_STREAK = 4


def cost(line: str) -> int:
    return _COSTS.get(line.partition(" ")[0], 1)


class Allowance:
    """A token bucket, counted in lines. With a rate of 0 it never runs out."""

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

    def refill(self) -> None:
        self._full_at = 0


class Rank(IntEnum):
    SHORT = 0
    CHORE = 1
    LONG = 2
    CHATTER = 3


class Turns(Generic[T]):
    """A queue for each rank. The higher go first, but yield one turn in five so none starves."""

    def __init__(self) -> None:
        self._queues: list[deque[T]] = [deque() for _ in Rank]
        self._streaks = [0 for _ in Rank]
        self._count = 0

    def __bool__(self) -> bool:
        return self._count > 0

    def add(self, item: T, rank: Rank) -> None:
        self._queues[rank].append(item)
        self._count += 1

    def pop(self) -> T:
        below = self._count
        self._count -= 1
        for rank, queue in enumerate(self._queues):
            below -= len(queue)
            if queue and (not below or self._streaks[rank] < _STREAK):
                self._streaks[rank] = self._streaks[rank] + 1 if below else 0
                return queue.popleft()
            self._streaks[rank] = 0
        raise IndexError("nobody is waiting")
