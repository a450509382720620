"""Lists that could be read in two ways, each of which is refused at the row that shows it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from nightref._base.sentences import Sentence
from nightref._features.tables.formats.items import ends_a_sentence
from nightref._features.tables.formats.model import RawRow
from nightref._features.tables.formats.ranges import Numbered, read_range, split_rows
from nightref._parsing.words import shorten

_UNIT = re.compile(r"[a-z ]{1,20}|[A-Z]{2,4}")
_INNER_ROW = re.compile(r"(?<=[^\d,] )0*(\d{1,6})(?:-\d{1,6})?[.):]? +(?=[^\W\d](?![A-Z]))(.)")

_Reading = Literal["number", "range", "amount", "numbers", "two rows", "row's end"]
"""What else a row could be."""


def with_doubts(entries: list[RawRow], texts: Sequence[str]) -> list[RawRow]:
    """`texts` has the entries as they were written."""
    rows = [row for row in split_rows(texts) if row and row.text]
    if not any(entry.range for entry in entries):
        doubts = _of_a_plain_list(texts)
    elif len(rows) == len(texts):
        doubts = _of_a_numbered_list(rows, texts)
    else:
        return entries
    for n, reading in doubts:
        doubt = Sentence(
            '{doubt} Give each row one line, with a colon after its number: "1: Fog".',
            doubt=_worded(reading, shorten(texts[n], 24)),
        )
        return [*entries[:n], entries[n]._replace(doubt=doubt), *entries[n + 1 :]]
    return entries


def _worded(reading: _Reading, row: str) -> Sentence:
    return {
        "number": Sentence('"{row}" could be a row, or another line\'s number.', row=row),
        "range": Sentence('"{row}" could be a row, or the next line\'s range.', row=row),
        "amount": Sentence('"{row}" could be a row with its number, or an amount.', row=row),
        "numbers": Sentence(
            '"{row}" could be a row with several numbers, or with an amount.', row=row
        ),
        "two rows": Sentence('"{row}" could be one row, or two side by side.', row=row),
        "row's end": Sentence('"{row}" could be a row, or the end of the one above.', row=row),
    }[reading]


def _of_a_plain_list(texts: Sequence[str]) -> Iterator[tuple[int, _Reading]]:
    numbers = [text.rstrip(".") for text in texts if text.rstrip(".").isdigit()]
    if 1 < len(numbers) < len(texts) - 1 and numbers == [str(n + 1) for n in range(len(numbers))]:
        yield [text.rstrip(".") for text in texts].index("1"), "number"
    for n, (text, following) in enumerate(pairwise(texts)):
        range_ = read_range(text)
        if (
            range_
            and None not in range_
            and range_.low != range_.high
            and not read_range(following)
        ):
            yield n, "range"


def _of_a_numbered_list(
    rows: list[Numbered], texts: Sequence[str]
) -> Iterator[tuple[int, _Reading]]:
    lows = [row.range.low or 0 for row in rows]
    if len(rows) > 1 and not any(row.marked for row in rows) and min(lows) > 0:
        if len({row.text for row in rows}) == 1 and _UNIT.fullmatch(rows[0].text):
            yield 0, "amount"
        if lows not in (sorted(lows), sorted(lows, reverse=True)) and len(set(lows)) == len(lows):
            yield next(n for n, low in enumerate(lows) if low != n + min(lows)), "amount"
    if any(
        text.startswith(f"{low}, ") and not r.more
        for text, low, r in zip(texts, lows, rows, strict=True)
    ):
        yield from ((n, "numbers") for n, row in enumerate(rows) if row.more)
    top = max(row.range.high or 0 for row in rows)
    if len(rows) == 1 and re.search(rf" 0*{top + 1}(-\d+[.):]?|[.):]) \S", rows[0].text):
        yield 0, "two rows"
    if all(text.endswith(f": {row.text}") for text, row in zip(texts, rows, strict=True)):
        return
    inner = (_inner_rows(row.text) for row in (rows if len(rows) < 4 else rows[:-1]))
    if top + 1 in next(inner) and all(max(numbers, default=0) > top for numbers in inner):
        yield 0, "two rows"
    *others, last = rows
    if len(others) > 1 and last.text[0].islower() and not last.marked:
        is_cut = ends_a_sentence(last.text) and not ends_a_sentence(others[-1].text)
        if is_cut and all(row.text[0].isupper() for row in others):
            yield len(others), "row's end"


def _inner_rows(text: str) -> list[int]:
    return [int(number) for number, letter in _INNER_ROW.findall(text) if letter.isupper()]
