"""Entries and posts as a page has them, each with an address.

An address counts only what its reader may see, so that none gives a secret away: `12` is that
entry, `12p3` the third post after it, and `12s1` the first secret after it that they may read.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice, takewhile

from nightref._base.direction import isolated
from nightref._base.spans import Span, in_styles, pictures_in
from nightref._base.zones import zone_named
from nightref._features.story.posts import Posts
from nightref._features.story.reading import Piece, Posted
from nightref._game.entries import readable, readable_parts
from nightref._game.view import LogLine, View
from nightref._state.positions import STEP, Spot, last_of, number_at
from nightref.pages import Entry

_ADDRESS = re.compile(r"#?([0-9]{1,10})(?:([ps])([1-9][0-9]{0,8}))?")


def entries_of(view: View, pieces: Iterable[Piece]) -> tuple[Entry, ...]:
    """The pieces must follow one another in the story, oldest first."""
    zone, entries = zone_named(view.game.arrangements.timezone), []
    for address, piece in _addressed(view, pieces):
        spans, secret = _words(view, piece)
        line = piece if isinstance(piece, LogLine) else None
        entries.append(
            Entry(
                number=number_at(piece.spot.entry),
                time=datetime.fromtimestamp(piece.time, zone),
                spans=in_styles(
                    tuple(isolated(span) for span in spans if span.style != "picture"), view.styles
                ),
                undone=bool(line and line.undone),
                secret=secret,
                opens_scene=bool(line and line.scene),
                citation=line.citation if line else "",
                address=address,
                speaker=piece.speaker if isinstance(piece, Posted) else None,
                pictures=tuple(key for key in pictures_in(spans) if key in view.campaign.pictures),
            )
        )
    return tuple(entries)


def entry_of(view: View, piece: Piece) -> Entry:
    return entries_of(view, [piece])[0]


def spot_of(view: View, address: str) -> Spot | None:
    """The address of something gone, such as an erased post, leads to the entry before it."""
    if not (found := _ADDRESS.fullmatch(address.strip())):
        return None
    number, place = int(found[1]), int(found[3] or 1)
    spot = None
    if found[2] == "p":
        spot = Posts(view.campaign.store).nth(view.campaign.id, number * STEP, place)
    elif found[2]:
        spot = next((line.spot for line in islice(_secrets(view, number), place - 1, None)), None)
    return spot if spot and number_at(spot.entry) == number else Spot(number * STEP)


def _addressed(view: View, pieces: Iterable[Piece]) -> Iterator[tuple[str, Piece]]:
    posts, last_post = 0, None
    secrets: int | None = None
    for piece in pieces:
        spot, number = piece.spot, number_at(piece.spot.entry)
        if isinstance(piece, Posted):
            if last_post == (spot.entry, spot.number - 1):
                posts += 1
            else:
                posts = Posts(view.campaign.store).place_of(view.campaign.id, number * STEP, spot)
            last_post = spot
            yield f"{number}p{posts}", piece
        elif spot.entry % STEP:
            if secrets is None:
                secrets = sum(line.spot < spot for line in _secrets(view, number))
            secrets += 1
            yield f"{number}s{secrets}", piece
        else:
            secrets, posts, last_post = 0, 0, spot
            yield str(number), piece


def _secrets(view: View, number: int) -> Iterator[LogLine]:
    rows = view.journal.oldest_first(view.campaign.id, number * STEP)
    return view.lines(takewhile(lambda row: row.position <= last_of(number), rows))


def _words(view: View, piece: Piece) -> tuple[list[Span], bool]:
    """The piece's words, with their line breaks, and whether any are a secret."""
    if isinstance(piece, Posted):
        return piece.spans, False
    edition, roster = view.edition, view.campaign.roster
    secret = any(secret for _, secret in readable_parts(piece.row, edition, roster))
    return readable(piece.row, edition, roster, one_line=False), secret
