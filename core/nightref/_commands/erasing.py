"""Deleting a campaign for good, and forgetting a person."""

from nightref._base.errors import Refusal
from nightref._campaign import erasing
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._game.speech import Code
from nightref._parsing.words import fold, listed, pick, quote, shorten

_NO_GM = "Without a GM, only a moderator or an operator can take its seat."

core = core_on("start")


@core.command
def campaign_delete(c: CommandContext, *name: str, confirm: bool = False) -> None:
    """As its GM, delete one of this room's campaigns for good.

    Example: !campaign delete "The Lodge" confirm
    """
    room = c.room
    ids = {name: id for id, name in c.store.rooms.shelf(room.id).items()}
    typed = " ".join(name)
    campaign = c.open(ids[pick(typed, ids, "campaign")]) if typed else c.campaign
    seat = campaign.roster.of_person(c.origin.person.id)
    if not (seat and seat.is_gm):
        raise Refusal(f"Only a GM of {campaign.name} can delete it.")
    if not confirm or fold(typed) != fold(campaign.name):
        raise Refusal(
            f"That deletes {campaign.name} and its log for good, with no undo. To keep a copy, see"
            f" !export. If you are sure: !campaign delete {quote(campaign.name)} confirm"
        )
    c.effects.left_rooms += c.store.rooms.playing(campaign.id)
    campaign.delete()
    c.turn_to(None)
    c.effects.erased = True
    c.voice.say(f"{campaign.name} is deleted for good.")


@core.command
def forget(c: CommandContext) -> None:
    """Explain how to have me forget you."""
    c.voice.answer_here(
        "I can forget your accounts, seats, posts, notes, reminders, macros, whispers and"
        " pictures, at every table. Your characters and rolls stay in the story, as"
        " someone's. There is no undo. To do it:",
        Code("!forget me"),
    )
    if alone := _run_alone(c):
        c.voice.confide(f"You are the only GM of {alone}. {_NO_GM} To hand it on first:")
        c.voice.confide(Code("!gm add NAME"))


@core.command
def forget_me(c: CommandContext) -> None:
    """Have me forget you, at every table. There is no undo."""
    c.require_chat()
    person, alone = c.origin.person.id, _run_alone(c)
    for id in c.store.campaigns.of_person(person):
        erasing.forget(c.open(id), person, c.now)
    c.effects.forgotten = c.store.people.accounts(person)
    for account in c.effects.forgotten:
        c.store.erasures.record("account", account.network, account.key)
    c.store.people.delete(person)
    c.services.scenarios.release(person)
    c.turn_to(None)
    c.effects.erased = True
    c.voice.answer_here(
        "You are forgotten, even if I am restored from a backup. Backup files, exports and the"
        " chat's own history keep what they have."
    )
    if alone:
        c.voice.confide(f"You were the only GM of {alone}. {_NO_GM}")


def _run_alone(c: CommandContext) -> str:
    """The names of the campaigns whose only GM is the sender."""
    person, names = c.origin.person.id, []
    for id in c.store.campaigns.of_person(person):
        campaign = c.services.campaign(id)
        if campaign and campaign.roster.gms() == [campaign.roster.of_person(person)]:
            names.append(campaign.name)
    return shorten(listed(names), 300)
