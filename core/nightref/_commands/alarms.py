"""Ringing a campaign's earliest timer. Each rings in a turn of its own."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from nightref._campaign.alarms import night_due, nudges_due, reminder_due
from nightref._commands import night, nudges, reminders
from nightref._engine.turn import Turn
from nightref._errors import Frozen
from nightref._rules.speech import Audience


class _Alarm(NamedTuple):
    due: float | None
    ring: Callable[[], object]
    silence: Callable[[], object] | None = None


def ring_alarm(t: Turn) -> None:
    if alarm := _earliest(t):
        alarm.ring()


def silence_alarm(t: Turn) -> None:
    """Drop a ruleset's timer that refused or failed, so that it is not tried for ever."""
    if alarm := _earliest(t):
        if alarm.silence is None:
            raise RuntimeError("One of the core's own timers failed.")
        alarm.silence()


def _earliest(t: Turn) -> _Alarm | None:
    desk = t.desk
    alarms = []
    for number, reminder in desk.reminders.items():
        if (due := reminder_due(desk, reminder)) is not None:
            alarms.append(_Alarm(due, partial(reminders.ring, t, number, due)))
    if desk.night:
        alarms.append(_Alarm(night_due(desk.night), partial(night.ring, t, night_due(desk.night))))
    with suppress(Frozen):
        for name, time in t._game.timers.items():
            drop = partial(t._game.timers.pop, name)
            alarms.append(_Alarm(desk.real_time(time), partial(_ring_rules, t, name), drop))
        alarms += [_Alarm(due, partial(nudges.ring, t)) for _, _, due in nudges_due(desk, t._game)]
    ready = [alarm for alarm in alarms if alarm.due is not None and alarm.due <= t._now + 0.002]
    return min(ready, key=lambda alarm: alarm.due or 0, default=None)


def _ring_rules(t: Turn, timer: str) -> None:
    due = t.desk.real_time(t._game.timers.pop(timer))
    name, _, key = timer.partition(":")
    if handler := t._campaign.rules._timers.get(name):
        takes_key = handler.__code__.co_argcount > 1
        handler(*((t, key) if takes_key else (t,)))
    if due and any(saying.audience is Audience.TABLE for saying in t._sayings):
        t.say(reminders.lateness(t, due))
