"""Taking back one character's latest check, while all that happened since stands."""

from collections.abc import Iterator

from nightref._base.errors import Refusal
from nightref._features import clocks
from nightref._features.belongings.conditions import set_condition
from nightref._features.belongings.items import gain_item, items_of, lose_item
from nightref._features.checks.calls import Call, call_again, call_of
from nightref._features.checks.outcomes import Move, Outcome, editable_part, name_of, outcome_part
from nightref._features.checks.rolling import is_check
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.sheets import set_out
from nightref._game.speech import Bold
from nightref._parsing.words import listed, shorten
from nightref._state.edits import reverse

_MOST_NAMED = 10

feature = Feature("voiding")


@feature.command(gm=True)
def void(g: Game, character: AnyCharacter) -> None:
    """Take back all that a character's latest check of the scene caused, and reopen its call.

    Its rerolls go with it. Later checks by others stand.

    Example: !void Ida
    """
    part = outcome_part(character.id)
    if part not in g.state:
        raise Refusal(f"{character} has no check to void in this scene. For anything else: !undo")
    outcome = g.state.read(part)
    g.state.put(part, None)
    g.voice.say(character, "'s check is", Bold("void"), f"({outcome.title}).")
    for move in outcome.moves:
        _move_back(g, move)
    for id, was_out in outcome.was_out.items():
        if g.cast.record(id).out != was_out:
            # The table hears of a return only if it heard of the fall.
            told = g.cast.record(id).public
            set_out(g, g.cast[id], was_out, secret=told is None or told.out == was_out)
    _tick_back(g, outcome)
    _hand_back(g, outcome)
    for change in outcome.conditions:
        set_condition(g, g.cast[change.owner], change.name, change.before)
    if left := list(dict.fromkeys(_edit_back(g, outcome))):
        names = listed(shorten(name) for name in left[:_MOST_NAMED])
        more = ", and more" if len(left) > _MOST_NAMED else ""
        g.voice.tell_gms(f"I could not take back what that check did to: {names}{more}.")
    g.hook(hooks.void, character)
    character.latest_check = None
    g.settle()
    g.tracks.settle()
    for id, call in outcome.calls.items():
        _reopen(g, g.cast[id], call)


def _move_back(g: Game, move: Move) -> None:
    track, owner = g.rules.tracks.get(move.track), g.cast[move.owner] if move.owner else None
    if track is None or track.shared != (owner is None) or not move.amount:
        return
    by = -move.amount
    if limit := g.rules.limits.get(track.name):
        by = min(by, max(limit(g.receiver(g.rules), owner) - g.tracks.value(track, owner), 0))
    went = g.tracks.change(track, by, owner, "void", not move.told).amount
    if short := move.amount + went:
        is_open = move.told and not (owner and owner.secret)
        (g.voice.say if is_open else g.voice.tell_gms)(
            f"I could not take back {abs(short)} of",
            [owner, "'s"] if owner else "the",
            f"{track.name}, which can go no {'lower' if short > 0 else 'higher'}.",
        )


def _tick_back(g: Game, outcome: Outcome) -> None:
    for name, by in outcome.ticks.items():
        is_there = name in g.state.read(clocks.STATE).clocks
        if is_there and (short := by + clocks.tick(g, name, -by)):
            g.voice.say(f"I could not take back {abs(short)} of the clock {name}, which has moved.")


def _hand_back(g: Game, outcome: Outcome) -> None:
    for change in reversed(outcome.items):
        owner = g.cast[change.owner]
        if change.has and change.name not in dict(items_of(g, owner)):
            g.voice.say_of(owner, f"no longer has {change.name}, so I could not take it back.")
        elif change.had:
            gain_item(g, owner, change.name, change.number, another=not change.has)
        else:
            lose_item(g, owner, change.name)


def _edit_back(g: Game, outcome: Outcome) -> Iterator[str]:
    """Give the names of those that must stay."""
    for edit in reversed(outcome.edits):
        part = editable_part(g, edit.part)
        if part and not reverse(g.state, part, edit):
            yield name_of(g, edit)
    yield from outcome.unkept


def _reopen(g: Game, character: AnyCharacter, call: Call) -> None:
    if newer := call_of(g.state, character.id):
        g.voice.say(character, f"'s later call stands: {newer.title}.")
    elif character.out or character not in g.cast.party() or not is_check(g, character, call.terms):
        g.voice.say(character, "'s call stays closed, since it can no longer be rolled.")
    else:
        call_again(g, character, call)
