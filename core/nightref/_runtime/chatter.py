"""Which relayed talk goes ahead of an answer."""

from dataclasses import replace

from nightref._base.spans import Span, plain_text
from nightref._store.mail import Letter

_FEW_LINES = 6
_MERGED_LENGTH = 3000


def take_earlier(chatter: list[Letter], answer: int) -> Letter | None:
    """Take from the list, as one letter, the talk that was said before the answer with this id.

    If there is much, only what was in a post with a command, so that talk cannot hold up the game.
    """
    earlier = [each for each in chatter if each.after is not None and each.after < answer]
    if sum(plain_text(each.parcel.spans).count("\n") + 1 for each in earlier) > _FEW_LINES:
        earlier = [each for each in earlier if each.leads]
    spans: list[Span] = []
    for letter in earlier:
        if len(plain_text(spans)) > _MERGED_LENGTH:
            break
        spans += (Span("\n"), *letter.parcel.spans)
        chatter.remove(letter)
    if not earlier:
        return None
    # The answer waits for this talk, so the talk must not yield. If it fails, it loses its place.
    parcel = replace(earlier[0].parcel, spans=tuple(spans[1:]), chatter=False)
    return replace(earlier[0], parcel=parcel, after=None)
