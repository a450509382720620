"""Trying each campaign by playing it, with a GM's commands, on a copy of the store."""

import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nightref._base.errors import Refusal
from nightref._cli.doctor.report import Report
from nightref._engine.runner import TIMER_SHARE_SECONDS
from nightref._rules.catalog import Catalog, digest_of
from nightref._runtime.config import Config
from nightref._state.arrangements import ARRANGEMENTS
from nightref._store import Store
from nightref._store.campaigns import Heading
from nightref._store.database import StoreFailure
from nightref._transcript.stage import Stage
from nightref.adapter import Account, Message, plain_text

_READINGS = ("rules", "remind list", "recap", "export gm")
_ADVICE = "Mend or upgrade its ruleset, or if the store was changed by hand, restore a backup."
_TIMERS_TRIED = 10
_STEPS_TRIED = 1000
"""More than an undo history holds."""
_NEVER = 2.0**40


def check_campaigns(report: Report, config: Config, store: Store) -> set[int]:
    """Give those that can be played."""
    # A catalog keeps the rules that it has read, so one campaign's sound copy of them could stand
    # in for another's damaged one. Only those whose copies are the same share a catalog.
    groups = defaultdict(list)
    for heading in store.campaigns.headings():
        groups[digest_of(repr(store.campaigns.sources(heading.id)))].append(heading)
    timers = _hold_timers(store)
    playable = set()
    for headings in groups.values():
        trial = Trial(store, config.catalog())
        for heading in headings:
            with report.checking(f"campaign #{heading.id} {heading.name}"):
                trial.play(heading, timers.get(heading.id))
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


class Trial:
    """It changes the store that it is given. A fault is raised as a `Refusal`."""

    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._store = store
        self.stage = Stage(store, catalog)
        self.stage.networks.update(dict.fromkeys(store.rooms.networks(), self.stage.cast))
        self.stage.services.operators = frozenset({"doctor"})
        self._room = ""

    def begin_campaign(self, ruleset: str) -> None:
        self._room = f"doctor {ruleset}"
        self._require(f"campaign new Trial {ruleset}")
        self._require("status")

    def work_out_odds(self) -> None:
        """That takes a second process, and a library that nothing else loads."""
        self._room = "doctor"
        if refusal := self._say("odds 2d6"):
            raise Refusal(f"!odds is refused. {refusal} Install nightref again.")

    def play(self, campaign: Heading, due: float | None) -> None:
        """Read all of it, fire its next timers, and go through its whole undo history."""
        self._room, self.stage.now = f"doctor {campaign.id}", time.time()
        rooms = self._store.rooms
        rooms.play(rooms.enter(self.stage.network, self._room).id, campaign.id)
        self._require("status")
        self._require("gm take")
        for command in _READINGS:
            # These may refuse with good reason, as a chronicle that is too long for a file does.
            self._say(command)
        if due is not None:
            self._store.campaigns.set_due(campaign.id, due)
        overrun = self._fire_timers(campaign.id)
        for command in ("redo", "undo"):
            for _ in range(_STEPS_TRIED):
                if refusal := self._say(command):
                    break
            if refusal and f"nothing to {command}" not in refusal:
                raise _refused(command, refusal)
        self._require_every_plugin(campaign.id)
        if overrun:
            raise Refusal(
                f"Its timers {overrun}, since they take more than one table's share of the bot's"
                " time. A GM can make them fewer or simpler, and then say !resume"
            )

    def _fire_timers(self, id: int) -> str | None:
        """Say whether they are stopped, or would be."""
        stage, began = self.stage, self.stage.now
        if self._has_stopped_timers(id):
            return "are stopped"
        for _ in range(_TIMERS_TRIED):
            if (timer := self._store.campaigns.next_due()) and timer[1] < _NEVER:
                with self._bugs_of("A timer"):
                    stage.advance(max(timer[1], stage.now))
        load = stage.services.timer_load.settled(id, stage.now, stage.now - began)
        overrun = self._has_stopped_timers(id) or load > TIMER_SHARE_SECONDS
        return "will be stopped" if overrun else None

    def _has_stopped_timers(self, id: int) -> bool:
        campaign = self.stage.services.campaign(id)
        return campaign is not None and campaign.parts.read(ARRANGEMENTS).timers_stopped

    def _require_every_plugin(self, id: int) -> None:
        """A game goes on without one that cannot read its state, so no command shows that."""
        campaign = self.stage.services.campaign(id)
        assert campaign
        for key, plugin in campaign.installed_rulebook.members.items():
            if key not in campaign.rulebook.members:
                raise Refusal(
                    f"The plugin {plugin.name} cannot read its saved state, and is left out."
                    " Install the version that saved it, or one with a migration."
                )

    def _require(self, command: str) -> None:
        if refusal := self._say(command):
            raise _refused(command, refusal)

    def _say(self, command: str) -> str:
        """Give the refusal, if there is one."""
        gm = Account(self._room, "doctor", login="doctor")
        with self._bugs_of(f"!{command}"):
            letters = self.stage.hear(Message(gm, self._room, command, addressed=True))
        if not letters:
            return "It gets no answer."
        return " ".join(plain_text(each.parcel.spans) for each in letters if each.parcel.refused)

    @contextmanager
    def _bugs_of(self, cause: str) -> Iterator[None]:
        try:
            yield
        except StoreFailure:
            raise
        except Exception as bug:
            self.stage.bugs.append(bug)
        bugs, self.stage.bugs = self.stage.bugs, []
        if bugs:
            raise Refusal(f"{cause} fails, with {place_of(bugs[0])}. {_ADVICE}")


def place_of(bug: Exception) -> str:
    """The error's own words are left out, since they may quote a game's secrets."""
    frame = traceback.extract_tb(bug.__traceback__)[-1]
    return f"{type(bug).__name__} at {Path(*Path(frame.filename).parts[-2:])}:{frame.lineno}"


def _refused(command: str, refusal: str) -> Refusal:
    for_players = " Nothing is lost: tell whoever hosts me."
    return Refusal(f"!{command} is refused. {refusal.removesuffix(for_players)} {_ADVICE}")
