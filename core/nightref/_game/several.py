"""Several characters' names in a row, where a command takes one or more."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Protocol

from nightref._base.errors import Refusal
from nightref._game.cast import Cast
from nightref._parsing.names import is_whole, is_word_of, mistyped, named
from nightref._parsing.reader import Reader, Word
from nightref._parsing.words import fold, shorten

_JOINERS = ("and", "+", "&")
_GOES_ON = re.compile(r"(?:of|o'|to|from|for|with|by|in|on|at|is|was|has)\b(?!-)")
"""Such a text may need the word before it, as `of the late captain` needs `Will`."""


class HasCast(Protocol):
    cast: Cast


def further_names(g: HasCast, reader: Reader, first: str, before_text: bool) -> Iterator[str]:
    """The names that follow `first`.

    A doubtful name is given before it is refused, so that the refusal of a secret one is private.
    """
    if not reader or fold(first) in ("all", "everyone"):
        return
    cast = _whether_secret(g.cast)
    earlier, length = named(first, cast), partial(g.cast.name_length, in_part=False, guessing=False)
    while reader:
        ahead = Reader(reader.rest)
        joiner = fold(ahead.peek().text) in _JOINERS and ahead.take()
        word, is_quoted = ahead.peek(length), ahead.peek().quoted
        fitting = [name for name in cast if is_word_of(word.text, name)]
        following = ahead.rest[word.end :]
        if word.key or not any(map(str.isalpha, word.text)):
            return
        if joiner:
            reader.take()
            yield reader.take(length).text
            # The `a` of `and a lamp` is not short for Anna.
            if not fitting and word.text.isalpha() and word.text.islower():
                raise name_or_text(word.text)
        elif not fitting:
            if before_text and following and not is_quoted:
                yield from _refuse_a_slip(word, first, cast, reader.follows_a_comma)
            return
        else:
            could_be_text = before_text and not reader.follows_a_comma
            is_text = (is_quoted and not following) or _lacks_a_capital(word, first, fitting)
            if set(fitting) <= set(earlier) or (could_be_text and is_text):
                return
            is_of_the_other_side = any(cast[a] != cast[b] for a in fitting for b in earlier[:1])
            yield reader.take(length).text
            if could_be_text and (
                is_of_the_other_side
                or _is_doubtful(word, first, fitting)
                or _GOES_ON.match(following)
            ):
                raise name_or_text(word.text)
        earlier += fitting


def name_or_text(word: str) -> Refusal:
    return Refusal(
        '"{word}" could be another name, or the start of the text. Join names with "and", or put'
        " the text in quotes.",
        word=shorten(word),
    )


def _refuse_a_slip(word: Word, first: str, cast: dict[str, bool], is_joined: bool) -> Iterator[str]:
    """For a word that is nobody's name, but may have been meant as one."""
    near = mistyped(word.text, cast)
    if near and (is_joined or not _lacks_a_capital(word, first, [near])):
        yield near
        raise name_or_text(word.text)
    if is_joined and word.text.istitle() and fold(word.text) not in ("a", "an", "the"):
        raise name_or_text(word.text)


def _whether_secret(cast: Cast) -> dict[str, bool]:
    """Whether each name that the sender may use is of a GM's character. Players' names count."""
    names = {each.player.name: False for each in cast.party() if each.player}
    names |= {each.name: each.secret for each in cast.known()}
    if cast.game.sender.is_gm:
        names |= {cast.record(each.id).name: each.secret for each in cast.everyone()}
    return names


def _lacks_a_capital(word: Word, first: str, fitting: list[str]) -> bool:
    """Someone who gives Ida her capital does not mean Rose by `rose petals`."""
    return word.text.islower() and not any(map(str.islower, [first, *fitting]))


def _is_doubtful(word: Word, first: str, fitting: list[str]) -> bool:
    """A word in lower case is sure only if it is a whole name, and the first was typed so too."""
    is_whole_name = any(is_whole(word.text, name) for name in fitting)
    return word.text.islower() and not (is_whole_name and first.islower())
