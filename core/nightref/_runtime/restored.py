"""Keeping a restored store restored, and telling each table that its game has gone back.

A network may deliver again all that was sent since the backup, the accident included. A restore
leaves a mark in each network's memory, by which those messages are told from new ones.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from nightref._base.errors import Refusal
from nightref._base.model import Model
from nightref._base.sentences import Sentence
from nightref._base.spans import Span
from nightref._engine.addressing import Place, letter_to
from nightref._engine.runner import Runner
from nightref._game.speech import with_prefix
from nightref._parsing.codes import digests_in
from nightref._parsing.schedules import format_time
from nightref._runtime.outage import holds_a_command
from nightref._runtime.writer import MessageJob
from nightref._state.arrangements import ARRANGEMENTS
from nightref._store import Store
from nightref.adapter import Message

SKEW_SECONDS = 120
"""How far a network's clock may be from ours."""
CATCH_UP_SECONDS = 30
OLD_ANSWER = Sentence("(From before a backup was restored. You may have seen this already.)")
SKIPPED = Sentence(
    "I skipped a command sent around the time of the restore. If it still matters, resend it."
)

_KEY = "nightref restored"
_JITTER_SECONDS = 2
_BURST_SECONDS = 5


class _RestoreMark(Model):
    """What a restore leaves in each network's memory. This is a stored format."""

    backed_up: float | None
    skip_until: float | None
    """When the latest restore without `--replay` was made."""
    replay: bool
    started: float | None = None
    """When the bot first ran on the restored store."""


def mark_restored(store: Store, backup: Path, now: float, *, replay: bool) -> None:
    """Make a copy of a backup ready to be played from."""
    backed_up = _time_of(backup, store.mail.last_activity(), now)
    with store.database.transaction():
        for network in store.rooms.networks():
            skip_until: float | None = now
            if replay:
                # What an earlier restore undid stays undone.
                earlier = store.rooms.recall(network, _KEY)
                skip_until = (
                    _RestoreMark.model_validate_json(earlier).skip_until if earlier else None
                )
            mark = _RestoreMark(backed_up=backed_up, skip_until=skip_until, replay=replay)
            store.rooms.remember(network, _KEY, mark.model_dump_json(), None)
        for letter in store.mail.waiting():
            spans, notice = letter.parcel.spans, Span(f"{OLD_ANSWER}\n")
            if spans[:1] != (notice,):
                letter.parcel = replace(letter.parcel, spans=(notice, *spans))
                store.mail.rewrite(letter)


def _time_of(backup: Path, last_activity: float | None, now: float) -> float | None:
    """The time in a backup's name, if it can be true, or else that of the last thing in it."""
    if stamp := re.search(r"\d{8}-\d{6}", backup.name):
        with suppress(ValueError):
            named = datetime.strptime(f"{stamp[0]}Z", "%Y%m%d-%H%M%S%z").timestamp()
            if (last_activity or 0) <= named <= now:
                return named
    return last_activity


@dataclass
class Restored:
    """One network's mark, in a running bot."""

    network: int
    mark: _RestoreMark
    started: float
    _told: dict[Place, float] = field(default_factory=dict)

    @classmethod
    def recall(cls, memories: Mapping[str, str], network: int, now: float) -> "Restored | None":
        if _KEY not in memories:
            return None
        mark = _RestoreMark.model_validate_json(memories[_KEY])
        return cls(network, mark, mark.started or now)

    @property
    def announced(self) -> bool:
        return self.mark.started is not None

    def precedes(self, message: Message, now: float) -> bool:
        """Whether a message was sent before the restore, or may have been."""
        sent, restored = message.time, self.mark.skip_until
        if sent is None or restored is None or sent > restored + SKEW_SECONDS:
            return False
        if now < restored - SKEW_SECONDS:
            # Our own clock has been set back since, so only a message's age can tell.
            return sent < now - SKEW_SECONDS
        # A clock that is ahead dates an old message after the restore, or even after its arrival.
        early = sent > now + _JITTER_SECONDS and now < self.started + CATCH_UP_SECONDS
        return early or sent < (restored if self.mark.replay else max(restored, self.started))

    def skip(self, incoming: MessageJob, run: Runner) -> None:
        """Count a message as handled. If it could be a new one, say that it was not obeyed."""
        store, message = run.services.store, incoming.message
        if message.id:
            if store.mail.has_run(self.network, message.id) is not None:
                return
            # Marked as having run, so that no later edit of the message is obeyed either.
            store.mail.mark_handled(self.network, message.id, run.now, ran=True)
        for code in digests_in(message.text) if message.room else ():
            # The restore has brought back a code that the room has seen.
            store.people.void_code(code)
        account = message.sender.id if message.room is None else None
        place = Place(self.network, message.room, account, message.thread)
        if (
            (message.time or 0) > (self.mark.skip_until or 0) - SKEW_SECONDS
            and abs(run.now - self._told.get(place, 0)) > _BURST_SECONDS
            and holds_a_command(store.rooms, incoming)
        ):
            self._told[place] = run.now
            run.on_rollback.append(lambda: self._told.pop(place, None))
            run.refuse(place, str(SKIPPED))

    def announce(self, run: Runner) -> None:
        """Tell each room that has a running campaign. One commit holds this and its record."""
        store = run.services.store
        for heading in store.campaigns.headings():
            for room in store.rooms.playing(heading.id):
                if room.network == self.network:
                    text = with_prefix(self._notice(_zone_of(run, heading.id)), room.prefix)
                    letter = letter_to(Place(room.network, room.key, None), [Span(text)], run.now)
                    # A cause of its own keeps the notice in a queue that is over its bound.
                    run.queue(replace(letter, parcel=replace(letter.parcel, cause=_KEY)))
        mark = self.mark.model_copy(update={"started": self.started})
        store.rooms.remember(self.network, _KEY, mark.model_dump_json(), None)

    def _notice(self, zone: str) -> str:
        if time := self.mark.backed_up:
            back = Sentence(
                "I have been restored from a backup, so this game has gone back to {time}.",
                time=format_time(time, zone),
            )
        else:
            back = Sentence("I have been restored from a backup, so this game has gone back.")
        if self.mark.replay:
            since = Sentence(
                "Commands sent since then are obeyed again where I can still read them,"
                " with new dice."
            )
        else:
            since = Sentence("What was played since then no longer counts.")
        return str(
            Sentence("{back} {since} !status and !log show how it stands.", back=back, since=since)
        )


def _zone_of(run: Runner, campaign: int) -> str:
    # A campaign that cannot be read must not keep the others from being told.
    with suppress(Refusal, ValueError):
        if found := run.services.campaign(campaign):
            return found.parts.read(ARRANGEMENTS).timezone
    return "UTC"
