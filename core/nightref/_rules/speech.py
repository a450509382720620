"""What a handler says: its parts, and whom it is for."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from nightref._campaign.roster import Player
from nightref._dice import Roll
from nightref._spans import Span
from nightref.adapter import File

_SPACE = Span(" ")
_ATTACHES = re.compile(r"[,.:;)](\s|$|[,.:;)])|\n|'s\b")
_COMMAND_SIGN = re.compile(r"(?<![^\s(])!(?=[a-z])")


class Bold(str):
    """Text to stress."""

    __slots__ = ()


class Code(str):
    """Something to type. Write commands with `!`: it becomes the room's own prefix."""

    __slots__ = ()


class Mention(NamedTuple):
    """A player who should be notified."""

    player: Player


class Attachment(NamedTuple):
    """A file, as the answer to a slow question."""

    caption: str
    file: File


class Audience(Enum):
    TABLE = auto()
    """Every room of the campaign, and the sender too if they spoke in private."""
    HERE = auto()
    """The table if the command came from it, otherwise only the sender."""
    ORIGIN = auto()
    """Only the room or private chat that the command came from."""
    SENDER = auto()
    """The sender, in private."""
    GMS = auto()


class Saying(NamedTuple):
    audience: Audience | Player
    spans: list[Span]
    """A span that names a player holds their number as its `account`, until it is addressed."""


def with_prefix(text: str, prefix: str) -> str:
    return text if prefix == "!" else _COMMAND_SIGN.sub(lambda _: prefix, text)


def to_spans(parts: Iterable[object], prefix: str) -> list[Span]:
    spans: list[Span] = []
    for part in parts:
        if part is not None and part != "":
            # Most parts are plain text, which need not go through the match.
            extend(spans, [Span(part)] if type(part) is str else _render(part, prefix))
    return spans


def extend(spans: list[Span], more: list[Span]) -> None:
    """Append, with a space between unless punctuation or a new line makes it needless."""
    if spans and more and more[0].text and spans[-1].text[-1:] not in "\n(":
        first = more[0]
        if first.style != "plain" or not _ATTACHES.match(first.text):
            spans.append(_SPACE)
    spans += more


def joined(items: Iterable[object], separator: str = ",") -> list[object]:
    """Parts with a separator between them."""
    return [part for item in items for part in (separator, item)][1:]


def _render(part: object, prefix: str) -> list[Span]:
    match part:
        case Bold():
            return [Span(str(part), "bold")]
        case Code():
            return [Span(with_prefix(str(part), prefix), "code")]
        case Player():
            return [Span(part.name, "plain", str(part.id))]
        case Mention():
            return [Span(part.player.name, "mention", str(part.player.id))]
        case Roll():
            return part._spans()
        case list() if part and isinstance(part[0], Span):
            return part
        case list():
            return to_spans(part, prefix)
    return [Span(str(part))]
