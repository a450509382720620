"""Private posts, which may have to ask which campaign is meant."""

from dataclasses import dataclass, replace
from functools import partial

from nightref._base.errors import NoCampaign
from nightref._base.messages import Message
from nightref._campaign.campaign import Campaign
from nightref._engine.addressing import place_of
from nightref._engine.posts import Post
from nightref._engine.runner import Runner
from nightref._game.game import Game
from nightref._game.services import (
    CHOICE_SECONDS,
    Origin,
    Services,
    campaigns_meant,
    campaigns_of,
    numbered,
)

PASTE_SECONDS = 10
"""How long the later lines of a pasted post may take, on a network that sends each by itself."""


@dataclass(frozen=True)
class _Waiting:
    """What is left of a post whose sender has been asked which campaign they mean."""

    post: Post
    message: Message
    until: float


class PrivateChats:
    def __init__(self, services: Services) -> None:
        self._services = services
        # Never stored: a waiting command may be an X-card.
        self._waiting: dict[int, _Waiting] = {}
        self._pasting: dict[int, float] = {}
        """Until when someone's lines may be more of a preparation that ended in a colon."""

    def answered(
        self, run: Runner, origin: Origin, post: Post
    ) -> tuple[Origin, Post, Campaign | None]:
        """If the post says which campaign was meant: the post that waited, and that campaign."""
        person = origin.person.id
        waiting = self._waiting.pop(person, None)
        if waiting is None:
            return origin, post, None
        run.on_rollback.append(partial(self._waiting.__setitem__, person, waiting))
        text, earlier = post.commands[0], waiting.post
        options = self._options(origin, earlier.commands[0])
        found = campaigns_meant(self._services, options, text)
        if waiting.until <= run.now or self._is_urgent(text) or not found:
            return origin, post, None
        file, spans = waiting.message.file, waiting.message.spans
        origin = replace(origin, message=replace(origin.message, file=file, spans=spans))
        commands = [*earlier.commands, *post.commands[1:]]
        post = Post(commands, talk_so_far=[0] * len(commands), prepares=earlier.prepares)
        return origin, post, found[0] if len(found) == 1 else None

    def is_preparing(self, now: float, origin: Origin, post: Post) -> bool:
        person = origin.person.id
        if origin.message.text.rstrip().endswith(":") and post.prepares:
            self._pasting[person] = now + PASTE_SECONDS
            return True
        return post.prepares or self._pasting.get(person, 0) > now

    def obey(
        self, run: Runner, origin: Origin, post: Post, place: int, chosen: Campaign | None
    ) -> bool:
        """Run one of a post's commands. If a question must come first, the rest wait with it."""
        text = post.commands[place]
        command = self._services.catalog.menu.named_by(text)
        if command and command.for_operators and self._services.is_operator(origin.message.sender):
            return self._run(run, origin, None, text, named=False)
        if chosen and place == 0:
            return self._run(run, origin, self._services.campaign(chosen.id), text, named=True)
        options = self._options(origin, text)
        if len(options) < 2:
            return self._run(run, origin, options[0] if options else None, text, named=False)
        number, until = self._services.chosen.get(origin.person.id, (0, 0))
        for campaign in options:
            if campaign.id == number and until > run.now and not self._is_urgent(text):
                return self._run(run, origin, campaign, text, named=True)
        if self._is_the_cores(options, text):
            try:
                return run.command(origin, None, partial(Game.run, text=text), undecided=True)
            except NoCampaign:
                pass
        # An X-card must not wait behind a command that was typed before it.
        rest = sorted(post.commands[place:], key=self._is_urgent, reverse=True)
        self._waiting[origin.person.id] = _Waiting(
            Post(rest, prepares=post.prepares), origin.message, run.now + CHOICE_SECONDS
        )
        choices = numbered(self._services, self._options(origin, rest[0]))
        run.refuse(
            place_of(origin), f"Which campaign? {choices}. Answer with its number, name or room."
        )
        return False

    def is_asking(self, origin: Origin) -> bool:
        return origin.person.id in self._waiting

    def saw_playing(self, origin: Origin) -> None:
        """Someone who has moved on to another table is asked again which they mean."""
        chosen = self._services.chosen.get(origin.person.id)
        if chosen and origin.room.campaign not in (None, chosen[0]):
            del self._services.chosen[origin.person.id]

    def prune(self, now: float) -> None:
        self._waiting = {who: held for who, held in self._waiting.items() if held.until > now}
        self._pasting = {who: until for who, until in self._pasting.items() if until > now}
        chosen = self._services.chosen
        for person in [person for person, (_, until) in chosen.items() if until <= now]:
            del chosen[person]

    def _is_urgent(self, text: str) -> bool:
        return self._services.catalog.is_urgent(text)

    def _options(self, origin: Origin, text: str) -> list[Campaign]:
        """A reply means the campaign whose message it is to."""
        options = campaigns_of(self._services, origin, watched=self._is_urgent(text))
        reply = origin.message.reply
        owners = {id.partition("/")[0] for id in reply.offers} if reply else set()
        meant = [campaign for campaign in options if str(campaign.id) in owners]
        return meant if meant and not self._is_urgent(text) else options

    def _is_the_cores(self, options: list[Campaign], text: str) -> bool:
        """Whether the command can be tried with no campaign, to see if it needs one."""
        services = self._services
        if services.menu_for(None).split(text) is None:
            return not any(services.menu_for(campaign).split(text) for campaign in options)
        # Words such as `!char spec` belong to a ruleset, under one of the core's.
        name = " ".join(text.lower().split()[:2])
        ours = services.menu_for(None).get(name)
        return all(services.menu_for(campaign).get(name) is ours for campaign in options)

    def _run(
        self, run: Runner, origin: Origin, campaign: Campaign | None, text: str, *, named: bool
    ) -> bool:
        def action(g: Game) -> None:
            if campaign and named:
                g.voice.answer_here(f"[{g.title}]")
            g.run(text)

        if campaign and named and not self._is_urgent(text):
            self._services.chosen[origin.person.id] = (campaign.id, run.now + CHOICE_SECONDS)
        return run.command(origin, campaign, action)
