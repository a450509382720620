"""How much one sender, one post and one command may ask."""

from nightref._base.messages import Message
from nightref._base.sentences import Sentence
from nightref._engine.addressing import place_of
from nightref._engine.guards import CommandLimit
from nightref._engine.posts import MAX_POST_LENGTH, HeardPost
from nightref._engine.runner import Runner
from nightref._game.services import Origin

MAX_COMMANDS_IN_A_POST = 50
MAX_COMMAND_LENGTH = 2000
MAX_LINES = 300
MAX_LONG_TEXT = 20_000
"""For a command of several lines."""

_LONG_LINE = Sentence(
    "That is over the limit of {most:,} characters for a command (500 for a roll).",
    most=MAX_COMMAND_LENGTH,
)
_LONG_TEXT = Sentence(
    "That is over the limit of {lines} lines or {most:,} characters for a command.",
    lines=MAX_LINES,
    most=MAX_LONG_TEXT,
)
_MANY_COMMANDS = Sentence(
    "A post can hold {most} commands at most. I ran none.", most=MAX_COMMANDS_IN_A_POST
)
_LONG_POST = Sentence(
    "A post can hold {most:,} characters at most. I ran none.", most=MAX_POST_LENGTH
)


def admits(run: Runner, origin: Origin) -> bool:
    """Count a command against its sender's rate. Say so once if they are over it."""
    # The key is the account's, since `!forget me` renews the person's number.
    sender, limit = origin.sender_key, run.services.of(CommandLimit)
    if limit.admits(sender, run.now, origin.message.time):
        return True
    if limit.should_tell(sender, run.now):
        warning = Sentence(
            "Slow down, {who}: that is over {most} commands a minute. I will pass over yours until"
            " there is room.",
            who=origin.account.name,
            most=limit.per_minute,
        )
        run.refuse(place_of(origin), warning)
    return False


def command_fits(run: Runner, origin: Origin, text: str) -> bool:
    """Refuse a command that is too long. An urgent command of one line always fits."""
    if "\n" in text:
        over, reason = len(text) > MAX_LONG_TEXT or text.count("\n") >= MAX_LINES, _LONG_TEXT
    else:
        over = len(text) > MAX_COMMAND_LENGTH and not run.services.catalog.is_urgent(text)
        reason = _LONG_LINE
    if over:
        run.refuse(place_of(origin), reason)
    return not over


def excess_of(message: Message, post: HeardPost) -> Sentence | None:
    """Why none of a post's commands can be run, if it is too large."""
    if len(post.commands) > MAX_COMMANDS_IN_A_POST:
        return _MANY_COMMANDS
    return _LONG_POST if len(message.text) > MAX_POST_LENGTH else None
