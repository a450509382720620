"""Finding the dice in a line of the log, so that each face can be drawn."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from nightref.adapter import Span, plain_text

_FACE = r"~?[-+\d!…]{1,40}[^\s,\[\]]{0,3}"
_THROW = re.compile(rf"(\dd[\dF][^\s\[]{{0,40}} )\[({_FACE}(?:, {_FACE})*)\]")


class Face(NamedTuple):
    text: str
    dropped: bool


class Piece(NamedTuple):
    """Text in a style, or the faces of a throw."""

    text: str
    style: str
    faces: tuple[Face, ...] = ()


def pieces(spans: Iterable[Span]) -> Iterator[Piece]:
    # A die that does not count is a span of its own, inside its throw's brackets.
    for style, run in groupby(spans, lambda s: "plain" if s.style == "struck" else s.style):
        text, start = plain_text(run), 0
        for throw in _THROW.finditer(text) if style == "plain" else ():
            yield Piece(text[start : throw.end(1)], style)
            faces = (Face(face.strip("~"), face[0] == "~") for face in throw[2].split(", "))
            yield Piece("", "faces", tuple(faces))
            start = throw.end()
        yield Piece(text[start:], style)
