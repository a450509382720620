"""The tables and lists of a Markdown file, each under its headings.

markdown-it-py takes many seconds over a megabyte, and gives no more than is needed here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nightref._base.sentences import Sentence
from nightref._features.tables.formats.grids import GridLine, read_grid
from nightref._features.tables.formats.items import Item, items_of, rejoined
from nightref._features.tables.formats.lists import list_entries
from nightref._features.tables.formats.markup import from_markdown
from nightref._features.tables.formats.model import DraftTable, TableError, split_die
from nightref._features.tables.formats.ranges import split_rows
from nightref._features.tables.formats.secrets import UNBALANCED, is_unbalanced, with_secrets_marked

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(\S.*)")
_UNDERLINE = re.compile(r"(=){3,}|-{3,}")
_DIVIDER = re.compile(r"(?=.*\|)[ \t|:]*-[-|: \t]*")
_BAR = re.compile(r"(\[\[[^\[\]]*\]\]|\\\|)|\|")
_CAPTION = re.compile(r"(\*\*|__)(?:Table ?[-:–—] ?)?([^*]{1,80})\1:?|Table: ?(.{1,80})")
_BLOCK_ID = re.compile(r"\^([\w-]+)")
_UNREAD = re.compile(r"\A\s*---\n(?:.*\n){0,60}?---\n|<!--(?:(?!<!--|-->)[\s\S])*+-->")
_QUOTE = re.compile(r"^(?: {0,3}> ?)+", re.MULTILINE)


@dataclass
class _MarkdownSection:
    titles: list[str]
    first: int
    """The number of the first line after the heading."""
    lines: list[str] = field(default_factory=list)


def has_grid(lines: Sequence[str]) -> bool:
    return any(_DIVIDER.fullmatch(line.lstrip("> ")) for line in lines if "-" in line)


def has_headings(lines: Sequence[str]) -> bool:
    """A `###` under a list's title begins a description, and is no heading."""
    filled = [line for line in lines if line.strip()]
    headings = [n for n, line in enumerate(filled) if _HEADING.fullmatch(line)]
    return any(not (n and split_die(filled[n - 1])[1] and filled[n][:3] == "###") for n in headings)


def read_markdown(text: str) -> list[DraftTable]:
    text = _QUOTE.sub("", _UNREAD.sub(lambda found: "\n" * found[0].count("\n"), text))
    drafts: list[DraftTable] = []
    bare: list[DraftTable] = []
    for section in _sections(text.split("\n")):
        title, die = split_die(section.titles[-1]) if section.titles else ("", "")
        titles = [*(split_die(outer)[0] for outer in section.titles[:-1]), title]
        found = list(_grids(section)) or list(_lists(section))
        kind = drafts if found or die else bare
        found = found or _plain_lines(section)
        kind.extend(found)
        for draft in found:
            draft.titles, draft.die = list(filter(None, titles)), draft.die or die
    # Bare lines are prose, in a file that has tables of another kind.
    return drafts or bare


def _sections(lines: Sequence[str]) -> Iterator[_MarkdownSection]:
    section, fenced = _MarkdownSection([], 1), False
    above: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if line.startswith(("```", "~~~")):
            fenced, line = not fenced, ""
        heading = None
        if found := not fenced and _HEADING.fullmatch(line):
            heading = len(found[1]), found[2].rstrip("# ")
        elif (found := not fenced and _UNDERLINE.fullmatch(line.strip())) and _ends_alone(section):
            heading = 1 if found[1] else 2, section.lines.pop()
        # A mark among the prose, which is passed over, may stand around whole rows.
        if (
            not fenced
            and ("[[" in line or "<" in line)
            and is_unbalanced(with_secrets_marked(line))
        ):
            raise TableError(UNBALANCED, number)
        if heading is None:
            section.lines.append("" if fenced else line)
            continue
        yield section
        above = [each for each in above if each[0] < heading[0]]
        above.append((heading[0], from_markdown(heading[1][:200])))
        section = _MarkdownSection([title for _, title in above], number + 1)
    yield section


def _ends_alone(section: _MarkdownSection) -> bool:
    before, last = ["", "", *section.lines[-2:]][-2:]
    return bool(last.strip()) and not before.strip()


def _grids(section: _MarkdownSection) -> Iterator[DraftTable]:
    lines, at, caption = section.lines, 0, ""
    while at < len(lines):
        line, start = lines[at].strip(), at
        at += 1
        if "<table" in line.lower():
            fault = TableError(Sentence("it is HTML. Write it as a Markdown table, or as CSV."))
            yield DraftTable(line=section.first + start, label=caption, fault=fault)
        elif "|" in line and at < len(lines) and _DIVIDER.fullmatch(lines[at]):
            at += 1
            while at < len(lines) and "|" in lines[at]:
                at += 1
            rows = [GridLine(section.first + n, _cells(lines[n])) for n in range(start + 2, at)]
            ids = (_BLOCK_ID.fullmatch(after.strip()) for after in lines[at : at + 2])
            keys = [found[1] for found in ids if found]
            caption, die = split_die(caption)
            for draft in read_grid(_cells(line), [row for row in rows if any(row.cells)]):
                draft.line, draft.keys = section.first + start, keys
                draft.label, draft.die = caption or draft.label, draft.die or die
                yield draft
            caption = ""
        elif line:
            found = _CAPTION.fullmatch(line)
            caption = from_markdown(found[2] or found[3]) if found else ""


def _cells(line: str) -> list[str]:
    line = line.strip().removeprefix("|")
    if "\\" in line or "[[" in line:
        line = _BAR.sub(lambda found: found[1] or "\n", line)
    else:
        line = line.replace("|", "\n")
    return [from_markdown(cell) for cell in line.removesuffix("\n").split("\n")]


def _lists(section: _MarkdownSection) -> Iterator[DraftTable]:
    runs: list[tuple[str, list[Item]]] = [("", [])]
    items = _items(section)
    split = split_rows([item.text for item in items])
    for item, row, following in zip(items, split, [*items[1:], None], strict=False):
        run = runs[-1][1]
        # A line that lacks its number stays in the list, where it is named as a mistake.
        within = run and not item.after_blank and (item.indent or not item.text.endswith(":"))
        if item.bullet or (row and row.text) or within or (run and item.indent > run[-1].indent):
            run.append(item)
        elif following:
            runs.append((item.text, []))
    for caption, run in runs:
        if len(run) > 1:
            label, die = split_die(caption) if len(caption) < 80 else ("", "")
            yield DraftTable(list_entries(run), die, line=run[0].line, label=label)


def _plain_lines(section: _MarkdownSection) -> list[DraftTable]:
    items = _items(section)
    return [DraftTable(list_entries(items), line=items[0].line)] if len(items) > 1 else []


def _items(section: _MarkdownSection) -> list[Item]:
    items = items_of(section.lines, section.first)
    return rejoined([item._replace(text=from_markdown(item.text)) for item in items])
