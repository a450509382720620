"""The pause, the lines and the veils on the page and in the chronicle."""

from collections.abc import Iterator

from nightref._base.actions import Action
from nightref._base.cards import Card, Form, Listing
from nightref._game import hooks
from nightref._game.card_parts import at_the_desk
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.viewer import Viewer

feature = Feature("safety_cards")


@feature.on(hooks.cards)
def cards(g: Game, viewer: Viewer) -> Iterator[Card]:
    yield at_the_desk(g, Action("Pause", "pause"), rank=5)
    if g.arrangements.paused:
        yield Form("", [Action("Resume the game", "resume", main=True)], place="desk")
    yield from _listings(g)


@feature.on(hooks.appendices)
def appendices(g: Game, viewer: Viewer, document: str) -> list[Listing]:
    return _listings(g) if document == "chronicle" else []


def _listings(g: Game) -> list[Listing]:
    kept = {"Lines": g.arrangements.lines, "Veils": g.arrangements.veils}
    return [Listing(title, topics, who="everyone", rank=1) for title, topics in kept.items()]
