"""The full-text index of entries and posts: FTS5 on SQLite, and GIN on PostgreSQL.

It is filled in batches, so it may lag behind the story, and a search reads the rest for itself.
It holds tokens that we made, so both databases find the same, whatever their locale. Each token
begins with its campaign's number, so one campaign's size costs another's search nothing.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nightref._parsing.search import Token, tokens_of
from nightref._state.positions import START, Spot
from nightref._store.database import Database
from nightref._store.query import GIVEN, fn, insert_row, peewee
from nightref._store.schema import SEARCH_INDEX as FTS
from nightref._store.schema import SEARCH_VECTOR, StoredFact, StoredPassage, StoredPost

PURGE_SECONDS = 0.02

_PAGE = 25
_LAST = 2**62
_ROWS_A_STEP = 200
_PAGES_A_STEP = 16

# peewee can say none of these.
_FIND_IN_GIN = (
    f"SELECT id, entry, number FROM passage WHERE {SEARCH_VECTOR} @@ CAST(? AS tsquery)"
    f" AND id < ? AND campaign_id = ? ORDER BY id DESC LIMIT {_PAGE}"
)
_FIND_IN_FTS = (
    f"SELECT id, entry, number FROM {FTS}(?) AS found CROSS JOIN passage ON id = found.rowid"
    f" WHERE found.rowid < ? AND campaign_id = ? ORDER BY found.rowid DESC LIMIT {_PAGE}"
)
# One statement for many rows: FTS5 writes a new segment for each statement.
_ADD = f"INSERT INTO {FTS} (rowid, words) SELECT id, words FROM passage WHERE id BETWEEN ? AND ?"
_TAKE_OUT = f"INSERT INTO {FTS} ({FTS}, rowid, words) SELECT 'delete', id, words FROM passage"
_MERGE = f"INSERT INTO {FTS} ({FTS}, rank) VALUES ('merge', ?)"
_REBUILD = f"INSERT INTO {FTS} ({FTS}) VALUES ('rebuild')"

_PURGE = "index_purge"
"""The fact that says whether FTS5 has still to merge deleted words away: `due` or `begun`."""


def rebuild(database: Database) -> None:
    """Rebuild the index, after the passages were copied into a SQLite file."""
    database.run(_REBUILD)


def text_of(body: dict[str, Any]) -> str:
    """All the words of an entry or a post, whoever may read them. Players' names are numbers."""
    if "text" in body:
        return f"{body.get('name', '')} {words_in(body['text'])}"
    return " ".join([words_in(packed) for _, packed in body["said"]])


def words_in(packed: Iterable[Any]) -> str:
    """The text without its spoilers, which a hit would give away."""
    return "".join(
        [
            p if type(p) is str else " " if type(p) is int or p[1] == "spoiler" else p[0]
            for p in packed
        ]
    )


def _words(campaign: int, body: dict[str, Any]) -> str:
    tokens = tokens_of(text_of(body))
    return f"{campaign}x" + f" {campaign}x".join(sorted(tokens)) if tokens else f"{campaign}x"


class Index:
    def __init__(self, database: Database) -> None:
        self._db = database

    def end(self, campaign: int) -> Spot:
        """The last spot of the campaign that is indexed."""
        last = self._db.one(
            lambda: (
                StoredPassage.select(StoredPassage.entry, StoredPassage.number)
                .where(StoredPassage.campaign == campaign)
                .order_by(StoredPassage.entry.desc(), StoredPassage.number.desc())
                .limit(1)
            )
        )
        return Spot(*last) if last else START

    def add(self, campaign: int, bodies: Sequence[tuple[Spot, dict[str, Any]]]) -> None:
        """Index passages. They must come in the story's order, which their ids then keep."""
        last = self._db.value(lambda: StoredPassage.select(fn.max(StoredPassage.id))) or 0
        self._db.run_many(
            lambda: StoredPassage.insert(campaign=GIVEN, entry=GIVEN, number=GIVEN, words=GIVEN),
            [(campaign, *spot, _words(campaign, body)) for spot, body in bodies],
        )
        if bodies and self._db.is_sqlite:
            self._db.run(_ADD, last + 1, _LAST)

    def rewrite(self, campaign: int, spot: Spot, body: dict[str, Any]) -> None:
        (entry, number), words = spot, _words(campaign, body)
        id = self._db.value(
            lambda: StoredPassage.select(StoredPassage.id).where(
                StoredPassage.campaign == campaign,
                StoredPassage.entry == entry,
                StoredPassage.number == number,
                StoredPassage.words != words,
            )
        )
        if id is None:
            return
        self._take_out("id = ?", id)
        self._db.run(lambda: StoredPassage.update(words=words).where(StoredPassage.id == id))
        if self._db.is_sqlite:
            self._db.run(_ADD, id, id)

    def disown_posts(self, campaign: int, player: int) -> None:
        """Hide a player's posts from every search. `purge` removes their passages later."""

        def disown() -> Any:
            theirs = StoredPost.select(StoredPost.entry, StoredPost.number).where(
                StoredPost.campaign == campaign, StoredPost.player == player
            )
            return StoredPassage.update(campaign=None).where(
                StoredPassage.campaign == campaign,
                peewee.Tuple(StoredPassage.entry, StoredPassage.number).in_(theirs),
            )

        self._db.run(disown)

    def find(self, campaign: int, tokens: Sequence[Token]) -> Iterator[Spot]:
        """The spots that have all the tokens, the latest first."""
        if self._db.is_sqlite:
            query = _FIND_IN_FTS
            terms = " AND ".join(
                f'"{campaign}x{t.text}"{"*" if t.is_beginning else ""}' for t in tokens
            )
        else:
            query = _FIND_IN_GIN
            terms = " & ".join(
                f"'{campaign}x{t.text}'{':*' if t.is_beginning else ''}" for t in tokens
            )
        before = _LAST
        while rows := self._db.all(query, terms, before, campaign):
            yield from (Spot(*row[1:]) for row in rows)
            if len(rows) < _PAGE:
                return
            before = rows[-1][0]

    def purge(self) -> bool:
        """Work for a moment at removing what was erased. Say whether there was anything to do."""
        deadline, worked = time.monotonic() + PURGE_SECONDS, False
        while (not worked or time.monotonic() < deadline) and (self._drop_some() or self._merge()):
            worked = True
        return worked

    def _drop_some(self) -> bool:
        ids = self._db.column(
            lambda: (
                StoredPassage.select(StoredPassage.id)
                .where(StoredPassage.campaign.is_null())
                .limit(_ROWS_A_STEP)
            )
        )
        if ids:
            self._take_out(f"id IN ({', '.join('?' * len(ids))})", *ids)
            self._db.run_many(
                lambda: StoredPassage.delete().where(StoredPassage.id == GIVEN),
                [(id,) for id in ids],
            )
        return bool(ids)

    def _take_out(self, condition: str, *values: object) -> None:
        if self._db.is_sqlite:
            self._db.run(f"{_TAKE_OUT} WHERE {condition}", *values)
            self._set_purge("due")

    def _merge(self) -> bool:
        """FTS5 only notes that a word is deleted. It is gone once all the segments are one."""
        state = self._db.value(
            lambda: StoredFact.select(StoredFact.value).where(StoredFact.key == _PURGE)
        )
        if not state:
            return False
        before = self._db.value("SELECT total_changes()")
        # A negative number of pages begins such a merge, and a positive one goes on with it.
        self._db.run(_MERGE, -_PAGES_A_STEP if state == "due" else _PAGES_A_STEP)
        self._set_purge("begun" if self._db.value("SELECT total_changes()") - before > 1 else "")
        return True

    def _set_purge(self, state: str) -> None:
        self._db.run(lambda: insert_row(StoredFact, or_update=[StoredFact.value]), _PURGE, state)
