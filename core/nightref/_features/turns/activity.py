"""Noting that people are playing, which answers an ask and puts off the nudges."""

from datetime import timedelta

from nightref._base.expectations import Moment
from nightref._base.model import Model
from nightref._campaign.players import Player
from nightref._features.turns.asks import ANSWERS, asked, note_post
from nightref._features.turns.order import whose_turn
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.events import Rolled, Said, To
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.hooks import wants_post
from nightref._state.parts import Parts
from nightref._state.records import ROOM, character_part

_PRECISION = 1 / 1000
"""To save writes, a stored time may be out of date by this share of its wait."""


class Activity(Model):
    turn_played_at: Moment = 0
    """When a player last posted or rolled in their own turn."""
    silent_since: Moment | None = None
    """When the table was last heard, if `idle_after` is set. None once the GMs have been told."""


feature = Feature("activity")
ACTIVITY = feature.lasting(Activity, secret=False)


@feature.on(wants_post)
def is_awaited(parts: Parts, player: Player) -> bool:
    if parts.read(ROOM).idle_after or whose_turn(parts) or asked(parts):
        return True
    return player.is_gm and parts.read(ANSWERS).gms_move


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
    parts = g.campaign.parts
    room = parts.read(ROOM)
    if room.idle_after and _is_stale(g, parts.read(ACTIVITY).silent_since, room.idle_after):
        parts.edit(ACTIVITY).silent_since = g.time
    if actor and room.nudge_after and (turn := whose_turn(parts)):
        number = parts.read(character_part(turn)).player
        stale = _is_stale(g, parts.read(ACTIVITY).turn_played_at, room.nudge_after)
        if stale and number is not None and g.roster[number] == actor:
            parts.edit(ACTIVITY).turn_played_at = g.time


def _is_stale(g: Game, noted: float | None, wait: timedelta) -> bool:
    return noted is None or g.time - noted > min(wait.total_seconds() * _PRECISION, 30)
