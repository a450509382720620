"""One line from the server, taken apart.

The `irc` package's own parser splits on Unicode spaces, undoes CTCP quoting into CR and NUL, and
raises on lines that real servers send.
"""

import re
from typing import NamedTuple

_ESCAPE = re.compile(r"\\(.?)")
_ESCAPED = {":": ";", "s": " "}
# Bytes that are not UTF-8 are most likely from an old Western client.
_STRAY_BYTES = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(0x80, 0x100)}


class IrcLine(NamedTuple):
    command: str
    params: list[str]
    nick: str
    """The sender, or a server's name."""
    userhost: str
    """The sender's user@host. A server has none."""
    tags: dict[str, str]

    @property
    def text(self) -> str:
        return self.params[-1] if self.params else ""


def decode(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode(errors="surrogateescape").translate(_STRAY_BYTES)


def parse(text: str) -> IrcLine:
    tags = {}
    if text.startswith("@"):
        head, _, text = text.partition(" ")
        text = text.lstrip(" ")
        for tag in head[1:].split(";"):
            key, _, value = tag.partition("=")
            if "\\" in value:
                value = _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), value)
            tags[key] = value
    nick = userhost = ""
    if text.startswith(":"):
        source, _, text = text.partition(" ")
        nick, _, userhost = source[1:].partition("!")
    middle, colon, trailing = text.partition(" :")
    command, *params = [word for word in middle.split(" ") if word] or [""]
    if colon:
        params.append(trailing)
    return IrcLine(command.upper(), params, nick, userhost, tags)
