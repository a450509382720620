"""One campaign, as one command has it. Its state is read only if the command needs it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from nightref._base.errors import Frozen, Refusal
from nightref._base.model import Model
from nightref._campaign.cache import Cache, Loaded
from nightref._campaign.catalog import Catalog
from nightref._campaign.history import History
from nightref._campaign.pictures import CampaignPictures
from nightref._campaign.roster import Roster
from nightref._campaign.texts import Texts
from nightref._campaign.timers import Timer, timers
from nightref._campaign.upgrading import open_parts
from nightref._features.calls import CALLS, called
from nightref._features.order import ORDER
from nightref._game.declarations import RULES_KEY, Declarations
from nightref._game.rulebook import Rulebook
from nightref._state.arrangements import ARRANGEMENTS
from nightref._state.parts import Changes, Parts
from nightref._state.records import CAST, ROOM, RULES, SCENE, TIMERS
from nightref._store import Store
from nightref._store.campaigns import Heading
from nightref._store.database import StoreFailure, dump
from nightref._store.rooms import RoomRow

RETRY_SECONDS = 600
"""How often a timer looks whether its missing ruleset or plugin is back."""
REST_SECONDS = 60
"""How often a resting timer looks whether its room can be reached."""

_SCHEDULING = {ARRANGEMENTS.key, TIMERS.key, ROOM.key, CAST.key, SCENE.key, ORDER.key}
"""A change to any other part can only make the next timer later, which does no harm."""

_log = logging.getLogger(__name__)


class Campaign:
    """With a cache, it is the writer's. Without one, it writes only when told to `save`."""

    def __init__(
        self, store: Store, catalog: Catalog, heading: Heading, cache: Cache | None = None
    ) -> None:
        self.store = store
        self.heading = heading
        self.id = heading.id
        self.name = heading.name
        self.roster = Roster(store.campaigns, heading.id)
        self.pictures = CampaignPictures(store.pictures, heading.id)
        self.timers_moved = False
        self._catalog = catalog
        self._cache = cache
        self._loaded: Loaded | None = None
        self._rulebook: Rulebook | None = None
        self._written = False

    @property
    def history(self) -> History:
        return History(self.store.journal, self.id)

    @property
    def texts(self) -> Texts:
        return Texts(self.store, self.id, self.parts)

    @property
    def configs(self) -> Mapping[str, Model]:
        return self._catalog.configs

    @property
    def is_open(self) -> bool:
        return self._loaded is not None

    @property
    def parts(self) -> Parts:
        return (self._loaded or self._load()).parts

    @property
    def installed_rulebook(self) -> Rulebook:
        """Enough to know its commands, without reading its state. Raises `Frozen`."""
        digest, copies = self.heading.source, partial(self.store.campaigns.sources, self.id)
        try:
            if digest is None:
                return self._catalog.installed(self.heading.ruleset)
            return self._catalog.of_copy(digest, copies)
        except Refusal as refusal:
            raise Frozen(self.name, str(refusal)) from None

    @property
    def rulebook(self) -> Rulebook:
        """One that is known to read the state. Raises `Frozen`."""
        if self._rulebook is None:
            loaded, installed = self._loaded or self._load(), self.installed_rulebook
            if loaded.checked_against is not installed or loaded.rulebook is None:
                loaded.rulebook, loaded.checked_against = self._check(installed), installed
            self._rulebook = loaded.rulebook
        return self._rulebook

    def minds_silence(self) -> bool:
        """Whether it has an `idle_after`. A no is remembered, so that plain rolls load no state."""
        never_idle = self._cache.never_idle if self._cache else set()
        if self.id not in never_idle and self.parts.read(ROOM).idle_after is None:
            never_idle.add(self.id)
        return self.id not in never_idle

    def has_calls(self) -> bool:
        """Whether a called check is open. A no is remembered, so that plain rolls load no state."""
        uncalled = self._cache.uncalled if self._cache else set()
        if self.id not in uncalled and not called(self.parts):
            uncalled.add(self.id)
        return self.id not in uncalled

    def follow_rules(self) -> None:
        """Take up the ruleset that the parts now name, after a revision or an undo."""
        record = self.parts.read(RULES)
        if (record.ruleset, record.source) != self.heading[2:]:
            self.heading = self.heading._replace(ruleset=record.ruleset, source=record.source)
            self.store.campaigns.set_rules(self.id, record.ruleset, record.source)
            self._rulebook, self._written = None, True

    def save(self, now: float, changes: Changes | None = None, *, reschedule: bool = False) -> None:
        changes = changes or self.parts.changes()
        keys = {row.key for row in changes.rows}
        self._write(changes)
        if self._cache and any(key.startswith(CALLS) for key in keys):
            self._cache.uncalled.discard(self.id)
        if ROOM.key in keys:
            room = self.parts.read(ROOM)
            self.store.rooms.set_prefix(self.id, room.prefix, room.inline_rolls)
            if self._cache:
                self._cache.never_idle.discard(self.id)
        if reschedule or keys & _SCHEDULING:
            self.schedule(now)

    def schedule(self, now: float, rests: Callable[[Timer], bool] = lambda _: False) -> None:
        """Store when it next needs waking."""
        times = []
        stopped = self.parts.read(ARRANGEMENTS).stopped_at is not None
        if not stopped or self.store.rooms.playing(self.id):
            for timer in self.timers():
                wait = RETRY_SECONDS if timer.kind == "orphan" else REST_SECONDS * rests(timer)
                times.append(max(timer.due, now + wait) if wait else timer.due)
            if self._rulebook is None:
                times.append(now + RETRY_SECONDS)
        self.store.campaigns.set_due(self.id, min(times, default=None))
        self.timers_moved = True

    def timers(self) -> list[Timer]:
        try:
            return list(timers(self.parts, self.rulebook))
        except Frozen:
            return list(timers(self.parts, None))

    def end(self, now: float) -> Sequence[RoomRow]:
        """Stop its clocks and take it out of its rooms. Give those rooms."""
        rooms = self.store.rooms.playing(self.id)
        for room in rooms:
            self.store.rooms.play(room.id, None)
        self.parts.edit(ARRANGEMENTS).stop_clock(now)
        self.store.people.revoke_code("link", self.id)
        self.save(now, reschedule=True)
        return rooms

    def delete(self) -> None:
        self.store.erasures.record("campaign", self.store.erasures.identity(self.id))
        self.store.rooms.drop_last_rolls(self.id)
        self.store.campaigns.delete(self.id)
        self._written = True
        self.abandon()

    def abandon(self) -> None:
        """After a failed command: leave nothing in memory that the store does not have."""
        if self._loaded:
            self._loaded.parts.discard()
        if self._cache and self._written:
            self._cache.drop(self.id)

    def _load(self) -> Loaded:
        cached = self._cache.get(self.id) if self._cache else None
        self._loaded = cached or Loaded(Parts(self.store.campaigns.parts(self.id)))
        if self._cache:
            self._cache.keep(self.id, self._loaded)
        return self._loaded

    def _write(self, changes: Changes) -> None:
        if changes.rows:
            self._written = True
            self.store.campaigns.save_parts(self.id, changes.rows)
            meter = self.store.database.meter
            meter.added += max(changes.growth, 0)
            meter.shrank = changes.growth < 0
        self.parts.accept()

    def _check(self, rulebook: Rulebook) -> Rulebook:
        for member in list(rulebook.members.values()):
            try:
                self._open(member)
            except StoreFailure:
                raise
            except Exception as error:
                if not isinstance(error, Refusal):
                    _log.exception("%s cannot read campaign %d", member.name, self.id)
                if member is rulebook.rules or member.is_core:
                    unread = f"The ruleset {rulebook.rules.name} cannot read its saved state."
                    cause = str(error) if isinstance(error, Refusal) else unread
                    raise Frozen(self.name, cause) from None
                rulebook = rulebook.without(member)
        return rulebook

    def _open(self, member: Declarations) -> None:
        """After a migration, keep the old state and drop the undo history, which is for that."""
        parts = self.parts
        if parts.read(RULES).versions.get(member.key, 1) >= member.version:
            open_parts(parts, member)
            return
        # Tried on a copy, so that a failure leaves all as it was.
        trial = Parts((key, "", dump(part)) for key, part in parts.document().items())
        before = open_parts(trial, member)
        changes = trial.changes()
        for key in {row.key for row in changes.rows}:
            parts.replace(key, trial.plain(key))
        if self._cache:
            self._write(parts.changes())
        if self._cache and before:
            whose = "" if member.key == RULES_KEY else f"{member.name}-"
            name = f"before-{whose}version-{member.version}"
            self.store.campaigns.add_source(self.id, name, dump(before))
            self.store.journal.drop_revisions(self.id)
