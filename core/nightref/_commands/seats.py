"""Who is a GM. Seats are never undone."""

from nightref._base.errors import Refusal
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._game.players import Player
from nightref._game.speech import joined
from nightref._parsing.signature import Words
from nightref._parsing.words import matches

core = core_on("gm")


@core.command
def gm(c: CommandContext) -> None:
    """Say who the GMs are."""
    c.voice.reply("GM:", joined(c.campaign.roster.gms()) or "nobody", ".")


@core.command(gm=True)
def gm_add(c: CommandContext, player: Player) -> None:
    """Make someone a GM too. They will see every secret. Example: !gm add bram"""
    _seat(c, player)
    c.voice.say(player, "is now a GM.")


@core.command(gm=True)
def gm_remove(c: CommandContext, name: Words) -> None:
    """Take a GM's seat away. Example: !gm remove bram"""
    gms, name = c.campaign.roster.gms(), c.game.address_of(name)
    named = [gm for gm in gms if gm.name in matches(name, [gm.name for gm in gms])]
    player = named[0] if len(named) == 1 else c.find_player(name)
    if not player.is_gm:
        raise Refusal(f"{player} is not a GM.")
    if len(gms) == 1:
        raise Refusal("A campaign needs a GM. First seat another with !gm add NAME")
    c.campaign.roster.update(player, gm=0)
    c.store.pages.revoke(c.campaign.id, player.id)
    c.voice.mark("seat")
    c.voice.say(player, "is no longer a GM.")


@core.command
def gm_take(c: CommandContext) -> None:
    """As a moderator of the campaign's first room, or an operator, take a GM's seat."""
    if not (c.oversees(c.campaign) or c.sender.is_gm):
        raise Refusal(
            "Only a moderator of the room where the campaign began, or an operator, can take a"
            " GM's seat."
        )
    _seat(c, c.sender.player)
    c.voice.say(c.sender.player, "takes a GM's seat.")


def _seat(c: CommandContext, player: Player) -> None:
    if player.is_gm:
        raise Refusal(f"{player} is a GM already.")
    c.campaign.roster.update(player, gm=1, seated=1)
    # A link that was made for a player must not come to open the secrets.
    c.store.pages.revoke(c.campaign.id, player.id)
    c.voice.mark("seat")
