"""Finding the spoilers in a post. Where it is in doubt, it hides more."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from nightref._base.spans import Span, Style

MARK = "\ue000"
"""Stands before and after each spoiler, on each of its lines."""

_BARS = re.compile(r"\|\|.*?\|\|", re.DOTALL)
_LETTER = re.compile(r"[^\s\x00-\x1f|*_~`\\#>\[\]()-]")


def hidden_in(text: str, spans: Sequence[Span]) -> bytearray:
    """For each character, 1 if it is `||between bars||` or a spoiler in `spans`."""
    hidden = bytearray(len(text))
    for start, end in (*(bars.span() for bars in _BARS.finditer(text)), *_stretches(text, spans)):
        hidden[start:end] = b"\1" * (end - start)
    return hidden


def covered(text: str, style: Style = "plain") -> list[Span]:
    """The text's spans, with what stands between bars as a spoiler."""
    pieces = enumerate(re.split(r"\|\|(.*?)\|\|", text, flags=re.DOTALL))
    return [Span(words, "spoiler" if n % 2 else style) for n, words in pieces if words]


def without_spoilers(text: str) -> str:
    """The text with its spoilers replaced, for where there are no styles."""
    return _BARS.sub("[spoiler]", text)


def with_bars_covered(packed: list[Any]) -> list[Any]:
    """A post's text as format 2 stored it, with the spoilers that can still be told."""
    texts = [part if isinstance(part, str) else part[0] for part in packed]
    hidden, covered, place = hidden_in("".join(texts), ()), list[Any](), 0
    for part, text in zip(packed, texts, strict=True):
        flags, place = hidden[place : place + len(text)], place + len(text)
        if not any(flags):
            covered.append(part)
            continue
        for run in re.finditer(b"\0+|\1+", flags):
            words = text[run.start() : run.end()]
            if not run[0][0]:
                covered.append(words if isinstance(part, str) else (words, part[1]))
            elif words := words.replace("||", ""):
                covered.append((words, "spoiler"))
    return covered


def marked_lines(text: str, spans: Sequence[Span]) -> list[str]:
    """The text's lines, with a `MARK` around each spoiler."""
    text = text.replace(MARK, "\ufffd")
    hidden, lines, place = hidden_in(text, spans), [], 0
    for whole in text.splitlines(keepends=True):
        line, pieces, done = whole.splitlines()[0], [], 0
        for run in re.finditer(b"\1+", hidden[place : place + len(line)]):
            words = line[run.start() : run.end()].replace("||", "")
            pieces += [line[done : run.start()], MARK, words, MARK]
            done = run.end()
        lines.append("".join([*pieces, line[done:]]))
        place += len(whole)
    return lines


def spans_in(line: str) -> list[Span]:
    """The spans of a marked line. If it has been cut short, its last spoiler runs to the end."""
    pieces = enumerate(line.split(MARK))
    return [Span(text, "spoiler" if n % 2 else "plain") for n, text in pieces if text]


def _stretches(text: str, spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """The spans are the same words as a client shows them, so their letters are compared."""
    if not any(span.style == "spoiler" for span in spans):
        return
    shown = [(c, span.style == "spoiler") for span in spans for c in _LETTER.findall(span.text)]
    places = [letter.start() for letter in _LETTER.finditer(text)]
    typed = [text[place] for place in places]
    if typed == [letter for letter, _ in shown]:
        flags = bytes(is_hidden for _, is_hidden in shown)
        runs = [run.span() for run in re.finditer(b"\1+", flags)]
    else:
        # A link's address, say, is only in the text. Only the two ends can then be trusted.
        runs = [(_open(typed, shown), len(typed) - _open(typed[::-1], shown[::-1]))]
    for first, end in runs:
        if first < end:
            yield _widened(text, places, first, end)


def _open(typed: list[str], shown: list[tuple[str, bool]]) -> int:
    """For how many letters the two agree, and are no spoiler."""
    pairs = enumerate(zip(typed, shown, strict=False))
    return next((n for n, (a, b) in pairs if (a, False) != b), min(len(typed), len(shown)))


def _widened(text: str, places: list[int], first: int, end: int) -> tuple[int, int]:
    """From one letter to another, with the signs that touch them."""
    start, stop = places[first], places[end - 1] + 1
    while start and not (text[start - 1].isspace() or _LETTER.match(text[start - 1])):
        start -= 1
    while stop < len(text) and not (text[stop].isspace() or _LETTER.match(text[stop])):
        stop += 1
    return start, stop
