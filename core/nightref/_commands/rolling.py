"""Dice in chat: open, secret and inline rolls, their odds, and a player's luck."""

import math
from contextlib import suppress
from functools import partial

from nightref import _dice
from nightref._base.errors import Frozen, Refusal
from nightref._base.spans import Span
from nightref._commands.context import CommandContext
from nightref._commands.macros import expand
from nightref._commands.registry import core_on
from nightref._commands.repeats import offer_to_repeat, only_roll, repeats_in
from nightref._features.calls import call_of
from nightref._game.cast import AnyCharacter
from nightref._game.events import Rolled, To
from nightref._game.players import Player
from nightref._game.speech import Bold, Code, joined
from nightref._parsing.signature import Text
from nightref._parsing.words import shorten, unquoted
from nightref._store.database import dump, load

MAX_INLINE_ROLLS = 10
_DICE_IN_LUCK = 5
_KINDS_OF_DIE = 30

core = core_on("dice")
core.alias("r", "roll")


@core.command
def roll(c: CommandContext, dice: Text) -> None:
    """Roll dice: 4d6k3, d20+5 adv, 3d6!, 5d10t7, 6#3d6. Words after them are a label.

    Example: !roll 2d10+5
    """
    request, used_sheet = _parse(c, dice)
    actor = c.game.cast.actor
    if actor and actor.secret and used_sheet:
        c.voice.confide(actor, ":", _roll(c, "roll", dice, request, To.SENDER))
    elif actor and not c.sender.private:
        c.voice.say(actor, ":", _roll(c, "roll", dice, request, To.TABLE))
    else:
        answer = _roll(c, "roll", dice, request, c.voice.reply_audience)
        c.voice.reply(actor or c.sender.player, ":", answer)
        if actor is None and c.source:
            c.voice.offer(offer_to_repeat(c.source.person.id, c.now, dice))
    _mention_call(c)


def _mention_call(c: CommandContext) -> None:
    """Someone who is called may think that their own dice have answered."""
    if not (c.at_table and c.at_table.has_calls()):
        return
    with suppress(Frozen):
        character = c.game.cast.actor or c.game.cast.played_by(c.sender.player)
        if call := character and call_of(c.game.state, character.id):
            hint = f"(That does not answer the GM's call for {call.title}. Roll it with"
            c.voice.answer_here(hint, Code("!check"), ")")


@core.command
def gmroll(c: CommandContext, dice: Text) -> None:
    """Roll so that only you and the GMs see it. Example: !gmroll 1d20+3"""
    _roll_for_gms(c, "gmroll", dice)


@core.command
def blind(c: CommandContext, dice: Text) -> None:
    """Roll so that only the GMs see it. Example: !blind 1d20+3"""
    _roll_for_gms(c, "blind", dice)


@core.command
def again(c: CommandContext) -> None:
    """Make your last roll here again, as secretly as before. In reply to a roll, that one."""
    subject = c.game.typed.subject
    if repeats := repeats_in(subject.offers if subject else ()):
        own = [repeat for repeat in repeats if repeat.person == c.origin.person.id]
        if not own:
            dice = shorten(repeats[-1].dice, 60)
            raise Refusal(f"That roll is not yours. To roll the same dice: !roll {dice}")
        roll(c, only_roll(own))
        return
    if "again" not in c.rolls():
        raise Refusal("You have not rolled here yet, checks aside. Example: !roll 2d6")
    how, dice, *made_in = c.rolls()["again"]
    if how != "roll" and made_in != [c.campaign.id]:
        raise Refusal("Your last roll was a secret, and may be another campaign's. Type it afresh.")
    {"roll": roll, "gmroll": gmroll, "blind": blind}[how](c, dice)


def _roll_for_gms(c: CommandContext, how: str, dice: str) -> None:
    if not c.campaign.roster.gms():
        raise Refusal("This campaign has no GM to see it. See !gm take")
    c.game.typed.secret = True
    blindly = how == "blind"
    deed = "rolls blind:" if blindly else "rolls in secret:"
    answer = (
        c.game.cast.actor or c.sender.player,
        deed,
        _roll(c, how, dice, _parse(c, dice)[0], To.GMS),
    )
    c.voice.tell_gms(*answer)
    if not (blindly or c.sender.is_gm):
        c.voice.confide(*answer)
    if not c.sender.private:
        deed = "rolls blind, for the GM's eyes only." if blindly else "rolls in secret."
        c.voice.tell(To.TABLE, [c.sender.player, deed])
    elif blindly and not c.sender.is_gm:
        c.voice.answer_here("Rolled. Only the GM has seen it.")
    _mention_call(c)


def _roll(c: CommandContext, how: str, dice: str, request: _dice.Request, to: To) -> list[Span]:
    rolled = request.roll(c.services.die)
    c.voice.events += [Rolled(to, roll) for roll in rolled.rolls]
    if c.game.cast.actor is None:
        c.rolls()["again"] = (how, dice, c.at_table and c.at_table.id)
    return rolled.spans()


def _parse(c: CommandContext, dice: str) -> tuple[_dice.Request, bool]:
    """The request, and whether it names anything on a sheet."""
    words = []

    def sheet_number(word: str) -> int | None:
        words.append(word)
        return c.game.sheet_number(word)

    return _dice.parse(expand(c, unquoted(dice)), sheet_number), bool(words)


def roll_inline(c: CommandContext, expressions: list[str]) -> None:
    rolled = _roll_each(c, _parse_each(c, expressions)[0], c.voice.here)
    c.voice.reply(c.sender.player, ":", joined((each.spans() for each in rolled), ";"))


def roll_in_speech(c: CommandContext, speaker: AnyCharacter, expressions: list[str]) -> list[str]:
    """Give the totals. The table sees how they came about, unless that shows a secret sheet."""
    requests, used_sheet = _parse_each(c, expressions)
    to = To.GMS if speaker.secret and used_sheet else To.TABLE
    rolled = _roll_each(c, requests, to)
    c.voice.tell(to, [speaker, ":", joined((each.spans() for each in rolled), ";")])
    return [", ".join(str(roll.total) for roll in each.rolls) for each in rolled]


def _parse_each(c: CommandContext, expressions: list[str]) -> tuple[list[_dice.Request], bool]:
    if len(expressions) > MAX_INLINE_ROLLS:
        raise Refusal(f"A post can hold {MAX_INLINE_ROLLS} inline rolls at most.")
    parsed = [_parse(c, expression) for expression in expressions]
    return [request for request, _ in parsed], any(used_sheet for _, used_sheet in parsed)


def _roll_each(c: CommandContext, requests: list[_dice.Request], to: To) -> list[_dice.Rolled]:
    rolled = []
    for request in requests:
        rolled.append(request.roll(c.services.die))
        c.voice.events += [Rolled(to, roll) for roll in rolled[-1].rolls]
        if (
            sum(len(e.roll.thrown) for e in c.voice.events if isinstance(e, Rolled))
            > _dice.MAX_DICE
        ):
            raise Refusal(f"A post can roll {_dice.MAX_DICE:,} dice at most.")
    return rolled


@core.command
def odds(c: CommandContext, dice: Text) -> None:
    """Give the exact chance of a test, or the spread of a roll. Example: !odds 4d6k3>=15"""
    if c.at_table and dice[0].isalpha() and not _dice.mentions_dice(expand(c, dice)):
        c.run(f"odds check {dice}")
    else:
        c.voice.later(c.voice.reply_audience, partial(_dice.describe_odds, _parse(c, dice)[0]))


@core.command
def luck(c: CommandContext, player: Player | None = None) -> None:
    """Compare someone's faces at this table with what fair dice would give."""
    player = player or c.sender.player
    own = player == c.sender.player
    rooms = {c.origin.room.id} if own else set()
    rooms.update(room.id for room in (c.store.rooms.playing(c.at_table.id) if c.at_table else ()))
    person = c.origin.person.id if own else c.campaign.roster.person_of(player)
    tallies: dict[str, list[int]] = {}
    for room in rooms:
        for record in c.store.rooms.rolls_of(room, person or 0):
            for kind, tally in load(record).get("dice", {}).items():
                so_far = tallies.get(kind, [0, 0, 0, 0])
                tallies[kind] = [a + b for a, b in zip(so_far, tally, strict=True)]
    if not tallies:
        c.voice.reply(player, "has made no open rolls here yet.")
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
    c.voice.tell(c.voice.here, [player, ":", Bold(verdict), "; ".join(lines[:_DICE_IN_LUCK]) + "."])


def count_faces(c: CommandContext) -> None:
    """Add the command's open rolls to the sender's record, for `!luck`, and store it."""
    rolled = [event for event in c.voice.events if isinstance(event, Rolled)]
    if not rolled:
        return
    record = c.rolls()
    for event in rolled if c.voice.has_said(To.TABLE) else ():
        dice = record.setdefault("dice", {})
        for low, high, face in event.roll.thrown if event.audience is To.TABLE else ():
            kind = f"{low}:{high}"
            if kind in dice or len(dice) < _KINDS_OF_DIE:
                count, total, lowest, highest = dice.get(kind, (0, 0, 0, 0))
                dice[kind] = (
                    count + 1,
                    total + face,
                    lowest + (face == low),
                    highest + (face == high),
                )
    c.origin.rolls = dump(record)
    c.store.rooms.save_rolls(c.origin.room.id, c.origin.account.id, c.origin.rolls)


def _verdict(deviations: float) -> str:
    if abs(deviations) < 1:
        return "About as chance would have it."
    if abs(deviations) < 2:
        return "A little lucky." if deviations > 0 else "A little unlucky."
    return "Charmed." if deviations > 0 else "Cursed."
