"""Noting that people are playing, which answers an ask and puts off the nudges."""

from nightref._campaign.players import Player
from nightref._features.turns.asks import asked, note_post
from nightref._features.turns.order import whose_turn
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.events import Rolled, Said, To
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.hooks import wants_post
from nightref._state.arrangements import ARRANGEMENTS
from nightref._state.parts import Parts
from nightref._state.records import ROOM, character_part

_PRECISION = 1 / 1000
"""A time is stored anew only when it is this share of its wait out of date."""

feature = Feature("activity")


@feature.on(wants_post)
def is_awaited(parts: Parts, player: Player) -> bool:
    if parts.read(ROOM).idle_after or whose_turn(parts) or asked(parts):
        return True
    return player.is_gm and parts.read(ARRANGEMENTS).gms_move


@feature.on(hooks.posted)
def posted(g: Game, player: Player, character: AnyCharacter | None) -> None:
    if not g.arrangements.paused:
        note_post(g, player, character)
        note_activity(g, player)


@feature.after(Said)
def heard(g: Game) -> None:
    if g.source and g.at_table and not g.typed.anonymous and g.voice.has_said(To.TABLE):
        rolled = Rolled in map(type, g.voice.events)
        note_activity(g, g.sender.player if rolled else None)


def note_activity(g: Game, actor: Player | None) -> None:
    """The table has heard from someone. `actor` is who it was, if they posted or rolled."""
    parts, arranged = g.campaign.parts, g.arrangements
    room = parts.read(ROOM)
    if room.idle_after and _is_stale(g, arranged.silent_since, room.idle_after.total_seconds()):
        g.arrange().silent_since = g.time
    if actor and room.nudge_after and (turn := whose_turn(parts)):
        number = parts.read(character_part(turn)).player
        stale = _is_stale(g, arranged.turn_played_at, room.nudge_after.total_seconds())
        if stale and number is not None and g.roster[number] == actor:
            g.arrange().turn_played_at = g.time


def _is_stale(g: Game, noted: float | None, wait: float) -> bool:
    return noted is None or g.time - noted > min(wait * _PRECISION, 30)
