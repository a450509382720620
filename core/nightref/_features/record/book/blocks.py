"""A chapter as it is set: prose, with the rolls and the bookkeeping that followed it beside it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise
from typing import Literal

from nightref._base.spans import Faces, Span, pictures_in, plain_text
from nightref._features.story import rows as story
from nightref._features.story.reading import Posted, pieces
from nightref._game.entries import readable_parts
from nightref._game.view import View
from nightref._store.journal import EntryRow

Paragraph = list[Span]

_NO_PART_OF_THE_STORY = ("campaign", "link", "seat", "story", "safety", "undo", "redo")
_MOST_NOTES = 30
_FITS_THE_MARGIN = 260
_SENTENCE_END = re.compile(r"[.!?…]\s+|\n")


@dataclass
class Block:
    kind: Literal["narration", "speech", "card", "summary"]
    paragraphs: list[Paragraph] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    name: str = ""
    """The speaker's. Empty if they only go on speaking."""
    character: int = 0
    action: bool = False
    caption: Paragraph = field(default_factory=list)
    secret: bool = False


@dataclass
class BookNote:
    spans: Paragraph
    secret: bool


@dataclass
class Beat:
    block: Block | None = None
    notes: list[BookNote] = field(default_factory=list)

    @property
    def beside(self) -> bool:
        """Whether its notes are short enough for the margin."""
        length = sum(len(span.text) for note in self.notes for span in note.spans)
        return self.block is not None and 0 < length <= _FITS_THE_MARGIN


def beats(view: View, rows: Iterable[story.Row], *, preparing: bool = False) -> Iterator[Beat]:
    """While the table is `preparing`, before its first scene, bookkeeping is left out."""
    beat, speaker = Beat(), 0
    for item in (item for row in view.in_time(rows) for item in _items(view, row, preparing)):
        if isinstance(item, BookNote) and len(beat.notes) < _MOST_NOTES:
            beat.notes.append(item)
            continue
        if beat.block or beat.notes:
            yield beat
        if isinstance(item, BookNote):
            beat = Beat(None, [item])
            continue
        if item.character and item.character == speaker and not (item.action or beat.notes):
            item.name = ""
        beat, speaker = Beat(item), item.character
    if beat.block or beat.notes:
        yield beat


def paragraphs(spans: Iterable[Span]) -> list[Paragraph]:
    """A blank line parts them. A single line break stays in its span."""
    found: list[Paragraph] = [[]]
    for span in spans:
        for number, text in enumerate(span.text.split("\n\n")):
            found += [[]] if number else []
            found[-1].append(span._replace(text=text))
    return [trimmed for paragraph in found if (trimmed := _stripped(paragraph))]


def _items(view: View, row: story.Row, preparing: bool) -> Iterator[Block | BookNote]:
    if isinstance(row, EntryRow) and (row.undone or row.mark in _NO_PART_OF_THE_STORY):
        return
    # This also leaves out a note that was removed.
    if not isinstance(row, EntryRow) or row.mark == "note":
        piece = next(pieces(view, [row]), None)
        if isinstance(piece, Posted):
            yield _post(piece)
        if piece is None or not isinstance(row, EntryRow):
            return
    is_bookkeeping = not ("dice" in row.body or row.mark in ("note", "whisper"))
    parts = readable_parts(row, view.edition, view.campaign.roster)
    # The rest of a note repeats it to others, or confirms it to its sender.
    for spans, secret in islice(parts, 1 if row.mark == "note" else None):
        if row.mark in ("note", "whisper"):
            yield Block("card", _words(spans), pictures_in(spans), secret=secret)
        elif not (preparing and is_bookkeeping and secret):
            for item in _parts(spans, row, secret):
                if isinstance(item, Block) or not (preparing and is_bookkeeping):
                    yield item


def _post(post: Posted) -> Block:
    kind: Literal["speech", "narration"] = "speech" if post.name or post.action else "narration"
    name = post.speaker if kind == "speech" else ""
    content = _words(post.spans), pictures_in(post.spans)
    return Block(kind, *content, name, post.character or 0, post.action)


def _parts(spans: list[Span], entry: EntryRow, secret: bool) -> Iterator[Block | BookNote]:
    """Prose and pictures are set as such. A bold title before them makes them a card."""
    if entry.mark in ("scene", "summary"):
        spans = _without_headings(spans, entry)
    before: list[Span] = []
    for is_set_apart, group in groupby(_without_gaps(spans), _is_set_apart):
        run = list(group)
        if not is_set_apart:
            before = _stripped(run)
            continue
        caption: list[Span] = []
        if before and before[-1].style == "bold":
            before, caption = _last_sentence(before)
        yield from _note(before, secret)
        before = []
        words = _words(list(_as_paragraphs(run)))
        is_summary = plain_text(run) == entry.body.get("summary")
        kind: Literal["card", "summary", "narration"] = (
            "card" if caption or secret else "summary" if is_summary else "narration"
        )
        yield Block(kind, words, pictures_in(run), caption=caption, secret=secret)
    yield from _note(before, secret)


def _is_set_apart(span: Span) -> bool:
    return span.style in ("prose", "picture", "spoiler")


def _as_paragraphs(run: list[Span]) -> Iterator[Span]:
    """Each span is one, but a spoiler stays in its sentence."""
    for span, following in pairwise([*run, Span("")]):
        yield span
        if "spoiler" not in (span.style, following.style):
            yield Span("\n\n")


def _without_gaps(spans: list[Span]) -> Iterator[Span]:
    """So that a handout's text and its picture stay together."""
    for place, span in enumerate(spans):
        if span.text.strip() or not (place and _is_set_apart(spans[place - 1])):
            yield span


def _without_headings(spans: list[Span], entry: EntryRow) -> list[Span]:
    """The chapter has its own."""
    opening = f"Scene {entry.body['scene']}: "
    return [s for s in spans if not (s.style == "bold" and s.text.startswith(opening))]


def _note(spans: list[Span], secret: bool) -> Iterator[BookNote]:
    """Without the sentences that said what to type next."""
    kept: list[Span] = []
    skipping = False
    for span in spans:
        if span.style == "code":
            kept, skipping = _last_sentence([*kept, span])[0], True
        elif not skipping:
            kept.append(span)
        elif "\n" in span.text or isinstance(span, Faces) or span.style != "plain":
            kept += [Span(" "), span._replace(text=span.text.partition("\n")[2] or span.text)]
            skipping = False
    if kept := _stripped([span._replace(text=span.text.replace("\n", " ")) for span in kept]):
        yield BookNote(kept, secret)


def _last_sentence(spans: list[Span]) -> tuple[list[Span], list[Span]]:
    """What comes before the sentence that the last span is in, and that sentence."""
    for place in reversed(range(len(spans) - 1)):
        span = spans[place]
        if span.style != "plain" and span.text.endswith((".", "!", "?")):
            return spans[: place + 1], _stripped(spans[place + 1 :])
        if ends := [found.end() for found in _SENTENCE_END.finditer(span.text)]:
            first, second = (
                span._replace(text=t) for t in (span.text[: ends[-1]], span.text[ends[-1] :])
            )
            return _stripped([*spans[:place], first]), _stripped([second, *spans[place + 1 :]])
    return [], spans


def _words(spans: list[Span]) -> list[Paragraph]:
    return paragraphs(span for span in spans if span.style != "picture")


def _stripped(spans: list[Span]) -> list[Span]:
    filled = [place for place, span in enumerate(spans) if span.text.strip()]
    if not filled:
        return []
    spans = spans[filled[0] : filled[-1] + 1]
    spans[0] = spans[0]._replace(text=spans[0].text.lstrip())
    spans[-1] = spans[-1]._replace(text=spans[-1].text.rstrip())
    return spans
