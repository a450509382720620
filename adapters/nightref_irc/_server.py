"""What a server has said about itself, and about us."""

import re
import string
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from nightref_irc._line import IrcLine

_FOLDS = {
    "ascii": str.maketrans(string.ascii_uppercase, string.ascii_lowercase),
    "rfc1459": str.maketrans(string.ascii_uppercase + "[]\\^", string.ascii_lowercase + "{}|~"),
    "strict-rfc1459": str.maketrans(
        string.ascii_uppercase + "[]\\", string.ascii_lowercase + "{}|"
    ),
}
_FOLDS["rfc1459-strict"] = _FOLDS["strict-rfc1459"]
_UNICODE_FOLDS = {"rfc7613", "rfc8265"}
_LONGEST_USERHOST = 76
# What InspIRCd, the strictest of the common servers, counts a command as. The rest count one.
_COSTS = {"JOIN": 2, "WHOIS": 2, "NICK": 5}
_ZNC_CUT_OFF = re.compile(r"Disconnected from IRC|IRC connection timed out|Your message to .* lost")


@lru_cache(1024)
def fold(name: str, casemapping: str) -> str:
    if casemapping in _UNICODE_FOLDS:
        return name.lower()
    # Under a mapping that we do not know, it is safer to keep two names apart than to merge them.
    return name.translate(_FOLDS.get(casemapping) or _FOLDS["ascii"])


def stamp(line: IrcLine) -> float | None:
    """When the server says that a line was sent."""
    try:
        return datetime.fromisoformat(line.tags["time"]).timestamp()
    except (KeyError, ValueError):
        return None


class Server:
    def __init__(self, nick: str) -> None:
        self.nick = nick
        self.userhost = ""
        self.account: str | None = None
        self.welcomed_at = 0.0
        self.bouncer = False
        self.accounts_are_nicks = False
        """As on OFTC, where WHOIS says only whether someone has identified for their nick."""
        self._lenient = False
        self.caps: set[str] = set()
        self.features: dict[str, str] = {}
        self.casemapping = "rfc1459"
        self.ranks = {"@": "o", "+": "v"}
        """The mode behind each sign before a nick, highest first."""
        self._moderating = "o"

    def learn(self, line: IrcLine) -> None:
        """Take in a 004 or 005 line."""
        if line.command == "004":
            version = "".join(line.params[2:3]).lower()
            self.accounts_are_nicks = "oftc" in version
            # These servers take two lines a second or more, and only slow a faster client.
            self._lenient = "oftc" in version or version.startswith("ngircd")
            return
        for token in line.params[1:-1]:
            name, _, value = token.partition("=")
            self.features[name] = value
        self.casemapping = self.features.get("CASEMAPPING", self.casemapping).lower()
        if "PREFIX" in self.features:
            modes, _, signs = self.features["PREFIX"].lstrip("(").partition(")")
            self.ranks = dict(zip(signs, modes, strict=False))
            self._moderating = "".join(self.ranks.values()).partition("o")[0] + "o"

    def fold(self, name: str) -> str:
        return fold(name, self.casemapping)

    def is_me(self, nick: str) -> bool:
        return len(nick) == len(self.nick) and self.fold(nick) == self.fold(self.nick)

    def shorten(self, nick: str) -> str:
        limit = self.features.get("NICKLEN", "")
        return nick[: int(limit) if limit.isdecimal() else None]

    @property
    def has_accounts(self) -> bool:
        return (
            self.accounts_are_nicks
            or "WHOX" in self.features
            or not self.caps.isdisjoint(("account-tag", "account-notify", "extended-join"))
        )

    @property
    def follows_members(self) -> bool:
        """Whether someone in our channels is who they were until the server says otherwise."""
        return "account-notify" in self.caps or self.accounts_are_nicks or not self.has_accounts

    @property
    def echoes(self) -> bool:
        """Whether an echo proves that a line arrived. A bouncer may make one up."""
        return "echo-message" in self.caps and not self.bouncer

    def is_cut_off(self, line: IrcLine) -> bool:
        """Whether ZNC or soju is saying that it has lost the network."""
        if not self.bouncer:
            return False
        if line.nick == "*status":
            return bool(_ZNC_CUT_OFF.match(line.text))
        if line.userhost == "BouncerServ@BouncerServ":
            return line.text.startswith("disconnected from ")
        return line.command in ("400", "421") and line.text.startswith("Disconnected from upstream")

    def carries(self, tag: str) -> bool:
        """Whether a client's tag, named without its plus, reaches other clients."""
        denied = self.features.get("CLIENTTAGDENY", "").split(",")
        allowed = f"-{tag}" in denied if "*" in denied else tag not in denied
        return allowed and "message-tags" in self.caps

    @property
    def counts_probes(self) -> bool:
        return self.bouncer or not self._lenient

    def cost(self, line: str) -> int:
        """How many lines of the pace a command uses up."""
        command = line.partition(" ")[0]
        # soju wants a PONG for every line that it passes on, and keeps those to itself.
        if self.bouncer and command == "PONG":
            return 0
        if self._lenient and command in ("PING", "WHOIS"):
            return int(command == "WHOIS")
        return _COSTS.get(command, 1)

    def moderates(self, modes: set[str]) -> bool:
        """Whether these modes make a channel operator, or better."""
        return not modes.isdisjoint(self._moderating)

    def space(self, target: str) -> int:
        """How many bytes of text reach `target` whole, once the server has put our name first."""
        frame = f":{self.nick}!{self.userhost} PRIVMSG {target} :"
        return 510 - len(frame.encode()) - (0 if self.userhost else _LONGEST_USERHOST)

    def mode_changes(self, flags: str, arguments: list[str]) -> Iterator[tuple[bool, str, str]]:
        """Each change in a channel's MODE line: whether it adds, the mode, and its argument."""
        kinds = self.features.get("CHANMODES", "beI,k,l").split(",")
        always = "".join([*kinds[:2], *self.ranks.values()])
        when_set = "".join(kinds[2:3])
        remaining = iter(arguments)
        adds = True
        for flag in flags:
            if flag in "+-":
                adds = flag == "+"
            else:
                takes_one = flag in always or (adds and flag in when_set)
                yield adds, flag, next(remaining, "") if takes_one else ""
