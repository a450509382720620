"""A random table, and the one place where its ranges are checked."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._features.tables.formats import dice
from nightref._features.tables.formats.dice import DIE
from nightref._features.tables.formats.ranges import Range, split_range, split_rows, written
from nightref._features.tables.formats.secrets import UNBALANCED, is_unbalanced
from nightref._parsing.words import clean_prose, shorten

MAX_ROWS = 50_000
MAX_TEXT = 4_000

Unit = Literal["line", "row"]
"""What the number of a mistake's place counts."""

_DIE_IN_TITLE = re.compile(
    rf"^(?:roll (?:an? )?)?({DIE})(?:$|[:.]? [-–—]? ?)|[(\[](?:roll (?:an? )?)?({DIE})[)\]]"
    # Area D4 is a place on a map.
    rf"| [-–—]? ?(?:roll (?:an? )?)?(?!(?-i:[DW]))({DIE}):?$",
    re.IGNORECASE,
)


class TableError(Refusal):
    """A mistake in one table. `line` is that of the entry at fault, if one is."""

    def __init__(self, problem: Sentence, line: int | None = None, unit: Unit = "line") -> None:
        if line and unit == "line":
            problem = Sentence("line {number}: {problem}", number=line, problem=problem)
        elif line:
            problem = Sentence("row {number}: {problem}", number=line, problem=problem)
        super().__init__(problem)
        self.line = line


class RawRow(NamedTuple):
    """A row as it was read, before it is checked against the others."""

    line: int
    text: str
    range: Range | None = None
    more: tuple[Range, ...] = ()
    """The row's further ranges."""
    doubt: Sentence | None = None
    """How else the row could be read."""


class TableRow(NamedTuple):
    low: int
    high: int
    text: str
    place: int
    """The row's place among the rows as they were given, from 0."""


class RandomTable:
    """A table with ranges, for the hook `random_tables`: `RandomTable(["1-4 Fog", "5-6 Sleet"])`.

    Rows begin with a number or a range (`7`, `2-6`, `6-`, `10+`), or else none does. Without a
    `die`, the rows imply one. A gap or an overlap is a `Refusal` that names the row.
    """

    __slots__ = ("_die", "_rows")

    def __init__(self, rows: Iterable[str], die: str = "") -> None:
        lines = [(number, clean_prose(row)) for number, row in enumerate(rows, 1)]
        if not die and begins_with_die([text for _, text in lines]):
            die = lines.pop(0)[1]
        self._die, self._rows = _checked(entries_of(lines), die, "row")

    @property
    def die(self) -> str:
        """What is rolled on it, such as `2d6` or `d66`."""
        return self._die

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RandomTable):
            return False
        return self._die == other._die and list(self._rows) == list(other._rows)

    def __hash__(self) -> int:
        return hash((self._die, len(self._rows)))

    def __repr__(self) -> str:
        return f"RandomTable({as_rows(self)!r})"


def trusted(die: str, rows: Sequence[TableRow]) -> RandomTable:
    """A table of rows that are known to be in order, with no gap."""
    table = RandomTable.__new__(RandomTable)
    table._die, table._rows = die, rows  # noqa: SLF001
    return table


def build(entries: Sequence[RawRow], die: str = "", unit: Unit = "line") -> RandomTable:
    """Raises `TableError`."""
    return trusted(*_checked(entries, die, unit))


def rows_of(table: RandomTable) -> Sequence[TableRow]:
    """The rows, from the lowest to the highest."""
    return table._rows  # noqa: SLF001


def row_for(table: RandomTable, value: int) -> TableRow:
    """A value beyond either end reads that end's row."""
    rows = rows_of(table)
    return rows[max(0, bisect_right(rows, value, key=lambda row: row.low) - 1)]


def as_rows(table: RandomTable) -> list[str]:
    """What `RandomTable` makes the same table from. The die comes first, if none is implied."""
    rows = rows_of(table)
    texts = [row.text for row in rows]
    is_list = table.die == dice.with_sides(len(rows)) and all(
        row.low == row.high == number for number, row in enumerate(rows, 1)
    )
    if is_list and not (dice.is_die(texts[0]) or any(map(split_range, texts))):
        return texts
    implied = dice.implied([end for row in rows for end in row[:2]])
    numbered = [f"{written(row.low, row.high)}: {row.text}" for row in rows]
    return numbered if implied == table.die else [table.die, *numbered]


def begins_with_die(texts: Sequence[str]) -> bool:
    """Whether the first text names the table's die. In a list of dice, it does not."""
    return len(texts) > 1 and dice.is_die(texts[0]) and not any(map(dice.is_die, texts[1:]))


def entries_of(lines: Sequence[tuple[int, str]]) -> list[RawRow]:
    """Rows of text. In a list such as `3 rats`, `A wolf`, `Nothing`, the 3 is no row's number."""
    split = split_rows([text for _, text in lines])
    found = [each for each in split if each and each.text]
    lows = [each.range.low for each in found if each.range.low is not None]
    numbered = bool(found) and (
        len(found) == len(lines)
        or (found[0].marked and found[0].range.low == 1 and found[0] is split[0])
        or (2 * len(found) > len(lines) and lows == sorted(lows))
    )
    return [
        RawRow(line, each.text, each.range, each.more) if numbered and each else RawRow(line, text)
        for (line, text), each in zip(lines, split, strict=True)
    ]


def _checked(entries: Sequence[RawRow], die: str, unit: Unit) -> tuple[str, Sequence[TableRow]]:
    if not entries:
        raise TableError(Sentence("it has no rows."))
    if sum(1 + len(entry.more) for entry in entries) > MAX_ROWS:
        raise TableError(Sentence("a table can have {most:,} rows at most.", most=MAX_ROWS))
    numbered = any(entry.range for entry in entries)
    for entry in entries:
        if problem := _fault(entry, numbered):
            raise TableError(problem, entry.line, unit)
    try:
        die = die and dice.spelled(die)
    except Refusal as refusal:
        raise TableError(Sentence("{cause}", cause=refusal)) from None
    if not numbered:
        return _listed(entries, die)
    placed = [(n, r) for n, e in enumerate(entries) if e.range for r in (e.range, *e.more)]
    die, ranges = _die_for([range_ for _, range_ in placed], die)
    shown = dice.values(die)
    rows = sorted(
        TableRow(*_closed(range_, shown), entries[place].text, place)
        for (place, _), range_ in zip(placed, ranges, strict=True)
    )
    _check_cover(rows, die, [entry.line for entry in entries], unit)
    return die, rows


def _fault(entry: RawRow, numbered: bool) -> Sentence | None:
    if "[[" in entry.text and is_unbalanced(entry.text):
        return UNBALANCED
    if entry.doubt:
        return entry.doubt
    if not entry.text:
        return Sentence("the row has no text.")
    if len(entry.text) > MAX_TEXT:
        return Sentence("a row can be {most:,} characters at most.", most=MAX_TEXT)
    if numbered and entry.range is None:
        return Sentence('"{row}" has no number, though other rows do.', row=shorten(entry.text, 24))
    low, high = entry.range or (None, None)
    if low is not None and high is not None and low > high and (low, high) != (low % 10, 0):
        return _backwards(low, high)
    return None


def _backwards(low: int, high: int) -> Sentence:
    return Sentence("{low}-{high} runs backwards.", low=low, high=high)


def _listed(entries: Sequence[RawRow], die: str) -> tuple[str, list[TableRow]]:
    count = len(entries)
    die = dice.with_sides(count) if die in ("", f"d{count}") else die
    shown = dice.values(die)
    if len(shown) != count:
        raise TableError(
            Sentence(
                "{die} needs {needed:,} rows, or numbered ones. It has {count:,}.",
                die=die,
                needed=len(shown),
                count=count,
            )
        )
    return die, [TableRow(shown[n], shown[n], entry.text, n) for n, entry in enumerate(entries)]


def _die_for(ranges: list[Range], die: str) -> tuple[str, list[Range]]:
    """The die that the rows are numbered for, and the rows with a d10's last 0 as 10."""
    if ranges[-1].high == 0 and all((each.low or 0) > 0 for each in ranges[:-1] or ranges):
        ranges = [*ranges[:-1], Range(ranges[-1].low or 10, 10)]
    ends = [end for each in ranges for end in each if end is not None]
    if not die:
        if any(each.low is None and (each.high or 0) > 1 for each in ranges):
            raise TableError(Sentence("its ranges are open, so name its die first, such as 2d6."))
        return dice.implied(ends), ranges
    if dice.has_digits(die) and min(ends) == 1:
        return dice.with_sides(int(die[1:])), ranges
    from_zero = die in ("1d10", "1d100") and (min(ends), max(ends)) == (0, int(die[2:]) - 1)
    is_closed = all(None not in each for each in ranges)
    return f"{die}-1" if from_zero and is_closed else die, ranges


def _closed(range_: Range, shown: Sequence[int]) -> tuple[int, int]:
    low, high = range_
    if low is None:
        assert high is not None
        return min(shown[0], high), high
    return low, max(shown[-1], low) if high is None else high


def _check_cover(rows: Sequence[TableRow], die: str, lines: Sequence[int], unit: Unit) -> None:
    shown = dice.values(die)

    def check_between(low: int, high: int, row: TableRow, other_die: str | None = None) -> None:
        gap: Sequence[int] = range(low + 1, high)
        if dice.has_digits(die):
            gap = shown[bisect_right(shown, low) : bisect_left(shown, high)]
        if gap:
            raise TableError(_gap(written(gap[0], gap[-1]), die, other_die), lines[row.place], unit)

    for row in rows:
        if row.low > row.high:
            raise TableError(_backwards(row.low, row.high), lines[row.place], unit)
    for before, row in pairwise(rows):
        if row.low <= before.high:
            first, second = sorted((lines[before.place], lines[row.place]))
            both = written(row.low, min(row.high, before.high))
            raise TableError(_overlap(both, None if first == second else first, unit), second, unit)
        check_between(before.high, row.low, row)
    check_between(shown[0] - 1, rows[0].low, rows[0], dice.summed(rows[0].low, rows[-1].high))
    check_between(rows[-1].high, shown[-1] + 1, rows[-1])


def _gap(values: str, die: str, other_die: str | None) -> Sentence:
    gap = Sentence("there is a gap: no row has {values} on {die}.", values=values, die=die)
    if other_die is None:
        return gap
    return Sentence("{gap} If its die is {die}, put that before the rows.", gap=gap, die=other_die)


def _overlap(values: str, other: int | None, unit: Unit) -> Sentence:
    """`other` is the place of the earlier row, unless both rows share a place."""
    if other is None:
        return Sentence("there is an overlap: {values} is in two rows.", values=values)
    if unit == "line":
        return Sentence(
            "there is an overlap: {values} is in this row and in line {other}.",
            values=values,
            other=other,
        )
    return Sentence(
        "there is an overlap: {values} is in this row and in row {other}.",
        values=values,
        other=other,
    )


@dataclass
class DraftTable:
    entries: Sequence[RawRow] = ()
    die: str = ""
    titles: Sequence[str] = ()
    """The headings that the table stands under, the outermost first."""
    line: int = 0
    label: str = ""
    """What tells the table from others under the same heading."""
    keys: list[str] = field(default_factory=list)
    """What else the file's links call the table."""
    unit: Unit = "line"
    fault: TableError | None = None


def split_die(title: str) -> tuple[str, str]:
    """The words and the die of a title such as `d12 Rumours` or `Weather (2d6)`."""
    found = _DIE_IN_TITLE.search(title[:200])
    if found is None:
        return title, ""
    words = f"{title[: found.start()]} {title[found.end() :]}".strip()
    return words, found[1] or found[2] or found[3]
