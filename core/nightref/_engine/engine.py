"""The way into the engine: which of a message's lines are obeyed, and for which campaign."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nightref._base.errors import Refusal
from nightref._base.spans import Span
from nightref._campaign.campaign import Campaign
from nightref._commands import menu_for
from nightref._commands.clock_jumps import SMALLEST_JUMP, campaigns_ahead
from nightref._commands.consent import IN_THE_CLEAR
from nightref._commands.context import CommandContext, shown_name
from nightref._commands.rolling import roll_inline
from nightref._commands.services import Origin, Services, campaigns_of
from nightref._commands.timers import due_campaigns
from nightref._engine.addressing import Place, letter_to, place_of, private_place
from nightref._engine.amending import amend, retract
from nightref._engine.from_page import command_in, origin_of
from nightref._engine.guards import Echoes, RateLimit
from nightref._engine.listening import pass_on_talk
from nightref._engine.offers import take_offers
from nightref._engine.posts import MAX_POST_LENGTH, Post, is_urgent, read_post
from nightref._engine.private import PrivateChats
from nightref._engine.reading import ReadAhead
from nightref._engine.relay import Relay, Relayed
from nightref._engine.runner import Runner
from nightref._engine.story import Hearing, Recorder
from nightref._engine.uploads import upload_among
from nightref._features.safety import is_x_card
from nightref._game.budget import BUDGET_SECONDS, Budget
from nightref._game.menu import Menu
from nightref._game.speech import with_prefix
from nightref._parsing.codes import digests_in
from nightref._parsing.words import shorten
from nightref._state.arrangements import ARRANGEMENTS
from nightref.adapter import Account, Message

OLDEST_COMMAND_DAYS = 7
MAX_COMMANDS_IN_A_POST = 50
MAX_COMMAND_LENGTH = 2000
MAX_LINES = 300
MAX_LONG_TEXT = 20_000
"""For a command of several lines."""

_DAY = 86_400
_OUT_OF_TIME = (
    "I stopped before command {} of that post: it has had its {} seconds of work."
    " Send the rest again."
)
_PREPARES = "it came with a preparation"
_MAY_PREPARE = "it came after a line that I could not read"
_TAKES_NO_FILE = "I passed over the file: that command takes none."
_SENT_TWICE = "That was done already, and counts once. To do it again, send it once more."
_REFUSED_BEFORE = "That was sent before, and refused. To try it afresh, send it once more."
_NOW_IN_THE_CLEAR = (
    "Take note: this room is now encrypted, but it is linked to one that is not. The game, and"
    " any relayed talk, can be read there by its server. A GM can !unlink"
)


class Engine:
    """Every method is called inside a transaction, and leaves its results with the runner."""

    def __init__(self, services: Services, commands_per_minute: int = 0) -> None:
        self.services = services
        self._commands_per_minute = commands_per_minute
        self._private = PrivateChats(services)
        self.reading = ReadAhead(services)
        self._forget_recent()

    def rolled_back(self, run: Runner) -> None:
        """Make ready to hear a failed transaction's messages again, as if for the first time."""
        for restore in reversed(run.on_rollback):
            restore()
        self.services.cache.clear()
        self._forget_recent()

    def _forget_recent(self) -> None:
        self._limit = RateLimit(self._commands_per_minute)
        self._recorder = Recorder(self._commands_per_minute)
        self._echoes = Echoes()
        self._relayed: dict[str, Relayed] = {}
        self._told_of_old: set[int] = set()
        self._last_time = math.inf
        """At first unknown, since the clock may have been put back while the bot was down."""

    def _watch_clock(self, run: Runner) -> None:
        went_back, self._last_time = run.now < self._last_time - SMALLEST_JUMP, run.now
        for campaign in campaigns_ahead(self.services.store, run.now) if went_back else ():
            run.fire(campaign)

    def hear(self, run: Runner, network: int, message: Message) -> None:
        self._watch_clock(run)
        mail, run.budget = self.services.store.mail, Budget()
        if message.id and mail.has_run(network, message.id) is not None:
            return
        if message.retracts:
            retract(run, network, message)
            return
        mendable = message.edits is None or mail.has_run(network, message.edits) is False
        ran = False
        if not self._is_blocked(network, message.sender):
            run.typed_secret = run.heard_secret = False
            origin = self._origin(run, network, message)
            if message.edits and not origin.private:
                Relay(run, origin, self._read(origin), self._echoes, self._relayed).pass_on_edit()
            ran = mendable and self._handle(run, origin)
            if message.edits and not origin.private:
                amend(run, origin)
            self._recorder.keep(run, origin)
            run.hushed = None
        self._void_codes(run, network, message)
        for key in (message.id, message.edits if ran else None):
            if key:
                mail.mark_handled(network, key, run.now, ran=ran)

    def hear_from_page(
        self, run: Runner, network: int, table: Campaign, person: int, message: Message, aloud: bool
    ) -> None:
        """Obey one command or offer, and answer it to the message's sender on `network`."""
        mail, run.budget = self.services.store.mail, Budget()
        run.typed_secret = run.heard_secret = False
        aloud = aloud or message.offer is not None
        origin = origin_of(self.services, network, table.id, person, message, aloud)
        earlier = mail.has_run(network, message.id) if message.id else None
        # A page cannot always tell a new X-card from a retry, and one too many does less harm.
        if earlier is not None and not (is_urgent(message) and _can_stop(table)):
            words = [Span(_SENT_TWICE if earlier else _REFUSED_BEFORE)]
            run.queue(letter_to(place_of(origin), words, run.now, refused=not earlier))
            return
        ran = self._obey_page(run, origin, table)
        self._recorder.keep(run, origin)
        if message.id:
            mail.mark_handled(network, message.id, run.now, ran=ran)

    def fire_timers(self, run: Runner, has_time: Callable[[], bool]) -> bool:
        """Fire one timer of each campaign in turn. Say whether any are left."""
        self._watch_clock(run)
        first = True
        while due := due_campaigns(self.services, run.now):
            for campaign in due:
                if not first and (not has_time() or self.reading.for_rules(campaign)):
                    return True
                run.fire(campaign)
                first = False
        return False

    def tidy(self, now: float) -> None:
        """Drop what is too old to matter. An id must outlast the command that it guards."""
        self.services.store.mail.prune(now - (OLDEST_COMMAND_DAYS + 1) * _DAY)
        self._limit.prune(now)
        self._recorder.prune(now)
        self.reading.forget()
        self._private.prune(now)
        self.services.scenarios.prune(now)
        self.services.load.prune(now)
        self.services.timer_load.prune(now)

    def _is_blocked(self, network: int, sender: Account) -> bool:
        blocked = self.services.store.people.is_blocked(network, sender.id)
        return blocked and not self.services.is_operator(sender)

    def _void_codes(self, run: Runner, network: int, message: Message) -> None:
        """Whoever has a code can take a seat, so none outlives being seen in a room."""
        codes = [] if message.room is None else digests_in(message.text[:MAX_POST_LENGTH])
        if sum(map(self.services.store.people.void_code, codes)):
            notice = [Span("Others could see that code, so it is void. Get a new one.")]
            run.queue(
                letter_to(Place(network, message.room, None, message.thread), notice, run.now)
            )

    def _origin(self, run: Runner, network: int, message: Message) -> Origin:
        store = self.services.store
        name = shown_name(message.sender.name)
        account, person = store.people.meet(network, message.sender.id, name)
        # Nothing private can be sent through a bridge.
        if person.latest_account != account.id and not message.relayed:
            before = store.people.accounts(person.id)[0]
            store.people.spoke_from(person.id, account.id)
            run.outcome.moved.append((private_place(before), private_place(account)))
        room = store.rooms.enter(network, message.room or "")
        rolls = store.rooms.rolls(room.id, account.id)
        if message.room is not None and rolls is None:
            store.rooms.save_rolls(room.id, account.id, "{}")
        if message.room is not None and message.encrypted and not room.encrypted:
            store.rooms.set_encrypted(room.id)
            room = room._replace(encrypted=True)
            campaign = self.services.campaign(room.campaign)
            if campaign and campaign.parts.read(ARRANGEMENTS).recording:
                run.queue(letter_to(Place(network, room.key, None), [Span(IN_THE_CLEAR)], run.now))
            if room.campaign and not all(r.encrypted for r in store.rooms.playing(room.campaign)):
                warning = [Span(with_prefix(_NOW_IN_THE_CLEAR, room.prefix))]
                run.queue(letter_to(Place(network, room.key, None), warning, run.now))
        return Origin(message, room, account, person, rolls or "{}", account)

    def _read(self, origin: Origin) -> Post:
        room, menus = origin.room, partial(self._menus, origin)
        return read_post(origin.message, room.prefix, menus, inline=room.inline)

    def _handle(self, run: Runner, origin: Origin) -> bool:
        message, room, post = origin.message, origin.room, self._read(origin)
        if self._echoes.is_own_relay(run.now, room.campaign, message.text[:MAX_POST_LENGTH]):
            return False
        if (message.time or run.now) < run.now - OLDEST_COMMAND_DAYS * _DAY:
            self._skip_old(run, origin, post)
            return False
        self._told_of_old.discard(room.id)
        if message.offer is not None or message.reaction is not None:
            return take_offers(run, origin, partial(self._admits, run, origin))
        chosen = None
        if origin.private and post.commands:
            origin, post, chosen = self._private.answered(run, origin, post)
            message = origin.message
            run.hushed = _PREPARES if self._private.is_preparing(run.now, origin, post) else None
        relay = Relay(run, origin, post, self._echoes, self._relayed)
        relay.begin()
        self._tell_listeners(run, origin, post.talk[: post.preamble])
        hearing = Hearing(run, origin, post)
        if not (post.commands or post.inline_rolls):
            hearing.finish()
            return False
        if self._is_twin(run, origin, post):
            return False
        if limit := _limit_passed(message, post):
            if self._admits(run, origin):
                run.refuse(place_of(origin), f"A post can hold {limit} at most. I ran none.")
            return False
        ran, all_ran = False, True
        hearing.reach(0)
        if post.inline_rolls and self._admits(run, origin):
            campaign = self.services.campaign(room.campaign)
            ran = run.command(origin, campaign, partial(roll_inline, expressions=post.inline_rolls))
        budget, stopped, run.picture_claimed = run.budget, False, False
        for place, text in enumerate(post.commands):
            hearing.reach(place)
            relay.reach_command()
            run.budget = Budget() if is_x_card(text) else budget
            if stopped and run.budget is budget:
                continue
            if place and run.budget.is_spent():
                stopped, all_ran = True, False
                run.refuse(place_of(origin), _OUT_OF_TIME.format(place + 1, BUDGET_SECONDS))
                continue
            if run.picture_claimed:
                # A picture for one player must not go with the next whisper too.
                message = replace(message, file=None)
            if place:
                # The line before may have started a campaign, or made two people one.
                origin = self._origin(run, room.network, message)
            if origin.private:
                obeyed = self._obey_in_private(run, origin, post, place, chosen)
            else:
                obeyed = self._obey(run, origin, text)
            ran, all_ran = ran or obeyed, all_ran and obeyed
            if origin.private and not obeyed:
                if self._private.is_asking(origin):
                    break
                if not any(menu.named_by(text) for menu in self._menus(origin)):
                    run.hushed = run.hushed or _MAY_PREPARE
        # What follows a secret, or a command that may have been meant as one, may be more of it.
        if post.preamble is not None and all_ran and not run.heard_secret:
            relay.finish()
            self._tell_listeners(run, origin, post.talk[post.preamble :])
        hearing.finish(all_ran=all_ran)
        if origin.private and ran and (unread := post.unread):
            notice = f'I passed over "{shorten(unread)}": that command takes only one line.'
            run.queue(letter_to(place_of(origin), [Span(notice)], run.now))
        if ran and message.file and post.commands:
            self._tell_of_unwanted_file(run, origin, post)
        return ran

    def _tell_of_unwanted_file(self, run: Runner, origin: Origin, post: Post) -> None:
        if not upload_among(menu_for(self.services.catalog, None), post.commands):
            run.queue(letter_to(place_of(origin), [Span(_TAKES_NO_FILE)], run.now))

    def _menus(self, origin: Origin) -> list[Menu]:
        """In private, a command may be for any of the sender's campaigns."""
        services = self.services
        if not origin.private:
            return [menu_for(services.catalog, services.campaign(origin.room.campaign))]
        return [menu_for(services.catalog, c) for c in (None, *campaigns_of(services, origin))]

    def _obey_in_private(
        self, run: Runner, origin: Origin, post: Post, place: int, chosen: Campaign | None
    ) -> bool:
        text = post.commands[place]
        if not ((is_x_card(text) and self._can_stop_any(origin)) or self._admits(run, origin)):
            return False
        return self._fits(run, origin, text) and self._private.obey(
            run, origin, post, place, chosen
        )

    def _obey(self, run: Runner, origin: Origin, text: str) -> bool:
        campaign = self.services.campaign(origin.room.campaign)
        self._private.saw_playing(origin)
        menu = menu_for(self.services.catalog, campaign)
        if not (
            menu.split(text) or menu.suggestion(text) or run.is_a_check(origin, campaign, text)
        ):
            return False
        return self._run_if_admitted(run, origin, campaign, text)

    def _obey_page(self, run: Runner, origin: Origin, campaign: Campaign) -> bool:
        message, services = origin.message, self.services
        try:
            text = "" if message.offer else command_in(services, campaign, message)
            if not (services.store.rooms.playing(campaign.id) or text.startswith("page revoke")):
                raise Refusal("That campaign is not running.")
        except Refusal as refusal:
            run.refuse(place_of(origin), str(refusal))
            return False
        if message.offer:
            return take_offers(run, origin, partial(self._admits, run, origin))
        return self._run_if_admitted(run, origin, campaign, text)

    def _run_if_admitted(
        self, run: Runner, origin: Origin, campaign: Campaign | None, text: str
    ) -> bool:
        if not ((is_x_card(text) and _can_stop(campaign)) or self._admits(run, origin)):
            return False
        return self._fits(run, origin, text) and run.command(
            origin, campaign, partial(CommandContext.run, text=text)
        )

    def _can_stop_any(self, origin: Origin) -> bool:
        return any(map(_can_stop, campaigns_of(self.services, origin, watched=True)))

    @staticmethod
    def _fits(run: Runner, origin: Origin, text: str) -> bool:
        if "\n" in text:
            over = len(text) > MAX_LONG_TEXT or text.count("\n") >= MAX_LINES
            limit = f"{MAX_LINES} lines or {MAX_LONG_TEXT:,} characters for a command."
        else:
            over = len(text) > MAX_COMMAND_LENGTH and not is_x_card(text)
            limit = f"{MAX_COMMAND_LENGTH:,} characters for a command (500 for a roll)."
        if over:
            run.refuse(place_of(origin), f"That is over the limit of {limit}")
        return not over

    def _admits(self, run: Runner, origin: Origin) -> bool:
        # Not the person's number, which `!forget me` would renew.
        sender = origin.sender_key
        if self._limit.admits(sender, run.now, origin.message.time):
            return True
        if self._limit.should_tell(sender, run.now):
            run.refuse(
                place_of(origin),
                f"Slow down, {origin.account.name}: that is over {self._limit.per_minute} commands"
                " a minute. I will pass over yours until there is room.",
            )
        return False

    def _is_twin(self, run: Runner, origin: Origin, post: Post) -> bool:
        if origin.private or len(self.services.networks) < 2:
            return False
        room, words = origin.room, "\n".join([*post.commands, *post.inline_rolls])
        name, relayed = origin.account.name, origin.message.relayed
        return self._echoes.is_twin(run.now, room.id, room.campaign, name, words, relayed)

    def _skip_old(self, run: Runner, origin: Origin, post: Post) -> None:
        if (post.commands or post.inline_rolls) and origin.room.id not in self._told_of_old:
            self._told_of_old.add(origin.room.id)
            run.refuse(
                place_of(origin),
                f"I was away, and have skipped commands over {OLDEST_COMMAND_DAYS} days old."
                " Send again any that still matter.",
            )

    def _tell_listeners(self, run: Runner, origin: Origin, talk: list[str]) -> None:
        if not talk or origin.private or origin.message.edits:
            return
        campaign = self.services.campaign(origin.room.campaign)
        # What a plugin does about talk counts as the speaker's command.
        count = origin.sender_key, run.now, origin.message.time
        if self._limit.has_room(*count) and pass_on_talk(run, origin, campaign, talk):
            self._limit.admits(*count)


def _limit_passed(message: Message, post: Post) -> str | None:
    if len(post.commands) > MAX_COMMANDS_IN_A_POST:
        return f"{MAX_COMMANDS_IN_A_POST} commands"
    return f"{MAX_POST_LENGTH:,} characters" if len(message.text) > MAX_POST_LENGTH else None


def _can_stop(campaign: Campaign | None) -> bool:
    """An X-card that stops a game passes the rate limit. One that would not cannot flood."""
    return campaign is not None and not campaign.parts.read(ARRANGEMENTS).paused
