"""Firing a campaign's earliest timer. Each fires as a command of its own."""

import inspect
from functools import partial

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._campaign.timers import Timer
from nightref._engine.clock_jumps import return_to_the_present
from nightref._game.events import To
from nightref._game.game import Game
from nightref._game.services import Services
from nightref._game.speech import Code
from nightref._parsing.schedules import format_time
from nightref._parsing.words import sentence
from nightref._state.records import TIMERS

_LIGHT_SECONDS = 0.05
_LATE_SECONDS = 60


def due_campaigns(services: Services, now: float) -> list[int]:
    """The campaigns in the order of their timers. Any whose timers were slow lately come last."""
    due, load = services.store.campaigns.due_by(now + 0.001), services.timer_load
    return sorted(due, key=lambda id: max(load.of(id, now).seconds, _LIGHT_SECONDS))


def fire_timer(g: Game) -> None:
    if not return_to_the_present(g) and (timer := _earliest(g)):
        g.arrange().fired_at = g.now
        g.effects.repeats = timer.repeats
        if timer.fire:
            timer.fire(g)
        else:
            _fire_set_timer(g, timer)


def drop_timer(g: Game, failure: Exception) -> None:
    """Drop a game's timer that refused or failed, so that it is not tried for ever."""
    if timer := _earliest(g):
        if timer.fire:
            raise RuntimeError("One of the core's own timers failed.")
        del g.state.edit(TIMERS).due[timer.key]
        if isinstance(failure, Refusal):
            name = timer.key.partition("/")[2].replace(":", " ").strip()
            g.voice.tell_gms(
                'In {campaign}, the timer "{name}" changed nothing, and will not come round again'
                " until the game sets it anew. {reason}",
                campaign=g.title,
                name=name,
                reason=sentence(str(failure)),
            )


def stop_timers(g: Game) -> None:
    if g.arrangements.timers_stopped:
        raise Refusal("The timers that are left cannot be stopped, so they must wait.")
    g.arrange().timers_stopped = True
    g.voice.tell_gms(
        "In {campaign}, the game's timers and repeating reminders take more than one table's"
        " share of my time, so I have stopped them. Make them fewer or simpler, then say {command}",
        campaign=g.title,
        command=Code("!resume"),
    )


def reschedule(g: Game) -> None:
    g.campaign.schedule(g.now, partial(_is_due_and_rests, g))


def lateness(g: Game, due: float) -> Sentence | None:
    """What to add to a timer's words, if it should have fired some time ago."""
    if due >= g.services.started and g.now - due < _LATE_SECONDS:
        return None
    time = format_time(due, g.arrangements.timezone)
    return Sentence("(This is late: it was due {time}.)", time=time)


def _rests(g: Game, timer: Timer) -> bool:
    """A repeating post waits for as long as nobody that it is for can be reached."""
    if not timer.repeats:
        return False
    if timer.reader is not None:
        person = g.roster.row(timer.reader).person
        accounts = [] if person is None else g.store.people.accounts(person)[:1]
        return any(g.services.is_stuck(account.network, None, account.key) for account in accounts)
    rooms = g.store.rooms.playing(g.campaign.id)
    return bool(rooms) and all(g.services.is_stuck(room.network, room.key, None) for room in rooms)


def _is_due_and_rests(g: Game, timer: Timer) -> bool:
    return timer.due <= g.now + 0.002 and _rests(g, timer)


def _earliest(g: Game) -> Timer | None:
    due = [t for t in g.campaign.timers() if t.due <= g.now + 0.002 and not t.orphaned]
    due.sort(key=lambda timer: timer.due)
    return next((timer for timer in due if not _rests(g, timer)), None)


def _fire_set_timer(g: Game, timer: Timer) -> None:
    g.services.quota.require_for_timers(g.campaign.id)
    del g.state.edit(TIMERS).due[timer.key]
    owner_key, _, rest = timer.key.partition("/")
    name, _, key = rest.partition(":")
    owner = g.rulebook.members[owner_key]
    if handler := owner.timers.get(name):
        if len(inspect.signature(handler).parameters) > 1:
            handler(g.receiver(owner), key)
        else:
            handler(g.receiver(owner))
    g.effects.repeats = timer.key in g.state.read(TIMERS).due
    if g.voice.has_said(To.TABLE):
        g.voice.say(lateness(g, timer.due))
