"""Who is in which channel, and with what rank."""

import time
from dataclasses import dataclass, field

from nightref.adapter import Account, Host
from nightref_irc._identity import Identities, User
from nightref_irc._line import IrcLine
from nightref_irc._recent import Recent
from nightref_irc._server import Server, stamp

MAX_MEMBERS = 2000

_MAX_RELAYED_NAMES = 200
_WHOX_TOKEN = "77"


@dataclass(slots=True)
class Channel:
    joined_at: float
    """When the bot joined, by the server's clock. Whatever is stamped earlier is history."""
    modes: dict[User, set[str]] = field(default_factory=dict)
    """Each member, with their modes."""
    relayed: Recent[str, Account] = field(default_factory=lambda: Recent(_MAX_RELAYED_NAMES))
    """The people who lately spoke through a bridge, by their names in lower case."""
    replaying: bool = False


class Members:
    def __init__(self, host: Host, server: Server) -> None:
        self._server = server
        self.users: dict[str, User] = {}
        self.channels: dict[str, Channel] = {}
        self.identities = Identities(host, server, self.users)

    def sender(self, line: IrcLine) -> User:
        """Whoever sent a message. A sender who shares no channel with us is new each time."""
        user = self.users.get(self._server.fold(line.nick)) or self._stranger(line.nick)
        account = line.tags.get("account") or None
        # Only on a PRIVMSG does every server mean "logged out" by leaving the tag off.
        tagged = "account-tag" in self._server.caps and (line.command == "PRIVMSG" or bool(account))
        self.identities.update(user, line.userhost, account, tagged)
        return user

    def described(self, nick: str, userhost: str, account: str | None) -> User:
        """Whoever a WHOIS describes."""
        user = self.users.get(self._server.fold(nick)) or self._stranger(nick)
        if self._server.accounts_are_nicks:
            # A change of nick ends the login, but the connection has shown whose it is.
            account = user.account or account
        self.identities.update(user, userhost, account if self._server.has_accounts else None, True)
        user.checked_at = time.monotonic()
        return user

    def question(self, room: str) -> str | None:
        """The WHO that would fill in what NAMES left out."""
        if "WHOX" in self._server.features:
            return f"WHO {room} %tuhna,{_WHOX_TOKEN}"
        return None if "userhost-in-names" in self._server.caps else f"WHO {room}"

    def on_join(self, line: IrcLine) -> None:
        server = self._server
        room = server.fold(line.params[0])
        if server.is_me(line.nick):
            server.userhost = line.userhost
            self.remove_channel(room)
            self.channels[room] = Channel(max(stamp(line) or time.time() - 1, server.welcomed_at))
        elif room in self.channels and (user := self._admit(room, line.nick)):
            if "extended-join" in server.caps and len(line.params) > 2:
                self.identities.update(user, line.userhost, _account(line.params[1]), True)
            else:
                self.identities.update(user, line.userhost, None, False)

    def on_names(self, line: IrcLine) -> None:
        server = self._server
        room = server.fold(line.params[-2])
        if room not in self.channels:
            return
        for entry in filter(None, line.text.split(" ")):
            mask = entry.lstrip("".join(server.ranks))
            nick, _, userhost = mask.partition("!")
            if not server.is_me(nick) and (user := self._admit(room, nick)):
                user.userhost = user.userhost or userhost
                signs = entry.removesuffix(mask)
                self.channels[room].modes[user] = {server.ranks[sign] for sign in signs}

    def on_end_of_names(self, line: IrcLine) -> None:
        # Recognise members only now, because who someone is can depend on who else is here.
        if channel := self.channels.get(self._server.fold(line.params[1])):
            for user in channel.modes:
                self.identities.recognise(user)

    def on_who(self, line: IrcLine) -> None:
        match line.command, line.params:
            case "352", [_, _, name, host, _, nick, *_]:
                account, known = None, False
            case "354", [_, token, name, host, nick, account] if token == _WHOX_TOKEN:
                account, known = _account(account), True
            case _:
                return
        if user := self.users.get(self._server.fold(nick)):
            self.identities.update(user, f"{name}@{host}", account, known)

    def on_part(self, line: IrcLine) -> None:
        """A PART or a KICK."""
        room = self._server.fold(line.params[0])
        nick = line.params[1] if line.command == "KICK" else line.nick
        if self._server.is_me(nick):
            self.remove_channel(room)
        elif user := self.users.get(self._server.fold(nick)):
            self._dismiss(room, user)

    def on_quit(self, line: IrcLine) -> None:
        if user := self.users.get(self._server.fold(line.nick)):
            self._drop(user)

    def on_nick(self, line: IrcLine) -> None:
        server, nick = self._server, line.params[0]
        if server.is_me(line.nick):
            server.nick = nick
        elif user := self.users.get(server.fold(line.nick)):
            if (stale := self.users.get(server.fold(nick), user)) is not user:
                self._drop(stale)
            self.identities.update(user, line.userhost, None, False)
            self.identities.rename(user, nick)
            del self.users[server.fold(line.nick)]
            self.users[server.fold(nick)] = user

    def on_account(self, line: IrcLine) -> None:
        if user := self.users.get(self._server.fold(line.nick)):
            self.identities.update(user, line.userhost, _account(line.params[0]), True)

    def on_chghost(self, line: IrcLine) -> None:
        userhost = f"{line.params[0]}@{line.params[1]}"
        if self._server.is_me(line.nick):
            self._server.userhost = userhost
        elif user := self.users.get(self._server.fold(line.nick)):
            self.identities.update(user, userhost, None, False)

    def set_rank(self, room: str, nick: str, mode: str, adds: bool) -> None:
        user = self.users.get(self._server.fold(nick))
        if user and room in user.rooms:
            modes = self.channels[room].modes[user]
            (modes.add if adds else modes.discard)(mode)

    def remove_channel(self, room: str) -> None:
        if room in self.channels:
            for user in list(self.channels[room].modes):
                self._dismiss(room, user)
            del self.channels[room]

    def _stranger(self, nick: str) -> User:
        return User(nick, account_known=not self._server.has_accounts)

    def _admit(self, room: str, nick: str) -> User | None:
        if len(self.channels[room].modes) >= MAX_MEMBERS:
            return None
        user = self.users.setdefault(self._server.fold(nick), self._stranger(nick))
        user.rooms.add(room)
        self.channels[room].modes.setdefault(user, set())
        return user

    def _dismiss(self, room: str, user: User) -> None:
        if room in user.rooms:
            user.rooms.remove(room)
            del self.channels[room].modes[user]
            if not user.rooms:
                del self.users[self._server.fold(user.nick)]
                self.identities.release(user)

    def _drop(self, user: User) -> None:
        for room in list(user.rooms):
            self._dismiss(room, user)


def _account(word: str) -> str | None:
    return None if word in ("*", "0", "") else word
