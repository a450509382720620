"""The number or range that a row begins with, as people write it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_N = r"[-−–+]?[0-9]{1,6}"
_RANGE = (
    rf"(?:(?P<sign><=?|>=?|[≤≥]) ?)?(?P<low>{_N})"
    rf"(?: ?(?:[-‐‑‒–—−~]{{1,2}}?|to|\.\.|…) ?(?P<high>{_N})"
    r"|(?P<up>\+| (?:or|and) (?:more|higher|above|up|over))"
    r"|(?P<down>-(?= |:|$)| (?:or|and) (?:less|lower|below|under)))?%?"
)
_ALONE = re.compile(rf"[(\[]?{_RANGE}[.:)\]]?", re.IGNORECASE)
_BEGINNING = re.compile(
    rf"[(\[]?{_RANGE}(?:(?P<mark>\.(?![\d.])| ?[:,](?!\d)| ?[)\]|=]| [-–—](?= )|$) ?| )",
    re.IGNORECASE,
)
_PART = r"[0-9]{1,6}(?: ?[-–] ?[0-9]{1,6})?"
# The comma of 1,000 parts no numbers.
_LIST = re.compile(rf"(?:{_PART}(?:,? (?:or|and|&) |, |,(?![0-9]{{3}})))+(?=[0-9])")
_MOST_LISTED = 400
"""In characters."""


class Range(NamedTuple):
    """An end that is None is open, as in `10+`."""

    low: int | None
    high: int | None


class Numbered(NamedTuple):
    range: Range
    text: str
    marked: bool
    """The number cannot be a mere amount, as the 3 of `3 rats` can."""
    more: tuple[Range, ...] = ()
    """The 3 and the 5 of `1, 3, 5 Left`."""


def read_range(cell: str) -> Range | None:
    """A cell's range, or the first of several."""
    return next(iter(read_ranges(cell)), None)


def read_ranges(cell: str) -> Sequence[Range]:
    if found := _ALONE.fullmatch(cell):
        return [_range(found)]
    row = _split_list(cell)
    return [row.range, *row.more] if row and not row.text else []


def split_range(row: str) -> Numbered | None:
    """Alone, `+1 sword` has no number. See `split_rows`."""
    found = _split(row)
    return None if found and row[0] == "+" and not found.marked else found


def split_rows(rows: Sequence[str]) -> list[Numbered | None]:
    """`+1 sword` and `-1 HP` begin with a row's number only in a table that has a row for 0."""
    split = [_split(row) for row in rows]
    if any(each and _holds_zero(each.range) for each in split):
        return split
    return [
        None if each and row[0] in "+-" and not each.marked else each
        for row, each in zip(rows, split, strict=True)
    ]


def follows(before: Range, after: Range) -> bool:
    """Whether no number lies between two ranges. On a d66, none is between 16 and 21."""
    if before.high is None or after.low is None:
        return False
    return after.low == before.high + 1 or (before.high % 10 == 6 and after.low == before.high + 5)


def written(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}{' to ' if low < 0 else '-'}{high}"


def _holds_zero(range_: Range) -> bool:
    low, high = range_
    return (low is None or low <= 0) and (high is None or high >= 0)


def _split(row: str) -> Numbered | None:
    return _split_list(row) or _split_one(row)


def _split_one(row: str) -> Numbered | None:
    found = _BEGINNING.match(row)
    if found is None:
        return None
    text = row[found.end() :]
    return Numbered(_range(found), text, bool(text and (found["mark"] or found["high"])))


def _split_list(row: str) -> Numbered | None:
    found = _LIST.match(row, 0, _MOST_LISTED)
    last = found and _split_one(row[found.end() :])
    if not (found and last):
        return None
    ranges = [*filter(None, map(read_range, re.findall(_PART, found[0]))), last.range]
    lows = [each.low or 0 for each in ranges]
    if lows != sorted(set(lows)):
        return None
    return Numbered(ranges[0], last.text, last.marked, tuple(ranges[1:]))


def _range(found: re.Match[str]) -> Range:
    sign = found["sign"] or ""
    if found["high"]:
        return Range(_number(found["low"]), _last(found["high"]))
    value = _last(found["low"])
    if found["up"] or sign in (">", ">=", "≥"):
        return Range(value + 1 if sign == ">" else value, None)
    if found["down"] or sign:
        return Range(None, value - 1 if sign == "<" else value)
    return Range(value, value)


def _number(text: str) -> int:
    return -int(text[1:]) if text[0] in "-−–" else int(text)


def _last(text: str) -> int:
    """`00` is 100, unless a range begins with it."""
    return 10 ** len(text) if len(text) > 1 and not text.strip("0") else _number(text)
