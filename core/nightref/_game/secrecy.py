"""Whether a typed line may be repeated. All that decides it is in this file.

The invariant: the players learn no secret from a refusal, from the name that `!undo` gives a
change, from the rest of a post (in a linked room, through a plugin or in the story), or from the
cause of a change in the log.

No feature has to remember it. A line gives itself away by what happens while it runs:

- The table does not hear its answer.
- Its command touches secret state. A feature's or a plugin's state is secret unless it is declared
  otherwise, and so is all that is kept for a GM's character. `Parts` notes what is touched.
- It names a GM's character, which `Cast.find` notes.

The marks on `Typed` are for what none of those can show. Other files note facts, and draw no
conclusion from them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, Protocol, TypeVar

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._campaign.campaign import Campaign
from nightref._campaign.players import Player
from nightref._game.cast import Cast, Source
from nightref._game.events import Said, To
from nightref._game.services import Origin
from nightref._game.subject import Subject
from nightref._game.voice import Voice
from nightref._parsing.mentions import Mentions
from nightref._parsing.words import quote, shorten
from nightref._rules.declarations import Command
from nightref._rules.hooks import BotHook
from nightref._state.parts import Part
from nightref._state.records import character_part

PREPARES = Sentence("it came with a preparation")
MAY_PREPARE = Sentence("it came after a line that I could not read")
"""With `PREPARES`, the reasons why the players must hear nothing of a private post."""

_LONGEST_QUOTE = 60
_NO_MENTIONS = Mentions()
_IN_THE_ROOM = (To.TABLE, To.ORIGIN)


class Secrecy(IntFlag):
    """The verdict on a line. A post has all of its lines' verdicts."""

    OPEN = 0
    UNREPEATED = 1
    """Undo does not quote the line, and the rest of its post goes to no other room or plugin."""
    UNRECORDED = 2
    """The story keeps none of the post."""
    SECRET = UNREPEATED | UNRECORDED


@dataclass(slots=True)
class Typed:
    """The line that is running."""

    command: Command | None = None
    """The innermost command, when one command runs another."""
    text: str = ""
    label: str = ""
    ref: str | None = None
    """What the network calls the line's message."""
    subject: Subject | None = None
    mentions: Mentions = _NO_MENTIONS

    # What the core notes by itself

    free_text: bool = False
    """Some of the line is the sender's own words, which a cause might repeat."""
    names_people: bool = False
    """The line must not be stored, since someone in it may later ask to be forgotten."""
    named: tuple[int, ...] = ()
    """The GM's characters that a GM has named."""
    hidden_names: tuple[int, ...] = ()
    """The characters that were called by a name that the table does not know."""
    saw_truth: bool = False
    """The command has met an untold fall, or read a track of a GM's character."""
    touched: Mapping[str, Part[Any]] | None = None
    """The parts that the command itself has read or changed, by their keys."""

    # What a feature may mark

    secret: bool = False
    """The line holds a secret that is in no secret state."""
    belongs_in_private: bool = False
    """The line is secret by its nature, so a GM who types it in a room is told once."""
    anonymous: bool = False
    """Nothing may record who sent the line."""
    only_names: bool = False
    """The free text only names what the table is told of, and is not kept in the secret state."""

    # What `judge` concludes

    verdict: Secrecy = Secrecy.OPEN
    changed_secret: bool = False

    def replies_to(self, kind: str) -> list[str] | None:
        """Which offers of a kind it is about, or None if it replies to a message with none."""
        return self.subject.offered(kind) if self.subject else None

    def keep_secret(self) -> None:
        self.secret = self.belongs_in_private = True


class Running(Source, Protocol):
    """What a verdict needs of the `Game`."""

    typed: Typed
    voice: Voice
    cast: Cast
    source: Origin | None
    at_table: Campaign | None


_G = TypeVar("_G", bound=Running)


def watch(g: _G, deed: Callable[[_G], None]) -> None:
    """Do a deed, and note the parts that it touches.

    `Game.hook` leaves out those of a listener that returns, since every feature may listen.
    """
    if g.at_table is None:
        deed(g)
        return
    parts = g.at_table.parts
    parts.touched = {}
    try:
        deed(g)
    finally:
        g.typed.touched, parts.touched = parts.touched, {}


# A line that went well


@BotHook
def secret_overheard(g: Any, command: Command) -> None:
    """A GM has typed, where the room could see it, a command that belongs in private."""


def judge(g: Running) -> None:
    """Give the line its verdict, before any feature adds words of its own to the answer."""
    typed = g.typed
    if typed.command is None:
        return
    if (
        typed.belongs_in_private
        and g.at_table
        and g.sender.is_gm
        and g.source
        and g.source.overheard
    ):
        g.at_table.catalog.call(secret_overheard, g, typed.command)
    touched, saw_secret = typed.touched or {}, bool(typed.named)
    for key in touched:
        saw_secret |= touched[key].secret
    changed_sheet = False
    if saw_secret and g.at_table:
        changed = [touched[key] for key in g.at_table.parts.changed_keys() if key in touched]
        typed.changed_secret = any(part.secret for part in changed)
        changed_sheet = any(part.character in typed.named for part in changed)
    is_still_hidden = typed.hidden_names and any(map(g.cast.is_untold, typed.hidden_names))

    if typed.belongs_in_private or is_still_hidden:
        typed.verdict = Secrecy.SECRET
    elif not (g.voice.announced or _was_answered_aloud(g)):
        is_bare = not (typed.secret or typed.free_text or saw_secret)
        typed.verdict = Secrecy.UNREPEATED if is_bare else Secrecy.SECRET
    elif typed.changed_secret and typed.free_text and not typed.only_names:
        typed.verdict = Secrecy.SECRET
    elif typed.secret:
        # A secret that has just been announced is no reason to leave a post out of the story.
        typed.verdict = Secrecy.UNREPEATED if g.voice.announced else Secrecy.SECRET
    elif changed_sheet or (g.cast.actor and g.cast.actor.id in typed.named):
        typed.verdict = Secrecy.UNREPEATED
    if typed.anonymous:
        typed.verdict |= Secrecy.UNRECORDED


def name_for_undo(g: Running) -> dict[str, str | None]:
    """The words for a change: `open` for the table, or failing that `secret` for a GM."""
    typed = g.typed
    name = typed.command.name if typed.command else ""
    words = name if typed.names_people else shorten(typed.text.replace("\n", " "), _LONGEST_QUOTE)
    if not (typed.verdict or typed.changed_secret or g.sender.private):
        return {"open": words}
    heard = g.voice.has_said(To.TABLE)
    return {"open": name if heard else None, "secret": words if g.sender.is_gm else None}


def hides_causes(g: Source) -> bool:
    """Whether only the GMs may hear why a track has moved."""
    return g.sender.private and g.typed.free_text


def _was_answered_aloud(g: Running) -> bool:
    for event in g.voice.events:
        if event.has_words and event.audience in _IN_THE_ROOM:
            return True
    return any(answer.audience in _IN_THE_ROOM for answer in g.voice.slow_answers)


# A line that failed


def refuses_in_private(g: Running) -> bool:
    """Whether a refusal might rest on a secret. Only a GM's does: a player is told none."""
    typed = g.typed
    if not g.sender.is_gm:
        return False
    if typed.secret or typed.named or typed.hidden_names or typed.saw_truth:
        return True
    return any(part.secret or _is_of_a_gms(g, part) for part in (typed.touched or {}).values())


def verdict_on_refusal(g: Running) -> Secrecy:
    is_secret = g.typed.secret or g.typed.anonymous or refuses_in_private(g)
    return Secrecy.SECRET if is_secret else Secrecy.OPEN


def verdict_on_bug(typed: Typed) -> Secrecy:
    """A command that crashed may not have come to its secret yet."""
    return Secrecy.SECRET if typed.command else Secrecy.OPEN


def _is_of_a_gms(g: Running, part: Part[Any]) -> bool:
    if not (part.character and g.at_table and part in g.at_table.parts):
        return False
    return g.at_table.parts.read(character_part(part.character)).secret


# What would reach the players by mistake


class UnheardGuess(Refusal):
    """The runner tries the command again, with no guess allowed."""


def check_guess(g: Running) -> None:
    """A player's right guess at a hidden name counts only if the table hears of it."""
    if not g.voice.announced:
        raise UnheardGuess
    g.cast.tell_named()


def check_introductions(g: Running) -> None:
    """A GM who types in private does not expect the table to learn a hidden name by the way."""
    if character := g.cast.named_in_passing():
        raise Refusal(
            "That would tell the table of {who}, who is still a secret. Say it in the room, or"
            " first !reveal {name} name",
            who=character,
            name=quote(character.name),
        )


def keep_from_players(g: Running, reason: Sentence) -> None:
    """Refuse a command that has said anything to a player. An urgent one always passes."""
    command = g.typed.command
    audiences = {event.audience for event in g.voice.events if isinstance(event, Said)}
    players = [each for each in audiences if isinstance(each, Player) and each != g.sender.player]
    if (To.TABLE in audiences or players) and not (command and command.urgent):
        raise Refusal(
            'I did not run "!{line}": players would hear it, and {reason}. To run it now, send it'
            " by itself. To keep it for later, put it in a !scene note",
            line=shorten(g.typed.text.partition("\n")[0].strip()),
            reason=reason,
        )
