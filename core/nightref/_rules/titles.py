"""What a game's file calls it, read from the file's head alone so that a list builds nothing."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nightref._base.errors import SetupError
from nightref._files.text import read_text
from nightref._files.toml import MAX_BYTES, Document
from nightref._parsing.words import clean, fold, shorten

_FIRST_HEADING = re.compile(r"^[ \t]*\[", re.MULTILINE)
_MAX_ALIASES = 20


class Titles(NamedTuple):
    title: str
    aliases: tuple[str, ...] = ()

    @property
    def spellings(self) -> list[str]:
        return [plain(name) for name in (self.title, *self.aliases) if plain(name)]


def plain(name: str) -> str:
    """The name without spaces or signs, so that `D&D 5e` is `dd5e`."""
    return re.sub(r"[\W_]", "", fold(name).replace(" and ", ""))


def titles_of(document: Document) -> Titles:
    keys = {fold(key): value for key, value in document.data.items()}
    aliases = keys.get("aliases", [])
    names = [keys.get("title", ""), *(aliases if isinstance(aliases, list) else [aliases])]
    title, *others = (shorten(clean(str(name)[:200]), 60) for name in names[: _MAX_ALIASES + 1])
    return Titles(title, tuple(others))


def titles_in(path: Path, *, ours: bool) -> Titles:
    try:
        return _read(path, path.stat().st_mtime_ns, ours=ours)
    except (OSError, SetupError):
        return Titles("")


@lru_cache(512)
def _read(path: Path, _changed: int, *, ours: bool) -> Titles:
    head = _FIRST_HEADING.split(read_text(path, MAX_BYTES, ours=ours), 1)[0]
    return titles_of(Document(head, path.name))
