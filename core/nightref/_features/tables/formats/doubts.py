"""Lists that could be read in two ways, each of which is refused at the row that shows it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nightref._features.tables.formats.items import ends_a_sentence
from nightref._features.tables.formats.model import RawRow
from nightref._features.tables.formats.ranges import Numbered, read_range, split_rows
from nightref._parsing.words import shorten

_ADVICE = 'Give each row one line, with a colon after its number: "1: Fog".'
_SIDE_BY_SIDE = "one row, or two side by side"
_UNIT = re.compile(r"[a-z ]{1,20}|[A-Z]{2,4}")
_INNER_ROW = re.compile(r"(?<=[^\d,] )0*(\d{1,6})(?:-\d{1,6})?[.):]? +(?=[^\W\d](?![A-Z]))(.)")


def with_doubts(entries: list[RawRow], texts: Sequence[str]) -> list[RawRow]:
    """`texts` has the entries as they were written."""
    rows = [row for row in split_rows(texts) if row and row.text]
    if not any(entry.range for entry in entries):
        doubts = _of_a_plain_list(texts)
    elif len(rows) == len(texts):
        doubts = _of_a_numbered_list(rows, texts)
    else:
        return entries
    for n, either in doubts:
        doubt = f'"{shorten(texts[n], 24)}" could be {either}. {_ADVICE}'
        return [*entries[:n], entries[n]._replace(doubt=doubt), *entries[n + 1 :]]
    return entries


def _of_a_plain_list(texts: Sequence[str]) -> Iterator[tuple[int, str]]:
    numbers = [text.rstrip(".") for text in texts if text.rstrip(".").isdigit()]
    if 1 < len(numbers) < len(texts) - 1 and numbers == [str(n + 1) for n in range(len(numbers))]:
        yield [text.rstrip(".") for text in texts].index("1"), "a row, or another line's number"
    for n, (text, following) in enumerate(pairwise(texts)):
        range_ = read_range(text)
        if range_ and None not in range_ and range_.low != range_.high:
            yield from [] if read_range(following) else [(n, "a row, or the next line's range")]


def _of_a_numbered_list(rows: list[Numbered], texts: Sequence[str]) -> Iterator[tuple[int, str]]:
    lows = [row.range.low or 0 for row in rows]
    if len(rows) > 1 and not any(row.marked for row in rows) and min(lows) > 0:
        amount = "a row with its number, or an amount"
        if len({row.text for row in rows}) == 1 and _UNIT.fullmatch(rows[0].text):
            yield 0, amount
        if lows not in (sorted(lows), sorted(lows, reverse=True)) and len(set(lows)) == len(lows):
            yield next(n for n, low in enumerate(lows) if low != n + min(lows)), amount
    if any(
        text.startswith(f"{low}, ") and not r.more
        for text, low, r in zip(texts, lows, rows, strict=True)
    ):
        listed = "a row with several numbers, or with an amount"
        yield from ((n, listed) for n, row in enumerate(rows) if row.more)
    top = max(row.range.high or 0 for row in rows)
    if len(rows) == 1 and re.search(rf" 0*{top + 1}(-\d+[.):]?|[.):]) \S", rows[0].text):
        yield 0, _SIDE_BY_SIDE
    if all(text.endswith(f": {row.text}") for text, row in zip(texts, rows, strict=True)):
        return
    inner = (_inner_rows(row.text) for row in (rows if len(rows) < 4 else rows[:-1]))
    if top + 1 in next(inner) and all(max(numbers, default=0) > top for numbers in inner):
        yield 0, _SIDE_BY_SIDE
    *others, last = rows
    if len(others) > 1 and last.text[0].islower() and not last.marked:
        is_cut = ends_a_sentence(last.text) and not ends_a_sentence(others[-1].text)
        if is_cut and all(row.text[0].isupper() for row in others):
            yield len(others), "a row, or the end of the one above"


def _inner_rows(text: str) -> list[int]:
    return [int(number) for number, letter in _INNER_ROW.findall(text) if letter.isupper()]
