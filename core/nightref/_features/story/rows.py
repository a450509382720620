"""The story: entries and kept posts in one order. Whose posts are kept, and erasing them."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from nightref._base.messages import File
from nightref._base.spans import Span
from nightref._campaign.campaign import Campaign
from nightref._campaign.players import Player
from nightref._game.entries import pack
from nightref._game.events import Event
from nightref._state.arrangements import ARRANGEMENTS
from nightref._state.positions import END, START, Spot
from nightref._state.records import CAST, character_part
from nightref._store import Store
from nightref._store.journal import EntryRow
from nightref._store.posts import PostRow
from nightref._store.search import text_of

MAX_POST = 20_000
"""How many characters of one post are kept."""

_INDEXED_AT_ONCE = 100_000
"""In characters, of which each row counts for some more."""
_ROW_COST = 100

Row = EntryRow | PostRow


@dataclass(slots=True)
class DraftPost(Event):
    """A post that is kept once its whole message has been heard, and proves to hold no secret."""

    campaign: int
    entry: int
    """The position of the latest entry before it."""
    player: int
    spans: list[Span]
    facts: dict[str, Any]
    file: File | None = None
    """A picture that came with it."""

    @property
    def body(self) -> dict[str, Any]:
        return {"text": pack(self.spans), **self.facts}


def oldest_first(store: Store, id: int, after: Spot = START, before: Spot = END) -> Iterator[Row]:
    entries: Iterator[Row] = store.journal.oldest_first(id, after.entry)
    rows = heapq.merge(entries, store.posts.oldest_first(id, after), key=_spot)
    return takewhile(lambda row: row.spot < before, rows)


def newest_first(store: Store, id: int, after: Spot = START, before: Spot = END) -> Iterator[Row]:
    entries: Iterator[Row] = store.journal.newest_first(id, before.entry + bool(before.number))
    rows = heapq.merge(entries, store.posts.newest_first(id, before), key=_spot, reverse=True)
    return takewhile(lambda row: row.spot > after, rows)


def _spot(row: Row) -> Spot:
    return row.spot


def catch_up_index(store: Store, campaign: int) -> bool:
    """Index some of what has been added since last time. Say whether any is left."""
    bodies, room = [], _INDEXED_AT_ONCE
    for row in oldest_first(store, campaign, store.index.end(campaign)):
        bodies.append((row.spot, row.body))
        if (room := room - len(text_of(row.body)) - _ROW_COST) <= 0:
            break
    store.index.add(campaign, bodies)
    return room <= 0


def has_opted_out(campaign: Campaign, player: Player | None) -> bool:
    return any(campaign.roster[n] == player for n in campaign.parts.read(ARRANGEMENTS).unrecorded)


def speaker(campaign: Campaign, player: Player) -> dict[str, Any] | None:
    """Whose name their talk is kept under. A GM narrates, and an onlooker is not kept."""
    if player.is_gm:
        return {}
    playing = campaign.parts.read(CAST).playing
    id = playing.get(player.id) or next(
        (id for number, id in playing.items() if campaign.roster[number] == player), None
    )
    return {"name": campaign.parts.read(character_part(id)).name, "character": id} if id else None


def erase_posts(campaign: Campaign, player: Player) -> int:
    """Give how many there were."""
    store, roster = campaign.store, campaign.roster
    numbers = [r.number for r in store.campaigns.players(campaign.id) if roster[r.number] == player]
    erased = sum(store.posts.erase(campaign.id, number) for number in numbers)
    if erased:
        campaign.pictures.prune()
    return erased
