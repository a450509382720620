"""From spans to the content of a message, in which everyone's text stays text."""

import hashlib
import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from nightref.adapter import Span, plain_text
from nightref_matrix._ids import USER_ID
from nightref_matrix._json import Json

# Each colour is of a middle brightness, so that it can be read in a light theme and in a dark one.
_MARKUP = {
    "bold": "<strong>{}</strong>",
    "italic": "<em>{}</em>",
    "bold italic": "<strong><em>{}</em></strong>",
    "code": "<code>{}</code>",
    "struck": "<del>{}</del>",
    "prose": "<em>{}</em>",
    "dim": '<span data-mx-color="#808080">{}</span>',
    "success": '<strong><font color="#1f8c3f" data-mx-color="#1f8c3f">{}</font></strong>',
    "failure": '<strong><font color="#e03e3e" data-mx-color="#e03e3e">{}</font></strong>',
    "spoiler": "<span data-mx-spoiler>{}</span>",
}
_HIDDEN = "[spoiler]"
_PROFILE = "com.beeper.per_message_profile"
_LINE_BREAK = re.compile("\r\n|[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_COMMAND_LIKE = re.compile(
    r"^(?=(?:[^\S\n]|[\u200b-\u200f\u2060\ufeff])*(?:!|[$%&*+,\-./:;=?\\^|~]{1,2}[^\W\d]))",
    re.MULTILINE,
)
# Visible, because a bot may well skip what is not.
_GUARD = "» "


def render(spans: Iterable[Span], speaker: str | None = None) -> Json:
    """A notice, or a text if it holds prose or is to notify someone: a notice never does."""
    said = [span._replace(text=_clean(span.text)) for span in spans]
    is_prose = speaker is not None or any(span.style == "prose" for span in said)
    name = Span(f"{_clean(speaker)}: ", "bold") if speaker else None
    safe = list(_guarded([name, *_speech(said)] if name else said))
    people = list(dict.fromkeys(user for span in safe if (user := _mentioned(span))))
    content: Json = {
        "msgtype": "m.text" if people or is_prose else "m.notice",
        "body": without_markup(safe),
        # With this present, even empty, no name or @room in the text notifies anyone.
        "m.mentions": {"user_ids": people} if people else {},
    }
    markup = [_html(span) for span in safe]
    # A client that shows the name as the sender's takes it off the text.
    if name and safe[0] == name:
        id = hashlib.sha256(name.text.encode()).hexdigest()[:16]
        content[_PROFILE] = {"id": id, "displayname": name.text[:-2], "has_fallback": True}
        markup[0] = markup[0].replace("<strong>", "<strong data-mx-profile-fallback>", 1)
    if people or any(span.style in _MARKUP for span in safe):
        content["format"] = "org.matrix.custom.html"
        content["formatted_body"] = "".join(markup)
    return content


def without_markup(spans: Iterable[Span]) -> str:
    """Plain text cannot cover a spoiler, so it is left out."""
    return "".join(_HIDDEN if span.style == "spoiler" else span.text for span in spans)


def _speech(spans: list[Span]) -> list[Span]:
    """A speech without the speaker's name. All of it is prose, so prose needs no style."""
    words = [Span(span.text) if span.style == "prose" else span for span in spans[1:]]
    return [*(span._replace(text=span.text.lstrip()) for span in words[:1]), *words[1:]]


def _clean(text: str) -> str:
    return _LINE_BREAK.sub("\n", text.encode(errors="replace").decode().replace("\0", ""))


def _guarded(spans: list[Span]) -> Iterator[Span]:
    """The spans, with a mark before each line that another bot might obey."""
    cuts = [found.start() for found in _COMMAND_LIKE.finditer(plain_text(spans))][::-1]
    offset = 0
    for span in spans:
        start, end = 0, len(span.text)
        while cuts and cuts[-1] < offset + end:
            cut = cuts.pop() - offset
            if cut > start:
                yield span._replace(text=span.text[start:cut])
            yield Span(_GUARD)
            start = cut
        if start < end:
            yield span._replace(text=span.text[start:])
        offset += end


def _mentioned(span: Span) -> str | None:
    on_matrix = span.style == "mention" and USER_ID.fullmatch(span.account or "")
    return span.account if on_matrix else None


def _html(span: Span) -> str:
    text = html.escape(span.text, quote=False)
    if span.style == "code" and "\n" in text.strip("\n"):
        return f"<pre><code>{text}</code></pre>"
    text = re.sub(r"(?<=[ \n]) ", "&nbsp;", text).replace("\n", "<br>")
    if user := _mentioned(span):
        return f'<a href="https://matrix.to/#/{quote(user, safe="@:")}">{text}</a>'
    return _MARKUP.get(span.style, "{}").format(text)
