"""What the readers of spans, clocks, dates and zones share."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._parsing.words import fold, plainly, shorten

LONGEST_TEXT = 1000
"""No time is looked for past this many characters."""

_UP_TO_NINETEEN = (
    "one two three four five six seven eight nine ten eleven twelve"
    " thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_UP_TO_NINETEEN.split(), 1)}
_NUMBERS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
NUMBER_WORD = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(list(_NUMBERS)[:9])}))?"
    rf"|{_UP_TO_NINETEEN.replace(' ', '|')})\b"
)
END = r"(?![\w'/]|[.:]\d)"
"""The end of a word that is part of a time: `friday's` and `19:30:15` do not end early."""

_LOOKALIKES = {"ı": "i", "–": "-", "—": "-", "－": "-", "〜": "~"}


class Unclear(Refusal):
    """A time is refused, and `better` is what to type in its place."""

    def __init__(self, cause: Sentence | str, better: str) -> None:
        super().__init__(Sentence("{cause} Try: {line}", cause=cause, line=shorten(better, 200)))
        self.cause, self.better = cause, better


@contextmanager
def in_line(before: str, after: str = "") -> Iterator[None]:
    """Put the words around a refused time back, so that the advice is a line to copy."""
    try:
        yield
    except Unclear as unclear:
        line = f"{before}{unclear.better}{after}"
        raise Unclear(unclear.cause, " ".join(line.split())) from None


def lowered(text: str) -> str:
    """Lower case with plain letters and digits. Each character keeps its place."""
    text = plainly(text[:LONGEST_TEXT])
    return text.lower() if text.isascii() and text.isprintable() else "".join(map(_plain, text))


def whole_number(text: str) -> int:
    """Digits, or what `NUMBER_WORD` matches."""
    return int(text) if text.isdecimal() else sum(_NUMBERS[w] for w in re.split("[ -]", text))


def _plain(character: str) -> str:
    if character.isspace():
        return " "
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    folded = _LOOKALIKES.get(character) or fold(character)
    return folded if len(folded) == 1 and not folded.isdecimal() else character
