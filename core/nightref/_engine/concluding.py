"""The end of a command that went well: its state, its entry in the log, and the way back."""

from typing import Any

from nightref._base.errors import Refusal
from nightref._campaign.campaign import Campaign
from nightref._campaign.journaling import is_worth_an_entry, write_entry
from nightref._commands.consent import tell_of_recording
from nightref._commands.context import CommandContext
from nightref._commands.rolling import count_faces
from nightref._features import preparation
from nightref._features.activity import note_activity
from nightref._features.outcomes import note_outcome
from nightref._game.emphasis import dim_all_but_last, keep_net_change, runs_of_steps
from nightref._game.events import Rolled, Said, To
from nightref._game.game import Game
from nightref._game.players import Player
from nightref._game.speech import Code
from nightref._parsing.words import quote, shorten
from nightref._state.patch import Patch
from nightref._state.records import ROOM

MAX_STATE_BYTES = 1024 * 1024
"""For a player's command. A GM has half as much again."""


def conclude(c: CommandContext) -> None:
    g, campaign = c.game, c.at_table
    if c.source:
        count_faces(c)
    if campaign is None:
        return
    _check_guesses(g)
    _check_introductions(g)
    if campaign.roster.newcomers:
        tell_of_recording(c)
    g.finish(replaying=c.replaying)
    heard = c.source is not None and g.voice.has_said(To.TABLE)
    if not (campaign.is_open or (heard and campaign.minds_silence())):
        _write(c, campaign, None)
        return
    if not c.replaying:
        note_outcome(g)
    if g.typed.belongs_in_private and g.sender.is_gm and c.origin.overheard:
        _tip(g)
    if heard and not g.voice.anonymous:
        rolled = any(isinstance(event, Rolled) for event in g.voice.events)
        note_activity(g, g.sender.player if rolled else None)
    if g.sender.is_gm and not c.replaying and g.has_read_state:
        preparation.follow(g)
    changes = campaign.parts.changes()
    back = changes.back if changes.back or g.counts_as_change else None
    if back is not None and c.source and g.arrangements.paused:
        raise Refusal("The game is paused. Nothing changes until a GM says !resume")
    limit = MAX_STATE_BYTES if c.source and not g.sender.is_gm else MAX_STATE_BYTES * 3 // 2
    if changes.back and changes.growth > 0 and campaign.parts.size > limit:
        raise Refusal(f"The game's state is at its limit of {limit / 2**20:g} MB.")
    runs = runs_of_steps(g.voice.events)
    for run in runs:
        dim_all_but_last(run)
    _write(c, campaign, back)
    # Only now, since the log keeps every step.
    if runs and g.state.read(ROOM).answers == "brief":
        for run in runs:
            keep_net_change(run)
    campaign.save(c.now, changes, reschedule=c.replaying)


def holds_secret(g: Game) -> bool:
    """Whether what was typed must not be repeated in a room."""
    return g.typed.secret or any(g.cast.is_untold(character.id) for character in g.cast.untold)


def stays_secret(g: Game) -> bool:
    """Whether the story must keep none of its post. A secret that was just shown is none."""
    told = g.voice.announced and not g.typed.belongs_in_private
    hidden_name = any(g.cast.is_untold(character.id) for character in g.cast.untold)
    return g.voice.anonymous or hidden_name or (g.typed.secret and not told)


def keep_from_players(g: Game, reason: str) -> None:
    """Refuse a command that has said anything to a player. An X-card always passes."""
    command = g.typed.command
    audiences = {event.audience for event in g.voice.events if isinstance(event, Said)}
    players = [each for each in audiences if isinstance(each, Player) and each != g.sender.player]
    if (To.TABLE in audiences or players) and not (command and command.name == "x"):
        raise Refusal(
            f'I did not run "!{shorten(g.typed.text.partition(chr(10))[0].strip())}": players would'
            f" hear it, and {reason}. To run it now, send it by itself. To keep it for later, put"
            " it in a !scene note"
        )


def _check_introductions(g: Game) -> None:
    """A GM who types in private does not expect the table to learn a hidden name by the way."""
    if g.sender.private and g.sender.is_gm and (character := g.cast.named_in_passing()):
        raise Refusal(
            f"That would tell the table of {character}, who is still a secret. Say it in the"
            f" room, or first !reveal {quote(character.name)} name"
        )


def _check_guesses(g: Game) -> None:
    """A player's right guess at a hidden name counts only if the table hears of it."""
    if g.cast.guessed:
        if not g.voice.announced:
            raise Refusal("The runner tries this again, with no guess allowed.")
        g.cast.tell_named()


def _write(c: CommandContext, campaign: Campaign, back: Patch | None) -> None:
    """`back` is None if the command changed nothing."""
    g, entry = c.game, None
    if is_worth_an_entry(g, changed=back is not None):
        entry = write_entry(campaign, g, replaying=c.replaying)
    elif g.typed.command:
        _set_bookmark(c, campaign)
    # Like a timer, a hook that follows talk in silence is no step for a GM to undo.
    if back and (c.source is None or not (g.typed.command or g.voice.has_said())):
        campaign.history.record_firing(back, entry)
    elif back is not None and entry and not c.replaying:
        campaign.history.record_command(back, entry, _about(g))


def _set_bookmark(c: CommandContext, campaign: Campaign) -> None:
    """`!catchup` goes back to someone's last command in a room, even one that left no entry."""
    if c.source is None or c.source.private or c.effects.keeps_bookmark or c.voice.anonymous:
        return
    if player := campaign.roster.of_person(c.source.person.id):
        c.store.posts.set_bookmark(campaign.id, player.id, c.store.journal.end(campaign.id))


def _about(g: Game) -> dict[str, Any]:
    """How `!undo` will name this change."""
    actor, typed = g.cast.actor, g.typed
    about = {"player": g.sender.player.id, "character": actor and actor.id}
    name = typed.command.name if typed.command else ""
    words = name if typed.names_people else shorten(typed.text.replace("\n", " "), 60)
    if not (holds_secret(g) or g.sender.private):
        return about | {"open": words}
    heard = g.voice.has_said(To.TABLE)
    return about | {"open": name if heard else None, "secret": words if g.sender.is_gm else None}


def _tip(g: Game) -> None:
    if g.typed.command and g.sender.player.id not in g.arrangements.tipped:
        g.arrange().tipped.append(g.sender.player.id)
        g.voice.confide(
            "Tip: I never repeat a secret, but the room saw you type that one. Send",
            Code(f"!{g.typed.command.name}"),
            "to me in private instead.",
        )
