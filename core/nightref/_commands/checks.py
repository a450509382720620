"""Checks: rolled freely, called by the GM, or only weighed."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from nightref._campaign.game import Call
from nightref._commands.registry import core
from nightref._dice import percent
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.character import Character, find_character
from nightref._rules.check import Check
from nightref._rules.commands import Command
from nightref._rules.speech import Bold, Code, Mention, joined
from nightref._typed.reader import Reader
from nightref._typed.signature import Arguments, Text
from nightref._typed.words import fold, matches


@core.command(name="check")
def check_(t: Turn, terms: Text = "") -> None:
    """Make a check by the game's rules. After the GM's call, it needs no more words."""
    check, answers_call = _prepare(t, terms)
    character = t.character
    if answers_call:
        del t._game.calls[character.id]
    character._record.checked = True
    # Every check is a change, so that it can be undone and waits out a pause.
    t._game.checks += 1
    t.reveal_names()
    check.roll(called=answers_call or t.is_gm)
    if answers_call:
        # Every turn ends with this, but here it must come before the list of who is left.
        lapse_calls(t)
        t.say(still_to_roll(t))


@core.command
def odds_check(t: Turn, terms: Text = "") -> None:
    """Give the exact chance of a check, with your sheet and this room's rules."""
    check, _ = _prepare(t, terms, binding=False)
    secret = check.secret or t.character.secret
    if secret and not t.is_gm:
        raise Refusal("Those odds would give away a secret sheet, so they are for the GM.")
    t.reply_later(partial(_weigh, f"{t.character}, {check.title}", check.odds()), secret=secret)
    t.secret |= secret


def _weigh(title: str, odds: Callable[[], Fraction | str]) -> str:
    chance = odds()
    return f"{title}: {chance if isinstance(chance, str) else percent(chance) + ' to succeed.'}"


@core.command(gm=True)
def call(t: Turn, who_and_what: Text = "") -> None:
    """Ask characters, or all, for a check. Alone, show who is still to roll.

    Example: !call Ida Bram escape risk
    """
    if not who_and_what:
        _show_calls(t)
        return
    reader = Reader(who_and_what)
    characters = _read_names(t, reader)
    terms = reader.rest
    if fold(terms.partition(" ")[0]) == "check":
        terms = terms[len("check") :].strip()
    if not terms:
        raise Refusal(f"Say which check. Example: !call all {_example(t)}")
    for character in characters:
        t._actor = character
        title = _build(t, t.read(_grammar(t), terms)).title
        t._game.calls[character.id] = Call(terms=terms, title=title, at=t._game_time)
    t._actor = None
    t.reveal_names()
    t.say(
        _unless_away(t, characters, partial(addressed, t)), ": the GM calls for", Bold(title), "."
    )
    t.say("Roll it with", Code("!check"))


@core.command(gm=True)
def call_cancel(t: Turn, *characters: Character[Any]) -> None:
    """Withdraw the called checks, or only those of some characters."""
    called = [c for c in characters or t.party if c.id in t._game.calls]
    if not called:
        raise Refusal("No such check has been called.")
    for character in called:
        del t._game.calls[character.id]
    t.say("The call is off for", joined(called), ".")


def lapse_calls(t: Turn) -> None:
    """Drop the calls that can no longer be rolled, as when their opponent has fallen."""
    if not t._game.calls:
        return
    lapsed = []
    actor, label = t._actor, t.label
    for id, called in sorted(t._game.calls.items()):
        if not _is_check(t, t.character_by_id(id), called.terms):
            del t._game.calls[id]
            lapsed.append(t.character_by_id(id))
    t._actor, t.label = actor, label
    if lapsed:
        t.say("The call is off for", joined(lapsed), ".")


def still_to_roll(t: Turn, *, titles: bool = False) -> list[object]:
    calls = t._game.calls
    called = [t.character_by_id(id) for id in sorted(calls)]
    named = _unless_away(t, called, lambda c: [c, f"({calls[c.id].title})" if titles else None])
    return ["Still to roll:", named, "."] if called else []


def _unless_away(
    t: Turn, characters: list[Character[Any]], name: Callable[[Character[Any]], object]
) -> list[object]:
    here = [name(character) for character in characters if not t.is_away(character.player)]
    away = len(characters) - len(here)
    return joined([*here, *[f"{away} who {'is' if away == 1 else 'are'} away"] * bool(away)])


def addressed(t: Turn, character: Character[Any]) -> list[object]:
    """A character, with its player notified."""
    player = character.player
    if player is None:
        return [character]
    if fold(player.name) == fold(character.name):
        return [Mention(player)]
    return [character, "(", Mention(player), ")"]


def _show_calls(t: Turn) -> None:
    if t._game.calls:
        t.reply(still_to_roll(t, titles=True))
    else:
        t.reply("Nobody is still to roll. To call a check:", Code(f"!call all {_example(t)}"))


def _read_names(t: Turn, reader: Reader) -> list[Character[Any]]:
    first = reader.take().text
    if fold(first) in ("all", "everyone"):
        standing = [character for character in t.party if not character.out]
        if not standing:
            raise Refusal("No player's character is left to roll.")
        return standing
    characters = [find_character(first, t.party, sees_hidden=False, what="player's character")]
    while reader:
        word = reader.peek()
        found = matches(word.text, [character.name for character in t.party])
        if fold(word.text) != "and":
            # "id" could begin Ida or Identify. It is a name only if no check starts here.
            exact = found and fold(found[0]) == fold(word.text)
            if word.key or len(found) != 1:
                break
            if not exact and _is_check(t, characters[0], reader.rest):
                break
            characters.append(t.find(found[0]))
        reader.take()
    for character in characters:
        if character.out:
            raise Refusal(f"{character} is out, and cannot roll.")
    return list(dict.fromkeys(characters))


def _is_check(t: Turn, character: Character[Any], terms: str) -> bool:
    t._actor = character
    try:
        _build(t, t.read(_grammar(t), terms))
    except Refusal:
        return False
    return True


def _grammar(t: Turn) -> Command:
    rules = t._campaign.rules
    if rules._check is None:
        raise Refusal(f"{rules.title} has no checks of that kind. See !help")
    return rules._check


def _example(t: Turn) -> str:
    return _grammar(t).example.removeprefix("!check").strip()


def _build(t: Turn, arguments: Arguments) -> Check:
    check: Check = _grammar(t).handler(t, *arguments.ordered, **arguments.named)
    return check


def _prepare(t: Turn, terms: str, *, binding: bool = True) -> tuple[Check, bool]:
    """The check to roll, and whether it answers a call. Unless `binding`, it need not."""
    grammar = _grammar(t)
    call = t._game.calls.get(t.character.id)
    typed = t.read(grammar, terms, whole=call is None)
    if call is None or (typed.ordered and not binding):
        grammar.signature.require(typed)
        return _build(t, typed), False
    called = t.read(grammar, call.terms)
    t.label = typed.label or t.label
    theirs = t._campaign.rules._players_choices
    named = {key: value for key, value in typed.named.items() if key in theirs} | called.named
    asked = _build(t, Arguments(called.ordered, named))
    # Typed terms must come to the GM's, however they are spelled.
    same_terms = _build(t, Arguments(called.ordered, named | typed.named)).title == asked.title
    check = _build(t, Arguments(typed.ordered or called.ordered, named))
    answer = check.instead_of(asked) if same_terms else None
    if answer is None:
        raise Refusal(f"The GM has called for {call.title}. Roll that with a bare !check")
    return answer, True
