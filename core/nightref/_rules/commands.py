"""Commands, and finding the one that was typed."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, overload

from nightref._campaign.roster import Player
from nightref._errors import Refusal
from nightref._rules.character import Character
from nightref._typed.signature import Signature
from nightref._typed.words import listed, matches, nearest, shorten

HandlerT = TypeVar("HandlerT", bound=Callable[..., Any])

_NAME = re.compile(r"([^\W\d_][\w-]*)[:,.!?]*(?: |$)")
_NAME_THEN_ARGUMENT = re.compile(r"([^\W\d_]+?)(?=[+-]?\d|d[\d%])")


@dataclass(frozen=True)
class Command:
    name: str
    handler: Callable[..., Any]
    gm: bool = False
    secret: bool = False

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.handler, (Character, Player))

    @property
    def usage(self) -> str:
        return f"!{self.name} {self.signature.usage}".strip()

    @property
    def help(self) -> str:
        text = (inspect.getdoc(self.handler) or "").partition("Example:")[0]
        return " ".join(text.split())

    @property
    def example(self) -> str:
        text = (inspect.getdoc(self.handler) or "").partition("Example:")[2]
        return " ".join(text.split()) or self.usage


class Plugin:
    """A set of commands for every room, named in the entry-point group `nightref.plugins`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._commands: dict[str, Command] = {}
        self._aliases: dict[str, str] = {}
        self._heads: set[str] = set()

    @overload
    def command(self, handler: HandlerT, /) -> HandlerT: ...

    @overload
    def command(
        self, /, *, name: str | None = None, gm: bool = False, secret: bool = False
    ) -> Callable[[HandlerT], HandlerT]: ...

    def command(
        self,
        handler: HandlerT | None = None,
        /,
        *,
        name: str | None = None,
        gm: bool = False,
        secret: bool = False,
    ) -> HandlerT | Callable[[HandlerT], HandlerT]:
        """Make a function a command: `spend_clue` is `!spend clue`, unless `name` says otherwise.

        The signature is its grammar and the docstring its help, which may end in an `Example:`.
        `gm` keeps it for GMs. `secret` says that what is typed must never be repeated in a room.
        """

        def register(handler: HandlerT) -> HandlerT:
            words = (name or handler.__name__.replace("_", " ")).lower().split()
            if not 1 <= len(words) <= 2:
                raise ValueError(f"A command's name is one word or two: {' '.join(words)}")
            self._add(Command(" ".join(words), handler, gm, secret))
            return handler

        return register(handler) if handler else register

    def alias(self, name: str, means: str) -> None:
        """Make `!name` short for the start of a command: `alias("risk", "check risk")`."""
        self._aliases[name.lower()] = means
        self._heads.add(name.lower())

    def _add(self, command: Command) -> None:
        self._commands[command.name] = command
        self._heads.add(command.name.partition(" ")[0])


class Menu:
    """The commands of several plugins. An earlier one's command hides a later one's."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self.plugins = plugins

    def __iter__(self) -> Iterator[Command]:
        names = dict.fromkeys(name for plugin in self.plugins for name in plugin._commands)
        return (command for name in names if (command := self.get(name)))

    def get(self, name: str) -> Command | None:
        for plugin in self.plugins:
            if name in plugin._commands:
                return plugin._commands[name]
        return None

    def family(self, head: str) -> dict[str, Command]:
        """The commands of two words that begin with `head`, by their second word."""
        return {
            name[len(head) + 1 :]: command
            for plugin in reversed(self.plugins)
            for name, command in plugin._commands.items()
            if name.startswith(f"{head} ")
        }

    def split(self, text: str) -> tuple[str, str] | None:
        """A known first word, with any alias spelled out, and the rest."""
        for pattern in (_NAME, _NAME_THEN_ARGUMENT):
            match = pattern.match(text)
            head = match[1].lower() if match else ""
            for plugin in self.plugins:
                if match and head in plugin._heads:
                    rest = text[match.end() :]
                    if head in plugin._aliases:
                        head, _, more = plugin._aliases[head].partition(" ")
                        rest = f"{more} {rest}".strip()
                    return head, rest
        return None

    def find(self, text: str) -> tuple[Command, str] | None:
        """The command that was typed and its arguments, or None if it is none of ours."""
        split = self.split(text)
        if split is None:
            return None
        head, rest = split
        word, _, after = rest.partition(" ")
        if word and (exact := self.get(f"{head} {word.lower()}")):
            return exact, after
        bare = self.get(head)
        if bare and (not rest or bare.signature.takes_words):
            return bare, rest
        family = self.family(head)
        if len(found := matches(word, family)) == 1:
            return family[found[0]], after
        if bare and (not family or rest.startswith("#")):
            return bare, rest
        if near := nearest(word, family):
            raise Refusal(f"There is no !{head} {shorten(word)}. Did you mean !{head} {near}?")
        raise Refusal(f"After !{head} comes {listed(found or family, 'or')}. See !help {head}")

    def suggestion(self, text: str) -> str | None:
        """The command that an unknown one was probably meant to be."""
        if re.match(r"\d*d[\d%f]", text, re.IGNORECASE) and re.search(r"[\d%]", text[:4]):
            return f"roll {shorten(text)}"
        match = _NAME.match(text)
        if match is None:
            return None
        heads: Iterable[str] = sorted({head for plugin in self.plugins for head in plugin._heads})
        begun = matches(match[1], heads) if len(match[1]) > 3 else []
        return nearest(match[1], heads) or (begun[0] if len(begun) == 1 else None)
