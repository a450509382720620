"""Campaigns' parts, their players, and when each next needs waking."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

from nightref._state.parts import Row
from nightref._state.players import PlayerRow
from nightref._state.records import TEXT_PREFIX
from nightref._store.database import Database, remembered, to_stamp
from nightref._store.purging import Purge
from nightref._store.query import GIVEN, Write, fn, insert_row, select
from nightref._store.schema import (
    StoredAccount,
    StoredCampaign,
    StoredCode,
    StoredPart,
    StoredPerson,
    StoredPicture,
    StoredPlayer,
    StoredRoom,
    StoredSource,
)
from nightref._store.tallies import size_of

_CAMPAIGN_BYTES = 4000
"""What an empty campaign takes in rows and indexes, about."""

_SAVE_PART = Write(insert_row(StoredPart, or_update=[StoredPart.text]), key=slice(3))
_DROP_PART = Write(
    StoredPart.delete().where(
        StoredPart.campaign == GIVEN, StoredPart.key == GIVEN, StoredPart.field == GIVEN
    )
)
_SET_DUE = Write(
    StoredCampaign.update(due=GIVEN).where(StoredCampaign.id == GIVEN), key=slice(1, 2)
)


class Heading(NamedTuple):
    """What is needed of a campaign before any command is read."""

    id: int
    name: str
    ruleset: str
    source: str | None


def _kept(*fields: object) -> Any:
    return StoredCampaign.select(*fields).where(StoredCampaign.deleted == 0)


def _players(campaign: int) -> Any:
    return StoredPlayer.select().where(StoredPlayer.campaign == campaign)


def _sources(campaign: int) -> Any:
    return StoredSource.select().where(StoredSource.campaign == campaign)


def _running(*conditions: object) -> Any:
    """The running campaigns with a player who meets the conditions."""
    rooms = StoredRoom.select(StoredRoom.id).where(StoredRoom.campaign == StoredPlayer.campaign)
    found = StoredPlayer.select(StoredPlayer.campaign).where(*conditions, fn.EXISTS(rooms))
    return found.order_by(StoredPlayer.campaign)


def _size(model: Any, campaign: int) -> Any:
    total = fn.coalesce(fn.sum(fn.length(model.text)), 0)
    return model.select(total).where(model.campaign == campaign)


class Campaigns:
    def __init__(self, database: Database) -> None:
        self._db = database

    def create(self, name: str, ruleset: str, source: str | None) -> Heading:
        self._db.meter.added += _CAMPAIGN_BYTES
        campaign = self._db.value(
            lambda: StoredCampaign.insert(name=name, ruleset=ruleset, source=source).returning(
                StoredCampaign.id
            )
        )
        return Heading(campaign, name, ruleset, source)

    @remembered(StoredCampaign, StoredRoom, StoredPerson, StoredAccount, StoredPlayer)
    def heading(self, campaign: int) -> Heading | None:
        """The writer gets the very same object until a room, a person or a player has changed."""
        return self._db.row(Heading, lambda: _kept().where(StoredCampaign.id == campaign))

    def headings(self) -> list[Heading]:
        return self._db.rows(Heading, lambda: _kept().order_by(StoredCampaign.id))

    def counts(self) -> tuple[int, int]:
        """How many campaigns are running, and how many are kept in all."""
        running = self._db.value(
            lambda: StoredRoom.select(fn.count(StoredRoom.campaign.distinct()))
        )
        return running, self._db.value(lambda: _kept(fn.count(StoredCampaign.id)))

    def size(self, campaign: int) -> int:
        """The size of the campaign's state and its copies of the rules, in characters."""
        return sum(
            self._db.one(lambda: select(_size(StoredPart, campaign), _size(StoredSource, campaign)))
        )

    def pictures_size(self, campaign: int) -> int:
        """The size of the campaign's pictures, in bytes."""
        size = self._db.value(
            lambda: StoredPicture.select(fn.sum(StoredPicture.size)).where(
                StoredPicture.campaign == campaign
            )
        )
        return int(size or 0)

    def rulesets(self) -> dict[str, int]:
        """How many campaigns need each installed ruleset."""
        rows = self._db.all(
            lambda: (
                _kept(StoredCampaign.ruleset, fn.count(StoredCampaign.id))
                .where(StoredCampaign.source.is_null())
                .group_by(StoredCampaign.ruleset)
            )
        )
        return dict(rows)

    def parts(self, campaign: int) -> list[tuple[str, str, str]]:
        return self._db.all(
            lambda: StoredPart.select(StoredPart.key, StoredPart.field, StoredPart.text).where(
                StoredPart.campaign == campaign
            )
        )

    def part_of_those_due_after(self, time: float, key: str) -> list[tuple[int, str]]:
        """Each campaign whose timer is due after `time`, with the main row of its part `key`."""
        stamp = to_stamp(time)
        return self._db.all(
            lambda: StoredPart.select(StoredPart.campaign, StoredPart.text).where(
                StoredPart.campaign.in_(
                    StoredCampaign.select(StoredCampaign.id).where(StoredCampaign.due > stamp)
                ),
                StoredPart.key == key,
                StoredPart.field == "",
            )
        )

    def save_parts(self, campaign: int, rows: Sequence[Row]) -> None:
        for key, field, text in rows:
            if text is None:
                self._db.hold(_DROP_PART, [(campaign, key, field)])
            else:
                self._db.hold(_SAVE_PART, [(campaign, key, field, text)])

    def set_rules(self, campaign: int, ruleset: str, source: str | None) -> None:
        self._db.run(
            lambda: StoredCampaign.update(ruleset=ruleset, source=source).where(
                StoredCampaign.id == campaign
            )
        )

    def delete(self, campaign: int) -> None:
        self._db.run(
            lambda: StoredCode.delete().where(
                StoredCode.purpose == "link", StoredCode.subject == campaign
            )
        )
        Purge(self._db).begin(campaign)

    def set_due(self, campaign: int, due: float | None) -> None:
        stamp = None if due is None else to_stamp(due)
        self._db.hold(_SET_DUE, [(stamp, campaign)])

    def next_due(self) -> tuple[int, float] | None:
        """The campaign whose timer comes first, and when."""
        row = self._db.one(
            lambda: (
                StoredCampaign.select(StoredCampaign.id, StoredCampaign.due)
                .where(StoredCampaign.due.is_null(False))
                .order_by(StoredCampaign.due)
                .limit(1)
            )
        )
        return (row[0], row[1] / 1000) if row else None

    def due_by(self, time: float) -> list[int]:
        """The campaigns whose timers are due by then, the earliest first."""
        stamp = to_stamp(time)
        return self._db.column(
            lambda: (
                StoredCampaign.select(StoredCampaign.id)
                .where(StoredCampaign.due <= stamp)
                .order_by(StoredCampaign.due)
            )
        )

    def sources(self, campaign: int) -> dict[str, str]:
        """The campaign's rules and earlier states: all its texts but its tables."""
        rows = self._db.all(
            lambda: (
                _sources(campaign)
                .columns(StoredSource.digest, StoredSource.text)
                .where(fn.substr(StoredSource.digest, 1, len(TEXT_PREFIX)) != TEXT_PREFIX)
            )
        )
        return dict(rows)

    def all_sources(self, campaign: int) -> dict[str, str]:
        return dict(
            self._db.all(lambda: _sources(campaign).columns(StoredSource.digest, StoredSource.text))
        )

    def source_sizes(self, campaign: int) -> dict[str, int]:
        rows = self._db.all(
            lambda: _sources(campaign).columns(StoredSource.digest, fn.length(StoredSource.text))
        )
        return dict(rows)

    def source(self, campaign: int, digest: str) -> str | None:
        texts = self._db.column(
            lambda: (
                _sources(campaign).columns(StoredSource.text).where(StoredSource.digest == digest)
            )
        )
        return texts[0] if texts else None

    def drop_source(self, campaign: int, digest: str) -> None:
        self._db.run(
            lambda: StoredSource.delete().where(
                StoredSource.campaign == campaign, StoredSource.digest == digest
            )
        )

    def add_source(self, campaign: int, digest: str, text: str) -> None:
        self._db.meter.added += size_of(text)
        self._db.run(
            lambda: insert_row(StoredSource).on_conflict("nothing"), campaign, digest, text
        )

    def players(self, campaign: int) -> list[PlayerRow]:
        return self._db.rows(PlayerRow, lambda: _players(campaign).order_by(StoredPlayer.number))

    def player(self, campaign: int, number: int) -> PlayerRow:
        (row,) = self._db.rows(
            PlayerRow, lambda: _players(campaign).where(StoredPlayer.number == number)
        )
        return row

    def player_of(self, campaign: int, person: int) -> PlayerRow | None:
        rows = self._seats(campaign, person)
        return PlayerRow(*rows[0]) if rows else None

    @remembered(StoredPlayer)
    def _seats(self, campaign: int, person: int) -> Sequence[Any]:
        return self._db.run(
            lambda: _players(campaign).where(StoredPlayer.person == person), row=PlayerRow
        )

    def next_player_number(self, campaign: int) -> int:
        last = self._db.value(lambda: _players(campaign).columns(fn.max(StoredPlayer.number)))
        return int(last or 0) + 1

    def save_player(self, campaign: int, player: PlayerRow) -> None:
        self._db.run(
            lambda: insert_row(
                StoredPlayer,
                or_update=[
                    StoredPlayer.person,
                    StoredPlayer.name,
                    StoredPlayer.gm,
                    StoredPlayer.seated,
                ],
            ),
            *(campaign, *astuple(player)),
        )

    def of_person(self, person: int) -> list[int]:
        """Every campaign that holds something of this person's."""
        return self._db.column(
            lambda: StoredPlayer.select(StoredPlayer.campaign).where(StoredPlayer.person == person)
        )

    def ever_run_by(self, person: int) -> list[int]:
        """The campaigns that this person is a GM of, running or not."""
        return self._db.column(
            lambda: StoredPlayer.select(StoredPlayer.campaign).where(
                StoredPlayer.person == person, StoredPlayer.gm == 1
            )
        )

    def seating(self, person: int) -> list[int]:
        """The running campaigns that this person runs or plays in."""
        return self._db.column(
            lambda: _running(StoredPlayer.person == person, StoredPlayer.seated == 1)
        )

    def has_namesake(self, campaign: int, name: str) -> bool:
        """Whether a player of this campaign is also in another running campaign of that name."""

        def others() -> Any:
            people = _players(campaign).columns(StoredPlayer.person)
            namesakes = StoredCampaign.select(StoredCampaign.id).where(
                fn.lower(StoredCampaign.name) == fn.lower(name), StoredCampaign.id != campaign
            )
            return _running(
                StoredPlayer.person.in_(people), StoredPlayer.campaign.in_(namesakes)
            ).limit(1)

        return bool(self._db.column(others))

    def run_by(self, person: int) -> list[int]:
        """The running campaigns that this person is a GM of."""
        return self._db.column(
            lambda: _running(StoredPlayer.person == person, StoredPlayer.gm == 1)
        )
