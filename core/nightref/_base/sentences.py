"""Whole sentences with named values, so that a translator never meets a fragment."""

from collections.abc import Iterator
from functools import lru_cache
from string import Formatter
from typing import NamedTuple


class Piece(NamedTuple):
    text: str
    """Words, or for a value its format, as in `{count:,}`."""
    value: str | None
    """The name of the value that stands here."""
    bold: bool


class Sentence:
    """Words with named values: `Sentence("{who}'s check is **void**.", who=character)`.

    A value may be anything that can be said. Its own text is never read as a template.
    """

    __slots__ = ("template", "values")

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        """With `{name}` for each value, and `**` around what is stressed."""
        self.values = values
        """The values, by their names."""

    def __str__(self) -> str:
        return "".join(
            text if name is None else as_text(self.values[name], text)
            for text, name, _ in pieces_of(self.template)
        )


def plural(one: str, many: str, count: int, /, **values: object) -> Sentence:
    """The sentence that suits a number, which either may name as `{count}`."""
    return Sentence(one if count == 1 else many, count=count, **values)


def as_text(value: object, spec: str = "") -> str:
    return format(value, spec) if spec else "" if value is None else str(value)


@lru_cache(4096)
def pieces_of(template: str) -> tuple[Piece, ...]:
    return tuple(_pieces(template))


def _pieces(template: str) -> Iterator[Piece]:
    for place, run in enumerate(template.split("**")):
        for words, name, spec, _ in Formatter().parse(run):
            if words:
                yield Piece(words, None, place % 2 == 1)
            if name is not None:
                yield Piece(spec or "", name, place % 2 == 1)
