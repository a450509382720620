"""Tables from lines of text: plain, with bullets, or numbered."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from nightref._base.errors import Refusal
from nightref._features.tables.formats import dice
from nightref._features.tables.formats.doubts import with_doubts
from nightref._features.tables.formats.grids import with_description
from nightref._features.tables.formats.items import Item, items_of, rejoined
from nightref._features.tables.formats.model import DraftTable, RawRow, entries_of, split_die
from nightref._features.tables.formats.ranges import split_range, split_rows

_MOST_TITLES = 4


def read_lists(lines: Sequence[str]) -> Iterator[DraftTable]:
    """One table, or several with an empty line and a title before each."""
    items = rejoined(items_of(lines))
    starts = [n for n, item in enumerate(items) if item.after_blank or not n]
    blocks = [items[start:end] for start, end in pairwise([*starts, len(items)])]
    tables: list[list[Item]] = []
    for block, following in pairwise([*blocks, []]):
        alone = len(block) == 1 and len(following) > 1 and not _is_row(block[0])
        titled = _titles(block + following, 1) if alone else _titles(block)
        if not tables or (titled and len(tables[-1]) > 1):
            tables.append([])
        tables[-1] += block
    for table in tables:
        count = _titles(table)
        title, die = split_die(table[0].text.lstrip("# ")) if count else ("", "")
        entries = [e._replace(text=with_description(e.text)) for e in list_entries(table[count:])]
        yield DraftTable(entries, die, [title] if title else [], table[0].line)


def list_entries(items: Sequence[Item]) -> list[RawRow]:
    """A line that is indented under a numbered row or a bullet is more of it."""
    rows: list[tuple[Item, list[str]]] = []
    for item in items:
        above = rows[-1][0] if rows else None
        depth = item.indent - above.indent if above else 0
        # Numbers that are set flush right differ by one space.
        if above and depth > 0 and _is_row(above) and not (depth < 2 and item.is_numbered):
            rows[-1][1].append(f"{'; ' if item.bullet else ' '}{item.text}")
        else:
            rows.append((item, [item.text]))
    entries = entries_of([(item.line, "".join(texts)) for item, texts in rows])
    # Markdown lets every item be `1.`
    if len(rows) > 1 and all(item.text.startswith("1. ") for item, _ in rows):
        return [entry._replace(range=None) for entry in entries]
    return with_doubts(entries, ["".join(texts) for _, texts in rows])


def _is_row(item: Item) -> bool:
    return item.bullet or item.is_numbered


def _titles(items: Sequence[Item], most: int = _MOST_TITLES) -> int:
    """How many of the first lines are a title and a description, and no rows."""
    if len(items) < 2 or _is_row(items[0]):
        return 0
    split = split_rows([item.text for item in items])
    are_rows = [
        item.bullet or bool(row and row.text) for item, row in zip(items, split, strict=True)
    ]
    if are_rows[0]:
        return 0
    first = next((n for n, is_row in enumerate(are_rows[: most + 1]) if is_row), 0)
    rest = items[first:]
    if first and 2 * sum(are_rows) > len(rest) and _begins_a_table(rest):
        return first
    count = 1 + sum(item.text.startswith("#") for item in items[1:2])
    title, rest = items[0].text, items[count:]
    stands_apart = items[1].after_blank and len(rest) > 1 and not rest[1].after_blank
    if title.startswith("# ") or (title.endswith(":") and rest) or stands_apart:
        return count
    return count if _names_a_die(title, rest) else 0


def _begins_a_table(rows: Sequence[Item]) -> bool:
    """`A wolf`, `2 rats`, `3 bats` has no title."""
    found = split_range(rows[0].text)
    return not found or found.marked or (found.range.low or 0) <= 1 or len(rows) > 2


def _names_a_die(title: str, rows: Sequence[Item]) -> bool:
    """`d12 Rumours` names a die, and the first row of `2d4 wolves`, `A bear` does not."""
    words, die = split_die(title)
    if not die:
        return False
    try:
        fits = len(dice.values(dice.spelled(die))) == len(rows)
    except Refusal:
        return False
    if any(split_die(row.text)[1] for row in rows):
        return fits and bool(words) and die[0] in "dD" and not split_die(rows[0].text)[1]
    return fits or not words or die[0] in "dD" or title.endswith(")")
