"""What both a player's page and a GM's screen make their actions from."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from nightref._base.messages import Offer
from nightref._features.checks.rolling import is_check
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.sheets import own_facts
from nightref._game.view import View
from nightref._parsing.words import fold, quote
from nightref.pages import Action, Choice

_MOST_STATS = 60
_MOST_CHECKS = 20


class CheckForm(NamedTuple):
    name: str
    """Empty, if it need not be typed."""
    terms: tuple[Choice, ...]

    def after(self, words: str) -> str:
        return f"{words} {self.name.lower()}".strip()


def offered(view: View, offer: Offer, label: str = "", preview: str = "") -> Action:
    id = f"{view.campaign.id}/{offer.id}"
    return Action(label or offer.label, offer.command, aloud=True, offer=id, preview=preview)


def typed_name(view: View, character: AnyCharacter, *, quoted: bool = False) -> str:
    """As this reader would type it."""
    name = view.game.cast.record(character.id).name if view.is_gm else character.name
    return f'"{name}"' if quoted else quote(name)


def by_name(names: Iterable[str]) -> dict[str, str]:
    return {name: quote(name) for name in names}


def switches_of(view: View, only: Collection[str]) -> Iterator[Choice]:
    """The words of a check that are either said or not, such as `risk`."""
    if options := {n.replace("_", " ").strip(): n for n in _switches(view) if n in only}:
        yield Choice("Add", options, several=True)


def checks_of(view: View, characters: list[AnyCharacter]) -> Iterator[CheckForm]:
    """What may follow `!check` for some of these characters. The usual check comes first."""
    g, checks = view.game, dict[str, dict[str, AnyCharacter]]()
    assert g.rules.check
    for character in characters:
        for name, words in _words_by_check(view, character).items():
            owners = checks.setdefault(name, {})
            owners |= {word: character for word in words if word not in owners}
    switches = _switches(view)
    foes = g.cast.present() if g.rules.check.signature.takes("vs") else []
    against = Choice("Against", {"nobody": ""} | {f.name: f"vs {quote(f.name)}" for f in foes})
    for place, (name, owners) in enumerate(islice(checks.items(), _MOST_CHECKS)):
        stats = [word for word in owners if word not in switches][:_MOST_STATS]
        rest = (*[against] * bool(foes), *switches_of(view, owners))
        if stats and not place:
            yield CheckForm("", (*_usual_stats(view, stats, owners), *rest))
        else:
            yield CheckForm(name, (*[Choice("Stat", by_name(stats))] * bool(stats), *rest))


def _switches(view: View) -> list[str]:
    return view.game.rules.check.signature.switches if view.game.rules.check else []


def _words_by_check(view: View, character: AnyCharacter) -> Mapping[str, Iterable[str]]:
    """Unless the game says otherwise, it has one check, of any number on the sheet."""
    g = view.game
    if declared := next(filter(None, g.hook(hooks.checks, character)), None):
        return dict(declared)
    numbers = {fold(n) for found in g.hook(hooks.sheet_numbers, character) for n in found or ()}
    stats = [fact.label for fact in own_facts(g, character) if fold(fact.label) in numbers]
    return {"": [*stats, *_switches(view)]}


def _usual_stats(view: View, stats: list[str], owners: dict[str, AnyCharacter]) -> Iterator[Choice]:
    g = view.game
    # A game whose every check needs more, such as a target, still has its stats to tap.
    alone = [stat for stat in stats if is_check(g, owners[stat], quote(stat))] or stats
    yield Choice("Stat", by_name(alone))
    if second := [s for s in stats if is_check(g, owners[s], f"{quote(alone[0])} {quote(s)}")]:
        yield Choice("With", {"nothing": ""} | by_name(second))
