"""The game as one command, timer or page has it."""

from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Protocol

from nightref import _dice
from nightref._base.errors import Frozen, NoCampaign, Refusal
from nightref._base.lazy import Lazy
from nightref._base.model import Model
from nightref._game.budget import Budget
from nightref._game.cast import AnyCharacter, Cast, Character, Characters
from nightref._game.declarations import Command, Declarations, Handler, Rules
from nightref._game.events import Fell, Rolled, To
from nightref._game.examples import example_of, names_for_examples
from nightref._game.menu import signature_of
from nightref._game.players import Player, Players, Sender
from nightref._game.rulebook import Rulebook
from nightref._game.speech import Bold
from nightref._game.subject import Subject
from nightref._game.tracks import Tracks
from nightref._game.voice import Voice
from nightref._parsing.mentions import Mentions
from nightref._parsing.names import is_whole
from nightref._parsing.signature import Arguments
from nightref._parsing.words import matches, sentence
from nightref._state.arrangements import ARRANGEMENTS, Arrangements
from nightref._state.parts import Parts
from nightref._state.records import DEFAULT_PREFIX, TIMERS

MAX_TIMERS = 200


class StoredTexts(Protocol):
    """Long texts that never change, kept beside the state so that other commands pass them by."""

    def __getitem__(self, key: str) -> str: ...

    def keep(self, texts: Mapping[str, str]) -> None: ...


class Saved(Protocol):
    """What a game needs of its campaign."""

    @property
    def name(self) -> str: ...

    @property
    def parts(self) -> Parts:
        """Only the core's own can be relied on until `rulebook` has been asked for."""

    @property
    def rulebook(self) -> Rulebook:
        """Raises `Frozen` if the ruleset is missing, or cannot read its state."""

    @property
    def roster(self) -> Players: ...

    @property
    def texts(self) -> StoredTexts: ...

    @property
    def pictures(self) -> Container[str]:
        """The keys of those that it keeps."""

    def follow_rules(self) -> None: ...


_NO_MENTIONS = Mentions()


class Dispatcher(Protocol):
    """What the engine lends to a game."""

    @property
    def title(self) -> str:
        """The campaign's name, for a private message."""

    def run(self, text: str) -> None:
        """Run a command, written without its prefix."""

    def find_player(self, name: str) -> Player: ...


@dataclass
class Surroundings:
    now: float
    die: _dice.Die = _dice.secure_die
    prefix: str = DEFAULT_PREFIX
    configs: Mapping[str, Model] = field(default_factory=dict)
    """The plugins' sections of the configuration, by their keys."""
    budget: Budget | None = None


@dataclass(slots=True)
class Typed:
    """The command that is running."""

    command: Command | None = None
    """The innermost one, when one command runs another."""
    text: str = ""
    label: str = ""
    secret: bool = False
    """It must never be repeated in a room."""
    belongs_in_private: bool = False
    """It is secret by its nature, so a GM who types it in a room is told once."""
    names_people: bool = False
    """It must not be stored, since one of them may later ask to be forgotten."""
    ref: str | None = None
    """What its network calls its message."""
    subject: Subject | None = None
    mentions: Mentions = _NO_MENTIONS

    def replies_to(self, kind: str) -> list[str] | None:
        """Which offers of a kind it is about, or None if it replies to a message with none."""
        return self.subject.offered(kind) if self.subject else None

    def keep_secret(self) -> None:
        self.secret = self.belongs_in_private = True


class AwaitsApproval(BaseException):
    """Ends a handler, whose changes are dropped and whose command is kept for the GM."""

    def __init__(self, summary: str, this_scene: bool) -> None:
        self.summary = summary
        self.this_scene = this_scene


class Game:
    """With no campaign there are still dice and a voice, and all else raises `NoCampaign`."""

    dispatcher: Dispatcher

    def __init__(self, saved: Saved | None, sender: Sender, surroundings: Surroundings) -> None:
        self._saved = saved
        self.surroundings = surroundings
        self.now = surroundings.now
        self.typed = Typed()
        self.cast = Cast(self, sender)
        self.voice = Voice(self.cast, surroundings.budget, surroundings.prefix)
        self.tracks = Tracks(self.voice)
        self.counts_as_change = False
        """Even if nothing differs: it can be undone, and waits out a pause."""
        self.checked: tuple[int, str] | None = None
        """The character who has made a check in this command, and its title."""
        self.replaying = False
        """The thresholds that are being told were crossed by an undo or a redo."""
        self._receivers: dict[Declarations, object] = {}

    @property
    def has_campaign(self) -> bool:
        return self._saved is not None

    @property
    def saved(self) -> Saved:
        if self._saved is not None:
            return self._saved
        if self.sender.private:
            raise NoCampaign("You are in no running campaign. Try this in the game's room.")
        raise NoCampaign(
            "No campaign runs here. To start one: !campaign new NAME RULESET."
            " For a game in another room, send me a direct message."
        )

    @property
    def sender(self) -> Sender:
        return self.cast.sender

    @property
    def roster(self) -> Players:
        return self.saved.roster

    @Lazy
    def rulebook(self) -> Rulebook:
        return self.saved.rulebook

    @Lazy
    def rules(self) -> Rules:
        return self.rulebook.rules

    @Lazy
    def state(self) -> Parts:
        """The parts, once the rules are known to read them."""
        self.rulebook  # noqa: B018
        # Set first, because the tracks read it.
        parts = vars(self)["state"] = self.saved.parts
        self.tracks.open()
        return parts

    @property
    def has_read_state(self) -> bool:
        return "state" in vars(self)

    def follow_rules(self) -> None:
        """Take up the ruleset that the parts now name, after a revision or an undo."""
        self.saved.follow_rules()
        vars(self).update(rulebook=self.saved.rulebook, rules=self.saved.rulebook.rules)

    @property
    def arrangements(self) -> Arrangements:
        """To look at. They can be had while the campaign is frozen."""
        return self.saved.parts.read(ARRANGEMENTS)

    def arrange(self) -> Arrangements:
        """The arrangements, to change."""
        return self.saved.parts.edit(ARRANGEMENTS)

    @property
    def time(self) -> float:
        """On the game's clock."""
        return self.arrangements.game_time(self.now)

    @property
    def character(self) -> AnyCharacter:
        """The character who acts: the sender's own, unless another has been named."""
        cast = self.cast
        cast.actor = cast.actor or cast.played_by(self.sender.player)
        if cast.actor is None and not self.sender.is_gm and (ready := cast.ready()):
            raise Refusal(f"You have no character. Take a ready one: !char take {ready[0]}")
        if cast.actor is None:
            hint = "Act for one with !as NAME, or make" if self.sender.is_gm else "Make"
            raise Refusal(f"You have no character. {hint} one: !char new {self.rules.example}")
        return cast.actor

    def next_offer_number(self) -> int:
        self.arrange().offers_made += 1
        return self.arrangements.offers_made

    def is_away(self, player: Player | None) -> bool:
        return player is not None and self.arrangements.away.get(player.id, 0) > self.now

    def require_gm(self, deed: str) -> None:
        roster = self.roster
        if not self.sender.is_gm:
            names = ", ".join(gm.name for gm in roster.gms())
            advice = f"Ask {names}." if names else "See !gm take"
            raise Refusal(f"Only a GM can {deed}. {advice}")

    def needs_approval(self, summary: str, *, this_scene: bool = False) -> None:
        if not (self.sender.approved or self.sender.is_gm):
            raise AwaitsApproval(summary, this_scene)

    def receiver(self, owner: Declarations) -> Any:
        """The first argument of an owner's handlers."""
        receiver = self._receivers.get(owner)
        if receiver is None:
            receiver = self._receivers[owner] = owner.receiver(self, owner)
        return receiver

    def hook(self, name: str, *arguments: object) -> list[Any]:
        """Call all that listen: the ruleset's, the features', the plugins'. Give their results."""
        results = []
        for owner, hook in self.rulebook.hooks.get(name, ()):
            self.voice.check_budget()
            results.append(hook(self.receiver(owner), *arguments))
        return results

    def after(self, delay: timedelta | None, timer: Handler, key: str = "") -> None:
        members = self.rulebook.members.values()
        owner = next((m for m in members if m.timers.get(timer.__name__) is timer), None)
        if owner is None:
            raise TypeError(f"{timer.__name__} must be declared with @rules.timer")
        name, timers = f"{owner.key}/{timer.__name__}:{key}", self.state.edit(TIMERS).due
        if delay is None:
            timers.pop(name, None)
        elif len(timers) >= MAX_TIMERS and name not in timers:
            raise Refusal(f"The game has reached its limit of {MAX_TIMERS} timers.")
        else:
            # At least a moment ahead, so that a timer that sets itself cannot hold the bot.
            timers[name] = round(self.time + max(delay.total_seconds(), 0.1), 3)

    def roll(self, expression: str, *, secret: bool = False) -> _dice.Roll:
        self.voice.check_budget()
        roll = _dice.roll(expression, self.surroundings.die, self.sheet_number)
        self.voice.events.append(Rolled(To.GMS if secret else To.TABLE, roll))
        return roll

    def sheet_number(self, word: str) -> int | None:
        """The number that dice mean by a word, on the sheet of whoever acts."""
        try:
            character = self.cast.actor or self.cast.played_by(self.sender.player)
        except Refusal as refusal:
            # In private it may only be a matter of asking which campaign is meant.
            if self.sender.private and isinstance(refusal, NoCampaign):
                raise
            return None
        if character is None:
            return None
        numbers = {name: value for (name, _), value in self.tracks.values([character]).items()}
        for more in self.hook("sheet_numbers", character):
            numbers |= more or {}
        found = matches(word, numbers)
        return numbers[found[0]] if len(found) == 1 else None

    def read(self, command: Command, typed: str, *, whole: bool = True) -> Arguments:
        """A command's arguments. Unless `whole`, some may be missing."""
        signature = signature_of(command)
        try:
            arguments = signature.read(typed, self)
            if whole:
                signature.require(arguments)
        except NoCampaign:
            raise
        except Refusal as refusal:
            raise Refusal(f"{sentence(str(refusal))} Example: {self.example_of(command)}") from None
        self.typed.label = arguments.label or self.typed.label
        self.tracks.causes_are_secret = arguments.free_text and self.sender.private
        return arguments

    def find(self, kind: type, name: str) -> object:
        if kind is Characters:
            return self.cast.find_all(name)
        return self.dispatcher.find_player(name) if kind is Player else self.cast.find(name)

    def name_length(self, kind: type, words: Sequence[str], *, in_part: bool = True) -> int:
        if length := self.typed.mentions.length(words):
            return length
        with suppress(Frozen, NoCampaign):
            return self.cast.name_length(words, in_part=in_part, guessing=kind is Character)
        return 1

    def address_of(self, name: str) -> str:
        """The address of whoever the message mentions by this name, or else the name."""
        return self.typed.mentions.resolve(name)

    def player_called(self, name: str) -> Player | None:
        """The one who has this very name at the table, or this address."""
        found = [player for player in self.roster.everyone() if is_whole(name, player.name)]
        if not found and name.startswith("@"):
            with suppress(Refusal):
                found = [self.dispatcher.find_player(name)]
        self.typed.names_people |= bool(found)
        return found[0] if len(found) == 1 else None

    def example_of(self, command: Command) -> str:
        """A line to copy, for whoever gave the command."""
        rules, party = None, []
        with suppress(NoCampaign, Frozen):
            rules, party = self.rules, names_for_examples(self.cast)
        return example_of(command, rules, party, gm=self.sender.is_gm)

    def settle(self) -> None:
        """Record the falls that the table has heard of, and let the features follow them."""
        for id, out in self.cast.settle_falls(announced=self.voice.announced):
            if out:
                self.voice.events.append(Fell(To.TABLE, id))
            self.hook("cast_change")

    def finish(self, *, replaying: bool = False) -> None:
        """Tell what follows from the command as a whole: falls, and thresholds."""
        if not self.has_read_state:
            return
        self.settle()
        self.tracks.settle()
        self.replaying, told = replaying, 0
        for track, level, owner, hook in self.tracks.crossings():
            # Thresholds with nothing said between them share a line.
            if len(self.voice.events) > told:
                self.voice.new_line()
            if hook == "threshold":
                self.voice.say(owner, Bold(f"{track.name} threshold {level}."))
            told = len(self.voice.events)
            if replaying:
                self._speak_only(lambda: self.hook(hook, track, level, owner))  # noqa: B023
            else:
                self.hook(hook, track, level, owner)
        self.settle()

    def close(self) -> None:
        """Break its reference cycles, so that it is freed at once, which is a tenth faster."""
        self.cast.actor = self.cast.opponent = None
        del self.cast, self.voice, self.tracks, self.dispatcher, self._receivers

    def _speak_only(self, action: Callable[[], object]) -> None:
        """An undo restores a state exactly, so what would change it is dropped, words and all."""
        said = len(self.voice.events)
        with self.state.on_trial() as changed:
            action()
        if changed:
            del self.voice.events[said:]
