"""Which letters may be passed on a slow network, and what an X-card leaves of those before it."""

from collections.abc import Iterable
from dataclasses import replace

from nightref._base.sentences import Sentence
from nightref._base.spans import Span
from nightref._store.mail import Letter

_LINE_BYTES = 300
"""Under what IRC carries, since a line is seldom filled."""
_FEW_LINES = 2
_CUT_SHORT = Span(str(Sentence("(I cut a long text short for the X-card.)")))


def is_long(spans: Iterable[Span]) -> bool:
    """Whether a message takes more than two lines on a network that rations them."""
    text = "".join([span.text for span in spans if span.style != "break"])
    lines = text.encode(errors="replace").split(b"\n")
    return sum(1 + len(line) // _LINE_BYTES for line in lines if line) > _FEW_LINES


def is_recital(letter: Letter) -> bool:
    """Whether a letter is a listing, or has a long text of someone's own."""
    parcel = letter.parcel
    if parcel.urgency != "answer":
        return parcel.urgency == "listing"
    # Only short answers are merged.
    if any(span.style == "seam" for span in parcel.spans):
        return False
    return is_long(span for span in parcel.spans if _is_recited(letter, span))


def cut_short(letter: Letter) -> Letter:
    """A recital with a notice in place of its text. What it says of the game stays."""
    spans: list[Span] = []
    for span in letter.parcel.spans:
        if not (_is_recited(letter, span) or span.style == "picture"):
            spans.append(span)
        elif _CUT_SHORT not in spans:
            spans.append(_CUT_SHORT)
    parcel = replace(letter.parcel, spans=tuple(spans), speaker=None)
    return replace(letter, parcel=parcel, campaign=None)


def _is_recited(letter: Letter, span: Span) -> bool:
    parcel = letter.parcel
    whole = parcel.urgency == "listing" or parcel.speaker is not None or letter.id is None
    return whole or span.style == "prose"
