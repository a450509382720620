"""The table that a handler is given: a draft of the game, dice, a clock and a voice."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Generic

from nightref import _dice
from nightref._campaign.game import Game, SettingsT, StateT
from nightref._campaign.roster import Player
from nightref._errors import NoCampaign, Refusal
from nightref._rules.character import Character, find_character
from nightref._rules.speech import Audience, Saying, to_spans
from nightref._rules.tracks import Change, Ledger, Track
from nightref._typed.words import matches, number, sentence

if TYPE_CHECKING:
    from nightref._campaign.campaign import Campaign

MAX_GAME_TIMERS = 200


@dataclass(frozen=True)
class Scene:
    """The open scene."""

    title: str
    number: int
    age: timedelta
    """How long it has run, not counting pauses."""


class AwaitsApproval(BaseException):
    """Ends a handler, whose draft is dropped and whose command is kept for the GM."""

    def __init__(self, summary: str, this_scene: bool) -> None:
        self.summary = summary
        self.this_scene = this_scene


class Table(ABC, Generic[StateT, SettingsT]):
    """One command's view of the game. If the handler raises, nothing that it did is kept."""

    def __init__(self, now: float, die: _dice.Die, prefix: str) -> None:
        self._now = now
        self._die = die
        self._prefix = prefix
        self._sayings: list[Saying] = []
        self._questions: list[tuple[Audience, Callable[[], object]]] = []
        self._rolls: list[_dice.Roll] = []
        self._secret_rolls: list[_dice.Roll] = []
        self._typed_secret = False
        self._actor: Character[Any] | None = None
        self._approved = False
        self._opened = False
        self._kept_ledger: Ledger | None = None

    @property
    @abstractmethod
    def _campaign(self) -> "Campaign": ...

    @property
    @abstractmethod
    def player(self) -> Player:
        """Whoever gave the command. A timer has nobody."""

    @property
    @abstractmethod
    def is_gm(self) -> bool:
        """Whether a GM gave the command, if only through `!as`."""

    @property
    @abstractmethod
    def private(self) -> bool:
        """Whether the command came in private."""

    @property
    def state(self) -> StateT:
        """The ruleset's state. Change it in place."""
        state: StateT = self._game.state
        return state

    @property
    def settings(self) -> SettingsT:
        """The house rules."""
        settings: SettingsT = self._game.settings
        return settings

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self._now, UTC)

    @property
    def scene(self) -> Scene | None:
        scene = self._game.scene
        if scene is None:
            return None
        age = timedelta(seconds=round(self._game_time - scene.started, 3))
        return Scene(scene.title, self._game.scenes, age)

    @property
    def scenes(self) -> int:
        """How many scenes have been opened."""
        return self._game.scenes

    @property
    def character(self) -> Character[Any]:
        """The character who acts: the player's own, or the one named with `!as`."""
        self._actor = self._actor or self._played_by(self.player)
        if self._actor is None:
            hint = "Act for one with !as NAME, or make" if self.is_gm else "Make"
            example = self._campaign.rules._example
            raise Refusal(f"You have no character. {hint} one: !char new {example}")
        return self._actor

    @property
    def characters(self) -> list[Character[Any]]:
        """Everyone's characters, oldest first. The GM's may be unknown to the table."""
        records = sorted(self._game.characters.items())
        return [self.character_by_id(id) for id, record in records if not record.retired]

    @property
    def party(self) -> list[Character[Any]]:
        """The players' characters, including those who are out."""
        return [character for character in self.characters if not character.secret]

    @property
    def present(self) -> list[Character[Any]]:
        """The foes in the scene, in the order that they entered."""
        return [foe for foe in map(self.character_by_id, self._game.present) if not foe.out]

    def find(self, name: str) -> Character[Any]:
        """The character that a typed name stands for, or a refusal."""
        return find_character(name, self.characters, sees_hidden=self.is_gm)

    def character_by_id(self, id: int) -> Character[Any]:
        return Character(self._campaign, id)

    def player_by_id(self, id: int) -> Player:
        return self._campaign.roster[id]

    def is_away(self, player: Player | None) -> bool:
        """Whether they have said `!away`, and so should not be named or chased."""
        return player is not None and self._campaign.desk.away.get(player.id, 0) > self._now

    def roll(self, expression: str, *, secret: bool = False) -> _dice.Roll:
        """Roll one expression of the dice language. A `secret` one stays out of `!luck`."""
        roll = _dice.roll(expression, self._die, self._sheet_number)
        self._rolls.append(roll)
        if secret:
            self._secret_rolls.append(roll)
        return roll

    def say(self, *parts: object) -> None:
        """Tell the table. Parts are joined by spaces, and all that is said is one message."""
        for part in parts:
            if isinstance(part, Character):
                part._record.known = True
        self._tell(Audience.TABLE, *parts)

    def reply(self, *parts: object) -> None:
        """Answer where the command was given: for what changes nothing."""
        self._tell(self._reply_audience, *parts)

    def confide(self, *parts: object) -> None:
        """Answer in private, wherever the command was given."""
        self._tell(Audience.SENDER, *parts)

    def whisper(self, player: Player, *parts: object) -> None:
        self._tell(player, *parts)

    def tell_gms(self, *parts: object) -> None:
        self._tell(Audience.GMS, *parts)

    def keep_secret(self) -> None:
        """Treat this use of a command as `secret`: even a refusal of it is sent in private."""
        self._typed_secret = True

    def reply_later(self, work: Callable[[], str], *, secret: bool = False) -> None:
        """Answer with what a slow function gives. It runs apart, and must not touch the table."""
        self._questions.append((Audience.SENDER if secret else self._reply_audience, work))

    def value(
        self, track: Track, owner: Character[Any] | None = None, *, kept: bool = False
    ) -> int:
        """Where a track stands. `kept` leaves out the track's `extra`."""
        return self._ledger.kept(track, owner) if kept else self._ledger.value(track, owner)

    def change(
        self,
        track: Track,
        by: int,
        owner: Character[Any] | None = None,
        *,
        cause: str = "",
        secret: bool = False,
    ) -> Change:
        """Move a track within its range, and say so. With `secret`, only the GMs are told."""
        return self._ledger.change(track, by, owner, cause, secret)

    def amount(self, typed: str, track: Track, owner: Character[Any] | None = None) -> int:
        """The change that a GM typed: `+1` and `-1` move a track, and `5` sets it."""
        amount = number(typed, "The amount", -1000, 1000)
        if typed[0] not in "+-":
            if owner and owner.secret:
                self.keep_secret()
            amount -= self.value(track, owner)
        if amount == 0:
            raise Refusal("That would change nothing. To give or take, write +1 or -1.")
        return amount

    def start_at(self, track: Track, value: int, owner: Character[Any] | None = None) -> None:
        """Give a track its first value, as for a new character. Nothing is said."""
        self._ledger.set_start(track, owner, value)

    def take_back(self, change: Change, *, cause: str = "taken back") -> Change:
        """Reverse just that change, whatever has happened since, as far as the range allows."""
        owner = None if change.owner is None else self.character_by_id(change.owner)
        return self.change(self._ledger.tracks[change.track], -change.amount, owner, cause=cause)

    def after(self, delay: timedelta | None, timer: Callable[..., None], key: str = "") -> None:
        """Set a timer, in place of the one with the same key. None cancels it."""
        if self._campaign.rules._timers.get(timer.__name__) is not timer:
            raise TypeError(f"{timer.__name__} must be declared with @rules.timer")
        name, timers = f"{timer.__name__}:{key}", self._game.timers
        if delay is None:
            timers.pop(name, None)
        elif len(timers) >= MAX_GAME_TIMERS and name not in timers:
            raise Refusal(f"The game has reached its limit of {MAX_GAME_TIMERS} timers.")
        else:
            # At least a moment ahead, so that a timer that sets itself cannot hold the bot.
            timers[name] = round(self._game_time + max(delay.total_seconds(), 0.1), 3)

    def needs_approval(self, summary: str, *, this_scene: bool = False) -> None:
        """Unless a GM gave or approved the command, stop here and ask them.

        `summary` follows the asker's name: "claims a cliche". On `!approve` the command runs
        again. With `this_scene`, the request lapses when the scene ends.
        """
        if not (self._approved or self.is_gm):
            raise AwaitsApproval(summary, this_scene)

    def announce_edit(self, character: Character[Any], changes: str) -> None:
        """Tell of a change to a sheet. After a first check, a player's waits for the GM."""
        if self._has_checked(character.player):
            self.needs_approval(f"asks for a change: {changes}")
        if character.secret:
            self.confide(character, ":", sentence(changes))
        else:
            self.say(character, ":", sentence(changes))

    def withdraw(self, command: str, character: Character[Any]) -> None:
        """Drop a character's requests for approval of one command."""
        self._game.requests = [
            request
            for request in self._game.requests
            if (request.command, request.character) != (command, character.id)
        ]

    @property
    def _ledger(self) -> Ledger:
        self._kept_ledger = self._kept_ledger or Ledger(self)
        return self._kept_ledger

    @property
    def _game(self) -> Game[Any, Any, Any]:
        game = self._campaign.game
        if not self._opened:
            self._opened = True
            self._ledger.open()
        return game

    @property
    def _game_time(self) -> float:
        return self._campaign.desk.game_time(self._now)

    @property
    def _reply_audience(self) -> Audience:
        return Audience.SENDER if self._actor and self._actor.secret else Audience.HERE

    def _tell(self, audience: Audience | Player, *parts: object) -> None:
        self._sayings.append(Saying(audience, to_spans(parts, self._prefix)))

    def _hook(self, name: str, *arguments: object) -> Any:
        hook = self._campaign.rules._hooks.get(name)
        return hook(self, *arguments) if hook else None

    def _played_by(self, player: Player) -> Character[Any] | None:
        playing = self._game.playing
        if player.id in playing:
            return self.character_by_id(playing[player.id])
        # An earlier number may be theirs too, from before two accounts became one person.
        others = (id for n, id in playing.items() if self.player_by_id(n) == player)
        id = next(others, None)
        return None if id is None else self.character_by_id(id)

    def _has_checked(self, player: Player | None) -> bool:
        """Whether any character of theirs has made a check, even one who has since left."""
        records = [record for record in self._game.characters.values() if record.checked]
        return any(r.player is not None and self.player_by_id(r.player) == player for r in records)

    def _sheet_number(self, word: str) -> int | None:
        try:
            character = self._actor or self._played_by(self.player)
        except Refusal as refusal:
            # In private it may only be a matter of asking which campaign is meant.
            if self.private and isinstance(refusal, NoCampaign):
                raise
            return None
        if character is None:
            return None
        numbers = {track.name: self.value(track, character) for track in self._ledger.of(character)}
        numbers |= self._hook("sheet_numbers", character) or {}
        found = matches(word, numbers)
        return numbers[found[0]] if len(found) == 1 else None

    @contextmanager
    def _unchanged(self, *, when: bool) -> Iterator[None]:
        """Keep what is said inside, unless it came with changes, which are dropped."""
        if not when:
            yield
            return
        game, said = self._campaign.game_json(), len(self._sayings)
        yield
        if self._campaign.game_json() != game:
            self._campaign.replace_game(game)
            del self._sayings[said:]
