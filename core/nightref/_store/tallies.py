"""How many bytes each player has added to each campaign, for their quota."""

from typing import Any, Literal

from nightref._store.database import Database
from nightref._store.query import GIVEN, fn, insert_row, peewee
from nightref._store.schema import StoredEntry, StoredPicture, StoredPlayer, StoredPost, StoredTally

Kind = Literal["posts", "play"]

ROW_BYTES = 100
"""What a row takes besides its text, about."""


def size_of(text: str) -> int:
    return ROW_BYTES + len(text.encode())


def _seats(person: int) -> Any:
    """A person's seats, with the numbers that they had before two accounts were joined."""
    every = StoredPlayer.alias()
    joined = (every.number == StoredPlayer.number) | (every.same_as == StoredPlayer.number)
    return (
        StoredPlayer.select(every.campaign, every.number)
        .join(every, on=(every.campaign == StoredPlayer.campaign) & joined)
        .where(StoredPlayer.person == person)
        .alias("seat")
    )


def _at(seats: Any, player: Any) -> Any:
    return (player.model.campaign == seats.c.campaign_id) & (player == seats.c.number)


class Tallies:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, campaign: int, player: int, kind: Kind, size: int) -> None:
        """A negative size gives bytes back."""
        self._db.run(
            lambda: insert_row(StoredTally).on_conflict(
                conflict_target=[StoredTally.campaign, StoredTally.player, StoredTally.kind],
                update={StoredTally.size: StoredTally.size + peewee.EXCLUDED.size},
            ),
            *(campaign, player, kind, size),
        )

    def clear(self, campaign: int, player: int, kind: Kind) -> None:
        self._db.run(
            lambda: StoredTally.delete().where(
                StoredTally.campaign == campaign,
                StoredTally.player == player,
                StoredTally.kind == kind,
            )
        )

    def of_player(self, campaign: int, player: int) -> int:
        sizes = self._db.column(
            lambda: StoredTally.select(StoredTally.size).where(
                StoredTally.campaign == campaign, StoredTally.player == player
            )
        )
        return sum(sizes)

    def of_person(self, person: int) -> dict[str, int]:
        """A person's bytes by kind, and in `pictures`, whatever other people have stored."""

        def texts() -> Any:
            seats = _seats(person)
            sums = StoredTally.select(StoredTally.kind, fn.sum(StoredTally.size)).group_by(
                StoredTally.kind
            )
            return sums.join(seats, on=_at(seats, StoredTally.player))

        def pictures() -> Any:
            seats = _seats(person)
            sent = StoredPicture.select(StoredPicture.image, StoredPicture.size).distinct()
            return sent.join(seats, on=_at(seats, StoredPicture.sender))

        used = {kind: int(size) for kind, size in self._db.all(texts)}
        return used | {"pictures": sum(size for _, size in self._db.all(pictures))}

    def count_imported(self, campaign: int) -> None:
        counted: tuple[tuple[Any, Kind], ...] = ((StoredEntry, "play"), (StoredPost, "posts"))
        for model, kind in counted:
            sizes = model.select(model.player, fn.sum(fn.length(model.body) + ROW_BYTES))
            sizes = sizes.where(model.campaign == GIVEN, model.player.is_null(False))
            for player, size in self._db.all(
                self._db.dialect.text(sizes.group_by(model.player)), campaign
            ):
                self.add(campaign, player, kind, int(size))
