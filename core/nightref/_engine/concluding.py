# mypy: disable-error-code="empty-body"
"""The end of a command that went well: its state, its entry in the log, and the way back."""

from typing import Any

from nightref._base.errors import Refusal
from nightref._campaign.campaign import Campaign
from nightref._campaign.players import Player
from nightref._engine.journaling import is_worth_an_entry, write_entry
from nightref._game.emphasis import dim_all_but_last, keep_net_change, runs_of_steps
from nightref._game.events import Edited, Said, Seated, To
from nightref._game.game import Game
from nightref._game.speech import Code
from nightref._parsing.words import quote, shorten
from nightref._rules.hooks import BotHook
from nightref._state.patch import Patch
from nightref._state.records import ROOM

MAX_STATE_BYTES = 1024 * 1024
"""For a player's command. A GM has half as much again."""


class UnheardGuess(Refusal):
    """The runner tries the command again, with no guess allowed."""


@BotHook
def left_no_entry(g: Game) -> None:
    """A command has ended well, with nothing for the log."""


def conclude(g: Game) -> None:
    campaign, events = g.at_table, g.voice.events
    if campaign:
        if g.cast.guessed:
            _check_guess(g)
        if g.sender.private and g.sender.is_gm:
            _check_introductions(g)
        if campaign.roster.newcomers:
            events.append(Seated(To.TABLE))
        g.finish()
        if campaign.parts.is_edited or g.counts_as_change:
            events.append(Edited(To.GMS))
    kinds = set(map(type, events))
    for kind, follow in g.services.catalog.followers:
        if kind in kinds:
            follow(g)
    if campaign is None:
        return
    if g.typed.belongs_in_private and g.sender.is_gm and g.origin.overheard:
        _tip(g)
    if not (campaign.parts.is_edited or g.counts_as_change or g.beyond_undo or g.has_read_state):
        _write(g, campaign, None)
        return
    changes = campaign.parts.changes()
    back = changes.back if changes.back or g.counts_as_change else None
    if back is not None and g.source and g.arrangements.paused:
        raise Refusal("The game is paused. Nothing changes until a GM says !resume")
    limit = MAX_STATE_BYTES if g.source and not g.sender.is_gm else MAX_STATE_BYTES * 3 // 2
    if changes.back and changes.growth > 0 and campaign.parts.size > limit:
        raise Refusal(f"The game's state is at its limit of {limit / 2**20:g} MB.")
    runs = runs_of_steps(g.voice.events)
    for run in runs:
        dim_all_but_last(run)
    _write(g, campaign, back)
    # Only now, since the log keeps every step.
    if runs and g.state.read(ROOM).answers == "brief":
        for run in runs:
            keep_net_change(run)
    campaign.save(g.now, changes, reschedule=g.beyond_undo)


def holds_secret(g: Game) -> bool:
    """Whether what was typed must not be repeated in a room."""
    return g.typed.secret or any(g.cast.is_untold(character.id) for character in g.cast.untold)


def stays_secret(g: Game) -> bool:
    """Whether the story must keep none of its post. A secret that was just shown is none."""
    told = g.voice.announced and not g.typed.belongs_in_private
    hidden_name = any(g.cast.is_untold(character.id) for character in g.cast.untold)
    return g.voice.anonymous or hidden_name or (g.typed.secret and not told)


def keep_from_players(g: Game, reason: str) -> None:
    """Refuse a command that has said anything to a player. An urgent one always passes."""
    command = g.typed.command
    audiences = {event.audience for event in g.voice.events if isinstance(event, Said)}
    players = [each for each in audiences if isinstance(each, Player) and each != g.sender.player]
    if (To.TABLE in audiences or players) and not (command and command.urgent):
        raise Refusal(
            f'I did not run "!{shorten(g.typed.text.partition(chr(10))[0].strip())}": players would'
            f" hear it, and {reason}. To run it now, send it by itself. To keep it for later, put"
            " it in a !scene note"
        )


def _check_introductions(g: Game) -> None:
    """A GM who types in private does not expect the table to learn a hidden name by the way."""
    if character := g.cast.named_in_passing():
        raise Refusal(
            f"That would tell the table of {character}, who is still a secret. Say it in the"
            f" room, or first !reveal {quote(character.name)} name"
        )


def _check_guess(g: Game) -> None:
    """A player's right guess at a hidden name counts only if the table hears of it."""
    if not g.voice.announced:
        raise UnheardGuess
    g.cast.tell_named()


def _write(g: Game, campaign: Campaign, back: Patch | None) -> None:
    """`back` is None if the command changed nothing."""
    entry = None
    if is_worth_an_entry(g, changed=back is not None):
        entry = write_entry(campaign, g, replaying=g.beyond_undo)
    elif g.typed.command:
        g.services.catalog.call(left_no_entry, g)
    # Like a timer, a hook that follows talk in silence is no step for a GM to undo.
    if back and (g.source is None or not (g.typed.command or g.voice.has_said())):
        campaign.history.record_firing(back, entry)
    elif back is not None and entry and not g.beyond_undo:
        campaign.history.record_command(back, entry, _about(g))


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
