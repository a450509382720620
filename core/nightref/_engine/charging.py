"""Counting what a command has added to the store against its sender's quota."""

from math import inf

from nightref._campaign.quota import RESERVE, TIMERS
from nightref._game.events import Rolled
from nightref._game.game import Game


def charge(g: Game) -> None:
    meter, campaign = g.store.database.meter, g.at_table
    # An X-card, a line or a veil is never refused, and is counted against no name.
    if campaign is None or not (meter.added or meter.pictures) or g.typed.anonymous:
        return
    if g.source is None:
        payer = g.effects.on_behalf_of.id if g.effects.on_behalf_of else TIMERS
        g.store.tallies.add(campaign.id, payer, "play", meter.added)
        return
    quota, person, command = g.services.quota, g.source.person.id, g.typed.command
    if meter.pictures:
        quota.require(person, meter.added)
    reserve: float = 0
    if meter.shrank or g.effects.erased:
        reserve = inf
    elif (command and command.winds_down) or Rolled in map(type, g.voice.events):
        reserve = RESERVE
    quota.charge(person, campaign.id, g.sender.player.id, "play", meter.added, reserve)
