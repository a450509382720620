"""Help, generated from the commands' topics, signatures and docstrings."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from nightref._base.errors import Frozen, Refusal
from nightref._base.sentences import Sentence
from nightref._game import hooks
from nightref._game.examples import example_of, names_for_examples
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import BREAK, Bold, Code, joined
from nightref._parsing.signature import Words
from nightref._parsing.words import listed, matches, nearest, shorten
from nightref._rules.declarations import Command, Declarations, Rules, Topic
from nightref._rules.menu import usage_of

MAX_STEPS = 10
_PLACE_OF_THE_GAMES_OWN = 100
_WITH_THE_GAMES_OWN = ("play", "gm", "prepare")

_MAX_LISTED = 30
_FIRST_CLAUSE = re.compile(r"[.:;](?: |$)")
_KEYWORD = re.compile(r"\w{4,}")
_ONE_PLACEHOLDER = re.compile(r"\[?[A-Z_.]+\]?")

feature = Feature("help", topic="start")


class Lesson(NamedTuple):
    about: str
    opening: str


LESSONS: dict[Topic, Lesson] = {
    "start": Lesson(
        "a first game", "Whoever starts one is its GM. Take a ready evening, or begin your own."
    ),
    "play": Lesson(
        "your character", "Say what you do in plain words. When the GM calls for a check, roll it."
    ),
    "gm": Lesson(
        "running an evening",
        "Tell the story in plain words, and send me what is secret in private.",
    ),
    "prepare": Lesson(
        "scenes, foes and house rules",
        "For the GM, before the evening. Send me what is secret in private.",
    ),
    "story": Lesson("playing by post", "For a game that is written, a post at a time."),
    "time": Lesson(
        "reminders and game nights", "Times are in the table's zone, unless you set your own."
    ),
    "dice": Lesson(
        "rolls and odds", "A roll needs no campaign, and words after the dice are its label."
    ),
    "safety": Lesson(
        "stopping the game", "Anyone can use these. Sent to me in private, they name nobody."
    ),
    "admin": Lesson("running the bot", "For operators, in private."),
}


def steps_of(
    topic: Topic, commands: Iterable[Command], owners: Iterable[Declarations]
) -> list[Command]:
    """Of two commands with one place, the earlier owner's: a game's foes come before NPCs."""
    named = {command.name: command for command in commands}
    by_place: dict[int, Command] = {}
    for command in (command for owner in owners for command in owner.commands.values()):
        if topic in command.taught and command.name in named:
            by_place.setdefault(command.taught[topic], named[command.name])
    places = {command: place for place, command in by_place.items()}
    if topic in _WITH_THE_GAMES_OWN:
        own = _the_games_own(topic, list(named.values()))[: MAX_STEPS - len(places)]
        places = dict.fromkeys(own, _PLACE_OF_THE_GAMES_OWN) | places
    return sorted(places, key=places.__getitem__)


def _the_games_own(topic: Topic, commands: list[Command]) -> list[Command]:
    # One of a family, such as `!spend clue`, is left to the help for its first word.
    heads = {_head(command) for command in commands if command.owner.is_core}
    # A GM needs the game's first track, such as `!hp`, though players use it too.
    shared = [c for c in commands if c.gms_example and not c.owner.is_core]
    own = shared[:1] if topic == "gm" else []
    for command in commands:
        if command.topic == topic and _head(command) not in heads:
            heads.add(_head(command))
            own.append(command)
    return own


def _head(command: Command) -> str:
    return command.name.partition(" ")[0]


@feature.command(name="help")
def help_(g: Game, topic_or_command: Words = "") -> None:
    """Say what you can do now, teach a topic, or explain a command. Example: !help dice"""
    typed = topic_or_command.lower()
    wanted, guide = typed.removeprefix(g.voice.prefix).removeprefix("!"), _Guide(g)
    topic = next((topic for topic in guide.topics if topic == wanted), None)
    command = g.services.menu_for(g.at_table).get(wanted)
    if not wanted or (wanted in ("me", "topics") and not command):
        guide.overview()
    elif wanted in ("all", "commands", "list") and not command:
        guide.list_commands()
    elif topic and not (command and (wanted != typed or not command.owner.is_core)):
        guide.teach(topic)
    else:
        guide.look_up(wanted)


class _Guide:
    """Help for one person at one table. With no game to go by, its examples are of a sample one."""

    def __init__(self, g: Game) -> None:
        self._game = g
        self._say = g.voice.answer_here
        self._commands = [
            x for x in g.services.menu_for(g.at_table) if g.is_operator or x.topic != "admin"
        ]
        self.topics = [t for t in LESSONS if any(x.topic == t for x in self._commands)]
        self._rules: Rules | None = None
        self._party: list[str] = []
        if g.at_table:
            with suppress(Frozen):
                self._rules = g.rules
                self._party = names_for_examples(g.cast)

    def overview(self) -> None:
        topics = [[Code(topic), f"({LESSONS[topic].about})"] for topic in self.topics]
        self._say(*self._what_now())
        self._say("\n", Bold("Topics:"), joined(topics), ".", BREAK)
        self._say("Ask for one, as in", Code("!help play"), ", or for a command:")
        self._say(Code("!help roll"))
        usual = _heads(x for x in self._commands if x.owner.is_core)
        if added := [head for head in _heads(self._commands) if head not in usual]:
            self._say("\n", Bold("Added here:"), _listed(added))

    def teach(self, topic: Topic) -> None:
        g, catalog = self._game, self._game.services.catalog
        owners = g.rulebook.members.values() if self._rules else catalog.features
        steps = steps_of(topic, self._commands, owners)
        self._say(Bold(f"{LESSONS[topic].about.capitalize()}."), LESSONS[topic].opening)
        if self._game.at_table is None and topic in ("play", "gm", "prepare", "story"):
            self._say("This needs a campaign: see", Code("!help start"))
        self._show(steps, gm=topic in ("gm", "prepare"))
        if rest := _heads(x for x in self._commands if x.topic == topic and x not in steps):
            self._say(BREAK, Bold("More:"), _listed(rest), ". To have one explained:")
            # Without its sign, a command that is named as the topic would lead back here.
            self._say(Code(f"!help !{topic}" if topic in rest else f"!help {rest[0]}"))

    def list_commands(self) -> None:
        for topic in self.topics:
            heads = _heads(x for x in self._commands if x.topic == topic)
            self._say(BREAK, Bold(f"{topic}:"), _listed(heads))

    def look_up(self, wanted: str) -> None:
        menu = self._game.services.menu_for(self._game.at_table)
        split = menu.split(wanted) or menu.split(self._command_among(wanted))
        if split is None:
            if topic := self._topic_among(wanted):
                self.teach(topic)
                return
            near = menu.suggestion(wanted) or nearest(wanted, self.topics)
            hint = f"Did you mean !help {near}?" if near else "See !help"
            raise Refusal(f'There is no command "{shorten(wanted)}" here. {hint}')
        head, rest = split
        family = menu.family(head)
        if len(found := matches(rest.partition(" ")[0], family)) == 1:
            self._explain(family[found[0]])
            return
        if bare := menu.get(head):
            self._explain(bare)
        members = list(family.values())
        self._show(members[:MAX_STEPS])
        if more := [member.name for member in members[MAX_STEPS:]]:
            self._say(BREAK, Bold("More:"), _listed(more))

    def _command_among(self, question: str) -> str:
        """The `char` of `characters`, or the `roll` of `how do I roll`."""
        heads = sorted(_heads(self._commands), key=len, reverse=True)
        words = _KEYWORD.findall(question)
        return next((h for word in words for h in heads if len(h) > 3 and word.startswith(h)), "")

    def _topic_among(self, question: str) -> Topic | None:
        words = _KEYWORD.findall(question)
        about = {topic: f" {topic} {LESSONS[topic].about}" for topic in self.topics}
        return next((t for word in words for t in about if f" {word}" in about[t]), None)

    def _show(self, commands: list[Command], *, gm: bool = False) -> None:
        """What each is for, and last a line to copy."""
        for command in commands:
            purpose = _FIRST_CLAUSE.split(self._grammar(command).help, 1)[0] or command.name
            whose = "(GM)" if command.gm and not gm else None
            self._say(BREAK, shorten(purpose, 100), whose, ":", self._example(command, gm=gm))

    def _what_now(self) -> list[object]:
        g = self._game
        if g.at_table is None:
            return [
                *("I roll dice and referee tabletop games. Try", Code("!roll 2d10+5"), BREAK),
                *("To run a game in a room, choose from", Code("!rulesets"), "and start it:"),
                self._line("campaign new"),
            ]
        if self._rules is None:
            return ["This campaign's rules are not available. To see why:", Code("!status")]
        seat = g.campaign.roster.of_person(g.origin.person.id)
        character = g.cast.played_by(seat) if seat else None
        given = g.hook(hooks.next_steps, character, self._line)
        steps = sorted({step.place: step for some in given for step in some}.values())
        if pressing := [step.words for step in steps if step.alone]:
            return pressing[:1]
        listed = [step.words for step in steps]
        if g.sender.is_gm:
            more = Sentence("More: {command}", command=Code("!help gm"))
            return ["You are a GM here.", *([words, BREAK] for words in listed), BREAK, more]
        return [character and Sentence("You play {who}.", who=character), *listed]

    def _explain(self, command: Command) -> None:
        command = self._grammar(command)
        usage, example = usage_of(command), self._example(command)
        has_example = example != usage
        # A lone placeholder says less than the example does.
        if has_example and _ONE_PLACEHOLDER.fullmatch(command.signature.usage):
            usage = f"!{command.name}"
        self._say(Code(usage), "(GM):" if command.gm else ":", command.help)
        if has_example:
            self._say("Example:", example)

    def _grammar(self, command: Command) -> Command:
        """For `!check`, the ruleset's own."""
        own = self._rules.check if self._rules and command.owner.is_core else None
        return own if own and own.name == command.name else command

    def _line(self, name: str) -> Code:
        command = self._game.services.menu_for(self._game.at_table).get(name)
        return self._example(command) if command else Code(f"!{name}")

    def _example(self, command: Command, *, gm: bool = False) -> Code:
        catalog, rules = self._game.services.catalog, self._rules
        if rules is None:
            with suppress(Refusal):
                rules = catalog.choose(catalog.sample())[1].rules
        line = example_of(
            self._grammar(command), rules, self._party, gm=gm or self._game.sender.is_gm
        )
        start, _, last = line.rpartition(" ")
        for word in filter(None, catalog.call(hooks.example_word, self._game.services, last)):
            line = f"{start} {word}"
        return Code(line.replace(" RULESET", f" {catalog.sample()}"))


def _heads(commands: Iterable[Command]) -> list[str]:
    return sorted({command.name.partition(" ")[0] for command in commands})


def _listed(names: list[str]) -> Code:
    more = " …" if len(names) > _MAX_LISTED else ""
    return Code(" ".join(f"!{name}" for name in names[:_MAX_LISTED]) + more)


@feature.command(taught={"start": 40})
def rulesets(g: Game, name: Words = "") -> None:
    """List the games that I can referee, or find one by any of its names. Example: !rulesets"""
    catalog = g.services.catalog
    if name:
        name = catalog.name_for(name)
        title, aliases = catalog.titles(name)
        also = f"(also {listed(aliases, 'or')})" if aliases else None
        g.voice.answer_here(Code(name), f"is {title}" if title else None, also, ".")
    else:
        g.voice.answer_here("I can referee", joined(map(Code, catalog.names())), ".")
        g.voice.answer_here("To find one by its usual name:", Code("!rulesets NAME"), ".")
    example = f'!campaign new "The Lodge" {name or catalog.sample()}'
    g.voice.answer_here("To start it:" if name else "To start one:", Code(example))
