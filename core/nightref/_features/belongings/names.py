"""What items and conditions share: reading their names, and telling of a change."""

import re
from collections.abc import Iterable

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._game.cast import AnyCharacter
from nightref._game.game import Game
from nightref._parsing.words import fold, listed, number, pick, plainly, shorten, unquoted

_NUMBERED = re.compile(r"(.*?) ?= ?([+-]?\d+)")
_WORD = re.compile(r"\w+")
_ARTICLES = ("a", "an", "the", "my", "his", "her", "their")


def name_and_number(text: str) -> tuple[str, int | None]:
    """Split a text such as `longsword=2`."""
    match = _NUMBERED.fullmatch(plainly(text))
    name = unquoted(text[: match.end(1)] if match else text)
    return name, number(match[2], "Its number") if match else None


def spelling(name: str, names: Iterable[str]) -> str | None:
    return next((known for known in names if fold(known) == fold(name)), None)


def fitting(typed: str, names: Iterable[str]) -> list[str]:
    """The name that was typed whole, or else the names that hold those words, whole or begun."""
    words = {name: _words(name) for name in names}
    wanted = _words(typed)
    return (
        [name for name in words if fold(name) == fold(typed)][:1]
        or [name for name in words if wanted.strip() and wanted == words[name]]
        or [name for name in words if wanted.strip() and wanted in words[name]]
        or [name for name in words if wanted.strip() and wanted.rstrip() in words[name]]
    )


def pick_one(typed: str, names: Iterable[str], what: str) -> str:
    names = list(dict.fromkeys(names))
    found = fitting(typed, names)
    if len(found) > 1:
        raise Refusal(
            '"{typed}" could be {choices}.', typed=shorten(typed), choices=listed(found[:8], "or")
        )
    return found[0] if found else pick(typed, names, what)


def tell_of(g: Game, character: AnyCharacter, news: Sentence) -> None:
    """Tell the table, or only the GMs if the character's sheet is secret."""
    (g.voice.tell_gms if character.secret else g.voice.say)(news)


def _words(name: str) -> str:
    words = _WORD.findall(fold(name))
    if len(words) > 1 and words[0] in _ARTICLES:
        del words[0]
    return f" {' '.join(words)} "
