"""Checks on the page: the forms to make one, call for one and spend, and the open calls."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice, takewhile

from nightref._base.actions import Action, Blank, Choice
from nightref._base.cards import Card, Form
from nightref._features.checks.calls import call_of, call_part, called, offer_of
from nightref._features.checks.rolling import grammar_of, is_check
from nightref._game import hooks
from nightref._game.card_parts import awaited, by_name, for_you
from nightref._game.cast import AnyCharacter
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.sheets import own_facts
from nightref._game.viewer import Viewer
from nightref._parsing.words import fold, quote

_MOST_STATS = 60
_MOST_CHECKS = 20
_MORE_TERMS = Blank("more terms", required=False)

feature = Feature("check_forms")


@feature.on(hooks.sheet_cards)
def sheet_cards(g: Game, viewer: Viewer, character: AnyCharacter) -> Iterator[Form]:
    if viewer.can_act and character == viewer.character and g.rules.check and not character.out:
        usual, *others = _checks(g, viewer, character)
        tiles = [
            replace(field, tiles=True) if field.label == "Stat" else field
            for field in usual.fields
            if isinstance(field, Choice)
        ]
        usual = replace(usual, fields=(*tiles, _MORE_TERMS), main=True)
        yield Form("", [usual], more=others, who=viewer.alone, id="check")


@feature.on(hooks.cards)
def cards(g: Game, viewer: Viewer) -> Iterator[Form]:
    if viewer.runs_the_game and g.rules.check and (calls := list(_calls(g))):
        usual = replace(calls[0], main=True)
        yield Form("Call a check", [usual], more=calls[1:], rank=-1, id="call")
    if viewer.can_act and viewer.character:
        spends = [
            replace(_spend(label, usage), who=viewer.alone)
            for given in g.hook(hooks.spends, viewer.character)
            for label, usage in (given or {}).items()
        ]
        taps, more = [a for a in spends if not a.fields], [a for a in spends if a.fields]
        more.sort(key=lambda action: isinstance(action.fields[0], Blank))
        yield Form("Spend", taps, more=more, who=viewer.alone, rank=2, id="spend")


@feature.on(hooks.cards)
def call_cards(g: Game, viewer: Viewer) -> Iterator[Card]:
    calls = {g.cast[id]: g.state.read(call_part(id)) for id in called(g.state)}
    titles = {character: call.title for character, call in calls.items()}
    yield awaited(g, viewer, "Still to roll", titles, "call cancel")
    for character, call in calls.items():
        if not (character.player and character.player == viewer.player):
            continue
        actions = [replace(offer_of(call.number), who=viewer.alone)]
        if character == viewer.character:
            actions = [replace(actions[0], preview="odds check")]
            if own := _switch_fields(g, g.rules.players_choose):
                actions.append(
                    Action("Roll with that", "check", own, who=viewer.alone, aloud=True, main=True)
                )
        yield for_you(viewer, f"{character}: {call.title}", *actions)


@feature.on(hooks.sheet_cards)
def call_tag(g: Game, viewer: Viewer, character: AnyCharacter) -> Iterator[Card]:
    if viewer.running and call_of(g.state, character.id) and not g.is_away(character.player):
        yield Card("", who="everyone", tags=["To roll"])


def _switch_fields(g: Game, only: Collection[str]) -> list[Choice]:
    """The words of a check that are either said or not, such as `risk`."""
    options = {name.replace("_", " ").strip(): name for name in _switches(g) if name in only}
    return [Choice("Add", options, several=True)] if options else []


def _checks(g: Game, viewer: Viewer, character: AnyCharacter) -> Iterator[Action]:
    for name, terms in _terms_by_check(g, [character]):
        command = f"check {name.lower()}".strip()
        yield Action(
            name or "Roll",
            command,
            (*terms, _MORE_TERMS),
            who=viewer.alone,
            aloud=True,
            preview=f"odds {command}",
        )


def _calls(g: Game) -> Iterator[Action]:
    party = [character for character in g.cast.party() if not character.out]
    names = {"Everyone": "all"} | by_name(character.name for character in party)
    for name, terms in _terms_by_check(g, party):
        who = {shown: f"{typed} {name.lower()}".strip() for shown, typed in names.items()}
        label = f"Call {name}".strip()
        yield Action(label, "call", (Choice("Who", who), *terms, _MORE_TERMS), aloud=True)


def _spend(label: str, usage: str) -> Action:
    """Read the shorthand of the hook `spends`: `a|b` is a choice, and capitals are a blank."""
    words = usage.split()
    fixed = takewhile(lambda w: not ("|" in w or w[0].isupper() or w[0] == "["), words[1:])
    command = [*words[:1], *fixed]
    rest = " ".join(words[len(command) :])
    options, fields = rest.split("|"), list[Choice | Blank]()
    if options[1:] and all(word.replace("-", "").replace("_", "").isalnum() for word in options):
        fields.append(Choice(label, {word: word for word in options}))
    elif rest:
        fields.append(Blank(rest.lower().strip("[]"), required=not rest.startswith("[")))
    return Action(label, " ".join(command), fields, aloud=True)


def _terms_by_check(g: Game, characters: list[AnyCharacter]) -> Iterator[tuple[str, list[Choice]]]:
    """What may follow `!check` for some of these characters, after each check's name.

    The usual check comes first, and its name is empty if it need not be typed.
    """
    checks: dict[str, dict[str, AnyCharacter]] = {}
    for character in characters:
        for name, words in _words_by_check(g, character).items():
            owners = checks.setdefault(name, {})
            owners |= {word: character for word in words if word not in owners}
    switches = _switches(g)
    foes = g.cast.present() if grammar_of(g).signature.takes("vs") else []
    against = {"nobody": ""} | {foe.name: f"vs {quote(foe.name)}" for foe in foes}
    for place, (name, owners) in enumerate(islice(checks.items(), _MOST_CHECKS)):
        stats = [word for word in owners if word not in switches][:_MOST_STATS]
        rest = ([Choice("Against", against)] if foes else []) + _switch_fields(g, owners)
        if not stats:
            yield name, rest
        elif place:
            yield name, [Choice("Stat", by_name(stats)), *rest]
        else:
            yield "", [*_usual_stats(g, stats, owners), *rest]


def _switches(g: Game) -> list[str]:
    return g.rules.check.signature.switches if g.rules.check else []


def _words_by_check(g: Game, character: AnyCharacter) -> Mapping[str, Iterable[str]]:
    """Unless the game says otherwise, it has one check, of any number on the sheet."""
    if declared := next(filter(None, g.hook(hooks.checks, character)), None):
        return dict(declared)
    numbers = {fold(n) for found in g.hook(hooks.sheet_numbers, character) for n in found or ()}
    stats = [fact.label for fact in own_facts(g, character) if fold(fact.label) in numbers]
    return {"": [*stats, *_switches(g)]}


def _usual_stats(g: Game, stats: list[str], owners: dict[str, AnyCharacter]) -> Iterator[Choice]:
    # A game whose every check needs more, such as a target, still has its stats to tap.
    alone = [stat for stat in stats if is_check(g, owners[stat], quote(stat))] or stats
    yield Choice("Stat", by_name(alone))
    if second := [s for s in stats if is_check(g, owners[s], f"{quote(alone[0])} {quote(s)}")]:
        yield Choice("With", {"nothing": ""} | by_name(second))
