"""Losing and paying Survival Points, and what that does to Tension."""

from nightref import Refusal
from nightref_dead_of_night._model import Night, Survivor
from nightref_dead_of_night._rules import SP, TENSION


def standing(character: Survivor) -> Survivor:
    if character.out:
        raise Refusal("{who} is out, until the GM says !revive", who=character)
    return character


def lose(t: Night, loser: Survivor, points: int, cause: str) -> None:
    """At 0 a character lives. The next loss takes them out, and is felt like any other."""
    was_out = loser.out
    felt = -t.change(SP, -points, loser, cause=cause).amount
    if points > felt:
        felt += not was_out
    if not loser.secret or t.settings.monster_loss_raises_tension:
        t.change(TENSION, felt)


def pay(t: Night, spender: Survivor) -> None:
    if t.value(SP, spender) < 1:
        raise Refusal("{spender} has no Survival Point to spend.", spender=spender)
    t.change(SP, -1, spender, cost=True)
    raises = t.settings.monster_loss_raises_tension or not spender.secret
    if raises and t.settings.spending_raises_tension:
        t.change(TENSION, 1)


def exert(t: Night, character: Survivor, *, rerolling: bool = False) -> None:
    """Note a check or a spend, which ends a rest and puts the last spend beyond a hold."""
    state = t.state
    if not rerolling:
        state.roused.pop(character.id, None)
    if character.id not in state.active:
        state.active.append(character.id)
    if character.id in state.resting:
        state.resting.remove(character.id)
        t.say("{who} is no longer resting.", who=character)
    t.withdraw("rest", character)
    for spend in state.spends.values():
        if spend.spender == character.id:
            spend.open = False
