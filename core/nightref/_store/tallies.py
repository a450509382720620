"""How many bytes each player has added to each campaign, for their quota."""

from typing import Any, Literal

from nightref._store.database import Database
from nightref._store.query import GIVEN, fn, insert_row, peewee
from nightref._store.schema import Entry, Picture, Player, Post, Tally

Kind = Literal["posts", "play"]

ROW_BYTES = 100
"""What a row takes besides its text, about."""


def size_of(text: str) -> int:
    return ROW_BYTES + len(text.encode())


def _seats(person: int) -> Any:
    """With the numbers that they had before two accounts were joined."""
    every = Player.alias()
    joined = (every.number == Player.number) | (every.same_as == Player.number)
    return (
        Player.select(every.campaign, every.number)
        .join(every, on=(every.campaign == Player.campaign) & joined)
        .where(Player.person == person)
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
            lambda: insert_row(Tally).on_conflict(
                conflict_target=[Tally.campaign, Tally.player, Tally.kind],
                update={Tally.size: Tally.size + peewee.EXCLUDED.size},
            ),
            *(campaign, player, kind, size),
        )

    def clear(self, campaign: int, player: int, kind: Kind) -> None:
        self._db.run(
            lambda: Tally.delete().where(
                Tally.campaign == campaign, Tally.player == player, Tally.kind == kind
            )
        )

    def of_player(self, campaign: int, player: int) -> int:
        sizes = self._db.column(
            lambda: Tally.select(Tally.size).where(
                Tally.campaign == campaign, Tally.player == player
            )
        )
        return sum(sizes)

    def of_person(self, person: int) -> dict[str, int]:
        """By kind, and `pictures`. What others have stored makes no difference to it."""

        def texts() -> Any:
            seats = _seats(person)
            sums = Tally.select(Tally.kind, fn.sum(Tally.size)).group_by(Tally.kind)
            return sums.join(seats, on=_at(seats, Tally.player))

        def pictures() -> Any:
            seats = _seats(person)
            sent = Picture.select(Picture.image, Picture.size).distinct()
            return sent.join(seats, on=_at(seats, Picture.sender))

        used = {kind: int(size) for kind, size in self._db.all(texts)}
        return used | {"pictures": sum(size for _, size in self._db.all(pictures))}

    def count_imported(self, campaign: int) -> None:
        counted: tuple[tuple[Any, Kind], ...] = ((Entry, "play"), (Post, "posts"))
        for model, kind in counted:
            sizes = model.select(model.player, fn.sum(fn.length(model.body) + ROW_BYTES))
            sizes = sizes.where(model.campaign == GIVEN, model.player.is_null(False))
            for player, size in self._db.all(
                self._db.dialect.text(sizes.group_by(model.player)), campaign
            ):
                self.add(campaign, player, kind, int(size))
