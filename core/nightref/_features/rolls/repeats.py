"""The offer to make a plain roll again. Its id holds the whole roll, so nothing is stored."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from nightref._base.errors import Refusal
from nightref._base.messages import Offer
from nightref._base.reactions import AGAIN
from nightref._parsing.words import shorten

_ID = re.compile(r"\d+/again/(\d{1,20})/((\d{1,12})\.\w+)/(.+)", re.DOTALL)


class RepeatableRoll(NamedTuple):
    person: int
    token: str
    """Tells it from every other roll."""
    time: int
    dice: str


def offer_to_repeat(person: int, now: float, dice: str) -> Offer:
    id = f"again/{person}/{int(now)}.{os.urandom(4).hex()}/{dice}"
    return Offer(id, "Again", "again", AGAIN, suggested=False)


def repeats_in(offers: Iterable[str]) -> list[RepeatableRoll]:
    found = filter(None, map(_ID.fullmatch, offers))
    return [RepeatableRoll(int(match[1]), match[2], int(match[3]), match[4]) for match in found]


def only_roll(repeats: list[RepeatableRoll]) -> str:
    """The dice of a message's rolls. Answers that waited may have been merged into one."""
    if len({repeat.dice for repeat in repeats}) > 1:
        example = shorten(repeats[-1].dice, 60)
        raise Refusal(f"That message has several rolls of yours. Say which, as in: !roll {example}")
    return repeats[0].dice
