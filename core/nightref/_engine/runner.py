"""Running one command or timer so that all of it is kept, or none of it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter

from nightref._base.errors import NoCampaign, Refusal
from nightref._base.spans import Span
from nightref._campaign.campaign import RETRY_SECONDS, Campaign
from nightref._campaign.story import Draft
from nightref._commands import menu_for
from nightref._commands.context import CommandContext
from nightref._commands.services import Origin, Services
from nightref._commands.timers import drop_timer, fire_timer, reschedule, stop_timers
from nightref._engine.addressing import (
    Addresser,
    Place,
    Question,
    letter_to,
    place_of,
    private_place,
)
from nightref._engine.bridged import NO_PRIVATE_ANSWER, is_bridged, tell_of_unreachable
from nightref._engine.cards import uphold_x_card
from nightref._engine.charging import charge
from nightref._engine.concluding import conclude, holds_secret, keep_from_players, stays_secret
from nightref._features.requests import request
from nightref._game.budget import Budget, OverBudget
from nightref._game.game import AwaitsApproval
from nightref._game.speech import with_prefix
from nightref._game.uploads import upload_of
from nightref._parsing.words import storable
from nightref._store.database import Meter, StoreFailure
from nightref._store.mail import Letter

APOLOGY = "Sorry, I tripped over a bug of my own. Nothing has changed, and my log has the details."

TIMER_SHARE_SECONDS = 10
"""What a campaign's timers may have taken lately, before they are stopped: about 2% of the time."""
_OVERRUN_SECONDS = 4
"""What a timer counts as when it passes its budget, so that the third in a row stops them."""

Action = Callable[[CommandContext], None]

_log = logging.getLogger(__name__)


@dataclass
class Outcome:
    letters: list[Letter] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    campaigns: set[int] = field(default_factory=set)
    """Those that may have changed."""
    timers_moved: bool = False
    bugs: list[Exception] = field(default_factory=list)
    moved: list[tuple[Place, Place | None]] = field(default_factory=list)
    """Where people's waiting whispers were bound, and where they should go now, if anywhere."""
    erased: bool = False
    leaving: list[Place] = field(default_factory=list)
    boards_changed: bool = False
    """Which rooms have one."""


class Runner:
    """Collects the outcome of all that happens in one transaction."""

    def __init__(self, services: Services, now: float) -> None:
        self.services = services
        self.now = now
        self.outcome = Outcome()
        self.budget = Budget()
        """For the message or the timer at hand."""
        self.campaign: int | None = None
        """The one that the latest command or timer was for."""
        self.arrival = 0
        """The place of the job at hand, in the order that the jobs came."""
        self.heard_secret = False
        self.picture_claimed = False
        """The post at hand has had a command that takes one, whether or not it was obeyed."""
        self.typed_secret = False
        """A command of the message at hand was secret or anonymous, even if it was refused."""
        self.hushed: str | None = None
        """If the players must hear nothing of the private post at hand: why."""
        self.drafts: list[Draft] = []
        """What the message at hand adds to the story, in order."""
        self.on_rollback: list[Callable[[], object]] = []
        """What must be put back in memory if the transaction fails."""

    def command(
        self,
        origin: Origin,
        campaign: Campaign | None,
        action: Action,
        *,
        undecided: bool = False,
        quietly: bool = False,
    ) -> bool:
        """Run a command, and say whether it took effect.

        If `undecided`, `NoCampaign` is raised. If `quietly`, a failure gets no answer.
        """
        c = self._context(campaign, origin)
        c.game.cast.may_guess = not origin.private
        try:
            try:
                self._attempt(c, action)
            except Refusal:
                if not c.game.cast.guessed:
                    raise
                # A right guess at a hidden name must get the very answer that a wrong one does.
                c = self._again(c)
                self._attempt(c, action)
        except AwaitsApproval as asked:
            typed, actor = c.game.typed, c.game.cast.actor
            ask = partial(request, typed=typed, actor=actor.id if actor else None, asked=asked)
            campaign = self.services.campaign(c.campaign.id)
            return not quietly and self.command(origin, campaign, lambda c: ask(c.game))
        except StoreFailure:
            raise
        except Refusal as refusal:
            if undecided and isinstance(refusal, NoCampaign):
                raise
            cast = c.game.cast
            secret = c.sender.is_gm and (
                c.game.typed.secret or cast.saw_secret or bool(cast.untold)
            )
            self.typed_secret |= secret or c.game.typed.secret or c.voice.anonymous
            if not quietly:
                reason = with_prefix(str(refusal), c.voice.prefix)
                if secret and is_bridged(self.services, origin.account.network, origin.account.key):
                    secret, reason = False, NO_PRIVATE_ANSWER
                self.refuse(place_of(origin, privately=secret), reason, str(origin.person.id))
        except Exception as bug:
            # The words are left out: they may be a secret, or an anonymous line.
            command = c.game.typed.command
            _log.exception("A bug in the command %s", command and command.name)
            self.outcome.bugs.append(bug)
            self.typed_secret |= command is not None
            if not quietly:
                self.queue(letter_to(place_of(origin), [Span(APOLOGY)], self.now))
        else:
            self.heard_secret |= holds_secret(c.game)
            self.typed_secret |= stays_secret(c.game)
            return True
        finally:
            if upload := upload_of(c.game.typed.command):
                self.picture_claimed |= upload.picture
            c.game.close()
        return False

    def is_a_check(self, origin: Origin, campaign: Campaign | None, text: str) -> bool:
        """Whether an unknown command is ours after all. Nothing changes."""
        if campaign is None:
            return False
        c = self._context(campaign, origin)
        try:
            return c.is_a_check(text)
        except StoreFailure:
            raise
        except Exception:
            _log.exception("A bug in reading a sheet of campaign %d", campaign.id)
            return False
        finally:
            campaign.abandon()
            c.game.close()

    def fire(self, campaign: int) -> None:
        """Fire the earliest of a campaign's timers that are due."""
        load, started = self.services.timer_load, perf_counter()
        self.budget = Budget()
        failure = self._timer_step(campaign, fire_timer)
        overran = isinstance(failure, OverBudget)
        # One stall of the store or the machine must not be enough to stop them.
        took = min(perf_counter() - started, _OVERRUN_SECONDS)
        load.add(campaign, _OVERRUN_SECONDS if overran else took, self.now)
        self.budget = Budget()
        if load.of(campaign, self.now).seconds > TIMER_SHARE_SECONDS:
            load.forget(campaign)
            failure = self._timer_step(campaign, stop_timers)
        elif overran:
            return
        elif failure:
            failure = self._timer_step(campaign, partial(drop_timer, failure=failure))
        if failure:
            self.services.store.campaigns.set_due(campaign, self.now + RETRY_SECONDS)

    def refuse(self, place: Place, reason: str, cause: str | None = None) -> None:
        self.queue(letter_to(place, [Span(storable(reason))], self.now, refused=True, cause=cause))

    def queue(self, *letters: Letter) -> None:
        for letter in letters:
            if not letter.parcel.chatter:
                self.services.store.mail.queue(letter)
        self.outcome.letters += letters

    def _timer_step(self, campaign: int, action: Action) -> Exception | None:
        try:
            self._attempt(self._context(self.services.campaign(campaign), None), action)
        except StoreFailure:
            raise
        except Refusal as refusal:
            return refusal
        except Exception as bug:
            _log.exception("A bug in a timer of campaign %d", campaign)
            self.outcome.bugs.append(bug)
            return bug
        return None

    def _context(self, campaign: Campaign | None, origin: Origin | None) -> CommandContext:
        menu = menu_for(self.services.catalog, campaign)
        return CommandContext(self.services, self.now, campaign, origin, menu, self.budget)

    def _again(self, failed: CommandContext) -> CommandContext:
        return self._context(self.services.campaign(failed.opened[0].id), failed.source)

    def _attempt(self, c: CommandContext, action: Action) -> None:
        started = perf_counter()
        self.services.store.database.meter = Meter()
        try:
            with self.services.store.database.attempt():
                self.budget.check()
                action(c)
                uphold_x_card(c, self.arrival)
                conclude(c)
                tell_of_unreachable(c)
                if self.hushed and c.source:
                    keep_from_players(c.game, self.hushed)
                if c.source is None:
                    reschedule(c)
                addresser = Addresser(c, self.arrival)
                letters, questions = addresser.letters(), addresser.questions()
                charge(c)
                for letter in letters:
                    self.services.store.mail.queue(letter)
        except BaseException:
            for campaign in c.opened:
                campaign.abandon()
            raise
        finally:
            for campaign in c.opened[:1]:
                self.campaign = campaign.id
                self.services.load.add(campaign.id, perf_counter() - started, self.now)
        self._collect(c, letters, questions)

    def _collect(self, c: CommandContext, letters: list[Letter], questions: list[Question]) -> None:
        outcome, effects = self.outcome, c.effects
        outcome.letters += letters
        outcome.questions += questions
        outcome.erased |= effects.erased
        outcome.boards_changed |= effects.boards_changed
        self.drafts += effects.drafts
        for campaign in c.opened:
            outcome.campaigns.add(campaign.id)
            outcome.timers_moved |= campaign.timers_moved
        outcome.moved += [(private_place(account), None) for account in effects.forgotten]
        for room in effects.leaving:
            outcome.leaving.append(place := Place(room.network, room.key, None))
            outcome.moved.append((place, None))
        if effects.moved_from:
            outcome.moved.append((private_place(effects.moved_from), place_of(c.origin)))
