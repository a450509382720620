"""The way into the engine: which of a message's lines are obeyed, and for which campaign."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nightref._base.errors import Refusal
from nightref._base.spans import Span
from nightref._campaign.campaign import Campaign
from nightref._engine import hooks
from nightref._engine.addressing import letter_to, place_of, private_place
from nightref._engine.clock_jumps import SMALLEST_JUMP, campaigns_ahead
from nightref._engine.from_page import command_in, origin_of
from nightref._engine.guards import CommandLimit, Echoes
from nightref._engine.offers import take_offers
from nightref._engine.posts import MAX_POST_LENGTH, Post, is_urgent, read_post
from nightref._engine.private import PrivateChats
from nightref._engine.reading import ReadAhead
from nightref._engine.runner import Runner
from nightref._engine.timers import due_campaigns
from nightref._engine.uploads import upload_among
from nightref._game.budget import BUDGET_SECONDS, Budget
from nightref._game.game import Game
from nightref._game.people import shown_name
from nightref._game.secrecy import MAY_PREPARE, PREPARES
from nightref._game.services import Origin, Services, campaigns_of
from nightref._parsing.words import shorten
from nightref._rules.menu import Menu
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
_TAKES_NO_FILE = "I passed over the file: that command takes none."
_SENT_TWICE = "That was done already, and counts once. To do it again, send it once more."
_REFUSED_BEFORE = "That was sent before, and refused. To try it afresh, send it once more."


class Engine:
    """Every method is called inside a transaction, and leaves its results with the runner."""

    def __init__(self, services: Services, commands_per_minute: int = 0) -> None:
        self.services = services
        services.commands_per_minute = commands_per_minute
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
        memories = self.services.memories
        for kind in [kind for kind in memories if not kind.survives_rollback]:
            del memories[kind]
        self._told_of_old: set[int] = set()
        self._last_time = math.inf
        """At first unknown, since the clock may have been put back while the bot was down."""

    def _watch_clock(self, run: Runner) -> None:
        went_back, self._last_time = run.now < self._last_time - SMALLEST_JUMP, run.now
        for campaign in campaigns_ahead(self.services.store, run.now) if went_back else ():
            run.fire(campaign)

    def hear(self, run: Runner, network: int, message: Message) -> None:
        self._watch_clock(run)
        mail, call = self.services.store.mail, self.services.catalog.call
        if message.id and mail.has_run(network, message.id) is not None:
            return
        run.begin_message()
        if message.retracts:
            call(hooks.retracted, run, network, message)
            return
        mendable = message.edits is None or mail.has_run(network, message.edits) is False
        ran = False
        if not self._is_blocked(network, message.sender):
            origin = self._origin(run, network, message)
            if message.edits and not origin.private:
                call(hooks.edit_heard, run, origin, self._read(origin))
            ran = mendable and self._handle(run, origin)
            call(hooks.message_done, run, origin)
        if message.room is not None:
            call(hooks.seen_in_a_room, run, network, message)
        for key in (message.id, message.edits if ran else None):
            if key:
                mail.mark_handled(network, key, run.now, ran=ran)

    def hear_from_page(
        self, run: Runner, network: int, table: Campaign, person: int, message: Message, aloud: bool
    ) -> None:
        """Obey one command or offer, and answer it to the message's sender on `network`."""
        mail = self.services.store.mail
        run.begin_message()
        aloud = aloud or message.offer is not None
        origin = origin_of(self.services, network, table.id, person, message, aloud)
        earlier = mail.has_run(network, message.id) if message.id else None
        # A page cannot always tell a new X-card from a retry, and one too many does less harm.
        if earlier is not None and not (
            is_urgent(self.services.catalog, message) and _can_stop(table)
        ):
            words = [Span(_SENT_TWICE if earlier else _REFUSED_BEFORE)]
            run.queue(letter_to(place_of(origin), words, run.now, refused=not earlier))
            return
        ran = self._obey_page(run, origin, table)
        self.services.catalog.call(hooks.message_done, run, origin)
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
        for memory in list(self.services.memories.values()):
            memory.prune(now)
        self.reading.forget()
        self._private.prune(now)
        self.services.load.prune(now)
        self.services.timer_load.prune(now)

    def _is_blocked(self, network: int, sender: Account) -> bool:
        blocked = self.services.store.people.is_blocked(network, sender.id)
        return blocked and not self.services.is_operator(sender)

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
        # An account's record of rolls is what makes it a member of the room.
        if message.room is not None and store.rooms.rolls(room.id, account.id) is None:
            store.rooms.save_rolls(room.id, account.id, "{}")
        if message.room is not None and message.encrypted and not room.encrypted:
            store.rooms.set_encrypted(room.id)
            room = room._replace(encrypted=True)
            self.services.catalog.call(hooks.room_encrypted, run, room)
        return Origin(message, room, account, person, account)

    def _read(self, origin: Origin) -> Post:
        room, menus = origin.room, partial(self._menus, origin)
        return read_post(origin.message, room.prefix, menus, inline=room.inline)

    def _handle(self, run: Runner, origin: Origin) -> bool:
        message, room, post = origin.message, origin.room, self._read(origin)
        if self.services.of(Echoes).is_own_relay(
            run.now, room.campaign, message.text[:MAX_POST_LENGTH]
        ):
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
            run.hushed = PREPARES if self._private.is_preparing(run.now, origin, post) else None
        followers: list[hooks.Follower] = []
        if (post.talk or message.file) and not (origin.private or message.edits):
            followers += filter(
                None, self.services.catalog.call(hooks.talk_heard, run, origin, post)
            )
        has_commands = post.commands or post.inline_rolls
        if has_commands and self._is_twin(run, origin, post):
            return False
        if has_commands and (limit := _limit_passed(message, post)):
            if self._admits(run, origin):
                run.refuse(place_of(origin), f"A post can hold {limit} at most. I ran none.")
            return False
        ran, all_ran = False, True
        for follower in followers:
            follower.reach(0)
        if post.inline_rolls and self._admits(run, origin):
            campaign = self.services.campaign(room.campaign)
            ran = run.command(origin, campaign, partial(_roll_inline, post.inline_rolls))
        budget, stopped = run.budget, False
        for place, text in enumerate(post.commands):
            for follower in followers:
                follower.reach(place)
            run.budget = Budget() if self.services.catalog.is_urgent(text) else budget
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
                    run.hushed = run.hushed or MAY_PREPARE
        for follower in followers:
            follower.finish(all_ran=all_ran)
        unread = origin.private and ran and post.unread
        if unread and not any(map(self.services.catalog.is_urgent, post.commands)):
            notice = f'I passed over "{shorten(unread)}": that command takes only one line.'
            run.queue(letter_to(place_of(origin), [Span(notice)], run.now))
        if ran and message.file and post.commands:
            self._tell_of_unwanted_file(run, origin, post)
        return ran

    def _tell_of_unwanted_file(self, run: Runner, origin: Origin, post: Post) -> None:
        if not upload_among(self.services.catalog.menu, post.commands):
            run.queue(letter_to(place_of(origin), [Span(_TAKES_NO_FILE)], run.now))

    def _menus(self, origin: Origin) -> list[Menu]:
        """In private, a command may be for any of the sender's campaigns."""
        services = self.services
        if not origin.private:
            return [services.menu_for(services.campaign(origin.room.campaign))]
        return [services.menu_for(c) for c in (None, *campaigns_of(services, origin))]

    def _obey_in_private(
        self, run: Runner, origin: Origin, post: Post, place: int, chosen: Campaign | None
    ) -> bool:
        text = post.commands[place]
        if not (
            (self.services.catalog.is_urgent(text) and self._can_stop_any(origin))
            or self._admits(run, origin)
        ):
            return False
        return self._fits(run, origin, text) and self._private.obey(
            run, origin, post, place, chosen
        )

    def _obey(self, run: Runner, origin: Origin, text: str) -> bool:
        campaign = self.services.campaign(origin.room.campaign)
        self._private.saw_playing(origin)
        menu = self.services.menu_for(campaign)
        if not (menu.split(text) or menu.suggestion(text) or run.is_meant(origin, campaign, text)):
            return False
        return self._run_if_admitted(run, origin, campaign, text)

    def _obey_page(self, run: Runner, origin: Origin, campaign: Campaign) -> bool:
        message, services = origin.message, self.services
        try:
            text = "" if message.offer else command_in(services, campaign, message)
            command = campaign.menu.named_by(text)
            if not (
                services.store.rooms.playing(campaign.id) or (command and command.after_the_end)
            ):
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
        if not (
            (self.services.catalog.is_urgent(text) and _can_stop(campaign))
            or self._admits(run, origin)
        ):
            return False
        return self._fits(run, origin, text) and run.command(
            origin, campaign, partial(Game.run, text=text)
        )

    def _can_stop_any(self, origin: Origin) -> bool:
        return any(map(_can_stop, campaigns_of(self.services, origin, watched=True)))

    def _fits(self, run: Runner, origin: Origin, text: str) -> bool:
        if "\n" in text:
            over = len(text) > MAX_LONG_TEXT or text.count("\n") >= MAX_LINES
            limit = f"{MAX_LINES} lines or {MAX_LONG_TEXT:,} characters for a command."
        else:
            over = len(text) > MAX_COMMAND_LENGTH and not self.services.catalog.is_urgent(text)
            limit = f"{MAX_COMMAND_LENGTH:,} characters for a command (500 for a roll)."
        if over:
            run.refuse(place_of(origin), f"That is over the limit of {limit}")
        return not over

    def _admits(self, run: Runner, origin: Origin) -> bool:
        # Not the person's number, which `!forget me` would renew.
        sender, limit = origin.sender_key, self.services.of(CommandLimit)
        if limit.admits(sender, run.now, origin.message.time):
            return True
        if limit.should_tell(sender, run.now):
            run.refuse(
                place_of(origin),
                f"Slow down, {origin.account.name}: that is over {limit.per_minute} commands"
                " a minute. I will pass over yours until there is room.",
            )
        return False

    def _is_twin(self, run: Runner, origin: Origin, post: Post) -> bool:
        if origin.private or len(self.services.networks) < 2:
            return False
        room, words = origin.room, "\n".join([*post.commands, *post.inline_rolls])
        name, relayed = origin.account.name, origin.message.relayed
        return self.services.of(Echoes).is_twin(
            run.now, room.id, room.campaign, name, words, relayed
        )

    def _skip_old(self, run: Runner, origin: Origin, post: Post) -> None:
        if (post.commands or post.inline_rolls) and origin.room.id not in self._told_of_old:
            self._told_of_old.add(origin.room.id)
            run.refuse(
                place_of(origin),
                f"I was away, and have skipped commands over {OLDEST_COMMAND_DAYS} days old."
                " Send again any that still matter.",
            )


def _roll_inline(expressions: list[str], g: Game) -> None:
    g.services.catalog.call(hooks.inline_rolls, g, expressions)


def _limit_passed(message: Message, post: Post) -> str | None:
    if len(post.commands) > MAX_COMMANDS_IN_A_POST:
        return f"{MAX_COMMANDS_IN_A_POST} commands"
    return f"{MAX_POST_LENGTH:,} characters" if len(message.text) > MAX_POST_LENGTH else None


def _can_stop(campaign: Campaign | None) -> bool:
    """An X-card that stops a game passes the rate limit. One that would not cannot flood."""
    return campaign is not None and not campaign.parts.read(ARRANGEMENTS).paused
