"""A post as it was written: its own quotes and dashes, its paragraphs, and its emphasis."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nightref._base.spans import Span, Style
from nightref._parsing.asides import asides
from nightref._parsing.spoilers import hidden_in
from nightref._parsing.words import storable

_PLAIN, _SIGN, _HIDDEN = "p", "x", "h"
_CODES: dict[Style, str] = {"italic": "i", "bold": "b", "bold italic": "B", "struck": "s"}
_STYLES: dict[str, Style] = {code: style for style, code in _CODES.items()} | {_HIDDEN: "spoiler"}
_SIGNS = "*_~\\"
_FARTHEST = 300
"""How much of the text may be missing from the spans at one place, as a link's address is."""
_RUN = re.compile("|".join(f"{code}+" for code in (_PLAIN, *_STYLES)))
_UNTIDY = re.compile(r"\A\s+|(?<!\s)\s+\Z|(?<=\s)[^\S\n]+|[^\S\n]+(?=\n)")
_SPARE_LINES = re.compile(r"(?<=\n\n)\n+")


class Written(NamedTuple):
    text: str
    codes: str
    """One letter for each character, which says its style."""

    @classmethod
    def of(cls, typed: str, spans: Sequence[Span]) -> "Written":
        """`spans` are the same words as a client shows them. They give only the styles."""
        text = "\n".join(map(storable, typed.splitlines()))
        codes = _codes(text, spans) if spans else _PLAIN * len(text)
        return cls(text, _with_spoilers(text, codes, spans) if spans or "||" in text else codes)

    def blanked(self, stretches: Iterable[tuple[int, int]]) -> "Written":
        """The text with those stretches left out of its spans. Every character keeps its place."""
        codes, place = [], 0
        for start, end in stretches:
            codes += [self.codes[place:start], _SIGN * (end - start)]
            place = end
        return Written(self.text, "".join([*codes, self.codes[place:]]))

    def in_character(self, lines: Iterable[int] | None = None) -> "Written":
        """The text without its asides. Given the numbers of some lines, it looks only in those."""
        text = self.text
        if lines is not None and "\n" in text:
            wanted, every = set(lines), enumerate(text.split("\n"))
            text = "\n".join([line if n in wanted else " " * len(line) for n, line in every])
        return self.blanked(asides(text))

    def lines(self, numbers: Iterable[int]) -> "Written":
        """The text with only these lines, counted from 0, and the empty ones."""
        wanted, place, others = set(numbers), 0, []
        for number, line in enumerate(self.text.split("\n")):
            if line and number not in wanted:
                others.append((place, min(place + len(line) + 1, len(self.text))))
            place += len(line) + 1
        return self.blanked(others)

    def passage(self, typed: str) -> "Written":
        """The part that a command read as this text."""
        places = [n for n, letter in enumerate(self.text) if not letter.isspace()]
        letters = "".join(self.text.split())
        wanted = "".join(typed.split())
        if not wanted or (start := letters.rfind(wanted)) < 0:
            # The passage cannot be placed, so any of it may be a spoiler.
            return Written.of(typed, [Span(typed, "spoiler")] if _HIDDEN in self.codes else ())
        first, last = places[start], places[start + len(wanted) - 1] + 1
        return Written(self.text[first:last], self.codes[first:last])

    def spans(self) -> list[Span]:
        """The tidied spans. There are none if no word is left where something was left out."""
        text, codes = shown = _shown(self)
        if _SIGN in self.codes and not any(map(str.isalnum, text)):
            return []
        if _SIGN in self.codes or "\n" in text:
            for spare in (_UNTIDY, _SPARE_LINES):
                text, codes = shown = _shown(shown.blanked(s.span() for s in spare.finditer(text)))
        return [
            Span(text[run.start() : run.end()], _STYLES.get(run[0][0], "plain"))
            for run in _RUN.finditer(codes)
        ]


def _shown(written: Written) -> Written:
    text, codes = written
    if _SIGN not in codes:
        return written
    kept = [text[run.start() : run.end()] for run in re.finditer(f"[^{_SIGN}]+", codes)]
    return Written("".join(kept), codes.replace(_SIGN, ""))


def _with_spoilers(text: str, codes: str, spans: Sequence[Span]) -> str:
    pieces, place = [], 0
    for run in re.finditer(b"\1+", hidden_in(text, spans)):
        between_bars = text[run.start() : run.end()].split("||")
        covered = (2 * _SIGN).join(_HIDDEN * len(words) for words in between_bars)
        pieces += [codes[place : run.start()], covered]
        place = run.end()
    return "".join([*pieces, codes[place:]])


def _codes(text: str, spans: Sequence[Span]) -> str:
    """Each character of the spans is found in the text. The signs between them were Markdown.

    It goes from the end, since an adapter may have taken a name off the start of the text.
    """
    codes, end, following = [_PLAIN] * len(text), len(text), _PLAIN

    def fill(start: int, code: str) -> None:
        gap = text[start:end]
        is_markup = not any(map(str.isalnum, gap))
        codes[start:end] = [_SIGN if is_markup and sign in _SIGNS else code for sign in gap]

    for span in reversed(spans):
        code = _CODES.get(span.style, _PLAIN)
        for letter in reversed("".join(storable(span.text).split())):
            if (place := text.rfind(letter, max(end - _FARTHEST, 0), end)) >= 0:
                if place + 1 < end:
                    fill(place + 1, code if code == following else _PLAIN)
                codes[place], end, following = code, place, code
    fill(0, _PLAIN)
    return "".join(codes)
