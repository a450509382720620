"""Whose job the writer does next: the oldest, unless its person or table has had its share."""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush, heapreplace
from itertools import count

from nightref._engine.runner import Runner

SHARE = 0.1
"""The part of the writer's time that one person, room or campaign can have and not wait."""
BURST_SECONDS = 0.05
"""How far a lane or campaign may get ahead of its share."""
LONGEST_PENALTY_SECONDS = 60

Job = Callable[[Runner], object]
Work = Callable[[], object]
Lanes = tuple[Hashable, ...]
"""The jobs of a lane keep their order, and have one share of the time between them."""


def room_lane(network: int, room: str) -> Hashable:
    return "room", network, room


def person_lane(network: int, account: str) -> Hashable:
    return "person", network, account


@dataclass(slots=True, eq=False)
class _Share:
    """The writer's time that one lane or campaign has used."""

    paid_at: float = 0.0
    """When the time that was used will have been earned."""
    latest: "Ticket | None" = None
    """The last ticket in the lane."""
    campaign: "_Share | None" = None
    """For a room: the share of the campaign that it last played in."""

    @property
    def clear_at(self) -> float:
        if self.campaign and self.campaign.paid_at > self.paid_at:
            return self.campaign.paid_at
        return self.paid_at


@dataclass(slots=True, eq=False)
class Ticket:
    """A job's place in the queue."""

    job: Job
    done: asyncio.Future[None]
    arrived: float
    lanes: Lanes = ()
    last: bool = False
    """The job waits for every job that came before it."""
    prepare: Callable[[], Work | None] | None = None
    """Gives any slow work that should be done first, apart from the writer."""
    number: int = 0
    awaited: int = 0
    """How many things the job waits for."""
    shares: tuple[_Share, ...] = ()
    followers: tuple["Ticket", ...] = ()
    """The next ticket in each of the job's lanes."""


class FairQueue:
    """All times are in seconds, on one monotonic clock."""

    def __init__(self) -> None:
        self._numbers = count()
        self._all: OrderedDict[Ticket, None] = OrderedDict()
        self._ready: list[tuple[float, int, Ticket]] = []
        self._shares: dict[Hashable, _Share] = defaultdict(_Share)

    def __len__(self) -> int:
        return len(self._all)

    def __iter__(self) -> Iterator[Ticket]:
        return iter(self._all)

    def add(self, ticket: Ticket) -> None:
        ticket.number = next(self._numbers)
        ticket.awaited = 1 + (ticket.last and bool(self._all))
        self._all[ticket] = None
        for lane in ticket.lanes:
            share = self._shares[lane]
            if share.latest:
                share.latest.followers += (ticket,)
                ticket.awaited += 1
            share.latest = ticket
            ticket.shares += (share,)
        self.release(ticket)

    def peek(self) -> tuple[Ticket, float] | None:
        """The next ticket, and the time until which any job that arrives goes before it."""
        while self._ready:
            rank, number, ticket = self._ready[0]
            # Another room of its campaign may have used more time since it was ranked.
            due = rank
            for share in ticket.shares:
                due = max(due, share.clear_at - BURST_SECONDS / SHARE)
            if due == rank or len(self._ready) == 1:
                return ticket, due
            heapreplace(self._ready, (due, number, ticket))
        return None

    def take(self) -> None:
        """Take the ticket that `peek` gave. Its lanes wait until it is finished or released."""
        heappop(self._ready)[2].awaited = 1

    def release(self, ticket: Ticket) -> None:
        """Give a ticket one thing fewer to wait for."""
        ticket.awaited -= 1
        if not ticket.awaited:
            heappush(self._ready, (ticket.arrived, ticket.number, ticket))

    def finish(self, ticket: Ticket) -> None:
        was_oldest = next(iter(self._all)) is ticket
        del self._all[ticket]
        for share in ticket.shares:
            if share.latest is ticket:
                share.latest = None
        followers, ticket.followers = ticket.followers, ()
        for follower in followers:
            self.release(follower)
        if was_oldest and self._all and (oldest := next(iter(self._all))).last:
            self.release(oldest)

    def charge(self, lanes: Lanes, campaign: int | None, started: float, ended: float) -> None:
        """Count a job's time against its lanes and its campaign."""
        price, latest = (ended - started) / SHARE, ended + LONGEST_PENALTY_SECONDS
        if lanes and campaign is not None:
            # The first lane is the room's, if it has one. A person is not held up for their table.
            if len(lanes) > 1:
                self._shares[lanes[0]].campaign = self._shares[campaign]
            lanes += (campaign,)
        for payer in lanes:
            share = self._shares[payer]
            share.paid_at = min(max(share.paid_at, started) + price, latest)

    def prune(self, now: float) -> None:
        kept = {k: s for k, s in self._shares.items() if s.latest or s.clear_at > now}
        self._shares = defaultdict(_Share, kept)
