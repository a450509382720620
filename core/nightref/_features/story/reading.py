"""The story as one reader may see it: posts and entries together, by scene or since they left."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from nightref._base.spans import Span
from nightref._features.story import rows as story
from nightref._game.entries import unpack
from nightref._game.view import Line, View
from nightref._state.positions import END, START, Spot
from nightref._store.journal import EntryRow
from nightref._store.posts import PostRow

NARRATOR = "GM"


@dataclass(frozen=True)
class Posted:
    """A kept post. Everyone may read it."""

    spot: Spot
    time: float
    name: str | None
    """Its character's, as the table knew it then. None if a GM narrates."""
    character: int | None
    spans: list[Span]
    action: bool
    """It goes on from the name, as `/me` does."""

    @property
    def speaker(self) -> str:
        return self.name or NARRATOR


Piece = Line | Posted


@dataclass(frozen=True)
class Chapter:
    """A scene and what follows it, up to the next. Number 0 is what comes before the first."""

    number: int
    title: str
    summary: str
    start: Spot
    end: Spot

    @property
    def heading(self) -> str:
        return f"Scene {self.number}: {self.title}" if self.number else self.title


def pieces(view: View, rows: Iterable[story.Row]) -> Iterator[Piece]:
    """Those that this reader may see something of."""
    for row in view.in_time(rows):
        if isinstance(row, EntryRow):
            yield from view.lines([row])
        elif row.body["text"]:
            yield _posted(view, row)


def whole(view: View) -> Iterator[Piece]:
    return pieces(view, story.oldest_first(view.campaign.store, view.campaign.id))


def chapters(view: View) -> list[Chapter]:
    id = view.campaign.id
    summaries = summaries_of(view)
    openings = view.journal.marked(id, "scene")
    ends = [*(opening.spot for opening in openings), END]
    found = [Chapter(0, "Prologue", "", START, ends[0])]
    for opening, end in zip(openings, ends[1:], strict=True):
        number, title = opening.body["scene"], opening.body["title"]
        found.append(Chapter(number, title, summaries.get(number, ""), opening.spot, end))
    return found


def summaries_of(view: View) -> dict[int, str]:
    """The GMs' own, by the scene's number."""
    entries = view.journal.marked(view.campaign.id, "summary")
    return {entry.body["scene"]: entry.body["summary"] for entry in entries}


def rows_of(view: View, chapter: Chapter) -> Iterator[story.Row]:
    """With the entry that opens it."""
    before_it = Spot(chapter.start.entry - 1, END.entry)
    return story.oldest_first(view.campaign.store, view.campaign.id, before_it, chapter.end)


def missed(view: View, before: Spot) -> Iterator[Piece]:
    """Back to the reader's last post or command in a room, the latest first."""
    store, id, roster = view.campaign.store, view.campaign.id, view.campaign.roster

    def is_mine(player: int | None) -> bool:
        return player is not None and roster[player].id == view.edition.player

    marks = [spot for player, spot in store.posts.bookmarks(id) if is_mine(player)]
    for row in view.in_time(story.newest_first(store, id, max(marks, default=START), before)):
        if is_mine(row.player) and not row.body.get("in_private"):
            return
        yield from pieces(view, [row])


def _posted(view: View, row: PostRow) -> Posted:
    body = row.body
    spans = unpack(body["text"], view.campaign.roster)
    who = body.get("name"), body.get("character")
    return Posted(row.spot, row.time, *who, spans, body.get("action", False))
