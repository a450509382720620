"""A list's lines, and joining those that copying has parted from their rows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nightref._features.tables.formats.model import MAX_TEXT
from nightref._features.tables.formats.ranges import (
    Numbered,
    Range,
    follows,
    read_range,
    split_range,
)
from nightref._parsing.words import clean_prose

_BULLET = re.compile(r"[-*+•·▪◦‣–—] (?:\[[ xX]\] )?|•")
_RULE = re.compile(r"[-=_*]{3,}")
_SENTENCE_END = re.compile(r"[.!?…。！][\"')»”“’]?\Z")
_NARROWEST_COLUMN = 16
_WIDE_COLUMN = 40
_MOST_WRAPS = 200


class Item(NamedTuple):
    line: int
    text: str
    """The line without its bullet."""
    bullet: bool
    indent: int
    after_blank: bool

    @property
    def is_numbered(self) -> bool:
        found = split_range(self.text)
        return bool(found and found.text)


def items_of(lines: Sequence[str], first: int = 1) -> list[Item]:
    items, after_blank = [], False
    for number, line in enumerate(lines, first):
        text = clean_prose(line)
        if text and not (_RULE.fullmatch(text) or text.startswith("```")):
            bullet = _BULLET.match(text)
            indent = len(line[:40].expandtabs(4)) - len(line[:40].expandtabs(4).lstrip())
            text = text[bullet.end() :] if bullet else text
            items.append(Item(number, text, bool(bullet), indent, after_blank))
        after_blank = not text
    return items


def rejoined(items: Sequence[Item]) -> list[Item]:
    """A web page gives a range and its text a line each, and a PDF wraps a long row."""
    return _unwrapped(_paired(items))


def ends_a_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-2:]) is not None


def _paired(items: Sequence[Item]) -> list[Item]:
    bare = [None if item.bullet else read_range(item.text) for item in items]
    if not any(bare):
        return list(items)
    starts = [found.range for item in items if (found := split_range(item.text))]
    lowest = min(range_.low or 0 for range_ in (*starts, *filter(None, bare)))
    # In `Fog`, `7`, `Sleet`, `20`, the numbers are rows.
    if len(starts) < 2 or not (lowest <= 4 or lowest in (11, 111)):
        return list(items)
    spans = [n for n, range_ in enumerate(bare) if range_ and range_.low != range_.high]
    in_turn = len({n % 2 for n in spans}) == 1 and all(bare[spans[0] % 2 :: 2][1:])
    mostly_bare = 2 * sum(map(bool, bare)) >= len(starts)
    rows: list[Item] = []
    is_waiting = is_paired = False
    for n, item in enumerate(items):
        if bare[n]:
            is_text = in_turn and n % 2 != spans[0] % 2 and len(spans) > 1
        else:
            is_text = mostly_bare or not item.is_numbered
        if is_waiting and not is_text:
            return list(items)
        if is_waiting:
            rows[-1] = rows[-1]._replace(text=f"{rows[-1].text.rstrip('.:)]')}: {item.text}")
        elif is_paired and mostly_bare and not (bare[n] or item.after_blank or item.is_numbered):
            rows[-1] = rows[-1]._replace(text=f"{rows[-1].text[: MAX_TEXT * 2]} {item.text}")
        else:
            rows.append(item)
            is_waiting, is_paired = bool(bare[n]), False
            continue
        is_waiting, is_paired = False, True
    return rows


def _unwrapped(items: list[Item]) -> list[Item]:
    """A line is joined only where it cannot be a row that has lost its number."""
    rows: list[Item] = []
    before: Range | None = None
    split, at = [split_range(item.text) for item in items], 0
    while at < len(items):
        row, found = items[at], split[at]
        at += 1
        if found or row.bullet:
            range_ = found.range if found and not row.bullet else None
            end, is_enclosed = _next_row(items, split, at, range_)
            is_last = row.bullet or bool(before and range_ and follows(before, range_))
            latest, words = row.text, found.text if found else row.text
            while at < end and _continues(latest, words, items[at], is_enclosed, is_last):
                space = "" if re.search(r"[^\W\d]-\Z", latest[-2:]) else " "
                latest = items[at].text
                row = row._replace(text=row.text + space + latest)
                at += 1
            before = range_
        rows.append(row)
    return rows


def _next_row(
    items: list[Item], split: list[Numbered | None], at: int, range_: Range | None
) -> tuple[int, bool]:
    """Where the row just before `at` must end, and whether its successor stands there."""
    row, end = items[at - 1], None
    for n in range(at, min(at + _MOST_WRAPS, len(items))):
        item, found = items[n], split[n]
        if item.bullet if row.bullet else range_ and found and follows(range_, found.range):
            return n, True
        if item.bullet or (found and (found.marked or not found.text[:1].islower())):
            return n if end is None else end, False
        # A wrapped line may begin with an amount, as `30 coins.` does.
        if found:
            if end is not None or (found.range.low in (0, 1) and not row.bullet):
                return n if end is None else end, False
            end = n
    return min(at + _MOST_WRAPS, len(items)) if end is None else end, False


def _continues(above: str, words: str, item: Item, is_enclosed: bool, is_last: bool) -> bool:
    """`above` is the row's latest line, and `words` is how its text began."""
    is_lower = item.text.lstrip("0123456789,.%-( ")[:1].islower()
    if not words or (len(above) < _NARROWEST_COLUMN and not (is_lower and words[0].isupper())):
        return False
    is_cut, ends = not ends_a_sentence(above), ends_a_sentence(item.text)
    if item.after_blank:
        return is_enclosed and is_cut and is_lower
    if is_enclosed:
        return is_lower or ends or (is_cut and len(above) >= _WIDE_COLUMN)
    return (
        is_last and is_cut and (ends or (is_lower and not words[0].islower()) or above[-1] == ",")
    )
