"""Making one message of several that wait behind a rate limit."""

from dataclasses import replace

from nightref._base.reactions import AGAIN, ROLL
from nightref._base.spans import Span
from nightref._engine.urgency import is_recital
from nightref._store.mail import Letter

_MERGED_LENGTH = 3000
_SEAM = Span("\n", "seam")


def merge_into(head: Letter, following: list[Letter], *, few: bool) -> list[Letter]:
    """Add to `head` the next letters that fit, and return them. With `few`, a reply stays apart."""
    if _stands_alone(head):
        return []
    absorbed = []
    spans, reactions, reply_to = list(head.parcel.spans), _reactions(head), head.parcel.reply_to
    for letter in following:
        more = letter.parcel
        length = sum(len(span.text) for span in (*spans, *more.spans))
        if _stands_alone(letter) or more.urgency != head.parcel.urgency:
            break
        if more.thread != head.parcel.thread or length > _MERGED_LENGTH:
            break
        if letter.sender not in (None, head.sender):
            break
        if reactions & _reactions(letter) or (few and more.reply_to != reply_to):
            break
        reactions |= _reactions(letter)
        reply_to = reply_to if more.reply_to == reply_to else None
        spans += (_SEAM, *more.spans)
        head.time = max(head.time, letter.time)
        head.recipient = head.recipient or letter.recipient
        absorbed.append(letter)
    if absorbed:
        offers = tuple(offer for each in (head, *absorbed) for offer in each.parcel.offers)
        head.parcel = replace(head.parcel, spans=tuple(spans), offers=offers, reply_to=reply_to)
    return absorbed


def _stands_alone(letter: Letter) -> bool:
    parcel = letter.parcel
    if parcel.file or parcel.speaker or letter.dropped or letter.campaign or letter.resumes:
        return True
    return parcel.urgency == "card" or (parcel.urgency == "answer" and is_recital(letter))


def _reactions(letter: Letter) -> set[str]:
    """The reactions that must be unique in a message. Rolls are told apart by who reacts."""
    return {offer.reaction for offer in letter.parcel.offers} - {"", ROLL, AGAIN}
