"""The part of a row that is only for the GMs.

It stands between `[[gm]]` and `[[/gm]]` in the row's text, and so stays a secret in a deck, a saved
file and an export.
"""

import re
from functools import lru_cache
from itertools import accumulate

from nightref._base.sentences import Sentence
from nightref._parsing.words import SECRET_MARK, fold, plainly, storable

UNBALANCED = Sentence("each [[gm]] or hidden element must be closed in the row where it opens.")

_OPEN, _CLOSE = "[[gm]]", "[[/gm]]"
_ELEMENT = re.compile(
    r"<(/?)(?!(?:br|hr|img|input|col|wbr)\b)([a-z][\w-]*+)([^<>]*+)>", re.IGNORECASE
)
_CLASSES = re.compile(r"""\bclass\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
_VALUE = re.compile(r"""=\s*(?:"[^"]*"|'[^']*'|\S+)""")
_GM_ONLY = re.compile(
    r"""data-visibility\s*=\s*["']?(?:gm|owner|none)|display\s*:\s*none|visibility\s*:\s*hidden""",
    re.IGNORECASE,
)
_GM = r"(?:gm|dm|game ?master|dungeon master|keeper|referee|warden)(?:'?s)?'?"
_ASIDE = r"(?:only|eyes(?: only)?|notes?|info(?:rmation)?|text|details?|description|truth)"
# Alone, a DM may be a dice modifier, and a keeper an inn's.
_SECRET_TITLE = re.compile(
    rf"(?:\S+ ){{0,3}}(?:gm(?:'?s)?(?: \S+)?|{_GM} {_ASIDE}|(?:for|to) (?:the )?{_GM}"
    rf"|game ?master|dungeon master|(?:secret|spoiler|hidden|private)s?(?: {_ASIDE})?"
    r"|(?:not for|hidden from) (?:the )?players)(?: only)?"
)


def as_secret(text: str) -> str:
    return f"{_OPEN}{text}{_CLOSE}"


def is_unbalanced(text: str) -> bool:
    """Whether a secret reaches out of the text, so that its neighbours would tell the rest."""
    depths = [0, *accumulate(-1 if closes else 1 for closes in SECRET_MARK.findall(text))]
    return min(depths) < 0 or depths[-1] > 0


@lru_cache(256)
def is_secret_title(title: str) -> bool:
    """Whether a column of this title is for the GMs."""
    words = " ".join(re.findall(r"[\w']+", fold(title[:80]).replace(".", "")))
    return bool(_SECRET_TITLE.fullmatch(words) or SECRET_MARK.search(title))


def split_secrets(text: str) -> tuple[str, list[str]]:
    """What anyone may hear, and the secrets."""
    first, *rest = SECRET_MARK.split(text)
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
    return storable("".join(known)), list(filter(None, map(storable, secrets)))


def with_secrets_marked(html: str, *, is_whole_row: bool = False) -> str:
    """Put marks around each hidden element. Only the end of a whole row closes an open one."""
    secret, depth = "", 0

    def marked(tag: re.Match[str]) -> str:
        nonlocal secret, depth
        closes, name = tag[1], tag[2].lower()
        if not depth and not closes and _is_secret(plainly(tag[3])):
            secret, depth = name, 1
            return f" {_OPEN}"
        if depth and name == secret:
            depth += -1 if closes else 1
            return " " if depth else f"{_CLOSE} "
        return tag[0]

    return _ELEMENT.sub(marked, html) + (_CLOSE if depth and is_whole_row else "")


def _is_secret(attributes: str) -> bool:
    """Foundry hides an element of the class `secret`, until a GM has made it `revealed`."""
    classes = " ".join(map("".join, _CLASSES.findall(attributes))).lower().split()
    names = _VALUE.sub(" ", attributes).lower().split()
    return (
        ("secret" in classes and "revealed" not in classes)
        or "hidden" in (*classes, *names)
        or bool(_GM_ONLY.search(attributes))
    )
