"""Whoever a page or a document is made for."""

from dataclasses import dataclass
from typing import Any

from nightref._base.actions import Action, Who
from nightref._base.cards import Card, Listing
from nightref._campaign.players import Player
from nightref._game.cast import Character


@dataclass(frozen=True)
class Viewer:
    """The reader for whom the hook `cards` is called."""

    is_gm: bool = False
    """They may see the secrets."""
    player: Player | None = None
    """None for the table's own link, which anyone may hold."""
    character: Character[Any] | None = None
    """The one that they play."""
    can_act: bool = False
    """They have a link of their own, and the campaign runs. Otherwise they get no actions."""

    @property
    def alone(self) -> Who:
        """The `who` of what is for this reader only."""
        return self.player or "gms"

    @property
    def runs_the_game(self) -> bool:
        """They are a GM who can act."""
        return self.is_gm and self.can_act


def for_you(viewer: Viewer, title: str, *actions: Action, pressing: bool = True) -> Listing:
    """One of the things that wait for this reader."""
    row = Card(title, who=viewer.alone, current=pressing, actions=actions)
    rows = [row] if viewer.can_act else []
    rank = 0 if pressing else 1
    return Listing(
        "For you", rows, who=viewer.alone, style="rows", place="pressing", rank=rank, id="offers"
    )
