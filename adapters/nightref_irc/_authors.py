"""Who sent a line. Where lines carry no account, they wait until the server has named it."""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from nightref_irc._identity import User
from nightref_irc._line import IrcLine
from nightref_irc._members import Members
from nightref_irc._output import Output
from nightref_irc._whois import Whois

log = logging.getLogger(__package__)

MAX_NICKS = 100
MAX_LINES = 50

_RECHECK_SECONDS = 2
_BACKGROUND_RECHECK_SECONDS = 600


class _Held(NamedTuple):
    user: User
    userhost: str
    then: Callable[[User], None]


class Authors:
    def __init__(self, name: str, output: Output, members: Members, whois: Whois) -> None:
        self._name = name
        self._output = output
        self._server = output.server
        self._members = members
        self._whois = whois
        self._held: dict[User | str, list[_Held]] = {}
        """A member is followed through changes of nick. Anyone else is only their nick."""
        self._warned = False

    def identify(self, line: IrcLine, then: Callable[[User], None]) -> None:
        """Call `then` with the line's author, in the order of their lines."""
        user = self._members.sender(line)
        key = user if user.rooms else self._server.fold(line.nick)
        held = self._held.get(key)
        if held is None and user.known and not self._may_have_logged_in(user, line):
            then(user)
        elif held is not None and len(held) < MAX_LINES:
            held.append(_Held(user, line.userhost, then))
        elif held is None and self._has_room_for(key):
            self._held[key] = [_Held(user, line.userhost, then)]
            self._ask(key, user)
        elif not self._warned:
            self._warned = True
            log.warning("%s: too many lines wait for a WHOIS, so some are ignored.", self._name)

    def _has_room_for(self, key: User | str) -> bool:
        """Outsiders are counted apart, so that they cannot crowd out a table."""
        return sum(type(other) is type(key) for other in self._held) < MAX_NICKS

    def _may_have_logged_in(self, user: User, line: IrcLine) -> bool:
        """OFTC does not announce logins, so we ask again when the answer could matter."""
        if user.account or not self._server.accounts_are_nicks:
            return False
        age = time.monotonic() - user.checked_at
        if self._server.is_me(line.params[0]) or self._members.identities.has_met(user.nick):
            return age > _RECHECK_SECONDS
        if age > _BACKGROUND_RECHECK_SECONDS:
            self._whois.ask_later(user)
        return False

    def _ask(self, key: User | str, user: User) -> None:
        def job() -> None:
            nick = user.nick
            self._whois.ask_now(nick, lambda found: self._answered(key, user, nick, found))

        self._output.schedule(job, "members" if user.rooms else "outsiders")

    def _answered(self, key: User | str, asked: User, nick: str, found: User | None) -> None:
        if asked.rooms and asked.nick != nick and not asked.known:
            self._ask(key, asked)
            return
        for user, userhost, then in self._held.pop(key):
            if user.known:
                then(user)
            elif not user.rooms and found and found.known and found.userhost == userhost:
                then(found)
