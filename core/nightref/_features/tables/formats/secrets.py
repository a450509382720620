"""The part of a row that is only for the GMs.

It stands between `[[gm]]` and `[[/gm]]` in the row's text, and so stays a secret in a deck, a saved
file and an export. One that is never closed runs to the row's end.
"""

import re

from nightref._parsing.words import clean

_OPEN, _CLOSE = "[[gm]]", "[[/gm]]"
_MARK = re.compile(r"\[\[ ?(/?)gm ?\]\]", re.IGNORECASE)
_ELEMENT = re.compile(
    r"<(/?)(section|div|p|span|aside|blockquote)(?![\w-])([^<>]*)>", re.IGNORECASE
)
_CLASSES = re.compile(r"""\bclass\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
_GM_ONLY = re.compile(r"""data-visibility\s*=\s*["']?(?:gm|owner|none)""", re.IGNORECASE)


def as_secret(text: str) -> str:
    return f"{_OPEN}{text}{_CLOSE}"


def split_secrets(text: str) -> tuple[str, list[str]]:
    """What anyone may hear, and the secrets."""
    first, *rest = _MARK.split(text)
    if not rest:
        return text, []
    known, secrets, depth = [first], [], 0
    for closes, words in zip(rest[::2], rest[1::2], strict=True):
        if not (closes or depth):
            secrets.append("")
        depth = max(0, depth - 1) if closes else depth + 1
        if depth:
            secrets[-1] += words
        else:
            known.append(words)
    return clean("".join(known)), list(filter(None, map(clean, secrets)))


def with_secrets_marked(html: str) -> str:
    """Foundry hides an element of the class `secret`, until a GM has made it `revealed`."""
    secret, depth = "", 0

    def marked(tag: re.Match[str]) -> str:
        nonlocal secret, depth
        closes, name = tag[1], tag[2].lower()
        if not depth and not closes and _is_secret(tag[3]):
            secret, depth = name, 1
            return f" {_OPEN}"
        if depth and name == secret:
            depth += -1 if closes else 1
            return " " if depth else f"{_CLOSE} "
        return tag[0]

    return _ELEMENT.sub(marked, html) + (_CLOSE if depth else "")


def _is_secret(attributes: str) -> bool:
    classes = " ".join(map("".join, _CLASSES.findall(attributes))).lower().split()
    return ("secret" in classes and "revealed" not in classes) or bool(_GM_ONLY.search(attributes))
