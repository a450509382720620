"""A line of the log in pieces, so that each face of its dice can be drawn."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from nightref.adapter import Span, plain_text
from nightref.pages import Faces


class Face(NamedTuple):
    text: str
    dropped: bool


class ShownPiece(NamedTuple):
    """Text in a style, or the faces of a throw."""

    text: str
    style: str
    faces: tuple[Face, ...] = ()


def pieces(spans: Iterable[Span]) -> Iterator[ShownPiece]:
    for style, run in groupby(spans, lambda s: "faces" if isinstance(s, Faces) else s.style):
        text = plain_text(run)
        if style != "faces":
            yield ShownPiece(text, style)
            continue
        faces = filter(None, map(str.strip, text.strip("[]").split(",")))
        yield ShownPiece("", style, tuple(Face(face.strip("~"), face[0] == "~") for face in faces))
