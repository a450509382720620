"""Playing an export in a store of its own, before it is let into the real one."""

import logging
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain

from nightref._base.errors import Frozen, Refusal, SetupError
from nightref._campaign.campaign import Campaign
from nightref._cli.trial import BugMet, Trial, blaming
from nightref._features.archive import copying as archive
from nightref._features.archive.format import Saved
from nightref._features.archive.soundness import first_fault
from nightref._features.page.whole import page_of
from nightref._features.record.recap import recap
from nightref._game.entries import Edition
from nightref._game.hooks import import_faults
from nightref._game.view import View
from nightref._rules.catalog import Catalog
from nightref._rules.declarations import Command
from nightref._state.records import CAST, character_part
from nightref._store import Store
from nightref._store.database import StoreFailure
from nightref._store.sqlite import in_memory

_CHARACTERS_TRIED = 12
_ROOM = "import trial"


def try_out(catalog: Catalog, saved: Saved, name: str, now: float) -> None:
    """Raise a `SetupError` if the campaign would meet a bug."""
    disabled = logging.root.manager.disable
    logging.disable()
    try:
        with closing(in_memory()) as database:
            store = Store(database)
            with blaming("reading it"), database.transaction(careful=True):
                archive.restore(store, catalog, saved, name, now)
            _Inspection(store, catalog, now).play()
    except (Refusal, StoreFailure) as error:
        fault = error if isinstance(error, Refusal) else BugMet("storing it", error)
        raise SetupError(f"{name} is damaged: {fault}.") from None
    finally:
        logging.disable(disabled)


class _Inspection:
    """A fault is raised as a `Refusal`. A command that is refused has met no fault."""

    def __init__(self, store: Store, catalog: Catalog, now: float) -> None:
        self._trial, self._catalog = Trial(store, catalog), catalog
        self._stage = self._trial.stage
        self._stage.now = now
        (self._id,) = (heading.id for heading in store.campaigns.headings())
        self._players = {row.number for row in store.campaigns.players(self._id)}

    def play(self) -> None:
        campaign = self._campaign()
        self._look(campaign)
        self._trial.enter(_ROOM, self._id)
        # These commands also run the migrations, after which there may be no history left to try.
        for command in ("gm take", "status"):
            self._trial.give(_ROOM, command)
        self._walk_history()
        self._trial.give(_ROOM, "resume")
        for command in ("remind list", "night", "night skip", *self._commands(campaign)):
            try:
                with self._trial.taken_back():
                    self._trial.give(_ROOM, command)
            except BugMet:
                if not self._always_fails(command, campaign):
                    raise
        self._fire_timers()
        self._walk_history()

    def _campaign(self) -> Campaign:
        campaign = self._stage.services.campaign(self._id, to_read=True)
        assert campaign
        return campaign

    def _look(self, campaign: Campaign, when: str = "") -> None:
        members = []
        with blaming(f"{when}reading it"):
            fault = first_fault(campaign.parts, self._players, self._catalog.features)
            if not fault and (campaign.heading.source or self._is_installed(campaign)):
                try:
                    members = list(campaign.rulebook.members.values())
                except Frozen as frozen:
                    fault = frozen.cause.rstrip(".")
            own = [member for member in members if not member.is_core]
            if fault := fault or first_fault(campaign.parts, self._players, own):
                raise Refusal(when + fault)
            services = self._stage.services
            found = services.catalog.call(import_faults, services, campaign) if members else []
            if fault := next(chain(*found), None):
                raise Refusal(when + fault)
            view = View(campaign, Edition(gm=True), self._stage.now, patient=True)
            with suppress(Refusal):
                page_of(view)
                recap(view)

    def _is_installed(self, campaign: Campaign) -> bool:
        return campaign.heading.ruleset in self._catalog.names()

    def _walk_history(self) -> None:
        """Look at every state that `!redo` and `!undo` can reach."""
        with self._trial.taken_back():
            campaign = self._campaign()
            with suppress(Frozen):
                campaign.require_rules()
            history = campaign.history
            for verb, step in (("redo", history.redo), ("undo", history.undo)):
                with blaming(f"!{verb}"):
                    while step(campaign.parts) is not None:
                        campaign.follow_rules()
                        self._look(campaign, f"after !{verb}, ")

    def _commands(self, campaign: Campaign) -> Iterator[str]:
        """The game's own commands, bare and as in their examples. A plugin's might do IO."""
        try:
            rulebook = campaign.rulebook
        except Frozen:
            return
        for member in rulebook.members.values():
            if member.is_core or member is rulebook.rules:
                for command in member.commands.values():
                    yield from _spellings(command)
        ids = range(campaign.parts.read(CAST).count, 0, -1)
        records = [campaign.parts.read(character_part(id)) for id in ids]
        records = sorted((r for r in records if not r.retired), key=lambda r: r.secret)
        own = [c for c in (*rulebook.rules.commands.values(), rulebook.rules.check) if c]
        texts = ["sheet", "why", *(text for c in own if not c.gm for text in _spellings(c))]
        for record in records[:_CHARACTERS_TRIED]:
            yield from (f'as "{record.name}" {text}' for text in texts)

    def _always_fails(self, command: str, campaign: Campaign) -> bool:
        """A bug that a new campaign meets too is the ruleset's, and must not cost a backup."""
        with self._trial.taken_back():
            for step in (f"campaign new Trial {campaign.heading.ruleset}", "char new Trial"):
                with suppress(BugMet):
                    self._trial.give("new", step)
            fails = True
            with suppress(BugMet):
                self._trial.give("new", command.partition('" ')[2] or command)
                fails = False
        return fails

    def _fire_timers(self) -> None:
        """Fire each timer once. The clock jumps to the last, so repeats crowd out no other."""
        with blaming("a timer"):
            timers = self._campaign().timers()
        self._stage.now = max([self._stage.now, *(timer.due for timer in timers)])
        for _ in timers:
            self._trial.fire(self._id, "a timer")


def _spellings(command: Command) -> list[str]:
    return [command.name, *filter(None, [command.example.removeprefix("!")])]
