"""Telling what is said in character from the asides that are not."""

import re
from collections.abc import Iterator

_OPENING = re.compile(
    r"(?P<line>^[ \t>*_]*(?://|／／|[(\[]?ooc[*_]*\s?[:：\])]).*\n?)"
    r"|(?P<dice>\[\[[^\n\[\]]{1,500}\]\])"
    # A sad face touches its eyes or a word, and no `))` closes it but another face.
    r"|(?P<face>(?:[:;=]['’-]?|(?<=\w))\({2,}+(?!\w)(?![^()]*+(?<![:;=-])\)\)))"
    r"|[(（]{2,}",
    re.IGNORECASE | re.MULTILINE,
)
_BRACKETS = re.compile(r"(?P<open>[(（]+)|[)）]+")


def asides(text: str) -> Iterator[tuple[int, int]]:
    """Where each aside begins and ends: text in `(( ))`, and a line after `//` or `OOC:`."""
    place = 0
    while found := _OPENING.search(text, place):
        place = found.end() if found.lastgroup else _closing(text, found)
        if found.lastgroup not in ("dice", "face"):
            yield found.start(), place


def in_character(text: str) -> str:
    """The text without its asides. Empty if no word is left."""
    kept, place = [], 0
    for start, end in asides(text):
        kept.append(text[place:start])
        place = end
    lines = "".join([*kept, text[place:]]).split("\n")
    rest = "\n".join(" ".join(line.split()) for line in lines).strip()
    return rest if not kept or any(map(str.isalnum, rest)) else ""


def _closing(text: str, opening: re.Match[str]) -> int:
    """An aside that is never closed runs to the end, since keeping one is the worse mistake."""
    depth, unbalanced = len(opening[0]), None
    for run in _BRACKETS.finditer(text, opening.end()):
        size = len(run[0])
        if run["open"] and size > 1 and unbalanced:
            break
        depth += size if run["open"] else -size
        if not run["open"] and size > 1:
            if depth <= 0:
                return run.end()
            unbalanced = unbalanced or run.end()
    return unbalanced or len(text)
