"""Who is acting and what they can see, and the single changes that effects are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from nightref import Clocks, Conditions, Items, Refusal
from nightref_homebrew._file import LARGEST, Effect
from nightref_homebrew._formulas import SAID_VALUE, Sum
from nightref_homebrew._game import Game
from nightref_homebrew._numbers import OPPONENT, Numbers
from nightref_homebrew._plan import said_key
from nightref_homebrew._state import Actor, Aftermath, Play

MAX_STEPS = 500
_LETTERS_A_STEP = 40

_steps: WeakKeyDictionary[Play, int] = WeakKeyDictionary()


def count_step(t: Play, text: str = "", steps: int = 1) -> None:
    """Bound what one command sets off. Thresholds fire once each, but there may be very many."""
    _steps[t] = _steps.get(t, 0) + steps + len(text) // _LETTERS_A_STEP
    if _steps[t] > MAX_STEPS:
        raise Refusal(
            f"These rules set off more than {MAX_STEPS} steps at once, which is the limit."
        )


@dataclass
class Moment:
    """It has the numbers as they stood, so that no effect can set off another unasked."""

    game: Game
    t: Play
    actor: Actor | None
    numbers: Numbers
    opponent: Actor | None = None
    aftermath: Aftermath = field(default_factory=Aftermath)
    hidden: frozenset[str] = frozenset()
    """Names that were given numbers from a secret sheet."""
    item: str = ""
    """The actor's item that was named."""
    secret: bool = False
    """Only the GMs hear what happens."""
    in_check: bool = False
    overflowing: frozenset[str] = frozenset()
    """The tracks whose `below` or `above` is running, and so cannot run again."""

    @classmethod
    def now(cls, game: Game, t: Play, actor: Actor | None) -> "Moment":
        return cls(game, t, actor, game.numbers(t, actor))

    @property
    def tell(self) -> Callable[..., None]:
        return self.t.tell_gms if self.secret else self.t.say

    def allows(self, effect: Effect) -> bool:
        return effect.when is None or effect.when.holds(self.numbers) != 0

    def hides(self, names: set[str]) -> bool:
        """Whether any of these would give away a number from a secret sheet."""
        actor, opponent = self.actor, self.opponent
        if actor and actor.secret and not names.isdisjoint(self.game.private_names):
            return True
        if opponent and opponent.secret:
            theirs = names - {"opponent total", "opponent npc"}
            if any(name == "vs" or name.startswith(OPPONENT) for name in theirs):
                return True
        return not names.isdisjoint(self.hidden)

    def say(self, effect: Effect, text: str, subject: Actor | None) -> None:
        """A text that holds a secret number is for the GMs alone."""
        count_step(self.t, text)
        if not text:
            return
        tell, values = self.tell, {}
        for found in SAID_VALUE.findall(text) if "{=" in text else ():
            if written := self.game.found.said.get(said_key(effect, f"{{={found}}}")):
                values[found] = str(written.value(self.numbers))
                tell = self.t.tell_gms if self.hides(written.names) else tell
            elif found.strip().lower() == "opponent":
                values[found] = str(self.opponent or "nobody")
        if values:
            text = SAID_VALUE.sub(lambda found: values.get(found[1], found[0]), text)
        text = text.replace("{name}", str(subject or "Everyone"))
        tell(text if text.rstrip("\"')”’")[-1:] in ".!?…。" else f"{text}.")

    def work_out(self, name: str, amount: Sum, *, secret: bool = False) -> int:
        """An amount, with its dice rolled and shown."""
        if not amount.has_dice:
            return amount.value(self.numbers)
        formula = amount.formula(self.numbers)
        if formula.value is not None:
            return formula.value
        secret |= self.secret or self.hides(amount.names)
        roll = self.t.roll(str(formula), secret=secret)
        count_step(self.t, "." * len(roll.thrown) + str(roll))
        (self.t.tell_gms if secret else self.t.say)(f"For {name}:", roll, ".")
        return roll.total

    def move(self, name: str, by: int, owner: Actor | None, cause: str, *, secret: bool) -> int:
        """Change a track within its owner's own range, and give how far it went."""
        t, track = self.t, self.game.tracks[name]
        count_step(t)
        old = t.value(track, owner)
        room = max(self.game.ceiling(t, name, owner) - old, 0)
        change = t.change(track, min(by, room), owner, cause=cause, secret=secret)
        self.aftermath.changes.append(change)
        if owner:
            self._fall_or_rise(name, old + by, by, owner, secret)
        return change.amount

    def suffer(self, name: str, level: int, owner: Actor) -> None:
        """Give a condition this number. At 0 it ends."""
        count_step(self.t)
        old = level_of(self.t, owner, name)
        level = max(0, min(level, self.game.file.conditions[name].max))
        if level != old:
            self.aftermath.conditions.append((owner.id, name, old))
            _set_condition(self.game, self.t, owner, name, level)

    def number_item(self, number: int | None) -> None:
        """Give the named item this number. With None it is dropped."""
        count_step(self.t)
        if self.actor and self.item:
            items = Items(self.t, self.actor)
            old = (items[self.item] or 0) if self.item in items else None
            self.aftermath.items.append((self.actor.id, self.item, old))
            _set_item(items, self.item, number and max(-LARGEST, min(number, LARGEST)))

    def fell(self, owner: Actor, felled_by: str, *, secret: bool) -> None:
        self.aftermath.felled_by.setdefault(owner.id, owner.sheet.felled_by)
        set_out(self.t, owner, felled_by, secret=secret)

    def _fall_or_rise(self, name: str, wanted: int, by: int, owner: Actor, secret: bool) -> None:
        rule = self.game.file.tracks[name]
        if rule.out_below is None and rule.out_above is None:
            return
        numbers = self.game.numbers(self.t, owner)
        under = rule.out_below is not None and wanted < rule.out_below.value(numbers)
        over = rule.out_above is not None and wanted > rule.out_above.value(numbers)
        better = (by > 0 and rule.out_below is not None) or (by < 0 and rule.out_above is not None)
        if (under and by < 0) or (over and by > 0):
            self.fell(owner, owner.sheet.felled_by or name, secret=secret)
        elif owner.sheet.felled_by == name and better and not (under or over):
            self.fell(owner, "", secret=secret)


def level_of(t: Play, character: Actor, condition: str) -> int:
    level = Conditions(t, character).get(condition, 0)
    return 1 if level is None else level


def set_out(t: Play, character: Actor, felled_by: str, *, secret: bool = False) -> None:
    """Take a character out, or with no track named, bring them back."""
    character.sheet.felled_by = felled_by
    t.set_out(character, bool(felled_by), secret=secret)


def take_back(game: Game, t: Play, aftermath: Aftermath) -> None:
    for change in reversed(aftermath.changes):
        t.take_back(change)
    for name, by in reversed(aftermath.ticks):
        Clocks(t).tick(name, -by)
    for id, name, level in reversed(aftermath.conditions):
        if name in game.file.conditions:
            _set_condition(game, t, t.character_by_id(id), name, level)
    for id, name, number in reversed(aftermath.items):
        _set_item(Items(t, t.character_by_id(id)), name, number)
    for id, felled_by in aftermath.felled_by.items():
        if t.character_by_id(id).sheet.felled_by != felled_by:
            set_out(t, t.character_by_id(id), felled_by)


def _set_condition(game: Game, t: Play, owner: Actor, name: str, level: int) -> None:
    if level:
        number = level if game.file.conditions[name].max > 1 else None
        Conditions(t, owner).add(name, number, lasts=game.found.lasts[name])
    else:
        Conditions(t, owner).remove(name)


def _set_item(items: Items, name: str, number: int | None) -> None:
    if number is None:
        items.remove(name)
    else:
        items.add(name, number)
