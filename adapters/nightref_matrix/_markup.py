"""A message's HTML, which says how a client shows it: emphasis, spoilers and mentions."""

import html
import re
from collections import Counter
from collections.abc import Callable
from urllib.parse import unquote

from nightref.adapter import Span
from nightref_matrix._ids import USER_ID
from nightref_matrix._json import Json, text_at

PERSON_LINK = r"(?:https://matrix\.to/#/(?:@|%40)|matrix:u/)"

Names = Callable[[str], str]
"""A person's name in the room, by their id, or "" for a stranger."""

_STYLES = {
    **dict.fromkeys(("em", "i", "u"), "i"),
    **dict.fromkeys(("strong", "b"), "b"),
    **dict.fromkeys(("del", "s", "strike"), "s"),
}
_SPOILER = "data-mx-spoiler"
_ANY = re.compile(f"<(?:{'|'.join(_STYLES)})[ >]|{_SPOILER}|{PERSON_LINK}", re.IGNORECASE)
_TAG = re.compile(r"""<(/?)([a-z][\w-]*+)((?:"[^"<]*+"|[^<>])*+)>""", re.IGNORECASE)
_PILL = re.compile(
    rf"""<a\s[^<>]{{0,200}}?href=["']{PERSON_LINK}([^"'?<>]{{1,800}}+)[^<>]*+>([^<]{{1,800}})</a>"""
)
_MOST_PILLS = 100
_INLINE_TAGS = {*_STYLES, "sub", "sup", "font", "span"}
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# Anyone chooses their own name, which must not become a command, a roll or a second name.
_SYNTAX = re.compile(r"""\A[\W_]+|\(\(+|\)\)+|[\[\]+="“”#|`\\]""")


def spans_of(content: Json, names: Names = lambda _: "") -> tuple[Span, ...]:
    """A message's words in their styles, or nothing if unstyled. They never replace the body."""
    markup = _markup(content)
    if not _ANY.search(markup):
        return ()
    pieces = ["", "", "", *_TAG.split(markup)]
    if any(_SPOILER in text.lower() for text in pieces[3::4]):
        # The spoiler's tag cannot be read, so nobody knows how far the spoiler goes.
        return (Span(text_at(content, "body"), "spoiler"),)
    spans, within = [], Counter[str | None]()
    # The tag that began a spoiler, and once more for each of its kind that is open within it.
    hiding: list[str] = []
    for closes, name, attributes, text in zip(*(pieces[n::4] for n in range(4)), strict=True):
        style = _STYLES.get(tag := name.lower())
        within[style] = max(within[style] + (-1 if closes else 1), 0)
        if closes and tag in hiding[:1]:
            hiding.pop()
        elif tag in hiding[:1] or (not hiding and _SPOILER in attributes.lower()):
            hiding.append(tag)
        if tag in ("br", "p", "li"):
            text = f"\n{text}"
        if not text:
            continue
        span = Span(html.unescape(text))
        for user, label in _pills(f"<a{attributes}>{text}</a>") if tag == "a" else ():
            span = Span(_name(user, label, names), "mention", user)
        if hiding:
            span = span._replace(style="spoiler")
        elif within["s"]:
            span = span._replace(style="struck")
        elif within["b"]:
            span = span._replace(style="bold italic" if within["i"] else "bold")
        elif within["i"]:
            span = span._replace(style="italic")
        spans.append(span)
    return tuple(spans)


def as_shown(body: str, content: Json, names: Names) -> str:
    """The body without the tags, escapes and ids that its HTML shows to be a client's markup."""
    if not (markup := _markup(content)):
        return body
    shown = html.unescape(_TAG.sub("", markup))
    literal = {found[0] for pattern in (_TAG, _ESCAPE) for found in pattern.finditer(shown)}
    tags = {name.lower() for _, name, _ in _TAG.findall(markup)} & _INLINE_TAGS

    def untagged(found: re.Match[str]) -> str:
        if found[0] in literal or (tag := found[2].lower()) not in tags:
            return found[0]
        # With no sign in its place, a command that is struck out would be obeyed.
        return "~~" if _STYLES.get(tag) == "s" else ""

    body = _ESCAPE.sub(lambda found: found[0] if found[0] in literal else found[1], body)
    body, written = _TAG.sub(untagged, body), {}
    for user, label in _pills(markup)[:_MOST_PILLS]:
        written[user] = written[label] = _name(user, label, names)
    if not written:
        return body
    either = "|".join(map(re.escape, sorted(written, key=len, reverse=True)))
    return re.sub(rf"(?:{either})(?![:.#-]?\w)", lambda found: written[found[0]], body)


def _markup(content: Json) -> str:
    if content.get("format") != "org.matrix.custom.html":
        return ""
    return text_at(content, "formatted_body").rpartition("</mx-reply>")[2]


def _pills(markup: str) -> list[tuple[str, str]]:
    """The id and the label of each link to a person."""
    links = (
        (f"@{unquote(id)}", html.unescape(label).strip()) for id, label in _PILL.findall(markup)
    )
    return [(user, label) for user, label in links if USER_ID.fullmatch(user) and label]


def _name(user: str, label: str, names: Names) -> str:
    """A label that begins with @ is an id, or FluffyChat's `@[Ida Smith]`: neither is shown."""
    name = names(user) if label.startswith("@") else label
    return " ".join(_SYNTAX.sub(" ", name).split()) or user
