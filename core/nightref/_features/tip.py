"""Telling a GM, once, that secrets are best typed in private."""

from nightref._base.model import Model
from nightref._campaign.campaign import Campaign
from nightref._game import hooks
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.secrecy import secret_overheard
from nightref._game.speech import Code
from nightref._rules.declarations import Command


class Tipped(Model):
    gms: list[int] = []


feature = Feature("tip")
TIPPED = feature.lasting(Tipped, secret=False)


@feature.on(secret_overheard)
def tip(g: Game, command: Command) -> None:
    if g.sender.player.id not in g.lasting.read(TIPPED).gms:
        g.lasting.edit(TIPPED).gms.append(g.sender.player.id)
        g.voice.confide(
            "Tip: I never repeat a secret, but the room saw you type that one."
            " Send {command} to me in private instead.",
            command=Code(f"!{command.name}"),
        )


@feature.on(hooks.forget)
def forget(campaign: Campaign, numbers: set[int]) -> None:
    tipped = campaign.parts.edit(TIPPED)
    tipped.gms = [number for number in tipped.gms if number not in numbers]
