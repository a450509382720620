"""The lists of people in the configuration: `account:NAME`, `nick!user@host` masks, and nicks."""

import re

from nightref_irc._identity import User
from nightref_irc._server import Server


class Masks:
    def __init__(self, entries: list[str], server: Server) -> None:
        self._server = server
        self._entries: list[tuple[str, bool, re.Pattern[str]]] = []
        for entry in map(server.fold, entries):
            by_account = entry.startswith("account:")
            entry = entry.removeprefix("account:")
            glob = entry if by_account or "!" in entry else f"{entry}!*@*"
            pattern = re.escape(glob).replace(r"\*", ".*").replace(r"\?", ".")
            # Named by the nick where there is one, so that tightening a mask renames nobody.
            name = entry if entry.startswith("*!") else entry.partition("!")[0]
            self._entries.append((name, by_account, re.compile(pattern)))

    def match(self, user: User) -> str | None:
        """A lasting name for the entry that lists this user."""
        for name, by_account, pattern in self._entries:
            subject = user.account if by_account else f"{user.nick}!{user.userhost}"
            if subject and pattern.fullmatch(self._server.fold(subject)):
                return name
        return None
