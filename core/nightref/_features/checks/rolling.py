"""Reading a check by the ruleset's grammar, and rolling it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from nightref._base.errors import Refusal
from nightref._game import hooks
from nightref._game.budget import OverBudget
from nightref._game.cast import AnyCharacter
from nightref._game.check import Check
from nightref._game.examples import check_terms
from nightref._game.game import Game
from nightref._parsing.signature import Arguments
from nightref._parsing.words import fold, nearest
from nightref._rules.declarations import Command

_WORD = re.compile(r"[^\W_]+")
_SHORTEST_SENTENCE = 3


def grammar_of(g: Game) -> Command:
    if g.rules.check is None:
        raise Refusal("{rules} has no checks of that kind. See !help", rules=g.rules.title)
    return g.rules.check


def example_terms(g: Game) -> str:
    grammar_of(g)
    return check_terms(g.rules)


def begins_with_a_stat(g: Game, character: AnyCharacter, text: str) -> bool:
    """The stat must be typed whole, since an unknown command may be another bot's."""
    stats, typed = _stats(g, character), f"{fold(text)} "
    return g.rules.check is not None and any(typed.startswith(f"{fold(s)} ") for s in stats)


def is_a_sentence(g: Game, text: str, *, beside: str) -> bool:
    """Whether the text tells what someone does, and could be no change to the terms `beside` it."""
    text, signature = text.partition("#")[0], grammar_of(g).signature
    words, given = _WORD.findall(fold(text)), _WORD.findall(fold(beside))
    shortest = _SHORTEST_SENTENCE - 1 if words[:1] == ["i"] else _SHORTEST_SENTENCE
    if re.search(r"[\d=]", text) or len(words) < shortest:
        return False
    stats = [word for stat in _stats(g, g.character) for word in fold(stat).split()]
    # Terms come first, so only there is a word likely to be a slip for one, or short for one.
    first = words[0] if len(words[0]) > 2 and words[0] not in given else ""
    if first and (nearest(first, stats) or is_check(g, g.character, first)):
        return False
    # `vs` may be followed by another opponent than the GM's.
    others = set(words) - (set(given) - {"vs"})
    return not any(word in stats or signature.takes(word) for word in others)


def _stats(g: Game, character: AnyCharacter) -> list[str]:
    return [name for numbers in g.hook(hooks.sheet_numbers, character) for name in numbers or {}]


def build(g: Game, arguments: Arguments) -> Check:
    g.voice.budget.check()
    g.cast.opponent = None
    check: Check = grammar_of(g).handler(g.receiver(g.rules), *arguments.ordered, **arguments.named)
    return check


def is_check(g: Game, character: AnyCharacter, terms: str) -> bool:
    """Whether the character could roll these terms, for all that the table knows."""
    label = g.typed.label
    try:
        with g.cast.as_the_table_sees(character):
            build(g, g.read(grammar_of(g), terms))
    except OverBudget:
        raise
    except Refusal:
        return False
    finally:
        g.typed.label = label
    return True


def roll(g: Game, check: Check, *, called: bool) -> None:
    g.counts_as_change = True
    if not g.cast.record(g.character.id).checked:
        g.cast.edit(g.character.id).checked = True
    g.cast.tell_named()
    g.checked = g.character.id, check.title
    check.roll(called=called)


def roll_unasked(g: Game, check: Check, terms: str) -> None:
    if g.arrangements.paused:
        refuse_any_guess(g, terms)
    try:
        roll(g, check, called=g.sender.is_gm)
    except Refusal:
        refuse_any_guess(g, terms)
        raise


def refuse_any_guess(g: Game, terms: str) -> None:
    """Keep a refusal that is bound to come from confirming a guess at a secret sheet.

    A player may name what is on a secret sheet, as in `vs Owlman "silent wings"`, but only in a
    check that the table then hears. Against a blank sheet, a right guess fails as a wrong one does.
    """
    if opponent := _secret_opponent(g):
        g.state.put(g.rules.sheet(opponent.id), g.rules.sheet_model())
        build(g, g.read(grammar_of(g), terms))


@contextmanager
def hiding_the_opponent(g: Game, instead: Refusal) -> Iterator[None]:
    """Give a player the one refusal, whatever is wrong with terms against a secret sheet."""
    try:
        yield
    except Refusal:
        if _secret_opponent(g):
            raise instead from None
        raise


def _secret_opponent(g: Game) -> AnyCharacter | None:
    opponent = g.cast.opponent
    return opponent if opponent and opponent.secret and not g.sender.is_gm else None
