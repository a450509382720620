"""Passing talk to the rulesets and plugins that listen for it."""

from dataclasses import dataclass
from functools import partial

from nightref._base.errors import Frozen
from nightref._engine import hooks as engine
from nightref._engine.guards import CommandLimit
from nightref._engine.posts import HeardPost
from nightref._engine.runner import Runner
from nightref._game import hooks
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.secrecy import Secrecy
from nightref._game.services import Origin
from nightref._parsing.words import shorten
from nightref._rules.declarations import Declarations, Handler

MAX_TALK = 4000

feature = Feature("talk")


@feature.on(engine.talk_heard)
def follow(run: Runner, origin: Origin, post: HeardPost) -> "_Rest":
    _pass_on(run, origin, post.talk[: post.preamble])
    return _Rest(run, origin, post)


@dataclass
class _Rest:
    """The talk after a post's first command, which waits until no command has proved secret."""

    run: Runner
    origin: Origin
    post: HeardPost

    def reach(self, command: int) -> None:
        pass

    def finish(self, *, all_ran: bool) -> None:
        if self.post.commands and all_ran and Secrecy.UNREPEATED not in self.run.secrecy:
            _pass_on(self.run, self.origin, self.post.talk[self.post.preamble :])


def _pass_on(run: Runner, origin: Origin, talk: list[str]) -> None:
    """Each listener runs as a command of its own. An answer uses up the speaker's allowance."""
    services, count = run.services, (origin.sender_key, run.now, origin.message.time)
    listeners = _listeners(run, origin) if talk else []
    if not (listeners and services.of(CommandLimit).has_room(*count)):
        return
    before = len(run.outcome.letters), len(run.outcome.questions)
    for owner, listener in listeners:
        listen = partial(_listen, owner, listener, shorten("\n".join(talk), MAX_TALK))
        run.command(origin, services.campaign(origin.room.campaign), listen, quietly=True)
    if (len(run.outcome.letters), len(run.outcome.questions)) != before:
        services.of(CommandLimit).admits(*count)


def _listeners(run: Runner, origin: Origin) -> list[tuple[Declarations, Handler]]:
    campaign, plugins = run.services.campaign(origin.room.campaign), run.services.catalog.plugins
    try:
        if campaign:
            return campaign.installed_rulebook.listeners.get(hooks.talk, [])
    except Frozen:
        pass
    return [(p, each) for p in plugins for hook, each in p.listeners if hook is hooks.talk]


def _listen(owner: Declarations, listener: Handler, text: str, g: Game) -> None:
    listener(g.receiver(owner), text)
