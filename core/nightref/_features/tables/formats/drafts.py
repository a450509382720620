"""A table as a reader found it in a file, before it is named and checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nightref._features.tables.formats.dice import DIE
from nightref._features.tables.formats.model import RawRow, TableError

_DIE_IN_TITLE = re.compile(
    rf"^(?:roll (?:an? )?)?({DIE})(?:$|[:.]? [-–—]? ?)|[(\[](?:roll (?:an? )?)?({DIE})[)\]]"
    # Area D4 is a place on a map.
    rf"| [-–—]? ?(?:roll (?:an? )?)?(?!(?-i:[DW]))({DIE}):?$",
    re.IGNORECASE,
)


@dataclass
class DraftTable:
    entries: Sequence[RawRow] = ()
    die: str = ""
    titles: Sequence[str] = ()
    """The headings that it stands under, the outermost first."""
    line: int = 0
    label: str = ""
    """What tells it from others under the same heading."""
    keys: list[str] = field(default_factory=list)
    """What else the file's links call it."""
    unit: str = "line"
    fault: TableError | None = None


def split_die(title: str) -> tuple[str, str]:
    """The words and the die of a title such as `d12 Rumours` or `Weather (2d6)`."""
    found = _DIE_IN_TITLE.search(title[:200])
    if found is None:
        return title, ""
    words = f"{title[: found.start()]} {title[found.end() :]}".strip()
    return words, found[1] or found[2] or found[3]
