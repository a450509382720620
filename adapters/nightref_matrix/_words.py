"""What a message's text says, once the conventions of clients and bridges are taken off it."""

import html
import re
from collections.abc import Iterable
from urllib.parse import unquote

from nightref_matrix._json import Json, id_at, text_at, value_at
from nightref_matrix._markup import PERSON_LINK, Names, as_shown
from nightref_matrix._room import tidy_name

_REPLY_FALLBACK = re.compile(r"\A> (?:\* )?<@[^\n]*(?:\n>[^\n]*)*\n*")
_MARKDOWN_PILL = re.compile(rf"\[([^\[\]\n]{{1,256}})\]\({PERSON_LINK}[^\s()]{{1,800}}\)")
_LEADING_PILL = re.compile(
    rf"""\s*(?:<p>)?<a\s[^<>]*?href=["']{PERSON_LINK}([^"'?<>]+)[^<>]*>([^<]+)</a>"""
)
_RELAYED = re.compile(
    r"(?:\[[\w .-]{1,30}\] )?(?:<([^<>\n]{1,64})>|([^<>:\n]{1,64}):)\s(.*)", re.DOTALL
)
_ZERO_WIDTH = re.compile("[\u200b\u2060\ufeff]")
# Each room chooses its prefix, so any symbol may be one.
_COMMAND_LIKE = re.compile(r"^[^\w\n]{0,8}[^\w\s>\"'] ?\w|\[\[", re.MULTILINE)
_PILL_CHARACTERS = 1_000

UPLOADS = ("m.file", "m.image", "m.audio", "m.video")


def own_words(content: Json, names: Names = lambda _: "") -> str:
    """What the sender typed: no quotation that their client added, and no file name."""
    body = text_at(content, "body").replace("\r\n", "\n")
    if content.get("msgtype") in UPLOADS and text_at(content, "filename") in ("", body):
        return ""
    typed = _MARKDOWN_PILL.sub(r"\1", _REPLY_FALLBACK.sub("", body))
    return as_shown(typed, content, names).strip()


def may_hold_a_command(text: str) -> bool:
    return _COMMAND_LIKE.search(text) is not None


def replied_to(content: Json) -> str:
    """The event that a message replies to. Merely following one in a thread is no reply."""
    if value_at(content, "m.relates_to", "is_falling_back") is True:
        return ""
    return id_at(content, "m.relates_to", "m.in_reply_to", "event_id")


def related(content: Json, kind: str) -> str:
    """The event to which a message has this kind of relation, if it has."""
    matches = text_at(content, "m.relates_to", "rel_type") == kind
    return id_at(content, "m.relates_to", "event_id") if matches else ""


def after_address(text: str, content: Json, me: str, names: Iterable[str]) -> str | None:
    """The rest of a text that begins with the bot's id, pill or name, otherwise None."""
    marked = [me, *(f"@{name}" for name in names)]
    formatted = text_at(content, "formatted_body").rpartition("</mx-reply>")[2]
    if pill := _LEADING_PILL.match(formatted[:_PILL_CHARACTERS]):
        if f"@{unquote(pill[1])}" != me:
            return None
        marked += [html.unescape(pill[2]), *names]
    # A bare name needs its colon or comma, or "nightref rolls badly" would be an order.
    address = rf"(?:{_any_of(marked)})(?:\s*[:,](?!\w+\.\w)|\s|$)|(?:{_any_of(names)})\s*[:,]"
    found = re.match(address, text, re.IGNORECASE)
    return text[found.end() :].strip() if found else None


def relayed(text: str) -> tuple[str, str] | None:
    """The name and the words in a bridge's `<name> text` or `name: text`."""
    if not (found := _RELAYED.fullmatch(text)):
        return None
    # Bridges break names up invisibly, so that they notify nobody.
    name = tidy_name(_ZERO_WIDTH.sub("", found[1] or found[2]))
    return (name, found[3].strip()) if name else None


def _any_of(names: Iterable[str]) -> str:
    return "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
