"""Pools of dice: how large, what they score, and their chances."""

from dataclasses import dataclass
from fractions import Fraction

from nightref import Sentence, Verdict, chances, plural
from nightref_horrors._rules import HORROR, WILLPOWER, Actor, Story

_SIDES = (4, 6, 8, 10, 10)
TOP_RANK = 4
_SKILLED = 5


@dataclass(frozen=True)
class Pool:
    dice: int
    rank: int
    notes: tuple[Sentence, ...] = ()

    @property
    def sides(self) -> int:
        return _SIDES[self.rank]

    @property
    def free(self) -> int:
        return int(self.rank == TOP_RANK)

    @property
    def best(self) -> int:
        return self.dice * (1 + (self.sides >= _SKILLED)) + self.free

    @property
    def expression(self) -> str:
        """The pool's total, in the dice language."""
        return f"{self.dice}d{self.sides}cs>={_SKILLED}ds{self.sides}+{self.free}"

    def chance(self, needed: int) -> Fraction:
        totals = chances(self.expression)
        return sum((p for total, p in totals.items() if total >= needed), Fraction())

    def throw(self, t: Story, roller: Actor) -> tuple[int, list[object]]:
        """The total, and what the table may hear of its working."""
        roll = t.roll(f"{self.dice}d{self.sides}", secret=roller.secret)
        skilled, lucky = sum(face >= _SKILLED for face in roll.faces), roll.faces.count(self.sides)
        total = skilled + lucky + self.free
        notes = f"({', '.join(map(str, self.notes))})" if self.notes else ""
        if self.free:
            counted = Sentence(
                "{skilled} Skilled + {lucky} Lucky + 1 free =", skilled=skilled, lucky=lucky
            )
        else:
            counted = Sentence("{skilled} Skilled + {lucky} Lucky =", skilled=skilled, lucky=lucky)
        working: list[object] = [roll.working, notes, ",", counted]
        if roller.secret:
            t.tell_gms(roller, ":", working, f"{total}.")
        return total, [] if roller.secret else working


def check_name(attribute: str, skill: str | None) -> str:
    return f"{attribute} + {skill}" if skill else attribute


def in_the_aura(t: Story, character: Actor) -> bool:
    return bool(t.present) and character.kind != HORROR


def pool_of(
    t: Story,
    character: Actor,
    attribute: str,
    skill: str | None,
    *,
    dice: int = 0,
    rank: int = 0,
    resolute: bool = False,
) -> Pool:
    """Add every bonus and penalty, and only then raise the pool to its minimum."""
    settings, willpower = t.settings, t.value(WILLPOWER, character)
    changes = {Sentence("bonus") if dice > 0 else Sentence("penalty"): dice}
    if willpower <= settings.broken_at:
        changes[Sentence("broken")] = -2
    elif willpower <= settings.shaken_at:
        changes[Sentence("shaken")] = -1
    if in_the_aura(t, character):
        changes[Sentence("fear aura")] = -settings.aura_penalty
    trained = {name.casefold(): n for name, n in character.sheet.skills.items()}
    known = trained.get(skill.casefold(), 0) if skill else 0
    notes = [] if known else [Sentence("untrained")]
    if resolute:
        changes, rank = {cause: by for cause, by in changes.items() if by > 0}, max(rank, 0)
        notes.append(Sentence("no penalties"))
    notes += [
        plural("{cause} {by:+} die", "{cause} {by:+} dice", abs(by), cause=cause, by=by)
        for cause, by in changes.items()
        if by
    ]
    if rank:
        notes.append(Sentence("rank {rank:+}", rank=rank))
    size = character.sheet.attributes[attribute] + sum(changes.values())
    if size < settings.minimum_dice:
        size = settings.minimum_dice
        notes.append(Sentence("minimum {size}", size=size))
    return Pool(size, max(0, min(known + rank, TOP_RANK)), tuple(notes))


def needed(t: Story, target: int) -> int:
    """The total that succeeds against a target."""
    return target + (t.settings.ties == "fail")


def trivial_target(t: Story) -> int:
    """The target that takes exactly one success."""
    return 1 - needed(t, 0)


def judge(t: Story, total: int, target: int) -> bool:
    succeeds = total >= needed(t, target)
    if succeeds:
        words = Sentence("{total} vs {target}, succeeds.", total=total, target=target)
    else:
        words = Sentence("{total} vs {target}, fails.", total=total, target=target)
    t.say(Verdict(str(words), succeeds))
    if total == target and not succeeds:
        t.say("It needed {total}.", total=needed(t, target))
    return succeeds
