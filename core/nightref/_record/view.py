"""A campaign as one reader may see it. Whatever is shown of the past comes through here."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nightref._campaign.campaign import Campaign
from nightref._campaign.entries import Edition, readable
from nightref._campaign.roster import Player
from nightref._dice import secure_die
from nightref._errors import Refusal
from nightref._rules.character import Character
from nightref._rules.table import Table
from nightref._rules.tracks import Track
from nightref._spans import Span
from nightref._store.journal import EntryRow
from nightref._store.rooms import DEFAULT_PREFIX

DEADLINE_SECONDS = 30


@dataclass(frozen=True)
class Line:
    """An entry of the log."""

    number: int
    time: float
    spans: list[Span]
    undone: bool
    scene: str | None
    """The heading, if the entry opens a scene."""


class View(Table[Any, Any]):
    """A table that a ruleset's hooks can read. It is never saved."""

    def __init__(
        self, campaign: Campaign, edition: Edition, now: float, *, patient: bool = False
    ) -> None:
        super().__init__(now, secure_die, DEFAULT_PREFIX)
        self.campaign = campaign
        self.edition = edition
        self.journal = campaign.store.journal
        self._deadline = None if patient else time.monotonic() + DEADLINE_SECONDS

    @property
    def _campaign(self) -> Campaign:
        return self.campaign

    @property
    def player(self) -> Player:
        raise Refusal("Nobody is speaking.")

    @property
    def is_gm(self) -> bool:
        return self.edition.gm

    @property
    def private(self) -> bool:
        return self.edition != Edition()

    def in_time(self, entries: Iterable[EntryRow]) -> Iterator[EntryRow]:
        for entry in entries:
            if self._deadline and time.monotonic() > self._deadline:
                raise Refusal(
                    f"That took longer than the limit of {DEADLINE_SECONDS} seconds."
                    " Whoever hosts me can run: nightref export"
                )
            yield entry

    def lines(self, entries: Iterable[EntryRow]) -> Iterator[Line]:
        """Those entries that this reader may see something of."""
        for entry in self.in_time(entries):
            if spans := readable(entry, self.edition, self.campaign.roster):
                opens = entry.mark == "scene" and not entry.undone
                scene = f"Scene {entry.body['scene']}: {entry.body['title']}" if opens else None
                yield Line(entry.number, entry.time, spans, entry.undone, scene)

    def lists(self) -> Mapping[str, Sequence[str]]:
        """What the ruleset has collected for all to see, such as clues."""
        return {title: items for title, items in (self._hook("lists") or {}).items() if items}

    def visible(self) -> list[Character[Any]]:
        return [character for character in self.characters if self.is_gm or character.known]

    def fallen(self) -> dict[Character[Any], int]:
        """Who is out, and at which entry they fell."""
        falls = {
            id: entry.number
            for entry in self.journal.marked(self.campaign.id, "fall")
            for id in entry.body["fell"]
        }
        return {
            self.character_by_id(id): falls.get(id, 0)
            for id, record in sorted(self._game.characters.items())
            if record.out and (record.known or self.is_gm)
        }

    def value_at(self, track: Track, entry: int, owner: Character[Any] | None = None) -> int:
        """Where a track stood after an entry."""
        where = (self.campaign.id, track.name, owner.id if owner else 0)
        if latest := self.journal.shifts(*where, latest=1, until=entry):
            return latest[0].new
        first = self.journal.first_shift(*where)
        return first.old if first else self.value(track, owner)
