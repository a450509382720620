"""Firing a campaign's earliest timer. Each fires as a command of its own."""

import inspect
from functools import partial

from nightref._base.errors import Refusal
from nightref._campaign.timers import Timer
from nightref._commands import night, nudges, reminders
from nightref._commands.clock_jumps import return_to_the_present
from nightref._commands.context import CommandContext
from nightref._commands.services import Services
from nightref._game.events import To
from nightref._game.speech import Code
from nightref._parsing.words import sentence
from nightref._state.records import TIMERS

_LIGHT_SECONDS = 0.05


def due_campaigns(services: Services, now: float) -> list[int]:
    """In the order of their timers, but with those whose timers have taken long lately last."""
    due, load = services.store.campaigns.due_by(now + 0.001), services.timer_load
    return sorted(due, key=lambda id: max(load.of(id, now).seconds, _LIGHT_SECONDS))


def fire_timer(c: CommandContext) -> None:
    timer = None if return_to_the_present(c) else _earliest(c)
    if timer is None:
        return
    c.game.arrange().fired_at = c.now
    c.repeating = timer.repeats
    match timer.kind:
        case "reminder":
            reminders.fire(c, int(timer.key), timer.due)
        case "night":
            night.fire(c, timer.due)
        case "nudge":
            nudges.fire(c)
        case "silence":
            nudges.report_silence(c)
        case "game":
            _fire_games(c, timer)


def drop_timer(c: CommandContext, failure: Exception) -> None:
    """For a game's timer that refused or failed, so that it is not tried for ever."""
    if timer := _earliest(c):
        if timer.kind != "game":
            raise RuntimeError("One of the core's own timers failed.")
        del c.game.state.edit(TIMERS).due[timer.key]
        if isinstance(failure, Refusal):
            name = timer.key.partition("/")[2].replace(":", " ").strip()
            c.voice.tell_gms(
                f'In {c.title}, the timer "{name}" changed nothing, and will not come'
                f" round again until the game sets it anew. {sentence(str(failure))}"
            )


def stop_timers(c: CommandContext) -> None:
    if c.game.arrangements.timers_stopped:
        raise Refusal("Those that are left cannot be stopped, so they must wait.")
    c.game.arrange().timers_stopped = True
    c.voice.tell_gms(
        f"In {c.title}, the game's timers and repeating reminders take more than one"
        " table's share of my time, so I have stopped them. Make them fewer or simpler,"
        " then say",
        Code("!resume"),
    )


def rests(c: CommandContext, timer: Timer) -> bool:
    """A repeating post waits for as long as nobody that it is for can be reached."""
    if not timer.repeats:
        return False
    reminder = c.game.arrangements.reminders[int(timer.key)] if timer.kind == "reminder" else None
    if reminder and reminder.kind == "private":
        person = c.campaign.roster.row(reminder.player).person
        accounts = [] if person is None else c.store.people.accounts(person)[:1]
        return any(c.services.is_stuck(account.network, None, account.key) for account in accounts)
    rooms = c.store.rooms.playing(c.campaign.id)
    return bool(rooms) and all(c.services.is_stuck(room.network, room.key, None) for room in rooms)


def reschedule(c: CommandContext) -> None:
    c.campaign.schedule(c.now, partial(_is_due_and_rests, c))


def _is_due_and_rests(c: CommandContext, timer: Timer) -> bool:
    return timer.due <= c.now + 0.002 and rests(c, timer)


def _earliest(c: CommandContext) -> Timer | None:
    due = [t for t in c.campaign.timers() if t.due <= c.now + 0.002 and t.kind != "orphan"]
    due.sort(key=lambda timer: timer.due)
    return next((timer for timer in due if not rests(c, timer)), None)


def _fire_games(c: CommandContext, timer: Timer) -> None:
    c.services.quota.require_for_timers(c.campaign.id)
    g = c.game
    del g.state.edit(TIMERS).due[timer.key]
    owner_key, _, rest = timer.key.partition("/")
    name, _, key = rest.partition(":")
    owner = c.campaign.rulebook.members[owner_key]
    if handler := owner.timers.get(name):
        takes_key = len(inspect.signature(handler).parameters) > 1
        handler(g.receiver(owner), *[key] * takes_key)
    c.repeating = timer.key in g.state.read(TIMERS).due
    if g.voice.has_said(To.TABLE):
        g.voice.say(reminders.lateness(c, timer.due))
