"""The lines that have been written, until it is certain what became of each.

IRC numbers nothing, and a refusal names only the target. So each target has at most one line here,
which also keeps a refused line from being overtaken. There are two proofs that a line arrived:

- Its echo, where the server itself sends them.
- Elsewhere, the answer to a later probe with no refusal before it, since a server handles a
  connection's commands in order. The probe is a PING. A bouncer answers that by itself, and echoes
  by itself too, so behind one it is a USERHOST, which only the network can answer.

Where there are echoes, a line that has none when a probe is answered was refused.
"""

import time
from dataclasses import dataclass, field

from nightref_irc._delivery import Destination
from nightref_irc._line import IrcLine
from nightref_irc._refusals import ServerRefusal, read_refusal
from nightref_irc._server import Server

_PROBE_GAP = 1.0
_LONGEST_WAIT_FOR_LULL = 10.0
_UNECHOED = ServerRefusal("the server dropped the line without a word")


@dataclass(slots=True)
class Sent:
    address: Destination
    target: str
    text: str
    serial: int
    at: float
    refusal: ServerRefusal | None = None
    probed: bool = False
    behind: list[Destination] = field(default_factory=list)
    """Other destinations that have a line for the same nick, which has just changed hands."""


class Unconfirmed:
    """One connection's unconfirmed lines."""

    def __init__(self, server: Server, echo_seconds: float) -> None:
        self._server = server
        self._echo_seconds = echo_seconds
        self._lines: dict[str, Sent] = {}
        self._serial = 0
        self._wanted = 0
        self._before_card = 0
        self._covered = 0
        """The latest probe covers the lines up to this serial."""
        self._probed_at = float("-inf")
        self._probing = False

    def add(self, address: Destination, target: str, text: str) -> Sent:
        self._serial += 1
        sent = self._lines[target] = Sent(address, target, text, self._serial, time.monotonic())
        return sent

    def to(self, target: str) -> Sent | None:
        return self._lines.get(target)

    def hurry(self, sent: Sent, *, for_card: bool = False) -> None:
        """Something waits to learn what became of this line."""
        if sent.refusal or not self._server.echoes:
            self._wanted = max(self._wanted, sent.serial)
            if for_card:
                self._before_card = max(self._before_card, sent.serial)

    @property
    def holds_up_a_card(self) -> bool:
        return self._before_card > self._covered and not self._probing

    def probe_in(self, lull_in: float) -> float | None:
        """The seconds until a probe is due. An unhurried probe waits for a lull."""
        if self._probing or not self._lines:
            return None
        if self._wanted > self._covered:
            return 0
        oldest, now = next(iter(self._lines.values())).at, time.monotonic()
        if self._server.echoes:
            due = oldest + self._echo_seconds
        else:
            lull = min(now + lull_in, oldest + _LONGEST_WAIT_FOR_LULL)
            due = max(self._probed_at + _PROBE_GAP, lull)
        return max(0, due - now)

    def probe(self) -> str | None:
        """The command to send now, unless the last is still unanswered."""
        if self._probing:
            return None
        self._probing, self._probed_at, self._covered = True, time.monotonic(), self._serial
        return f"USERHOST {self._server.nick}" if self._server.bouncer else f"PING :{self._serial}"

    @property
    def unanswered_for(self) -> float:
        return time.monotonic() - self._probed_at if self._probing else 0

    def take_in(self, line: IrcLine) -> list[Sent]:
        """Read an echo, an answer or a refusal, and give up the lines that it settles."""
        server = self._server
        if line.command == "PRIVMSG":
            target = server.fold(line.params[0])
            if server.echoes and (sent := self._lines.pop(target, None)):
                sent.refusal = None
                return [sent]
        elif line.command in ("PONG", "302"):
            if self._probing and self._answers_probe(line):
                return self._settle()
        elif self._lines and (found := read_refusal(line, server, self._lines)):
            refusal, targets = found
            for sent in map(self._lines.__getitem__, targets):
                sent.refusal = sent.refusal or refusal
                self.hurry(sent)
        return []

    def _answers_probe(self, line: IrcLine) -> bool:
        if self._server.bouncer:
            return line.command == "302"
        return line.command == "PONG" and line.text == str(self._covered)

    def _settle(self) -> list[Sent]:
        self._probing = False
        settled = []
        for sent in [sent for sent in self._lines.values() if sent.serial <= self._covered]:
            del self._lines[sent.target]
            if self._server.echoes and not sent.refusal:
                if sent.address.account and not sent.probed:
                    # Solanum's echo comes from the recipient's server, so a PONG can overtake it.
                    sent.probed, sent.at = True, time.monotonic()
                    self._lines[sent.target] = sent
                    continue
                sent.refusal = _UNECHOED
            settled.append(sent)
        return settled
