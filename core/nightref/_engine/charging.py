"""Counting what a command has added to the store against its sender's quota."""

from math import inf

from nightref._campaign.quota import RESERVE, TIMERS
from nightref._commands.context import CommandContext
from nightref._game.events import Rolled

_WINDING_DOWN = {"pause", "resume", "campaign end", "gm add", "gm remove", "story off", "story me"}


def charge(c: CommandContext) -> None:
    meter, campaign, g = c.store.database.meter, c.at_table, c.game
    # An X-card, a line or a veil is never refused, and is counted against no name.
    if campaign is None or not (meter.added or meter.pictures) or g.voice.anonymous:
        return
    if c.source is None:
        payer = c.on_behalf_of.id if c.on_behalf_of else TIMERS
        c.store.tallies.add(campaign.id, payer, "play", meter.added)
        return
    quota, person, command = c.services.quota, c.source.person.id, g.typed.command
    if meter.pictures:
        quota.require(person, meter.added)
    reserve: float = 0
    if meter.shrank or c.effects.erased:
        reserve = inf
    elif (command and command.name in _WINDING_DOWN) or Rolled in map(type, g.voice.events):
        reserve = RESERVE
    quota.charge(person, campaign.id, g.sender.player.id, "play", meter.added, reserve)
