"""A table as it is typed after `!table new`: its name, and then its rows."""

import re

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._features.tables.formats import dice, markdown
from nightref._features.tables.formats.files import MAX_NAME, finish, typable
from nightref._features.tables.formats.grids import is_header
from nightref._features.tables.formats.items import items_of, rejoined
from nightref._features.tables.formats.lists import list_entries
from nightref._features.tables.formats.model import (
    DraftTable,
    RandomTable,
    TableError,
    begins_with_die,
    build,
    split_die,
)
from nightref._features.tables.formats.ranges import follows, read_range, split_range, split_rows
from nightref._features.tables.formats.secrets import is_secret_title
from nightref._parsing.words import QUOTED, plainly, within

EXAMPLE = Sentence("Example: !table new weather 1-4 Fog | 5-6 Sleet")

_LOST_COLUMNS = Sentence(
    "I cannot see where the GMs' column begins. Put it between [[gm]] and [[/gm]]."
)
_QUOTED = re.compile(rf"""(?:{QUOTED}|'(?P<single>.+?)'):?(?= |\||$)""")
_BAR = re.compile(
    r"(\[\[ ?gm ?\]\](?:(?!\[\[ ?/?gm).)*+\[\[ ?/gm ?\]\]"
    r"|(?<!\w)\|\|[^\s|][^|]*+\|\||\|\|[^|]++\|\|(?! ?\w))|\\?\|",
    re.IGNORECASE,
)
"""The group is a secret or a spoiler, whose bars part no rows. `a || b || c` is neither."""


def read_typed(text: str) -> tuple[str, RandomTable]:
    """Raises `TableError` for a mistake in the rows."""
    first, *lines = text.split("\n")
    name, rest = _split_name(first, lines)
    name, die = split_die(name) if split_die(name)[0] else (name, "")
    within(name, MAX_NAME, "A table's name")
    row = split_range(name)
    if not any(map(str.isalnum, typable(name))) or (rest and row and (row.marked or not row.text)):
        raise Refusal("Give it a name first. {example}", example=EXAMPLE)
    if markdown.has_grid(lines) and not rest:
        rows = ["" if line.startswith("```") else line for line in lines]
        draft, *others = markdown.read_markdown("\n".join(["", *rows])) or [DraftTable()]
        if others:
            raise Refusal("That is several tables. Send each alone, or a file with !table load")
    else:
        draft = _listed([rest, *lines])
    draft.die = draft.die or die
    return typable(name), finish(draft, {})


def read_lines(text: str) -> RandomTable:
    """A table with a row on each line, in which a bar is only text. Raises `TableError`."""
    items = items_of(text.split("\n"))
    die = items.pop(0).text if begins_with_die([item.text for item in items]) else ""
    return build(list_entries(rejoined(items)), die)


def _split_name(first: str, lines: list[str]) -> tuple[str, str]:
    """The name is one word, unless it is in quotes, alone on its line, or before numbered rows."""
    if quoted := _QUOTED.match(plainly(first)):
        name = first[slice(*quoted.span("single" if quoted["single"] else "double"))]
        return name, first[quoted.end() :].strip()
    head, *others = _parted(first)
    rows = split_rows([row for row in map(str.strip, (*others, *lines)) if row])
    words, rest = head.split(), first[len(head) :]
    length = len(words) if lines and not others else 1
    # In `omens A bell | 3 rats | Fog`, the rows are not numbered.
    if 2 * sum(map(bool, rows)) > len(rows) and (next_row := rows[0]):
        length = len(words) if next_row.marked or (next_row.range.low or 0) <= 1 else length
        sign = "+" if any(row and row.range.low == 0 for row in rows) else ""
        for n in range(1, len(words)):
            row = split_range(" ".join(words[n:]).removeprefix(sign))
            if not (row and row.text):
                continue
            # In `Level 2 sky | 1 Fog | 2 Sleet`, the rows do not count down from the name's 2.
            counts_down = follows(next_row.range, row.range) and not (
                len(rows) > 1 and rows[1] and follows(next_row.range, rows[1].range)
            )
            if counts_down or (row.range.low or 0) < (next_row.range.low or 0):
                length = n
                break
    length = next((n for n, word in enumerate(words[:length], 1) if word.endswith(":")), length)
    return " ".join(words[:length]), (" ".join(words[length:]) + rest).strip()


def _parted(line: str) -> list[str]:
    return _BAR.sub(lambda found: found[1] or "\n", line).split("\n")


def _is_header(line: str) -> bool:
    """`d100 Effect` is a header, and `2d4 wolves` is not."""
    return not line[0].isdigit() and (is_header([line]) or is_header(line.split()[:1]))


def _listed(lines: list[str]) -> DraftTable:
    items = []
    for number, line in enumerate(lines, 1):
        cells = [cell for cell in map(str.strip, _parted(line)) if cell]
        # In `1-4 | Fog`, the bar parts a row's range from its text.
        if [bool(read_range(cell)) for cell in cells] == [True, False] * (len(cells) // 2):
            cells = [": ".join(pair) for pair in zip(cells[::2], cells[1::2], strict=True)]
        items += [item._replace(line=number) for item in items_of(cells)]
    texts = [item.text for item in items]
    die = items.pop(0).text if begins_with_die(texts) else ""
    if items and not die:
        word, _, after = texts[0].partition(" ")
        if dice.is_die(word) and (row := split_range(after)) and row.text:
            die, items[0] = word, items[0]._replace(text=after)
    if len({item.line for item in items}) == len(items):
        items = rejoined(items)
        # The titles of its columns are often copied with a table.
        if len(items) > 2 and _is_header(items[0].text) and items[1].is_numbered:
            first = split_range(items[1].text)
            if first and first.range.low in (0, 1) and all(i.is_numbered for i in items[2:]):
                if items[0].text.count(" ") > 1 and is_secret_title(items[0].text):
                    raise TableError(_LOST_COLUMNS, items[0].line)
                die = split_die(items.pop(0).text)[1] or die
        return DraftTable(list_entries(items), die)
    numbered = [item._replace(line=n) for n, item in enumerate(items, 1)]
    return DraftTable(list_entries(numbered), die, unit="row")
