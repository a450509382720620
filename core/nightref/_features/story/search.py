"""Searching the story, by what one reader may see."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from nightref._base.spans import in_styles, plain_text
from nightref._features.story import rows as story
from nightref._features.story.reading import Piece, pieces
from nightref._game.view import View
from nightref._parsing.search import Query
from nightref._store.journal import EntryRow
from nightref._store.search import text_of, words_in

_EXCERPT = 200
_LEAD = 60


@dataclass(frozen=True)
class Hit:
    piece: Piece
    excerpt: str
    """Its words around those that were looked for, on one line."""


def search(view: View, query: Query) -> Iterator[Hit]:
    """The latest first. Take only as many as are needed."""
    store, id = view.campaign.store, view.campaign.id
    unindexed = story.newest_first(store, id, after=store.index.end(id))
    for row in view.in_time(chain(unindexed, _indexed(view, query))):
        if query.matches(_readable_words(view, row)):
            for piece in pieces(view, [row]):
                words = plain_text(in_styles(tuple(piece.spans), ())).split()
                yield Hit(piece, _excerpt(" ".join(words), query))


def _indexed(view: View, query: Query) -> Iterator[story.Row]:
    store, id = view.campaign.store, view.campaign.id
    for spot in store.index.find(id, query.tokens):
        if row := store.posts.get(id, spot) if spot.number else store.journal.get(id, spot.entry):
            yield row


def _readable_words(view: View, row: story.Row) -> str:
    """The index has an entry's secrets too, and a match must not rest on one."""
    if not isinstance(row, EntryRow):
        return text_of(row.body)
    roster, said = view.campaign.roster, row.body["said"]
    return " ".join(words_in(packed) for who, packed in said if view.edition.may_read(who, roster))


def _excerpt(text: str, query: Query) -> str:
    if len(text) <= _EXCERPT:
        return text
    found = query.first_in(text)
    start = max(min(found - _LEAD, len(text) - _EXCERPT), 0)
    if start:
        start = text.find(" ", start, found) + 1 or start
    end = start + _EXCERPT
    if end < len(text):
        end = max(text.rfind(" ", end - _LEAD // 2, end), 0) or end
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"
