"""The neutral form of whatever the bot says. It knows no network's markup."""

from collections.abc import Container, Iterable
from operator import attrgetter
from typing import Literal, NamedTuple

Style = Literal[
    "plain",
    "bold",
    "code",
    "struck",
    "mention",
    "seam",
    "break",
    "dim",
    "success",
    "failure",
    "prose",
    "picture",
    "italic",
    "bold italic",
    "spoiler",
]

FALLBACKS: dict[Style, Style] = {
    "break": "seam",
    "dim": "plain",
    "success": "bold",
    "failure": "bold",
    "prose": "plain",
    "picture": "plain",
    "italic": "plain",
    "bold italic": "bold",
    "spoiler": "plain",
}
"""Each style that an adapter must ask for, and what it gets otherwise."""


class Span(NamedTuple):
    """A run of literal text in one style. The adapter escapes it. A newline starts a new line.

    `struck` marks a die that does not count; its text says so too, for clients without styles.
    `mention` names someone who should be notified. `seam` is a newline between two replies that
    were merged, or two parts of one; a network that rations lines may join them with a separator
    instead.

    Seven more styles go only to an adapter that names them in `takes_styles`. `dim` is bookkeeping
    and `prose` is the GM's own text; both are otherwise `plain`. `success` and `failure` are
    verdicts, and otherwise `bold`. `italic` and `bold italic` are a writer's own emphasis.
    A `spoiler` must be hidden until its reader asks; otherwise `[spoiler]` comes in its place.
    """

    text: str
    """Never markup."""
    style: Style = "plain"
    """`plain`, `bold`, `code`, `struck`, `mention` or `seam`, or one that was asked for."""
    account: str | None = None
    """For a mention: the person's account on the network at hand, if they have one there."""


class Faces(Span):
    """A span that shows faces of dice that were really thrown: `[3, 5]`, or a piece of that."""

    __slots__ = ()


_TEXT = attrgetter("text")


def plain_text(spans: Iterable[Span]) -> str:
    """The words without their styles."""
    return "".join(map(_TEXT, spans))


def pictures_in(spans: Iterable[Span]) -> list[str]:
    """The pictures' keys. Within the core, a `picture` span holds its key as its `account`."""
    return [span.account for span in spans if span.style == "picture" and span.account]


def shortened(spans: Iterable[Span], length: int) -> list[Span]:
    """The first so many characters, and an ellipsis if there were more."""
    kept: list[Span] = []
    for span in spans:
        if len(span.text) > length:
            return [*kept, span._replace(text=span.text[:length] + "…")]
        kept.append(span)
        length -= len(span.text)
    return kept


def in_styles(spans: tuple[Span, ...], taken: Container[str]) -> tuple[Span, ...]:
    """The spans, with a fallback for each style that the adapter has not asked for."""
    for span in spans:
        if span.style in FALLBACKS and span.style not in taken:
            break
    else:
        return spans
    return tuple(
        Span("[spoiler]" if span.style == "spoiler" else span.text, FALLBACKS[span.style])
        if span.style in FALLBACKS and span.style not in taken
        else span
        for span in spans
    )
