"""All that a table waits for from its players: checks, posts and turns."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from nightref._features.checks.calls import call_part, called
from nightref._features.turns.activity import ACTIVITY
from nightref._features.turns.asks import ask_part, asked
from nightref._features.turns.order import ORDER, whose_turn
from nightref._state.parts import Parts
from nightref._state.records import character_part

Kind = Literal["call", "ask", "turn"]


class Wait(NamedTuple):
    kind: Kind
    character: int
    since: float
    """On the game's clock."""
    about: str = ""
    """The check's title, or the start of the GM's words."""

    @property
    def key(self) -> str:
        """The key of this wait's `Nudge`. It is stored, so its form must not change."""
        return str(self.character) if self.kind == "call" else f"{self.kind}/{self.character}"


def waits(state: Parts) -> Iterator[Wait]:
    """A turn counts only while nothing in particular is wanted of its character."""
    rolling, posting, turn = called(state), asked(state), whose_turn(state)
    for id in rolling:
        call = state.read(call_part(id))
        yield Wait("call", id, call.at, call.title)
    for id in posting:
        ask = state.read(ask_part(id))
        yield Wait("ask", id, ask.at, ask.gist)
    if turn and turn not in (*rolling, *posting) and not state.read(character_part(turn)).secret:
        since = state.read(ORDER).since
        yield Wait("turn", turn, max(since, state.read(ACTIVITY).turn_played_at))
