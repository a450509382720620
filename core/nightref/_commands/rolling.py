"""Dice in chat: open, secret and inline rolls, their odds, and a player's luck."""

import math
import re
from functools import partial

from nightref import _dice
from nightref._campaign.roster import Player
from nightref._commands.macros import expand
from nightref._commands.registry import core
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.speech import Audience, Bold, joined
from nightref._spans import Span
from nightref._store.database import load
from nightref._typed.signature import Text

MAX_INLINE_ROLLS = 10
_DICE_IN_LUCK = 5

core.alias("r", "roll")


@core.command
def roll(t: Turn, dice: Text) -> None:
    """Roll dice: 4d6k3, d20+5 adv, 3d6!, 5d10t7, 6#3d6. Words after them are a label.

    Example: !roll 2d10+5
    """
    answer = _roll(t, "roll", dice)
    if t._actor and t._actor.secret and t.used_sheet:
        t._secret_rolls += t._rolls
        t.confide(t._actor, ":", answer)
    elif t._actor and not t.private:
        t.say(t._actor, ":", answer)
    else:
        t.reply(t._actor or t.player, ":", answer)


@core.command
def gmroll(t: Turn, dice: Text) -> None:
    """Roll so that only you and the GMs see it. Example: !gmroll 1d20+3"""
    _roll_for_gms(t, "gmroll", dice)


@core.command
def blind(t: Turn, dice: Text) -> None:
    """Roll so that only the GMs see it. Example: !blind 1d20+3"""
    _roll_for_gms(t, "blind", dice)


@core.command
def again(t: Turn) -> None:
    """Make your last roll here again, as secretly as before."""
    if "again" not in t.roll_record:
        raise Refusal("You have not rolled here yet, checks aside. Example: !roll 2d6")
    how, dice = t.roll_record["again"]
    {"roll": roll, "gmroll": gmroll, "blind": blind}[how](t, dice)


def _roll_for_gms(t: Turn, how: str, dice: str) -> None:
    if not t._campaign.roster.gms():
        raise Refusal("This campaign has no GM to see it. See !gm take")
    t.secret = True
    blindly = how == "blind"
    deed = "rolls blind:" if blindly else "rolls in secret:"
    answer = (t._actor or t.player, deed, _roll(t, how, dice))
    t._secret_rolls += t._rolls
    t.tell_gms(*answer)
    if not (blindly or t.is_gm):
        t.confide(*answer)
    if not t.private:
        t._tell(
            Audience.HERE,
            t.player,
            "rolls blind, for the GM's eyes only." if blindly else "rolls in secret.",
        )
    elif blindly and not t.is_gm:
        t.answer_here("Rolled. Only the GM has seen it.")


def _roll(t: Turn, how: str, dice: str) -> list[Span]:
    rolled = _parse(t, dice).roll(t._die)
    t._rolls += rolled.rolls
    if t._actor is None:
        t.roll_record["again"] = (how, dice)
    return rolled.spans()


def _parse(t: Turn, dice: str) -> _dice.Request:
    def sheet_number(word: str) -> int | None:
        t.used_sheet = True
        return t._sheet_number(word)

    return _dice.parse(expand(t, dice), sheet_number)


def roll_inline(t: Turn, expressions: list[str]) -> None:
    if len(expressions) > MAX_INLINE_ROLLS:
        raise Refusal(f"A post can hold {MAX_INLINE_ROLLS} inline rolls at most.")
    answers = []
    for expression in expressions:
        rolled = _parse(t, expression).roll(t._die)
        t._rolls += rolled.rolls
        answers.append(rolled.spans())
        if sum(len(made.thrown) for made in t._rolls) > _dice.MAX_DICE:
            raise Refusal(f"A post can roll {_dice.MAX_DICE:,} dice at most.")
    t.reply(t.player, ":", joined(answers, ";"))


@core.command
def odds(t: Turn, dice: Text) -> None:
    """Give the exact chance of a test, or the spread of a roll. Example: !odds 4d6k3>=15"""
    if t.campaign and dice[0].isalpha() and not re.search(r"(?i)d[\d%f(]", expand(t, dice)):
        t.run(f"odds check {dice}")
    else:
        t.ask(t._reply_audience, partial(_dice.describe_odds, _parse(t, dice)))


@core.command
def luck(t: Turn, player: Player | None = None) -> None:
    """Compare someone's faces at this table with what fair dice would give."""
    player = player or t.player
    rooms = {t.origin.room.id} if player == t.player else set()
    rooms.update(room.id for room in (t.store.rooms.playing(t.campaign.id) if t.campaign else ()))
    tallies: dict[str, list[int]] = {}
    for room in rooms:
        for record in t.store.rooms.rolls_of(room, player._row.person or 0):
            for kind, tally in load(record).get("dice", {}).items():
                so_far = tallies.get(kind, [0, 0, 0, 0])
                tallies[kind] = [a + b for a, b in zip(so_far, tally, strict=True)]
    if not tallies:
        t.reply(player, "has made no open rolls here yet.")
        return
    lines, excess, variance = [], 0.0, 0.0
    for kind, (count, total, lowest, highest) in sorted(tallies.items(), key=lambda k: -k[1][0]):
        low, high = map(int, kind.split(":"))
        sides, fair = high - low + 1, (low + high) / 2
        lines.append(
            f"{count}d{'F' if low < 0 else high} average {total / count:.2f} (fair {fair:.10g}),"
            f" {highest} top and {lowest} bottom (fair {count / sides:.1f})"
        )
        if sides > 1:
            excess += (total - count * fair) / math.sqrt((sides**2 - 1) / 12)
            variance += count
    verdict = _verdict(excess / math.sqrt(variance) if variance else 0)
    t._tell(Audience.HERE, player, ":", Bold(verdict), "; ".join(lines[:_DICE_IN_LUCK]) + ".")


def _verdict(deviations: float) -> str:
    if abs(deviations) < 1:
        return "About as chance would have it."
    if abs(deviations) < 2:
        return "A little lucky." if deviations > 0 else "A little unlucky."
    return "Charmed." if deviations > 0 else "Cursed."
