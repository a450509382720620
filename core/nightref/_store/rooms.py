"""Networks and rooms, and what is kept for each."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nightref._state.records import DEFAULT_PREFIX
from nightref._store.database import Database, dump, load, remembered
from nightref._store.query import Write, insert_row
from nightref._store.schema import Account, Campaign, Member, Memory, Network, Player, Room, Shelf

_BOARD = "nightref board "
"""With a room's key, it names one of a network's memories."""

_SAVE_ROLLS = Write(insert_row(Member, or_update=[Member.rolls]), key=slice(2))


class RoomRow(NamedTuple):
    id: int
    network: int
    key: str
    campaign: int | None
    encrypted: bool
    prefix: str
    inline: bool


def fits_name(database: Database, typed: str) -> Callable[[int, str], bool]:
    """A test of whether a name on a network is what was typed, alone or as NETWORK/NAME.

    It is not in SQL, whose lower() may know only ASCII.
    """

    def fold(text: str) -> str:
        return unicodedata.normalize("NFC", text.casefold())

    typed = fold(typed)
    networks = database.all(lambda: Network.select(Network.id, Network.name))
    names = {id: (typed, typed.removeprefix(f"{fold(name)}/")) for id, name in networks}
    return lambda network, name: fold(name) in names[network]


def _memories(network: int) -> Any:
    return Memory.select(Memory.key, Memory.value).where(Memory.network == network)


class RoomQueries:
    def __init__(self, database: Database) -> None:
        self._db = database

    def recognise(self, networks: Sequence[tuple[str, str, str | None]]) -> dict[int, int]:
        """The id of each known (kind, name, address), by its place. Either may have changed."""
        stored = self._db.all(lambda: Network.select().order_by(Network.id))
        ids: dict[int, int] = {}
        # The best matches are made first, so that a weaker one cannot take their rows.
        for fields in ((0, 1, 2), (0, 1), (0, 2)):
            for place, network in enumerate(networks):
                for row in stored:
                    if place not in ids and row[0] not in ids.values():
                        same = all(network[f] == row[f + 1] for f in fields)
                        if same and (1 in fields or network[2] is not None):
                            ids[place] = row[0]
        return ids

    def register(
        self, networks: Sequence[tuple[str, str, str | None]], *, rename: bool = True
    ) -> list[int]:
        """The id of each network, made on first sight."""
        ids = self.recognise(networks)
        for place, network in enumerate(networks):
            if place not in ids:
                ids[place] = self._add_network(*network)
            elif rename:
                self._rename_network(ids[place], *network)
        return [ids[place] for place in range(len(networks))]

    def _add_network(self, kind: str, name: str, address: str | None) -> int:
        id: int = self._db.value(
            lambda: Network.insert(kind=kind, name=name, address=address).returning(Network.id)
        )
        return id

    def _rename_network(self, id: int, kind: str, name: str, address: str | None) -> None:
        self._db.run(
            lambda: Network.update(kind=kind, name=name, address=address).where(Network.id == id)
        )

    def networks(self) -> dict[int, tuple[str, str, str | None]]:
        rows = self._db.all(lambda: Network.select().order_by(Network.id))
        return {row[0]: tuple(row[1:]) for row in rows}

    def memories(self, network: int, about: str) -> dict[str, str]:
        return dict(
            self._db.all(
                lambda: _memories(network).where(Memory.about == about).order_by(Memory.key)
            )
        )

    def all_memories(self, network: int) -> dict[str, str]:
        return dict(self._db.all(lambda: _memories(network)))

    def recall(self, network: int, key: str) -> str | None:
        row = self._db.one(lambda: _memories(network).where(Memory.key == key))
        return row[1] if row else None

    def remember(self, network: int, key: str, value: str | None, about: str | None) -> None:
        self._db.run(lambda: Memory.delete().where(Memory.network == network, Memory.key == key))
        if value is not None:
            self._db.run(lambda: Memory.insert(network=network, key=key, value=value, about=about))

    @remembered(Room)
    def find(self, network: int, key: str) -> RoomRow | None:
        return self._db.row(
            RoomRow, lambda: Room.select().where(Room.network == network, Room.key == key)
        )

    def enter(self, network: int, key: str) -> RoomRow:
        """A room, made on first sight."""
        if room := self.find(network, key):
            return room
        id = self._db.value(
            lambda: Room.insert(
                network=network, key=key, encrypted=0, prefix=DEFAULT_PREFIX, inline=1
            ).returning(Room.id)
        )
        return RoomRow(id, network, key, None, False, DEFAULT_PREFIX, True)

    @remembered(Room)
    def playing(self, campaign: int) -> Sequence[RoomRow]:
        return self._db.rows(
            RoomRow, lambda: Room.select().where(Room.campaign == campaign).order_by(Room.id)
        )

    def known_as(self, name: str) -> list[RoomRow]:
        """By key, or as NETWORK/KEY, in any case."""
        fits = fits_name(self._db, name)
        rooms = self._db.rows(
            RoomRow, lambda: Room.select().where(Room.key != "").order_by(Room.id)
        )
        return [room for room in rooms if fits(room.network, room.key)]

    def play(self, room: int, campaign: int | None, *, home: bool = False) -> None:
        """Set the campaign that runs in a room. `home` counts only if it is new there."""
        self._db.run(lambda: Room.update(campaign=campaign).where(Room.id == room))
        if campaign is not None:
            self._db.run(lambda: insert_row(Shelf).on_conflict("nothing"), room, campaign, home)

    def is_home(self, room: int, campaign: int) -> bool:
        return bool(
            self._db.value(
                lambda: Shelf.select(Shelf.home).where(
                    Shelf.room == room, Shelf.campaign == campaign
                )
            )
        )

    def unshelve(self, room: int, campaign: int) -> None:
        self._db.run(lambda: Shelf.delete().where(Shelf.room == room, Shelf.campaign == campaign))

    def shelf(self, room: int) -> dict[int, str]:
        """The names of a room's campaigns, by id, oldest first."""
        rows = self._db.all(
            lambda: (
                Campaign.select(Campaign.id, Campaign.name)
                .join(Shelf)
                .where(Shelf.room == room)
                .order_by(Campaign.id)
            )
        )
        return dict(rows)

    def keeping(self, campaign: int) -> list[RoomRow]:
        """The rooms that have a campaign on their shelf."""
        return self._db.rows(
            RoomRow,
            lambda: Room.select().join(Shelf).where(Shelf.campaign == campaign).order_by(Room.id),
        )

    def set_prefix(self, campaign: int, prefix: str, inline: bool) -> None:
        """Copy two house rules to a campaign's rooms, which keep them when it ends."""
        self._db.run(
            lambda: Room.update(prefix=prefix, inline=inline).where(Room.campaign == campaign)
        )

    def set_encrypted(self, room: int) -> None:
        self._db.run(lambda: Room.update(encrypted=1).where(Room.id == room))

    def boards(self, network: int) -> dict[str, bool]:
        """By a room's key. One that is off stays here, since it may have yet to be unpinned."""
        memories = self.all_memories(network).items()
        return {k.removeprefix(_BOARD): v == "on" for k, v in memories if k.startswith(_BOARD)}

    def has_board(self, room: RoomRow) -> bool:
        return self.recall(room.network, _BOARD + room.key) == "on"

    def set_board(self, room: RoomRow, *, shown: bool) -> None:
        self.remember(room.network, _BOARD + room.key, "on" if shown else "off", None)

    def move(self, network: int, old: str, new: str) -> None:
        """Give a room's place to its successor, unless a game already runs there."""
        successor = self.find(network, new)
        if self.find(network, old) is None or (successor and successor.campaign):
            return
        self._db.run(lambda: Room.delete().where(Room.network == network, Room.key == new))
        self._db.run(lambda: Room.update(key=new).where(Room.network == network, Room.key == old))
        self.remember(network, _BOARD + new, self.recall(network, _BOARD + old), None)
        self.remember(network, _BOARD + old, None, None)

    @remembered(Member)
    def rolls(self, room: int, account: int) -> str | None:
        """The record of an account's rolls in a room, or None if it has never spoken there."""
        rolls: str | None = self._db.value(
            lambda: Member.select(Member.rolls).where(
                Member.room == room, Member.account == account
            )
        )
        return rolls

    def save_rolls(self, room: int, account: int, rolls: str) -> None:
        self._db.hold(_SAVE_ROLLS, [(room, account, rolls)])
        self._db.known[RoomQueries.rolls][room, account] = rolls

    def drop_last_rolls(self, campaign: int) -> None:
        """Those that `!again` would repeat, with their labels, if they were made in a campaign."""

        def of_its_players() -> Any:
            people = Player.select(Player.person).where(Player.campaign == campaign)
            found = Member.select(Member.room, Member.account, Member.rolls).join(Account)
            return found.where(Account.person.in_(people))

        for room, account, text in self._db.all(of_its_players):
            record = load(text)
            # Formats 1 and 2 did not say which campaign.
            if (last := record.pop("again", None)) and last[2:] in ([], [campaign]):
                self.save_rolls(room, account, dump(record))

    def rolls_of(self, room: int, person: int) -> list[str]:
        return self._db.column(
            lambda: (
                Member.select(Member.rolls)
                .join(Account)
                .where(Member.room == room, Account.person == person)
            )
        )
