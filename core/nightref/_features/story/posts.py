"""The posts that are kept as each campaign's story, and how far each player has read."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from nightref._state.positions import END, START, Spot
from nightref._store import Store
from nightref._store.database import dump, load, to_stamp
from nightref._store.query import fn, insert_row, peewee
from nightref._store.schema import StoredBookmark, StoredPost
from nightref._store.tallies import Tallies, size_of

_PAGE = 100
_SPOT = peewee.Tuple(StoredPost.entry, StoredPost.number)


class PostRow(NamedTuple):
    campaign: int
    spot: Spot
    time: float
    player: int
    message: str | None
    edit: str | None
    body: dict[str, Any]
    """`text` is packed spans. It may have `name`, `character`, `action` and `said`."""


def _post(
    campaign: int,
    entry: int,
    number: int,
    time: int,
    player: int,
    message: str,
    edit: str,
    body: str,
) -> PostRow:
    return PostRow(campaign, Spot(entry, number), time / 1000, player, message, edit, load(body))


def _posts(campaign: int, *conditions: object) -> Any:
    return StoredPost.select().where(StoredPost.campaign == campaign, *conditions)


def _at(campaign: int, entry: int, number: int) -> Any:
    return (
        (StoredPost.campaign == campaign)
        & (StoredPost.entry == entry)
        & (StoredPost.number == number)
    )


class Posts:
    def __init__(self, store: Store) -> None:
        self._db = store.database
        self._index = store.index

    def count(self, campaign: int) -> int:
        return int(self._db.value(lambda: _posts(campaign).columns(fn.count(StoredPost.entry))))

    def has_any(self, campaign: int, player: int) -> bool:
        return bool(
            self._db.one(lambda: _posts(campaign, StoredPost.player == player).columns(1).limit(1))
        )

    def last_after(self, campaign: int, entry: int) -> Spot:
        """The last post that follows an entry, or else the entry itself."""
        last = self._db.value(
            lambda: _posts(campaign, StoredPost.entry == entry).columns(fn.max(StoredPost.number))
        )
        return Spot(entry, last or 0)

    def place_of(self, campaign: int, start: int, spot: Spot) -> int:
        """A post's place, from 1, among the posts that follow the entry at `start`."""
        entry, number = spot
        place: int = self._db.value(
            lambda: _posts(
                campaign, StoredPost.entry >= start, peewee.Tuple(entry, number) >= _SPOT
            ).columns(fn.count(StoredPost.entry))
        )
        return place

    def nth(self, campaign: int, start: int, place: int) -> Spot | None:
        """The reverse of `place_of`."""
        skipped = place - 1
        row = self._db.one(
            lambda: (
                _posts(campaign, StoredPost.entry >= start)
                .columns(StoredPost.entry, StoredPost.number)
                .order_by(StoredPost.entry, StoredPost.number)
                .limit(1)
                .offset(skipped)
            )
        )
        return Spot(*row) if row else None

    def add(self, post: PostRow) -> None:
        campaign, spot, time, player, message, edit, body = post
        row = campaign, *spot, to_stamp(time), player, message, edit, dump(body)
        self._db.run(lambda: insert_row(StoredPost), *row)

    def get(self, campaign: int, spot: Spot) -> PostRow | None:
        entry, number = spot
        return self._db.row(_post, lambda: StoredPost.select().where(_at(campaign, entry, number)))

    def of_message(self, message: str) -> list[PostRow]:
        """The posts kept of a network's message, or else those that an edit of this id wrote."""
        rows = self._db.rows(
            _post, lambda: StoredPost.select().where(StoredPost.message == message)
        )
        rows = rows or self._db.rows(
            _post, lambda: StoredPost.select().where(StoredPost.edit == message)
        )
        return sorted(rows, key=lambda row: row[:2])

    def rewrite(self, post: PostRow) -> None:
        campaign, (entry, number), body = post.campaign, post.spot, dump(post.body)
        message, edit = post.message, post.edit
        if old := self.get(campaign, post.spot):
            growth = size_of(body) - size_of(dump(old.body))
            Tallies(self._db).add(campaign, post.player, "posts", growth)
        self._db.run(
            lambda: StoredPost.update(message=message, edit=edit, body=body).where(
                _at(campaign, entry, number)
            )
        )
        self._index.rewrite(campaign, post.spot, post.body)

    def erase(self, campaign: int, player: int) -> int:
        """Erase all of a player's posts, and give how many there were."""
        count: int = self._db.value(
            lambda: _posts(campaign, StoredPost.player == player).columns(
                fn.count(StoredPost.entry)
            )
        )
        if count:
            self._index.disown_posts(campaign, player)
            self._db.run(
                lambda: StoredPost.delete().where(
                    StoredPost.campaign == campaign, StoredPost.player == player
                )
            )
            self._move_bookmarks_back(campaign)
            Tallies(self._db).clear(campaign, player, "posts")
        return count

    def oldest_first(self, campaign: int, after: Spot = START) -> Iterator[PostRow]:
        def page() -> Any:
            found = _posts(campaign, peewee.Tuple(entry, number) < _SPOT)
            return found.order_by(StoredPost.entry, StoredPost.number).limit(_PAGE)

        entry, number = after
        while rows := self._db.all(page):
            yield from (_post(*row) for row in rows)
            entry, number = rows[-1][1:3]

    def newest_first(self, campaign: int, before: Spot = END) -> Iterator[PostRow]:
        def page() -> Any:
            found = _posts(campaign, peewee.Tuple(entry, number) > _SPOT)
            return found.order_by(StoredPost.entry.desc(), StoredPost.number.desc()).limit(_PAGE)

        entry, number = before
        while rows := self._db.all(page):
            yield from (_post(*row) for row in rows)
            entry, number = rows[-1][1:3]

    def set_bookmark(self, campaign: int, player: int, entry: int) -> None:
        """Put a player's bookmark at the end of the story, whose latest entry is `entry`."""
        self._db.run(
            lambda: insert_row(
                StoredBookmark, or_update=[StoredBookmark.entry, StoredBookmark.number]
            ),
            *(campaign, player, *self.last_after(campaign, entry)),
        )

    def bookmarks(self, campaign: int) -> Sequence[tuple[int, Spot]]:
        rows = self._db.all(
            lambda: StoredBookmark.select().where(StoredBookmark.campaign == campaign)
        )
        return [(player, Spot(entry, number)) for _, player, entry, number in rows]

    def drop_bookmark(self, campaign: int, player: int) -> None:
        self._db.run(
            lambda: StoredBookmark.delete().where(
                StoredBookmark.campaign == campaign, StoredBookmark.player == player
            )
        )

    def _move_bookmarks_back(self, campaign: int) -> None:
        """Move each to a post that remains, since a new post may take an erased one's number."""

        def move() -> Any:
            earlier = _posts(
                campaign,
                StoredPost.entry == StoredBookmark.entry,
                StoredPost.number <= StoredBookmark.number,
            )
            last = earlier.columns(fn.coalesce(fn.max(StoredPost.number), 0))
            return StoredBookmark.update(number=last).where(StoredBookmark.campaign == campaign)

        self._db.run(move)
