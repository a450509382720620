"""Trying each campaign by playing it, with a GM's commands, on a copy of the store."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nightref._base.errors import Frozen, Refusal
from nightref._base.sentences import Sentence
from nightref._cli.doctor.report import Report
from nightref._cli.trial import BugMet, Trial
from nightref._engine.runner import TIMER_SHARE_SECONDS
from nightref._features.undo import EndOfHistory
from nightref._rules.catalog import digest_of
from nightref._runtime.config import Config
from nightref._state.arrangements import ARRANGEMENTS
from nightref._store import Store
from nightref._store.campaigns import Heading

_READINGS = ("rules", "remind list", "recap", "export gm")
_ADVICE = "Mend or upgrade its ruleset, or if the store was changed by hand, restore a backup."
_TIMERS_TRIED = 10
_STEPS_TRIED = 1000
"""More than an undo history holds."""
_NEVER = 2.0**40


def check_campaigns(report: Report, config: Config, store: Store) -> set[int]:
    """Play each campaign, and give the ids of the playable ones."""
    # A catalog keeps the rules that it has read, so one campaign's sound copy of them could stand
    # in for another's damaged one. Only campaigns with identical copies share a catalog.
    groups = defaultdict(list)
    for heading in store.campaigns.headings():
        groups[digest_of(repr(store.campaigns.sources(heading.id)))].append(heading)
    timers = _hold_timers(store)
    playable = set()
    for headings in groups.values():
        trial = Trial(store, config.catalog())
        for heading in headings:
            with report.checking(f"campaign #{heading.id} {heading.name}"):
                play(trial, heading, timers.get(heading.id))
                playable.add(heading.id)
            _hold_timers(store)
    return playable


def _hold_timers(store: Store) -> dict[int, float]:
    """Keep every timer from firing, and give the time at which each campaign's was due."""
    timers = {}
    while (due := store.campaigns.next_due()) and due[1] < _NEVER:
        timers[due[0]] = due[1]
        store.campaigns.set_due(due[0], _NEVER)
    return timers


def begin_campaign(trial: Trial, ruleset: str) -> None:
    with _advising():
        _require(trial, f"doctor {ruleset}", f"campaign new Trial {ruleset}", "status")


def work_out_odds(trial: Trial) -> None:
    """Odds need a second process, and a library that nothing else loads."""
    with _advising():
        refusal = trial.give("doctor", "odds 2d6")
    if refusal:
        raise Refusal("!odds is refused. {why} Install nightref again.", why=str(refusal))


def play(trial: Trial, campaign: Heading, due: float | None) -> None:
    """Read the whole campaign, fire its next timers, and go through its whole undo history."""
    room, trial.stage.now = f"doctor {campaign.id}", time.time()
    with _advising():
        trial.enter(room, campaign.id)
        _require(trial, room, "status", "gm take")
        for command in _READINGS:
            # These may refuse with good reason, as a chronicle that is too long for a file does.
            trial.give(room, command)
        if due is not None:
            trial.store.campaigns.set_due(campaign.id, due)
        overrun = _fire_timers(trial, campaign.id)
        for command in ("redo", "undo"):
            with suppress(EndOfHistory):
                _require(trial, room, *[command] * _STEPS_TRIED)
    _require_every_plugin(trial, campaign.id)
    if overrun:
        raise Refusal(
            "{stopped}, since they take more than one table's share of the bot's time."
            " A GM can make them fewer or simpler, and then say !resume",
            stopped=overrun,
        )


def _fire_timers(trial: Trial, id: int) -> Sentence | None:
    """Say whether the timers are stopped, or would be."""
    stage, began = trial.stage, trial.stage.now
    if _has_stopped_timers(trial, id):
        return Sentence("Its timers are stopped")
    for _ in range(_TIMERS_TRIED):
        if (timer := trial.store.campaigns.next_due()) and timer[1] < _NEVER:
            stage.now = max(timer[1], stage.now)
        while (timer := trial.store.campaigns.next_due()) and timer[1] <= stage.now:
            trial.fire(timer[0], "A timer")
    load = stage.services.timer_load.settled(id, stage.now, stage.now - began)
    overrun = _has_stopped_timers(trial, id) or load > TIMER_SHARE_SECONDS
    return Sentence("Its timers will be stopped") if overrun else None


def _has_stopped_timers(trial: Trial, id: int) -> bool:
    campaign = trial.stage.services.campaign(id)
    return campaign is not None and campaign.parts.read(ARRANGEMENTS).timers_stopped


def _require_every_plugin(trial: Trial, id: int) -> None:
    """A game goes on without a plugin that cannot read its state, so no command shows the fault."""
    campaign = trial.stage.services.campaign(id)
    assert campaign
    for key, plugin in campaign.installed_rulebook.members.items():
        if key not in campaign.rulebook.members:
            raise Refusal(
                "The plugin {name} cannot read its saved state, and is left out."
                " Install the version that saved it, or one with a migration.",
                name=plugin.name,
            )


def _require(trial: Trial, room: str, *commands: str) -> None:
    for command in commands:
        match refusal := trial.give(room, command):
            case None:
                continue
            case EndOfHistory():
                raise refusal
            case Frozen():
                why = f"{refusal.campaign} is frozen. {refusal.cause}"
            case _:
                why = str(refusal)
        raise Refusal(
            "!{command} is refused. {why} {advice}", command=command, why=why, advice=_ADVICE
        )


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except BugMet as bug:
        raise Refusal("{bug}. {advice}", bug=str(bug), advice=_ADVICE) from None
